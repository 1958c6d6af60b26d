//! The wake-up of one sleeper, which keeps it on its stack and may return as soon as it is set.
//!
//! `std::thread::park` will not do: it allocates behind the hooks' back, and registers a destructor
//! that keeps the library from being unloaded. On Linux a signal is a futex, since that lets the
//! system call come after the queue is unlocked, when the signal may be gone.

use super::NEVER;
use crate::clock;
use arrayvec::ArrayVec;
use std::time::Duration;

pub use platform::Signal;

/// Sleepers whose signals are set. Dropping this rouses them.
#[derive(Default)]
pub struct Wakeups(ArrayVec<platform::Wakeup, 16>);

impl Wakeups {
    /// # Safety
    /// The signal must be live on entry. It is not touched once it is set.
    pub unsafe fn set(&mut self, signal: *const Signal) {
        // SAFETY: promised by the caller.
        if let Some(wakeup) = unsafe { Signal::set(signal) } {
            if self.0.is_full() {
                self.0.clear();
            }
            self.0.push(wakeup);
        }
    }
}

/// The length of the next sleep, or `None` if the time has come. Any platform can count a day.
fn time_left(until: u64) -> Option<Duration> {
    const DAY: u64 = 86_400_000_000_000;
    let left = until.saturating_sub(clock::monotonic());
    (left > 0).then(|| Duration::from_nanos(left.min(DAY)))
}

#[cfg(all(target_os = "linux", not(loom)))]
mod platform {
    use super::{NEVER, time_left};
    use std::ptr;
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

    const AWAKE: u32 = 0;
    const ASLEEP: u32 = 1;
    const SET: u32 = 2;

    #[derive(Default)]
    #[repr(transparent)]
    pub struct Signal(AtomicU32);

    /// Only an address. Whoever has it by now must allow for a spurious wake-up, as on any futex.
    pub struct Wakeup(*const Signal);

    impl Drop for Wakeup {
        fn drop(&mut self) {
            let operation = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
            // SAFETY: waking a private futex does not access its memory.
            unsafe { libc::syscall(libc::SYS_futex, self.0, operation, 1) };
        }
    }

    impl Signal {
        pub(super) unsafe fn set(this: *const Self) -> Option<Wakeup> {
            // SAFETY: promised to `Wakeups::set`.
            let before = unsafe { (*this).0.swap(SET, Release) };
            (before == ASLEEP).then(|| Wakeup(this))
        }

        pub fn reset(&self) {
            self.0.store(AWAKE, Relaxed);
        }

        pub fn is_set(&self) -> bool {
            self.0.load(Acquire) == SET
        }

        /// Sleeps until the signal is set, and says so, or until that time on the monotonic clock.
        pub fn wait(&self, until: u64) -> bool {
            while self.0.compare_exchange(AWAKE, ASLEEP, Acquire, Acquire) != Err(SET) {
                let mut time = libc::timespec::default();
                let mut limit = ptr::null();
                if until != NEVER {
                    let Some(left) = time_left(until) else {
                        return false;
                    };
                    (time.tv_sec, time.tv_nsec) = (left.as_secs() as _, left.subsec_nanos() as _);
                    limit = &raw const time;
                }
                let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
                // SAFETY: the word and the limit outlive the call, which only reads them.
                unsafe {
                    libc::syscall(libc::SYS_futex, self.0.as_ptr(), operation, ASLEEP, limit)
                };
            }
            true
        }
    }
}

#[cfg(any(not(target_os = "linux"), loom))]
mod platform {
    use super::super::primitives::{Condvar, Mutex, MutexGuard};
    use super::{Duration, NEVER, time_left};
    use std::sync::PoisonError;

    #[derive(Default)]
    pub struct Signal {
        is_set: Mutex<bool>,
        changed: Condvar,
    }

    /// Nothing is left to do later.
    pub enum Wakeup {}

    impl Signal {
        fn lock(&self) -> MutexGuard<'_, bool> {
            self.is_set.lock().unwrap_or_else(PoisonError::into_inner)
        }

        pub(super) unsafe fn set(this: *const Self) -> Option<Wakeup> {
            // SAFETY: promised to `Wakeups::set`. The sleeper cannot see the flag before the unlock.
            let this = unsafe { &*this };
            let mut is_set = this.lock();
            *is_set = true;
            this.changed.notify_one();
            None
        }

        pub fn reset(&self) {
            *self.lock() = false;
        }

        pub fn is_set(&self) -> bool {
            *self.lock()
        }

        /// Sleeps until the signal is set, and says so, or until that time on the monotonic clock.
        pub fn wait(&self, until: u64) -> bool {
            let mut is_set = self.lock();
            while !*is_set {
                is_set = if until == NEVER {
                    let woken = self.changed.wait(is_set);
                    woken.unwrap_or_else(PoisonError::into_inner)
                } else if let Some(left) = time_left(until) {
                    self.sleep(is_set, left)
                } else {
                    return false;
                };
            }
            true
        }

        #[cfg(not(loom))]
        fn sleep<'a>(&'a self, lock: MutexGuard<'a, bool>, time: Duration) -> MutexGuard<'a, bool> {
            let woken = self.changed.wait_timeout(lock, time);
            woken.unwrap_or_else(PoisonError::into_inner).0
        }

        /// Loom has no timers. Here a sleep under a second runs out at any point, and a longer one
        /// never does, so that relying on it shows as a deadlock.
        #[cfg(loom)]
        fn sleep<'a>(&'a self, lock: MutexGuard<'a, bool>, time: Duration) -> MutexGuard<'a, bool> {
            if time.as_secs() > 0 {
                return self.changed.wait(lock).unwrap();
            }
            drop(lock);
            crate::clock::advance(time.as_nanos() as u64);
            self.lock()
        }
    }
}
