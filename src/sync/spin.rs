//! Spinning before a sleep, for as long as that pays.
//!
//! In busy traffic a short spin saves the waiter a sleep and the other side a system call. It is pure
//! loss when the other side needs this very core, or is idle. So each spin in vain doubles the number
//! of waits that go straight to sleep, and one that succeeds ends that.

#![forbid(unsafe_code)]

use super::signal::Signal;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The pauses of one spin. Together they take about as long as a wake-up.
const PAUSES: u32 = if cfg!(loom) { 0 } else { 6 };
const MOST_SKIPPED: u8 = 127;

/// Long enough for another core to make a run of calls undisturbed.
#[inline(never)]
pub fn pause() {
    (0..128).for_each(|_| std::hint::spin_loop());
}

/// Only a hint, so updates that race may be lost.
#[derive(Default)]
pub struct Spinner {
    /// How many waits the last spin made skip theirs.
    penalty: AtomicU8,
    /// How many of those are still to come.
    to_skip: AtomicU8,
}

impl Spinner {
    /// As `Signal::wait`.
    pub fn wait(&self, signal: &Signal, until: u64) -> bool {
        self.spin(signal) || signal.wait(until)
    }

    fn spin(&self, signal: &Signal) -> bool {
        if let Some(fewer) = self.to_skip.load(Relaxed).checked_sub(1) {
            self.to_skip.store(fewer, Relaxed);
            return false;
        }
        let is_set = (0..PAUSES).any(|_| {
            pause();
            signal.is_set()
        });
        let before = self.penalty.load(Relaxed);
        let penalty = if is_set {
            0
        } else {
            (2 * before + 1).min(MOST_SKIPPED)
        };
        if before | penalty != 0 {
            self.penalty.store(penalty, Relaxed);
            self.to_skip.store(penalty, Relaxed);
        }
        is_set
    }
}
