//! The calls that read entries or take them out.

use std::collections::HashSet;
use std::ffi::c_void;
use std::mem::MaybeUninit;

use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit, ffi};
use sbpq::{Entry, Id, SBPQ_OK, Status};

use super::Store;
use crate::errors::{check, empty, no_memory};
use crate::number::Number;
use crate::objects::{CollectorPause, Made, empty_list};
use crate::payload::{Item, Word};
use crate::records::{Held, Shape};

/// How many entries one call copies out.
const PAGE: usize = 128;

#[derive(Clone, Copy)]
pub enum End {
    Best,
    Worst,
}

type Identity = (u64, u64, *mut c_void);

pub(super) fn identity(entry: &Entry) -> Identity {
    (entry.priority, entry.sequence, entry.payload)
}

/// The entry that `call` writes, if it succeeds.
#[inline(always)]
fn found(call: impl FnOnce(&mut Entry) -> Status) -> Option<Entry> {
    let mut entry = Entry::default();
    (call(&mut entry) == SBPQ_OK).then_some(entry)
}

impl Store {
    /// The caller must claim the entry.
    #[inline(always)]
    pub(super) fn take_end(&self, end: End) -> Option<Entry> {
        // SAFETY: see `handle`.
        found(|entry| unsafe {
            match end {
                End::Best => sbpq::sbpq_pop(self.handle, entry),
                End::Worst => sbpq::sbpq_pop_worst(self.handle, entry),
            }
        })
    }

    #[inline(always)]
    pub(super) fn at_end(&self, end: End) -> Option<Entry> {
        // SAFETY: see `handle`.
        found(|entry| unsafe {
            match end {
                End::Best => sbpq::sbpq_peek(self.handle, entry),
                End::Worst => sbpq::sbpq_peek_worst(self.handle, entry),
            }
        })
    }

    #[inline(always)]
    pub fn peek<'py>(&self, py: Python<'py>, end: End, shape: impl Shape<'py>) -> Made<'py> {
        let Some(entry) = self.at_end(end) else {
            return Err(empty());
        };
        // SAFETY: the entry is queued.
        unsafe { self.present(py, &entry, shape) }
    }

    #[inline(always)]
    pub fn pop<'py>(&self, py: Python<'py>, end: End, shape: impl Shape<'py>) -> Made<'py> {
        let result = self.peek(py, end, shape)?;
        if let Some(entry) = self.take_end(end) {
            // SAFETY: a popped entry is ours.
            drop(unsafe { self.claim(py, &entry) });
        }
        Ok(result)
    }

