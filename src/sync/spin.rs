//! Spinning before a sleep, for as long as that pays.
//!
//! In busy traffic a short spin saves the waiter a sleep and the other side a system call. It is pure
//! loss when the other side needs this very core, or is idle. So once several spins in a row have been
//! in vain, each further one doubles the number of waits that go straight to sleep.
//!
//! A spin also fails when the other side is still waking up, and two threads can keep each other in
//! that state. So the spin after a failure is long enough to see a wake-up through.

#![forbid(unsafe_code)]

use super::signal::Signal;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

const SHORT_SPIN: u32 = if cfg!(loom) { 0 } else { 6 };
const LONG_SPIN: u32 = 3 * SHORT_SPIN;
/// Failures that make no wait skip its spin.
const FORGIVEN: u16 = 4;
const MOST_DOUBLINGS: u16 = 9;

/// Long enough for another core to make a run of calls undisturbed.
#[inline(never)]
pub fn pause() {
    (0..128).for_each(|_| std::hint::spin_loop());
}

/// Only a hint, so updates that race may be lost.
#[derive(Default)]
pub struct Spinner {
    /// Spins in vain since the last success.
    failures: AtomicU16,
    /// How many waits are still to go without one.
    to_skip: AtomicU16,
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
        let failures = self.failures.load(Relaxed);
        let pauses = if failures == 0 { SHORT_SPIN } else { LONG_SPIN };
        let is_set = (0..pauses).any(|_| {
            pause();
            signal.is_set()
        });
        if !is_set {
            let failures = (failures + 1).min(FORGIVEN + MOST_DOUBLINGS);
            self.failures.store(failures, Relaxed);
            self.to_skip
                .store((1 << failures.saturating_sub(FORGIVEN)) - 1, Relaxed);
        } else if failures > 0 {
            self.failures.store(0, Relaxed);
        }
        is_set
    }
}
