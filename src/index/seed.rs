//! Numbers that differ from queue to queue.

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

type Secret = LazyLock<(u64, SharedSeed)>;

fn random_secret() -> (u64, SharedSeed) {
    let random = || RandomState::new().hash_one(0);
    (random(), SharedSeed::from_u64(random()))
}

#[derive(Clone, Copy)]
pub struct SeededHash {
    seed: u64,
    shared: &'static SharedSeed,
}

impl SeededHash {
    pub fn new() -> Self {
        static FOR_HASHES: Secret = LazyLock::new(random_secret);
        Self::from_secret(&FOR_HASHES)
    }

    fn from_secret(secret: &'static Secret) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let (seed, shared) = &**secret;
        let seed = seed.wrapping_add(MADE.fetch_add(1, Ordering::Relaxed) as u64);
        Self { seed, shared }
    }

    #[inline]
    pub fn of(self, value: u64) -> u32 {
        let mut hasher = FoldHasher::with_seed(self.seed, self.shared);
        hasher.write_u64(value);
        hasher.finish() as u32
    }
}

/// It shows in ids, so it shares no secret with the hashes.
pub fn random_tag() -> u32 {
    static FOR_TAGS: Secret = LazyLock::new(random_secret);
    SeededHash::from_secret(&FOR_TAGS).of(0)
}
