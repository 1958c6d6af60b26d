//! The library's queue as an owner of Python objects. Every call on the handle is made here.
//!
//! - The queue owns one reference to each queued object.
//! - No Python code runs during a call into the library, so with the GIL held, calls never overlap,
//!   and the collector never meets a queue in the middle of one. Dropped entries are set aside for
//!   `report_dropped`.
//! - A result is made, with the collector paused, before its entries leave. If it cannot be, they stay.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, null, null_mut};
use std::rc::Rc;
use std::slice;

use pyo3::ffi;
use pyo3::prelude::*;
use sbpq::{DropReason, Entry, Handle};

use crate::errors::{check, no_memory, probe};
use crate::number::{Kind, Number};
use crate::objects::{CollectorPause, Made};
use crate::payload::{self, Word};
use crate::priority::{Key, PriorityType, wide_clash, wide_keys};
use crate::records::{Held, Item, Shape};

mod dropped;
mod limits;
mod push;
mod take;

use dropped::{Assignment, Dropped};
pub use push::Extras;
pub use take::End;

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
    dropped.add(entry, reason);
}

impl Store {
    pub fn new(capacity: usize, priority_type: PriorityType, quota_evicts: bool) -> PyResult<Self> {
        // An `Rc` puts two counts before its value.
        probe::<([usize; 2], Dropped)>()?;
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
            let mut next = [MaybeUninit::uninit()];
            let next = self.list(Some(&before), &mut next);
            next.iter()
                .any(|entry| self.priority_type.is_wide(entry.priority))
        })
    }

    fn list<'a>(&self, after: Option<&Entry>, page: &'a mut [MaybeUninit<Entry>]) -> &'a [Entry] {
        let (after, mut count) = (after.map_or(null(), ptr::from_ref), 0);
        // SAFETY: see `handle`; `page` has room for its length.
        unsafe {
            sbpq::sbpq_list(
                self.handle,
                after,
                page.as_mut_ptr().cast(),
                page.len(),
                &mut count,
            )
        };
        // SAFETY: the library has written that many.
        unsafe { slice::from_raw_parts(page.as_ptr().cast(), count) }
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
    /// `entry` is queued or set aside here now.
    #[inline(always)]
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
        Held {
            priority: self.priority_of(raw, word),
            item,
            raw: *raw,
        }
    }

    #[inline(always)]
    fn priority_of(&self, entry: &Entry, word: Word) -> Number {
        self.priority_type.number(Key {
            bits: entry.priority,
            kind: word.kind(),
        })
    }

    #[inline]
    pub fn has_dropped(&self) -> bool {
        self.dropped.any_unassigned()
    }

    /// The drops that the caller is to report. It must ask before any Python code runs.
    #[inline]
    pub fn assign_dropped(&self) -> Assignment<'_> {
        self.dropped.assign()
    }

    /// Lets go of dropped entries. While `listener` gives one, `tell` gets it with each
    /// `Entry`. If there is no memory for that, the rest wait for the next call.
    #[inline(always)]
    pub fn report_dropped<'py>(
        &self,
        py: Python<'py>,
        assignment: Assignment<'_>,
        listener: impl Fn() -> Option<Bound<'py, PyAny>>,
        mut tell: impl FnMut(Bound<'py, PyAny>, Bound<'py, PyAny>, DropReason),
    ) {
        for slot in assignment.slots.clone() {
            let mut report = None;
            if let Some(listener) = listener()
                && let Some((entry, reason)) = self.dropped.get(slot)
            {
                // SAFETY: the entry is set aside here.
                match unsafe { self.present(py, &entry, Held::into_entry) } {
                    Ok(entry) => report = Some((listener, entry, reason)),
                    Err(_) => return,
                }
            }
            if let Some(entry) = self.dropped.take(slot) {
                // SAFETY: the library drops an entry once, and this is now the only copy.
                drop(unsafe { self.claim(py, &entry) });
            }
            if let Some((listener, entry, reason)) = report {
                tell(listener, entry, reason);
            }
        }
    }

    /// Takes out any one entry, queued or set aside. Needs no memory.
    pub fn take_any<'py>(&self, py: Python<'py>) -> Option<Held<'py>> {
        let entry = self
            .dropped
            .take_last()
            .or_else(|| self.take_end(End::Best))?;
        // SAFETY: the entry has left, and this is the only copy.
        Some(unsafe { self.claim(py, &entry) })
    }

    /// What Python sees of an entry. Runs no Python code, and changes nothing.
    ///
    /// # Safety
    /// As for `share`.
    #[inline(always)]
    unsafe fn present<'py>(
        &self,
        py: Python<'py>,
        entry: &Entry,
        shape: impl Shape<'py>,
    ) -> Made<'py> {
        let _pause = CollectorPause::new(py);
        // SAFETY: the caller's promise.
        shape(unsafe { self.share(py, entry) }, py)
    }

    /// Makes room to set `count` entries aside.
    fn expect_drops(&self, count: usize) -> PyResult<()> {
        self.dropped.make_room(count).map_err(no_memory)
    }
}

impl Drop for Store {
    /// The owner has taken out every entry by now.
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { sbpq::sbpq_free(self.handle) }
    }
}
