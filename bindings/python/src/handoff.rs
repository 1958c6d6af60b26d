//! How a blocked thread sleeps.
//!
//! On a small queue, a producer and a consumer block in turn every few microseconds, and waking a
//! thread takes longer than that. So a thread that blocks while the other side is waking up stays on
//! its CPU briefly, until that side blocks again and the GIL is free. Any other sleeps at once.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::waiters::Need;

/// A few times what waking a thread takes.
const PATIENCE: Duration = Duration::from_micros(50);

/// Only hints: no wake-up depends on them.
#[derive(Default)]
struct Side {
    asleep: AtomicUsize,
    sleeps_begun: AtomicUsize,
}

#[derive(Default)]
pub struct Handoff {
    poppers: Side,
    pushers: Side,
}

impl Handoff {
    /// Releases the GIL until the thread is unparked, or for about `limit`. May return early.
    pub fn sleep(&self, py: Python<'_>, need: Need, limit: Duration) {
        let (own, other) = match need.is_a_producers() {
            true => (&self.pushers, &self.poppers),
            false => (&self.poppers, &self.pushers),
        };
        let awaited = (other.asleep.load(Relaxed) > 0).then(|| other.sleeps_begun.load(Relaxed));
        own.asleep.fetch_add(1, Relaxed);
        py.detach(|| {
            own.sleeps_begun.fetch_add(1, Relaxed);
            let start = Instant::now();
            while awaited == Some(other.sleeps_begun.load(Relaxed)) && start.elapsed() < PATIENCE {
                thread::yield_now();
            }
            thread::park_timeout(limit);
        });
        own.asleep.fetch_sub(1, Relaxed);
    }
}
