//! The library's queue as an owner of Python objects. Every call on the handle is made here.
//!
//! - The queue owns one reference to each queued object.
//! - No Python code runs during a call into the library, so with the GIL held, calls never overlap,
//!   and the collector never meets a queue in the middle of one. Dropped entries are set aside for
//!   `take_dropped`.
//! - An entry becomes a `Held` before anything is allocated that could start a collection.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem;
use std::ptr::{self, null, null_mut};
use std::rc::Rc;

use pyo3::ffi;
use pyo3::prelude::*;
use sbpq::{DropReason, Entry, Handle};

use crate::errors::{check, no_memory};
use crate::number::{Kind, Number};
use crate::payload::{self, Word};
use crate::priority::{Key, PriorityType, wide_clash, wide_keys};
use crate::records::{Held, Item};

mod limits;
mod push;
mod take;

pub use push::Extras;
pub use take::End;

type Dropped = RefCell<Vec<(Entry, DropReason)>>;

pub struct Store {
    /// Valid until `drop`. That, and the rule above, is all that most calls need to be safe.
    handle: *mut Handle,
    dropped: Rc<Dropped>,
    pub priority_type: PriorityType,
    /// The kind of every queued entry that has a wide key.
    wide: Cell<Kind>,
    /// Whether any quota was ever set.
    has_quotas: Cell<bool>,
    /// Whether an item was ever admitted that could be part of a reference cycle.
    has_containers: Cell<bool>,
}

unsafe extern "C" fn set_aside(context: *mut c_void, entry: *const Entry, reason: DropReason) {
    // SAFETY: the context is `Store::dropped`, which outlives the handle; the entry is lent to us.
    let (dropped, entry) = unsafe { (&*context.cast::<Dropped>(), *entry) };
    dropped.borrow_mut().push((entry, reason));
}

impl Store {
    pub fn new(capacity: usize, priority_type: PriorityType, quota_evicts: bool) -> PyResult<Self> {
        let dropped = Rc::<Dropped>::default();
        let options = sbpq::Options {
            struct_size: size_of::<sbpq::Options>() as u32,
            flags: if quota_evicts {
                sbpq::SBPQ_QUOTA_EVICTS
            } else {
                0
            },
            on_drop: Some(set_aside),
            context: Rc::as_ptr(&dropped).cast_mut().cast(),
            ..Default::default()
        };
        let mut handle = null_mut();
        // SAFETY: both pointers are to locals.
        check(unsafe { sbpq::sbpq_new_with(capacity, &options, &mut handle) })?;
        Ok(Self {
            handle,
            dropped,
            priority_type,
            wide: Cell::new(Kind::Int),
            has_quotas: Cell::new(false),
            has_containers: Cell::new(false),
        })
    }

    /// The key for an entry that is to be queued before any Python code runs.
    pub fn key(&self, priority: Number) -> PyResult<Key> {
        let key = self.priority_type.key(priority)?;
        if self.accepts(key) {
            Ok(key)
        } else {
            Err(wide_clash())
        }
    }

    /// As `key`, by the shortcut.
    #[inline(always)]
    pub fn usual_key(&self, priority: &Bound<'_, PyAny>) -> Option<Key> {
        self.priority_type
            .usual_key(priority)
            .filter(|&key| self.accepts(key))
    }

    #[inline(always)]
    fn accepts(&self, key: Key) -> bool {
        !self.priority_type.is_wide(key.bits) || self.claim_wide(key.kind)
    }

    /// Gives the wide keys to `kind`, unless entries of the other kind have some.
    #[inline]
    pub fn claim_wide(&self, kind: Kind) -> bool {
        if self.wide.get() != kind && !self.holds_wide_keys() {
            self.wide.set(kind);
        }
        self.wide.get() == kind
    }

    #[cold]
    fn holds_wide_keys(&self) -> bool {
        wide_keys().into_iter().any(|keys| {
            let before = Entry {
                priority: keys.start - 1,
                sequence: u64::MAX,
                ..Entry::default()
            };
            let mut next = [Entry::default()];
            let next = self.list(Some(&before), &mut next);
            next.iter()
                .any(|entry| self.priority_type.is_wide(entry.priority))
        })
    }

    fn list<'a>(&self, after: Option<&Entry>, page: &'a mut [Entry]) -> &'a [Entry] {
        let (after, mut count) = (after.map_or(null(), ptr::from_ref), 0);
        // SAFETY: see `handle`; `page` has room for its length.
        unsafe {
            sbpq::sbpq_list(
                self.handle,
                after,
                page.as_mut_ptr(),
                page.len(),
                &mut count,
            )
        };
        &page[..count]
    }

    /// Takes over the queue's reference.
    ///
    /// # Safety
    /// `entry` has left this queue, and is claimed only once.
    #[inline(always)]
    unsafe fn claim<'py>(&self, py: Python<'py>, entry: &Entry) -> Held<'py> {
        // SAFETY: the box and the reference were the queue's, and are now ours.
        unsafe {
            let held = self.hold(entry, |object| Bound::from_owned_ptr(py, object));
            if entry.id != 0 {
                Word::free_box(entry.payload);
            }
            held
        }
    }

    /// Takes a new reference.
    ///
    /// # Safety
    /// `entry` is queued here now.
    #[inline]
    unsafe fn share<'py>(&self, py: Python<'py>, entry: &Entry) -> Held<'py> {
        // SAFETY: the queue keeps the box and the object alive.
        unsafe { self.hold(entry, |object| Bound::from_borrowed_ptr(py, object)) }
    }

    /// # Safety
    /// As for `Word::of`.
    #[inline(always)]
    unsafe fn hold<'py>(
        &self,
        raw: &Entry,
        reference: impl FnOnce(*mut ffi::PyObject) -> Bound<'py, PyAny>,
    ) -> Held<'py> {
        // SAFETY: the caller's promise.
        let word = unsafe { Word::of(raw) };
        let item = match word.item() {
            payload::Item::Object(object) => Item::Object(reference(object)),
            payload::Item::Inline(int) => Item::Inline(int),
        };
        let priority = self.priority_type.number(Key {
            bits: raw.priority,
            kind: word.kind(),
        });
        Held {
            priority,
            item,
            raw: *raw,
        }
    }

    #[inline]
    pub fn has_dropped(&self) -> bool {
        !self.dropped.borrow().is_empty()
    }

    /// The entries that the library has dropped since the last call. Must be run to its end.
    #[inline(always)]
    pub fn take_dropped<'py>(
        &self,
        py: Python<'py>,
    ) -> impl Iterator<Item = (Held<'py>, DropReason)> {
        let mut aside = self.dropped.borrow_mut();
        // An eviction drops one entry, and leaves the vector's memory for the next.
        let (one, many) = if aside.len() == 1 {
            (aside.pop(), Vec::new())
        } else {
            (None, mem::take(&mut *aside))
        };
        let dropped = one.into_iter().chain(many);
        // SAFETY: the library drops an entry once, and this is now the only copy.
        dropped.map(move |(entry, reason)| (unsafe { self.claim(py, &entry) }, reason))
    }

    /// Makes room to set `count` entries aside, since the callback cannot report a failure.
    fn expect_drops(&self, count: usize) -> PyResult<()> {
        self.dropped
            .borrow_mut()
            .try_reserve(count)
            .map_err(no_memory)
    }
}

impl Drop for Store {
    /// The owner has taken out every entry by now.
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { sbpq::sbpq_free(self.handle) }
    }
}
