//! The general way in to the queue, locked or not.

use super::Handle;
use super::mode::Mode;
use crate::order::End;
use crate::rules::{Entry, Outcome, Queue, Refusal};
use crate::sync::Locked;
use std::ops::{Deref, DerefMut};

/// The sole right to use the queue. Ending it unlocks, and wakes whoever can now go on.
pub struct Access<'a> {
    handle: &'a Handle,
    lock: Option<Locked<'a, Queue>>,
}

impl Handle {
    /// `Direct` or `Shared`. Refuses a predicate's call, and aborts on misuse.
    #[inline]
    pub(super) fn checked_mode(&self) -> Outcome<Mode> {
        if self.mode.is(Mode::Direct) {
            Ok(Mode::Direct)
        } else if self.mode.is(Mode::Shared) {
            Ok(Mode::Shared)
        } else {
            self.check_other_mode().map(|()| Mode::Shared)
        }
    }

    #[cold]
    fn check_other_mode(&self) -> Outcome {
        if self.own_sweep().is_some() {
            return Err(Refusal::Busy);
        }
        if !self.mode.is_shared() {
            self.mode.abort_for_misuse();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn enter(&self) -> Outcome<Access<'_>> {
        self.enter_by(|| self.monitor.lock())
    }

    /// For one turn of a batch.
    #[inline]
    pub(super) fn enter_after_others(&self) -> Outcome<Access<'_>> {
        self.enter_by(|| self.monitor.lock_after_others())
    }

    #[inline]
    fn enter_by<'a>(&'a self, lock: impl FnOnce() -> Locked<'a, Queue>) -> Outcome<Access<'a>> {
        let lock = match self.checked_mode()? {
            Mode::Shared => Some(lock()),
            _ => {
                self.mode.set(Mode::InCall);
                None
            }
        };
        Ok(Access { handle: self, lock })
    }

    /// The lock, for a call that may wait, or `None` if its timeout is 0.
    #[inline]
    pub(super) fn lock_to_wait(&self, timeout: u64) -> Outcome<Option<Locked<'_, Queue>>> {
        if timeout == 0 {
            return Ok(None);
        }
        if !self.mode.is(Mode::Shared) {
            let mode = self.checked_mode();
            if !self.mode.is_shared() {
                return Err(Refusal::InvalidArgument);
            }
            mode?;
        }
        Ok(Some(self.monitor.lock()))
    }

    /// Leaves no mark, since such calls may overlap even without a lock.
    ///
    /// # Safety
    /// `look` must not change the queue through the handle.
    #[inline]
    pub(crate) unsafe fn read<T>(&self, look: impl FnOnce(&Queue) -> Outcome<T>) -> Outcome<T> {
        let _lock = (self.checked_mode()? == Mode::Shared).then(|| self.monitor.read());
        // SAFETY: the lock, or else the mode and the promise made to `create`, rules out an access.
        look(unsafe { &*self.monitor.as_ptr() })
    }

    /// A peek that needs no lock and no stack frame, if it can be.
    #[inline(always)] // The end must be a constant.
    pub(crate) fn try_peek_plain(&self, end: End) -> Option<Entry> {
        if !self.mode.is(Mode::Direct) {
            return None;
        }
        // SAFETY: in this mode there is no lock and no access.
        unsafe { &*self.monitor.as_ptr() }.try_peek_plain(end)
    }

    /// For changes that drop nothing.
    #[inline]
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Queue) -> Outcome<T>) -> Outcome<T> {
        change(&mut *self.enter()?)
    }
}

impl Deref for Access<'_> {
    type Target = Queue;

    #[inline]
    fn deref(&self) -> &Queue {
        // SAFETY: as for `deref_mut`.
        unsafe { &*self.handle.monitor.as_ptr() }
    }
}

impl DerefMut for Access<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Queue {
        // SAFETY: the lock keeps out any other access. Without one, `InCall` does that on this thread,
        // and the promise made to `create` on others.
        unsafe { &mut *self.handle.monitor.as_ptr() }
    }
}

impl Drop for Access<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.lock.is_none() {
            self.handle.mode.set(Mode::Direct);
        }
    }
}