    /// A shortcut to `pop` for a pair. `None` changes nothing, and leaves it to `pop` to say why.
    ///
    /// The tuple comes first, so the collector need not be paused, and may run Python code.
    #[inline(always)]
    pub fn usual_pop<'py>(&self, py: Python<'py>, end: End) -> Option<Bound<'py, PyAny>> {
        // SAFETY: attached; see `handle`. Numbers run no Python code, so the entry that is popped is
        // the one that was seen. The queue's reference goes to the tuple, whose slots are empty.
        unsafe {
            let pair = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(2)).ok()?;
            let entry = self.at_end(end)?;
            let word = Word::of(&entry);
            let priority = self.priority_of(&entry, word).to_object(py).ok()?;
            let item = match word.item() {
                Item::Object(object) => object,
                Item::Inline(int) => Number::Int(int as i128).to_object(py).ok()?.into_ptr(),
            };
            self.take_end(end);
            if entry.id != 0 {
                Word::free_box(entry.payload);
            }
            ffi::PyTuple_SET_ITEM(pair.as_ptr(), 0, priority.into_ptr());
            ffi::PyTuple_SET_ITEM(pair.as_ptr(), 1, item);
            Some(pair)
        }
    }

    /// The `Entry` with this id.
    pub fn get<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        // SAFETY: see `handle`. The entry is still queued.
        unsafe {
            found(|entry| sbpq::sbpq_get(self.handle, id, entry))
                .map(|entry| self.present(py, &entry, Held::into_entry))
                .transpose()
        }
    }

    pub fn cancel<'py>(&self, py: Python<'py>, id: Id) -> Option<Held<'py>> {
        // SAFETY: see `handle`. A cancelled entry is ours.
        unsafe {
            found(|entry| sbpq::sbpq_cancel(self.handle, id, entry))
                .map(|entry| self.claim(py, &entry))
        }
    }

    /// Lists the best `max` entries whose key is at most `limit`.
    pub fn peek_many<'py>(
        &self,
        py: Python<'py>,
        limit: u64,
        max: usize,
        shape: impl Shape<'py>,
    ) -> PyResult<Bound<'py, PyList>> {
        let _pause = CollectorPause::new(py);
        let list = empty_list(py)?;
        self.each(limit, max, |entry| {
            // SAFETY: the entry is queued.
            list.append(shape(unsafe { self.share(py, entry) }, py)?)
        })?;
        Ok(list)
    }

    /// Pops at most `max` pairs whose priority is at most `limit`, which is not NaN.
    pub fn pop_many<'py>(
        &self,
        py: Python<'py>,
        limit: Option<Number>,
        max: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        let limit = limit.map_or(Some(u64::MAX), |it| {
            self.priority_type.floor(it, self.wide.get())
        });
        let is_due = |&limit: &u64| {
            self.at_end(End::Best)
                .is_some_and(|it| it.priority <= limit)
        };
        let Some(limit) = limit.filter(is_due) else {
            return empty_list(py);
        };
        let pairs = self.peek_many(py, limit, max, Held::into_pair)?;
        let mut page = [const { MaybeUninit::<Entry>::uninit() }; PAGE];
        for start in (0..pairs.len()).step_by(PAGE) {
            let (wanted, mut count) = (PAGE.min(pairs.len() - start), 0);
            // SAFETY: see `handle`. The first `count` entries of the page are written, and ours.
            unsafe {
                sbpq::sbpq_pop_up_to(
                    self.handle,
                    limit,
                    page.as_mut_ptr().cast(),
                    wanted,
                    &mut count,
                );
                for entry in &page[..count] {
                    drop(self.claim(py, entry.assume_init_ref()));
                }
            }
        }
        Ok(pairs)
    }

    /// Shows `visit`, which must run no Python code, the best `max` entries up to the key `limit`.
    fn each<E>(
        &self,
        limit: u64,
        mut max: usize,
        mut visit: impl FnMut(&Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut page, mut after) = ([MaybeUninit::uninit(); PAGE], None);
        // Often only a few are within the limit.
        let mut size = if limit == u64::MAX { PAGE } else { 4 };
        loop {
            let entries = self.list(after.as_ref(), &mut page[..size.min(max)]);
            let due = entries.partition_point(|entry| entry.priority <= limit);
            entries[..due].iter().try_for_each(&mut visit)?;
            if due < size {
                return Ok(());
            }
            (after, max, size) = (entries.last().copied(), max - size, PAGE.min(size * 4));
        }
    }

    /// Every entry as it is at this instant.
    pub fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Vec<Held<'py>>> {
        let mut entries = Vec::new();
        entries.try_reserve_exact(self.len()).map_err(no_memory)?;
        self.each(u64::MAX, usize::MAX, |entry| {
            // SAFETY: the entry is queued.
            entries.push(unsafe { self.share(py, entry) });
            PyResult::Ok(())
        })?;
        Ok(entries)
    }

    /// Reports each reference that the queue owns to the collector. Allocates nothing.
    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        // The collector paces itself by the containers it knows, so a long walk over numbers and
        // strings would come far too often.
        if !self.has_containers.get() {
            return Ok(());
        }
        let report = |entry: &Entry| {
            // SAFETY: the entry is queued or set aside.
            let Item::Object(object) = unsafe { Word::of(entry) }.item() else {
                return Ok(());
            };
            // SAFETY: `Py` is a transparent non-null pointer. A borrowed one changes no count.
            visit.call(unsafe { &*(&raw const object).cast::<Py<PyAny>>() })
        };
        self.dropped.each(report)?;
        self.each(u64::MAX, usize::MAX, report)
    }

    pub fn clear(&self) -> PyResult<()> {
        self.expect_drops(self.len())?;
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_clear(self.handle) })
    }

    /// Drops those of `entries` that are still queued, and counts them.
    pub fn remove(&self, entries: &[Held<'_>]) -> PyResult<usize> {
        unsafe extern "C" fn is_chosen(context: *mut c_void, entry: *const Entry) -> i32 {
            // SAFETY: the context is `chosen` below, and the entry is lent to us.
            unsafe {
                (*context.cast::<HashSet<Identity>>())
                    .contains(&identity(&*entry))
                    .into()
            }
        }
        let (mut chosen, mut count) = (HashSet::<Identity>::new(), 0);
        chosen.try_reserve(entries.len()).map_err(no_memory)?;
        chosen.extend(entries.iter().map(|entry| identity(&entry.raw)));
        self.expect_drops(entries.len())?;
        let context = (&raw mut chosen).cast();
        // SAFETY: see `handle`; `chosen` outlives the call.
        check(unsafe { sbpq::sbpq_remove_if(self.handle, Some(is_chosen), context, &mut count) })?;
        Ok(count)
    }
}
