//! A queue under a lock. Giving up the lock wakes whoever can then go on.

use super::pops::SleepingPops;
use super::primitives::{Mutex, MutexGuard};
use super::signal::Wakeups;
use super::spin::{self, Spinner};
use super::{Guarded, pushes};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::{PoisonError, TryLockError};

/// How often a thread backs off from a held lock before it sleeps on it.
const BACK_OFFS: u32 = if cfg!(loom) { 0 } else { 12 };

pub struct Monitor<Q> {
    queue: UnsafeCell<Q>,
    /// The lock of `queue` too. A panic leaves both whole, so poison is ignored.
    pops: Mutex<SleepingPops>,
    /// Held by a thread while it sleeps on the lock.
    turnstile: Mutex<()>,
    pub(super) spinner: Spinner,
}

// SAFETY: the lock gives the queue to one thread at a time.
unsafe impl<Q: Send> Sync for Monitor<Q> {}

/// The lock, held to look at the queue.
pub struct Reading<'a, Q> {
    monitor: &'a Monitor<Q>,
    pops: MutexGuard<'a, SleepingPops>,
    /// Sharing this guard shares the queue.
    queue: PhantomData<&'a Q>,
}

/// The lock, held to change the queue.
pub struct Locked<'a, Q: Guarded>(ManuallyDrop<Reading<'a, Q>>);

impl<Q: Guarded> Monitor<Q> {
    /// # Safety
    /// The queue's line must be empty, and only this monitor may add to it, through a
    /// [`Pusher`](super::Pusher). The queue must not be swapped for another. Tokens in the line are
    /// taken for pointers, so `Q` must pass its line's on faithfully.
    #[inline]
    pub unsafe fn new(queue: Q) -> Self {
        Self {
            queue: UnsafeCell::new(queue),
            pops: Mutex::default(),
            turnstile: Mutex::default(),
            spinner: Spinner::default(),
        }
    }

    /// For an owner that keeps other threads out by itself, and so has no waiters.
    #[cfg(feature = "capi")]
    #[inline]
    pub fn as_ptr(&self) -> *mut Q {
        self.queue.get()
    }

    pub fn into_inner(self) -> Q {
        self.queue.into_inner()
    }

    #[inline]
    pub fn read(&self) -> Reading<'_, Q> {
        Reading {
            monitor: self,
            pops: self.try_lock().unwrap_or_else(|| self.lock_contended()),
            queue: PhantomData,
        }
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_, Q> {
        Locked(ManuallyDrop::new(self.read()))
    }

    /// For each turn of a batch. Without this, it would have the lock back before a thread that
    /// sleeps on it could wake.
    pub fn lock_after_others(&self) -> Locked<'_, Q> {
        drop(self.turnstile.lock());
        self.lock()
    }

    #[inline]
    fn try_lock(&self) -> Option<MutexGuard<'_, SleepingPops>> {
        match self.pops.try_lock() {
            Ok(pops) => Some(pops),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Passing the lock on costs many times what a call does, since the queue's cache lines go with
    /// it. Backing off lets the holder make a run of calls while it has them.
    #[cold]
    fn lock_contended(&self) -> MutexGuard<'_, SleepingPops> {
        for _ in 0..BACK_OFFS {
            spin::pause();
            if let Some(pops) = self.try_lock() {
                return pops;
            }
        }
        let _next_in = self.turnstile.lock();
        self.pops.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Unlocks, and then disposes of the victims.
    #[inline]
    pub fn leave(
        &self,
        queue: Locked<'_, Q>,
        victims: &mut Q::Victims,
        dispose: impl FnMut(Q::Victim),
    ) {
        super::leave(queue, || self.lock(), victims, dispose);
    }
}

impl<Q: Guarded> Locked<'_, Q> {
    /// A sleeper that came back under another monitor's lock would leave its stack frame linked in.
    pub(super) fn assert_is_of(&self, monitor: &Monitor<Q>) {
        assert!(std::ptr::eq(self.0.monitor, monitor));
    }

    pub(super) fn pops(&mut self) -> &mut SleepingPops {
        &mut self.0.pops
    }
}

impl<Q> Deref for Reading<'_, Q> {
    type Target = Q;

    #[inline]
    fn deref(&self) -> &Q {
        // SAFETY: the lock is held.
        unsafe { &*self.monitor.queue.get() }
    }
}

impl<Q: Guarded> Deref for Locked<'_, Q> {
    type Target = Q;

    #[inline]
    fn deref(&self) -> &Q {
        &self.0
    }
}

impl<Q: Guarded> DerefMut for Locked<'_, Q> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Q {
        // SAFETY: the lock is held.
        unsafe { &mut *self.0.monitor.queue.get() }
    }
}

impl<Q: Guarded> Drop for Locked<'_, Q> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: nothing uses `self` after this.
        let lock = unsafe { ManuallyDrop::take(&mut self.0) };
        if lock.pops.any() | lock.rules().has_waiters() {
            wake_and_unlock(lock);
        }
    }
}

#[inline(never)]
fn wake_and_unlock<Q: Guarded>(mut lock: Reading<'_, Q>) {
    let mut wakeups = Wakeups::default();
    // SAFETY: the lock is held, and `Monitor::new` was promised that the line is the monitor's.
    unsafe {
        let queue = &mut *lock.monitor.queue.get();
        pushes::serve(queue, &mut wakeups);
        lock.pops.wake(queue.rules(), &mut wakeups);
    }
    // Unlocking first keeps the woken from running into the lock.
    drop(lock);
    drop(wakeups);
}
