//! The methods that read entries or take them out.

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use sbpq::Id;

use super::Queue;
use crate::errors::no_memory;
use crate::number::{Limit, Number};
use crate::records::{self, Held};
use crate::store::End;

#[pymethods]
impl Queue {
    /// Removes and returns the best `(priority, item)`. Raises IndexError if the queue is empty.
    #[inline(always)]
    pub(super) fn pop<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.pop_pair(py, End::Best)
    }

    /// As `pop`, for the worst entry: the newest of those with the highest priority.
    fn pop_worst<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.pop_pair(py, End::Worst)
    }

    /// As `pop` or `pop_worst`, but returns the whole `Entry`.
    #[pyo3(signature = (*, worst=false))]
    fn pop_entry<'py>(&self, py: Python<'py>, worst: bool) -> PyResult<Bound<'py, PyAny>> {
        let entry = self
            .store
            .pop(py, if worst { End::Worst } else { End::Best })
            .ok_or_else(empty)?;
        self.settle(py)?;
        entry.into_entry(py)
    }

    /// Removes the best `count` entries, or all, and returns them as `(priority, item)` in order.
    #[pyo3(signature = (count=None))]
    fn pop_many<'py>(&self, py: Python<'py>, count: Option<Limit>) -> PyResult<Bound<'py, PyList>> {
        self.take_many(py, None, count)
    }

    /// As `pop_many`, for the entries whose priority is at most `limit`: the timers that are due.
    #[pyo3(signature = (limit, count=None))]
    fn pop_up_to<'py>(
        &self,
        py: Python<'py>,
        limit: Number,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        if matches!(limit, Number::Float(float) if float.is_nan()) {
            return Err(PyValueError::new_err(
                "the limit is NaN; pop_many() pops without a limit",
            ));
        }
        self.take_many(py, Some(limit), count)
    }

    /// The best `(priority, item)`, which stays queued. Raises IndexError if the queue is empty.
    fn peek<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.store
            .peek(py, End::Best)
            .ok_or_else(empty)?
            .into_pair(py)
    }

    /// As `peek`, for the worst entry.
    fn peek_worst<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.store
            .peek(py, End::Worst)
            .ok_or_else(empty)?
            .into_pair(py)
    }

    /// The best `count` entries, or all, as `(priority, item)` in order. They stay queued.
    #[pyo3(signature = (count=None))]
    pub(super) fn peek_many<'py>(
        &self,
        py: Python<'py>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        records::list(
            py,
            self.store.snapshot(py, Limit::count(count))?,
            Held::into_pair,
        )
    }

    /// As `peek_many`, but each is a whole `Entry`.
    #[pyo3(signature = (count=None))]
    fn entries<'py>(&self, py: Python<'py>, count: Option<Limit>) -> PyResult<Bound<'py, PyList>> {
        records::list(
            py,
            self.store.snapshot(py, Limit::count(count))?,
            Held::into_entry,
        )
    }

    /// The `Entry` with this id, or None if it is no longer queued.
    fn get<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.store
            .get(py, id)
            .map(|entry| entry.into_entry(py))
            .transpose()
    }

    /// Removes and returns the `Entry` with this id, or None if it is no longer queued.
    fn cancel<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        let cancelled = self.store.cancel(py, id);
        self.settle(py)?;
        cancelled.map(|entry| entry.into_entry(py)).transpose()
    }

    /// Drops each entry for which `predicate(entry)` is true, and returns how many.
    ///
    /// The predicate sees a snapshot and may use the queue. If it raises, nothing is removed.
    fn remove_if(&self, predicate: &Bound<'_, PyAny>) -> PyResult<usize> {
        let py = predicate.py();
        let mut chosen = Vec::new();
        for entry in self.store.snapshot(py, Limit::count(None))? {
            if predicate
                .call1((entry.clone().into_entry(py)?,))?
                .is_truthy()?
            {
                chosen.try_reserve(1).map_err(no_memory)?;
                chosen.push(entry);
            }
        }
        let count = self.store.remove(&chosen)?;
        self.settle(py).map(|()| count)
    }

    /// Drops every entry, best first.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        self.store.clear()?;
        self.settle(py)
    }
}

impl Queue {
    #[inline(always)]
    fn pop_pair<'py>(&self, py: Python<'py>, end: End) -> PyResult<Bound<'py, PyAny>> {
        let Some(entry) = self.store.pop(py, end) else {
            return Err(empty());
        };
        self.settle(py)?;
        entry.into_pair(py)
    }

    fn take_many<'py>(
        &self,
        py: Python<'py>,
        limit: Option<Number>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        let popped = self.store.pop_many(py, limit, Limit::count(count))?;
        self.settle(py)?;
        records::list(py, popped, Held::into_pair)
    }
}

#[cold]
fn empty() -> PyErr {
    PyIndexError::new_err("the queue is empty")
}
