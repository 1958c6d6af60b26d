//! The caller's callbacks, which run only once the queue is consistent and unlocked.

use super::Handle;
use super::access::Access;
use crate::queue::Victims;
use crate::types::{Destructor, DropReason, Entry};
use arrayvec::ArrayVec;
use std::ffi::c_void;

/// How many victims are taken out for each turn at the lock.
const DROP_BATCH: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Callbacks {
    pub destructor: Destructor,
    pub on_drop: Option<unsafe extern "C" fn(*mut c_void, *const Entry, DropReason)>,
    pub on_ready: Option<unsafe extern "C" fn(*mut c_void)>,
    pub context: *mut c_void,
}

impl Handle {
    /// Whether anybody hears of a drop.
    #[inline(always)]
    pub fn hears_drops(&self) -> bool {
        self.callbacks.destructor.is_some() | self.callbacks.on_drop.is_some()
    }

    #[inline(always)]
    pub(super) fn new_victims(&self) -> Victims {
        Victims::new(self.hears_drops())
    }

    #[inline(always)]
    pub(super) fn drop_entry(&self, entry: &Entry, reason: DropReason) {
        // SAFETY: `create` was promised sound callbacks.
        unsafe {
            if let Some(on_drop) = self.callbacks.on_drop {
                on_drop(self.callbacks.context, entry, reason);
            }
            if let Some(destructor) = self.callbacks.destructor {
                destructor(entry.payload);
            }
        }
    }

    /// Ends the access, and then drops the victims.
    #[inline(always)]
    pub(super) fn leave(&self, queue: Access<'_>, victims: &mut Victims, reason: DropReason) {
        if !victims.is_empty() {
            self.drop_victims(queue, victims, reason);
        }
    }

    #[inline(never)]
    fn drop_victims<'a>(
        &'a self,
        mut queue: Access<'a>,
        victims: &mut Victims,
        reason: DropReason,
    ) {
        loop {
            let mut batch = ArrayVec::<Entry, DROP_BATCH>::new();
            while !batch.is_full()
                && let Some(entry) = queue.next_victim(victims)
            {
                batch.push(entry);
            }
            drop(queue);
            batch
                .iter()
                .for_each(|entry| self.drop_entry(entry, reason));
            if victims.is_empty() {
                return;
            }
            queue = self.reenter();
        }
    }

    /// Whether to `signal_ready`: somebody listens, and `is_new` holds for the best entry's sequence.
    #[inline(always)]
    pub(super) fn has_new_best(
        &self,
        queue: &mut Access<'_>,
        is_new: impl FnOnce(u64) -> bool,
    ) -> bool {
        self.callbacks.on_ready.is_some() && queue.best_sequence().is_some_and(is_new)
    }

    #[inline(always)]
    pub(super) fn signal_ready(&self, ready: bool) {
        if ready && let Some(on_ready) = self.callbacks.on_ready {
            // SAFETY: `create` was promised sound callbacks.
            unsafe { on_ready(self.callbacks.context) };
        }
    }
}
