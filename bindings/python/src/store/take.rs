//! The calls that read entries or take them out.

use std::collections::HashSet;
use std::ffi::c_void;

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use sbpq::{Entry, Id, SBPQ_OK};

use super::Store;
use crate::errors::{check, no_memory};
use crate::number::Number;
use crate::payload::{Item, Word};
use crate::records::Held;

/// How many entries one call copies out.
const PAGE: usize = 128;

#[derive(Clone, Copy)]
pub enum End {
    Best,
    Worst,
}

type Identity = (u64, u64, *mut c_void);

fn identity(entry: &Entry) -> Identity {
    (entry.priority, entry.sequence, entry.payload)
}

impl Store {
    #[inline(always)]
    pub fn pop<'py>(&self, py: Python<'py>, end: End) -> Option<Held<'py>> {
        let mut entry = Entry::default();
        // SAFETY: see `handle`. A popped entry is ours.
        unsafe {
            let status = match end {
                End::Best => sbpq::sbpq_pop(self.handle, &mut entry),
                End::Worst => sbpq::sbpq_pop_worst(self.handle, &mut entry),
            };
            if status == SBPQ_OK {
                Some(self.claim(py, &entry))
            } else {
                None
            }
        }
    }

    #[inline]
    pub fn peek<'py>(&self, py: Python<'py>, end: End) -> Option<Held<'py>> {
        let mut entry = Entry::default();
        // SAFETY: see `handle`. The entry is still queued.
        unsafe {
            let status = match end {
                End::Best => sbpq::sbpq_peek(self.handle, &mut entry),
                End::Worst => sbpq::sbpq_peek_worst(self.handle, &mut entry),
            };
            (status == SBPQ_OK).then(|| self.share(py, &entry))
        }
    }

    pub fn get<'py>(&self, py: Python<'py>, id: Id) -> Option<Held<'py>> {
        let mut entry = Entry::default();
        // SAFETY: see `handle`. The entry is still queued.
        unsafe {
            (sbpq::sbpq_get(self.handle, id, &mut entry) == SBPQ_OK).then(|| self.share(py, &entry))
        }
    }

    pub fn cancel<'py>(&self, py: Python<'py>, id: Id) -> Option<Held<'py>> {
        let mut entry = Entry::default();
        // SAFETY: see `handle`. A cancelled entry is ours.
        unsafe {
            (sbpq::sbpq_cancel(self.handle, id, &mut entry) == SBPQ_OK)
                .then(|| self.claim(py, &entry))
        }
    }

    /// Pops at most `max` entries whose priority is at most `limit`, which is not NaN.
    pub fn pop_many<'py>(
        &self,
        py: Python<'py>,
        limit: Option<Number>,
        max: usize,
    ) -> PyResult<Vec<Held<'py>>> {
        let mut popped = Vec::new();
        let limit = limit.map_or(Some(u64::MAX), |it| {
            self.priority_type.floor(it, self.wide.get())
        });
        let Some(limit) = limit else {
            return Ok(popped);
        };
        let mut page = [const { std::mem::MaybeUninit::<Entry>::uninit() }; PAGE];
        loop {
            let (wanted, mut count) = (PAGE.min(max - popped.len()).min(self.len()), 0);
            if let Err(error) = popped.try_reserve(wanted) {
                // A short answer loses nothing; an exception would lose what was popped.
                return if popped.is_empty() {
                    Err(no_memory(error))
                } else {
                    Ok(popped)
                };
            }
            // SAFETY: see `handle`. The first `count` entries of the page are written, and ours.
            unsafe {
                sbpq::sbpq_pop_up_to(
                    self.handle,
                    limit,
                    page.as_mut_ptr().cast(),
                    wanted,
                    &mut count,
                );
                popped.extend(
                    page[..count]
                        .iter()
                        .map(|entry| self.claim(py, entry.assume_init_ref())),
                );
            }
            if count < PAGE {
                return Ok(popped);
            }
        }
    }

    /// Shows the best `max` entries in order to `visit`, which must run no Python code.
    fn each<E>(
        &self,
        mut max: usize,
        mut visit: impl FnMut(&Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut page, mut after) = ([Entry::default(); PAGE], None);
        loop {
            let entries = self.list(after.as_ref(), &mut page[..PAGE.min(max)]);
            entries.iter().try_for_each(&mut visit)?;
            if entries.len() < PAGE {
                return Ok(());
            }
            (after, max) = (entries.last().copied(), max - PAGE);
        }
    }

    /// The best `max` entries as they are at this instant.
    pub fn snapshot<'py>(&self, py: Python<'py>, max: usize) -> PyResult<Vec<Held<'py>>> {
        let mut entries = Vec::new();
        entries
            .try_reserve_exact(max.min(self.len()))
            .map_err(no_memory)?;
        self.each(max, |entry| {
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
        self.each(usize::MAX, |entry| {
            // SAFETY: the entry is queued.
            let Item::Object(object) = unsafe { Word::of(entry) }.item() else {
                return Ok(());
            };
            // SAFETY: `Py` is a transparent non-null pointer. A borrowed one changes no count.
            visit.call(unsafe { &*(&raw const object).cast::<Py<PyAny>>() })
        })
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
