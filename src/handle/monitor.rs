//! The lock of a thread-safe queue, and who sleeps on it.
//!
//! Sleepers are counted, so that no system call is made when there are none, and so are the wake-ups
//! under way, so that a burst of pushes wakes each sleeper once. Any entry will do for any pop, so
//! pops wake one for each entry. Pushes differ in weight and tenant, so a change wakes them all.

#![forbid(unsafe_code)]

#[cfg(loom)]
use loom::sync::{Condvar, Mutex, MutexGuard};
use std::sync::PoisonError;
#[cfg(not(loom))]
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Waiter {
    Pop,
    Push,
}

#[derive(Default)]
struct Sleepers {
    /// Pops between going to sleep and having the lock again.
    pops: u32,
    /// At least this many of those are sure to wake.
    woken_pops: u32,
    /// Pushes between going to sleep and having the lock again.
    waiting_pushes: u32,
    /// Whether a push may have gone to sleep since they were last woken.
    pushes: bool,
}

pub struct Monitor {
    sleepers: Mutex<Sleepers>,
    pops: Condvar,
    pushes: Condvar,
}

pub struct Lock<'a> {
    monitor: &'a Monitor,
    sleepers: MutexGuard<'a, Sleepers>,
}

/// The queue as a call leaves it.
pub struct News {
    pub len: usize,
    pub closed: bool,
    pub changed: bool,
}

#[inline(never)]
fn spin(turns: u32) {
    (0..turns).for_each(|_| std::hint::spin_loop());
}

impl Monitor {
    pub fn new() -> Self {
        Self {
            sleepers: Mutex::new(Sleepers::default()),
            pops: Condvar::new(),
            pushes: Condvar::new(),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Lock<'_> {
        let sleepers = match self.sleepers.try_lock() {
            Ok(sleepers) => sleepers,
            Err(_) => self.lock_contended(),
        };
        Lock {
            monitor: self,
            sleepers,
        }
    }

    /// Handing the lock over costs many times what a call does, since the queue's cache lines go with
    /// it. Backing off lets the holder make a run of calls while it has them.
    #[cold]
    fn lock_contended(&self) -> MutexGuard<'_, Sleepers> {
        for _ in 0..if cfg!(loom) { 0 } else { 12 } {
            spin(128);
            if let Ok(sleepers) = self.sleepers.try_lock() {
                return sleepers;
            }
        }
        // A panic aborts, so nothing is ever poisoned.
        self.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lock<'_> {
    #[inline(always)]
    pub fn has_waiters(&self) -> bool {
        (self.sleepers.pops > self.sleepers.woken_pops) | self.sleepers.pushes
    }

    /// Wakes after unlocking, so that the woken do not run into the lock.
    #[inline(never)]
    pub fn unlock_and_wake(self, news: News) {
        let Self {
            monitor,
            mut sleepers,
        } = self;
        let can_go_on = match news.closed {
            true => sleepers.pops,
            false => news.len.min(sleepers.pops as usize) as u32,
        };
        let pops = can_go_on.saturating_sub(sleepers.woken_pops);
        sleepers.woken_pops += pops;
        let pushes = news.changed && std::mem::take(&mut sleepers.pushes);
        drop(sleepers);
        (0..pops).for_each(|_| monitor.pops.notify_one());
        if pushes {
            monitor.pushes.notify_all();
        }
    }

    /// Unlocks for a moment. In busy traffic that saves a sleep, and the other side a wake-up call.
    pub fn step_aside(self) -> Self {
        let monitor = self.monitor;
        drop(self);
        spin(if cfg!(loom) { 0 } else { 128 });
        monitor.lock()
    }

    /// Unlocks, sleeps until woken or for at most `limit`, and locks again. May return early.
    pub fn sleep(self, waiter: Waiter, limit: Option<Duration>) -> Self {
        let Self {
            monitor,
            mut sleepers,
        } = self;
        let condition = match waiter {
            Waiter::Pop => {
                sleepers.pops += 1;
                &monitor.pops
            }
            Waiter::Push => {
                sleepers.waiting_pushes += 1;
                sleepers.pushes = true;
                &monitor.pushes
            }
        };
        let mut sleepers = match limit {
            None => condition
                .wait(sleepers)
                .unwrap_or_else(PoisonError::into_inner),
            Some(limit) => {
                condition
                    .wait_timeout(sleepers, limit)
                    .unwrap_or_else(PoisonError::into_inner)
                    .0
            }
        };
        if let Waiter::Pop = waiter {
            // One that timed out may take another's wake-up off the count. That errs on the safe side.
            sleepers.pops -= 1;
            sleepers.woken_pops = sleepers.woken_pops.saturating_sub(1);
        } else {
            sleepers.waiting_pushes -= 1;
            sleepers.pushes &= sleepers.waiting_pushes > 0;
        }
        Self { monitor, sleepers }
    }
}
