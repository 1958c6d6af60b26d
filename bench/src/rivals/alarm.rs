//! A timer thread as C programs write it: a heap, a mutex and `pthread_cond_timedwait`.

use std::cell::UnsafeCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::jobs::waiting::{Timers, monotonic};

pub struct TimedWait {
    mutex: UnsafeCell<libc::pthread_mutex_t>,
    signal: UnsafeCell<libc::pthread_cond_t>,
    times: UnsafeCell<BinaryHeap<Reverse<u64>>>,
}

// SAFETY: the heap is used only under the mutex.
unsafe impl Sync for TimedWait {}

impl TimedWait {
    /// Boxed, because a condition variable must not move.
    pub fn new() -> Box<Self> {
        let timers = Box::new(Self {
            mutex: libc::PTHREAD_MUTEX_INITIALIZER.into(),
            signal: libc::PTHREAD_COND_INITIALIZER.into(),
            times: UnsafeCell::default(),
        });
        // SAFETY: each object is initialized before it is used.
        unsafe {
            let mut attributes = std::mem::zeroed();
            libc::pthread_condattr_init(&mut attributes);
            libc::pthread_condattr_setclock(&mut attributes, libc::CLOCK_MONOTONIC);
            libc::pthread_cond_init(timers.signal.get(), &attributes);
        }
        timers
    }
}

impl Timers for TimedWait {
    fn set(&self, time: u64) {
        // SAFETY: the mutex is held while the heap is used.
        unsafe {
            libc::pthread_mutex_lock(self.mutex.get());
            (*self.times.get()).push(Reverse(time));
            libc::pthread_mutex_unlock(self.mutex.get());
            libc::pthread_cond_signal(self.signal.get());
        }
    }

    fn wait_until_due(&self) -> u64 {
        // SAFETY: the mutex is held while the heap is used, and no borrow lasts across a wait.
        unsafe {
            libc::pthread_mutex_lock(self.mutex.get());
            let due = loop {
                let Reverse(time) = *(*self.times.get()).peek().expect("a timer is set");
                if time <= monotonic() {
                    break time;
                }
                let deadline = libc::timespec {
                    tv_sec: (time / 1_000_000_000) as i64,
                    tv_nsec: (time % 1_000_000_000) as i64,
                };
                libc::pthread_cond_timedwait(self.signal.get(), self.mutex.get(), &deadline);
            };
            (*self.times.get()).pop();
            libc::pthread_mutex_unlock(self.mutex.get());
            due
        }
    }
}
