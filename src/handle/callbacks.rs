//! The caller's callbacks, which run only once the queue is consistent and unlocked.

use super::Handle;
use super::access::Access;
use crate::rules::{Entry, Outcome, Queue, Reason, Victims};
use crate::sync;
use crate::types::{self, Destructor, DropReason};
use std::ffi::c_void;
use std::ptr;

#[derive(Clone, Copy, Default)]
pub struct Callbacks {
    pub destructor: Destructor,
    pub on_drop: Option<unsafe extern "C" fn(*mut c_void, *const types::Entry, DropReason)>,
    pub on_ready: Option<unsafe extern "C" fn(*mut c_void)>,
    pub context: *mut c_void,
}

impl Handle {
    /// Whether anybody hears of a drop.
    #[inline]
    pub(crate) fn hears_drops(&self) -> bool {
        self.callbacks.destructor.is_some() | self.callbacks.on_drop.is_some()
    }

    #[inline]
    pub(super) fn hears_ready(&self) -> bool {
        self.callbacks.on_ready.is_some()
    }

    #[inline]
    pub(super) fn new_victims(&self) -> Victims {
        Victims::new(self.hears_drops())
    }

    #[inline]
    pub(super) fn drop_victim(&self, (entry, reason): (Entry, Reason)) {
        // SAFETY: `create` was promised sound callbacks, and every payload of a handle is a pointer.
        unsafe {
            if let Some(on_drop) = self.callbacks.on_drop {
                let entry = ptr::from_ref(&entry).cast();
                on_drop(self.callbacks.context, entry, reason as DropReason);
            }
            if let Some(destructor) = self.callbacks.destructor {
                destructor(entry.payload.pointer());
            }
        }
    }

    /// `drop_victim` as one type, so that the code that takes it is compiled once.
    #[inline]
    pub(super) fn disposer(&self) -> impl Fn((Entry, Reason)) {
        |victim| self.drop_victim(victim)
    }

    /// Ends the access, and then drops the victims.
    #[inline]
    pub(super) fn leave(&self, queue: Access<'_>, victims: &mut Victims) {
        if victims.is_empty() {
            drop(queue);
        } else {
            self.leave_with_victims(queue, victims);
        }
    }

    /// Not generic, so that all calls share one copy.
    #[inline(never)]
    fn leave_with_victims(&self, queue: Access<'_>, victims: &mut Victims) {
        let reenter = || self.enter().expect("this call is not a predicate's");
        sync::leave(queue, reenter, victims, self.disposer());
    }

    /// For changes that can take entries out. `change` writes the call's outputs, since a callback may
    /// free their memory.
    #[inline]
    pub(crate) fn change_and_drop<T>(
        &self,
        change: impl FnOnce(&mut Queue, &mut Victims) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut queue = self.enter()?;
        let mut victims = self.new_victims();
        let outcome = change(&mut queue, &mut victims);
        self.leave(queue, &mut victims);
        outcome
    }

    #[inline]
    pub(super) fn signal_ready(&self, ready: bool) {
        if ready && let Some(on_ready) = self.callbacks.on_ready {
            // SAFETY: `create` was promised sound callbacks.
            unsafe { on_ready(self.callbacks.context) };
        }
    }
}
