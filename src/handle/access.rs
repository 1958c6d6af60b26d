//! The one way in to the queue, locked or not.

use super::Handle;
use super::monitor::{Lock, News};
use crate::queue::{Outcome, Queue, Refusal};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

/// The right to use the queue. Ending it unlocks, and wakes whoever can now go on.
pub struct Access<'a> {
    handle: &'a Handle,
    /// `drop` takes it. With no drop glue of its own, an access is small enough to vanish.
    pub(super) lock: ManuallyDrop<Option<Lock<'a>>>,
    /// Whether something happened that a waiting push should look at.
    pub changed: bool,
}

impl Handle {
    /// For a call that only looks, or that sets `changed` itself.
    #[inline(always)]
    pub(super) fn enter(&self) -> Outcome<Access<'_>> {
        if self.direct.get() {
            return Ok(self.enter_directly());
        }
        if self.sweep.is_on_this_thread() {
            return Err(Refusal::Busy);
        }
        Ok(self.reenter())
    }

    #[inline(always)]
    pub(super) fn enter_to_change(&self) -> Outcome<Access<'_>> {
        let mut queue = self.enter()?;
        queue.changed = true;
        Ok(queue)
    }

    /// For a call that has entered before, and so does not come from a predicate.
    #[inline(always)]
    pub(super) fn reenter(&self) -> Access<'_> {
        let lock = self.monitor.as_ref().map(
            #[inline(always)]
            |monitor| monitor.lock(),
        );
        Access {
            handle: self,
            lock: ManuallyDrop::new(lock),
            changed: false,
        }
    }

    /// For a call that has seen `direct` set.
    #[inline(always)]
    pub(super) fn enter_directly(&self) -> Access<'_> {
        Access {
            handle: self,
            lock: ManuallyDrop::new(None),
            changed: false,
        }
    }

    #[inline(always)]
    pub fn read<T>(&self, look: impl FnOnce(&Queue) -> Outcome<T>) -> Outcome<T> {
        look(&*self.enter()?)
    }

    /// For changes that drop nothing.
    #[inline(always)]
    pub fn change<T>(&self, change: impl FnOnce(&mut Queue) -> Outcome<T>) -> Outcome<T> {
        let mut queue = self.enter()?;
        let outcome = change(&mut queue);
        queue.changed = outcome.is_ok();
        outcome
    }
}

impl Deref for Access<'_> {
    type Target = Queue;

    #[inline(always)]
    fn deref(&self) -> &Queue {
        // SAFETY: the lock, or else the promise made to `create`, keeps out any call that changes it.
        unsafe { &*self.handle.queue.get() }
    }
}

impl DerefMut for Access<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Queue {
        // SAFETY: the lock, or else the promise made to `create`, keeps out other threads. On this one,
        // an access ends before a callback runs, and `enter` refuses a predicate.
        unsafe { &mut *self.handle.queue.get() }
    }
}

impl Drop for Access<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(lock) = self.lock.take() {
            unlock(lock, self.handle.queue.get(), self.changed);
        }
    }
}

#[inline(never)]
fn unlock(lock: Lock<'_>, queue: *const Queue, changed: bool) {
    if lock.has_waiters() {
        // SAFETY: the lock is still held. A reference would outlive it.
        let (len, closed) = unsafe { ((*queue).len(), (*queue).is_closed()) };
        lock.unlock_and_wake(News {
            len,
            closed,
            changed,
        });
    }
}
