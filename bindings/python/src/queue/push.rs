//! The methods that put entries in or move them.

use pyo3::prelude::*;
use sbpq::Id;

use super::Queue;
use crate::batch::Batch;
use crate::errors::{admitted, check};
use crate::number::Number;
use crate::objects::tuple;
use crate::priority::Key;
use crate::store::Extras;

#[pymethods]
impl Queue {
    /// Queues the item, evicting worse entries if need be. False if it is refused for room or quota.
    ///
    /// `sequence` puts a popped entry back in its place, or breaks ties by a key of your own.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None))]
    #[inline(always)]
    fn push(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
    ) -> PyResult<bool> {
        let extras = Extras {
            tenant,
            weight,
            sequence,
            with_id: false,
        };
        let status = match self.plain_key(priority, extras) {
            Some(key) => self.push_plain(key, item)?,
            None => self.push_with(priority.extract()?, item, extras)?.0,
        };
        admitted(status)
    }

    /// As `push`, but returns an id for `get`, `cancel` and `reprioritize`, and raises `Full` or
    /// `OverQuota` if the entry is refused.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None))]
    fn push_with_id<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (status, id) = self.push_with(
            priority,
            item,
            Extras {
                tenant,
                weight,
                sequence,
                with_id: true,
            },
        )?;
        check(status).map(|()| id)
    }

    /// Pushes, and returns the `(priority, item)` that is left out: the evicted one, the new one if
    /// it is refused, or None. `on_drop` is not called.
    fn push_displace<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = item.py();
        let key = self.store.key(priority)?;
        let (status, evicted) =
            self.settled(py, self.store.push_displace(key, item, self.quota_evicts))?;
        if admitted(status)? {
            Ok(evicted)
        } else {
            tuple(py, [priority.to_object(py)?, item.clone()]).map(Some)
        }
    }

    /// Pushes each priority in turn with its item, and returns how many were admitted.
    ///
    /// `priorities` is a NumPy array, another buffer or any iterable; the items default to the
    /// positions 0, 1, 2... If a priority is invalid, nothing is pushed. `admitted`, a bytearray or
    /// an array of bools, is set to 1 for each item that was admitted and to 0 for the others.
    #[pyo3(signature = (priorities, items=None, *, admitted=None))]
    fn push_many(
        &self,
        priorities: &Bound<'_, PyAny>,
        items: Option<&Bound<'_, PyAny>>,
        admitted: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Number> {
        let py = priorities.py();
        let batch = Batch::new(&self.store, priorities, items, admitted)?;
        let count = batch.push(&self.store, || {
            self.settle(py).and_then(|()| py.check_signals())
        })?;
        Ok(Number::from(count as u64))
    }

    /// Pushes the entries of `other`, best first, with their tenants and weights, and returns how
    /// many were admitted. `other` is unchanged.
    ///
    /// They go behind their equals here, unless `keep_sequences` leaves ties to their sequences.
    #[pyo3(signature = (other, *, keep_sequences=false))]
    fn merge(&self, other: &Bound<'_, Self>, keep_sequences: bool) -> PyResult<Number> {
        let py = other.py();
        let entries = other.get().store.snapshot(py)?;
        for entry in &entries {
            self.store.key(entry.priority)?;
        }
        let mut count = 0;
        for entry in entries {
            let sbpq::Entry {
                tenant,
                weight,
                sequence,
                ..
            } = entry.raw;
            let extras = Extras {
                tenant,
                weight,
                sequence: keep_sequences.then_some(sequence),
                with_id: false,
            };
            let (status, _) =
                self.push_with(entry.priority, &entry.item.into_object(py)?, extras)?;
            count += u64::from(admitted(status)?);
        }
        Ok(Number::from(count))
    }

    /// Gives the entry a new priority, behind its new equals. False if it is no longer queued.
    fn reprioritize(&self, id: Id, priority: Number) -> PyResult<bool> {
        self.store.reprioritize(id, priority)
    }
}

impl Queue {
    /// The key, if the push is a plain one with a usual priority. Runs no Python code.
    #[inline(always)]
    pub(super) fn plain_key(&self, priority: &Bound<'_, PyAny>, extras: Extras) -> Option<Key> {
        if extras == Extras::NONE {
            self.store.usual_key(priority)
        } else {
            None
        }
    }

    #[inline(always)]
    pub(super) fn push_plain(&self, key: Key, item: &Bound<'_, PyAny>) -> PyResult<sbpq::Status> {
        let status = self.store.push_plain(key, item);
        self.settle(item.py())?;
        Ok(status)
    }

    #[inline(never)]
    fn push_with<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
        extras: Extras,
    ) -> PyResult<(sbpq::Status, Option<Bound<'py, PyAny>>)> {
        self.settled(item.py(), self.store.push(priority, item, extras, true))
    }
}
