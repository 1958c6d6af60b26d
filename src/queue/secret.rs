//! Numbers that differ from queue to queue, and that an outsider cannot guess.

use foldhash::SharedSeed;
use foldhash::quality::FoldHasher;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Seeds {
    /// Shows in ids, so it says nothing of the other.
    pub first_tag: u32,
    pub tenant_hash: KeyedHash,
}

#[derive(Clone, Copy)]
pub struct KeyedHash {
    seed: u64,
    secret: &'static SharedSeed,
}

impl KeyedHash {
    #[inline(always)]
    pub fn of(self, value: u64) -> u64 {
        let mut hasher = FoldHasher::with_seed(self.seed, self.secret);
        hasher.write_u64(value);
        hasher.finish()
    }
}

impl Seeds {
    #[inline]
    pub fn fresh() -> Self {
        static SECRETS: LazyLock<[(u64, SharedSeed); 2]> = LazyLock::new(|| {
            let random = || RandomState::new().hash_one(0);
            std::array::from_fn(|_| (random(), SharedSeed::from_u64(random())))
        });
        static QUEUES: AtomicUsize = AtomicUsize::new(0);
        let serial = QUEUES.fetch_add(1, Ordering::Relaxed) as u64;
        let [tags, tenant_hash] = SECRETS.each_ref().map(|(seed, secret)| KeyedHash {
            seed: seed.wrapping_add(serial),
            secret,
        });
        let first_tag = tags.of(0) as u32;
        Self {
            first_tag,
            tenant_hash,
        }
    }
}
