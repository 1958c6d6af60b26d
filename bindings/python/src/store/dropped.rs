//! The entries that the library has dropped, until Python has heard of them.
//!
//! Room for them is made before the call that drops them, since the callback cannot fail. Each call
//! then reports its own range of slots, while handlers and other threads add theirs behind it. An
//! entry keeps its slot until its report exists, so a lack of memory only puts the report off.

use std::cell::{Cell, RefCell};
use std::collections::TryReserveError;
use std::ops::Range;

use sbpq::{DropReason, Entry};

/// After more drops than this at once, their memory is given back.
const FEW: usize = 64;

#[derive(Default)]
pub struct Dropped {
    slots: RefCell<Vec<Option<(Entry, DropReason)>>>,
    /// The slots below this were given to a reporter.
    assigned: Cell<usize>,
    reporters: Cell<usize>,
}

/// The slots that one call is to report. What it leaves in them goes to a later call.
pub struct Assignment<'a> {
    pub slots: Range<usize>,
    of: &'a Dropped,
}

impl Drop for Assignment<'_> {
    #[inline]
    fn drop(&mut self) {
        self.of.reporters.update(|count| count - 1);
        if self.of.reporters.get() == 0 {
            self.of.slots.borrow_mut().retain(Option::is_some);
            self.of.assigned.set(0);
        }
        if self.slots.len() > FEW {
            self.of.trim();
        }
    }
}

impl Dropped {
    #[inline(always)]
    pub fn make_room(&self, count: usize) -> Result<(), TryReserveError> {
        self.slots.borrow_mut().try_reserve(count)
    }

    #[inline]
    pub fn add(&self, entry: Entry, reason: DropReason) {
        self.slots.borrow_mut().push(Some((entry, reason)));
    }

    #[inline]
    pub fn any_unassigned(&self) -> bool {
        self.slots.borrow().len() > self.assigned.get()
    }

    #[inline]
    pub fn assign(&self) -> Assignment<'_> {
        let end = self.slots.borrow().len();
        self.reporters.update(|count| count + 1);
        Assignment {
            slots: self.assigned.replace(end)..end,
            of: self,
        }
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<(Entry, DropReason)> {
        *self.slots.borrow().get(slot)?
    }

    #[inline]
    pub fn take(&self, slot: usize) -> Option<Entry> {
        let mut slots = self.slots.borrow_mut();
        let (entry, _) = slots.get_mut(slot)?.take()?;
        while slots.pop_if(|last| last.is_none()).is_some() {}
        self.assigned.update(|assigned| assigned.min(slots.len()));
        Some(entry)
    }

    pub fn take_last(&self) -> Option<Entry> {
        let last = self.slots.borrow().len().checked_sub(1)?;
        self.take(last)
    }

    pub fn each<E>(&self, mut visit: impl FnMut(&Entry) -> Result<(), E>) -> Result<(), E> {
        let slots = self.slots.borrow();
        slots
            .iter()
            .flatten()
            .try_for_each(|(entry, _)| visit(entry))
    }

    pub fn trim(&self) {
        if self.slots.borrow().is_empty() {
            self.slots.take();
        }
    }
}
