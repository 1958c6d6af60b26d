//! The methods that read entries or take them out.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use sbpq::Id;

use super::Queue;
use crate::errors::{no_memory, raise};
use crate::number::{Limit, Number};
use crate::objects::Made;
use crate::records::{Held, Shape};
use crate::store::End;

#[pymethods]
impl Queue {
    /// Removes and returns the best `(priority, item)`. Raises IndexError if the queue is empty.
    #[inline(always)]
    fn pop<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.pop_pair(py, End::Best)
    }

    /// As `pop`, for the worst entry: the newest of those with the highest priority.
    fn pop_worst<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.pop_pair(py, End::Worst)
    }

    /// As `pop` or `pop_worst`, but returns the whole `Entry`.
    #[pyo3(signature = (*, worst=false))]
    fn pop_entry<'py>(&self, py: Python<'py>, worst: bool) -> PyResult<Bound<'py, PyAny>> {
        self.take(
            py,
            if worst { End::Worst } else { End::Best },
            Held::into_entry,
        )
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
            return Err(raise::<PyValueError>(
                "the limit is NaN; pop_many() pops without a limit",
            ));
        }
        self.take_many(py, Some(limit), count)
    }

    /// The best `(priority, item)`, which stays queued. Raises IndexError if the queue is empty.
    fn peek<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.store.peek(py, End::Best, Held::into_pair)
    }

    /// As `peek`, for the worst entry.
    fn peek_worst<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.store.peek(py, End::Worst, Held::into_pair)
    }

    /// The best `count` entries, or all, as `(priority, item)` in order. They stay queued.
    #[pyo3(signature = (count=None))]
    pub(super) fn peek_many<'py>(
        &self,
        py: Python<'py>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.store
            .peek_many(py, u64::MAX, Limit::count(count), Held::into_pair)
    }

    /// As `peek_many`, but each is a whole `Entry`.
    #[pyo3(signature = (count=None))]
    fn entries<'py>(&self, py: Python<'py>, count: Option<Limit>) -> PyResult<Bound<'py, PyList>> {
        self.store
            .peek_many(py, u64::MAX, Limit::count(count), Held::into_entry)
    }

    /// The `Entry` with this id, or None if it is no longer queued.
    fn get<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.store.get(py, id)
    }

    /// Removes and returns the `Entry` with this id, or None if it is no longer queued.
    fn cancel<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        let entry = self.store.get(py, id)?;
        self.store.cancel(py, id);
        self.settled(py, Ok(entry))
    }

    /// Drops each entry for which `predicate(entry)` is true, and returns how many.
    ///
    /// The predicate sees a snapshot and may use the queue. If it raises, nothing is removed.
    fn remove_if(&self, predicate: &Bound<'_, PyAny>) -> PyResult<Number> {
        let py = predicate.py();
        let mut chosen = Vec::new();
        for entry in self.store.snapshot(py)? {
            if predicate
                .call1((entry.clone().into_entry(py)?,))?
                .is_truthy()?
            {
                chosen.try_reserve(1).map_err(no_memory)?;
                chosen.push(entry);
            }
        }
        let count = self.store.remove(&chosen)?;
        self.settled(py, Ok(Number::from(count as u64)))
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
        let Some(pair) = self.store.usual_pop(py, end) else {
            return self.take(py, end, Held::into_pair);
        };
        self.settle(py)?;
        Ok(pair)
    }

    #[inline(never)]
    pub(super) fn take<'py>(&self, py: Python<'py>, end: End, shape: impl Shape<'py>) -> Made<'py> {
        self.settled(py, self.store.pop(py, end, shape))
    }

    fn take_many<'py>(
        &self,
        py: Python<'py>,
        limit: Option<Number>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.settled(py, self.store.pop_many(py, limit, Limit::count(count)))
    }
}
