//! The methods that read entries and leave them queued.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use sbpq::{Id, Refusal};

use super::Queue;
use crate::errors::{exception, no_memory, raise};
use crate::keys::{Core, Name};
use crate::number::Limit;
use crate::objects::{CollectorPause, Made, empty_list};
use crate::records::{Owned, Queued, Shape};

#[pymethods]
impl Queue {
    /// The `(priority, item)` that `pop` would take. Raises IndexError if the queue is empty.
    fn peek<'py>(&self, py: Python<'py>) -> Made<'py> {
        let pair = self.show(py, Shape::Pair, Core::peek)?;
        pair.ok_or_else(|| exception(Refusal::Empty))
    }

    /// As `peek`, for the worst entry.
    fn peek_worst<'py>(&self, py: Python<'py>) -> Made<'py> {
        let pair = self.show(py, Shape::Pair, Core::peek_worst)?;
        pair.ok_or_else(|| exception(Refusal::Empty))
    }

    /// The best `count` entries, or all, as `(priority, item)` in order. They stay queued.
    #[pyo3(signature = (count=None))]
    pub(super) fn peek_many<'py>(
        &self,
        py: Python<'py>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.list(
            py,
            Shape::Pair,
            self.core.borrow().iter().take(Limit::count(count)),
        )
    }

    /// As `peek_many`, but each is a whole `Entry`.
    ///
    /// `after`, an `Entry` or its `(priority, sequence)`, starts the list behind that position,
    /// whether or not the entry is still queued.
    #[pyo3(signature = (count=None, *, after=None))]
    fn entries<'py>(
        &self,
        py: Python<'py>,
        count: Option<Limit>,
        after: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let after = after.map(|it| self.position(it)).transpose()?;
        let core = self.core.borrow();
        let entries = match after {
            Some((bits, sequence)) => core.iter_after(bits, sequence),
            None => core.iter(),
        };
        self.list(py, Shape::Entry, entries.take(Limit::count(count)))
    }

    /// The `Entry` with this id, or None if it is no longer queued.
    fn get<'py>(&self, py: Python<'py>, id: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.show(py, Shape::Entry, |core| core.get(Id::new(id)?))
    }

    /// The `Entry` with this key, or None.
    fn find<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let name = Name::resolve(key, &self.core)?;
        self.show(key.py(), Shape::Entry, |core| core.find(&name))
    }
}

impl Queue {
    /// What Python sees of the entry that `choose` finds. Runs no Python code.
    #[inline]
    pub(super) fn show<'py>(
        &self,
        py: Python<'py>,
        shape: Shape,
        choose: impl for<'q> FnOnce(&'q Core) -> Option<Queued<'q>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let _pause = CollectorPause::new(py);
        let core = self.core.borrow();
        choose(&core)
            .map(|entry| shape.make(py, self.scale, &entry))
            .transpose()
    }

    /// Runs no Python code.
    pub(super) fn list<'py, 'q>(
        &self,
        py: Python<'py>,
        shape: Shape,
        entries: impl Iterator<Item = Queued<'q>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let _pause = CollectorPause::new(py);
        let list = empty_list(py)?;
        for entry in entries {
            list.append(shape.make(py, self.scale, &entry)?)?;
        }
        Ok(list)
    }

    /// Every entry as it is at this instant, best first, with the ticks that it has left to live.
    pub(super) fn snapshot(&self) -> PyResult<Vec<(Owned, Option<u64>)>> {
        let mut entries = Vec::new();
        entries
            .try_reserve_exact(self.__len__())
            .map_err(no_memory)?;
        let (core, now) = (self.core.borrow(), self.clock.tick());
        core.for_each_saved(|entry, expires| {
            entries.push((entry.cloned(), expires.map(|tick| tick.saturating_sub(now))));
        });
        Ok(entries)
    }

    fn position(&self, after: &Bound<'_, PyAny>) -> PyResult<(u64, u64)> {
        let (priority, sequence) = match after.cast::<PyTuple>().map(|it| it.as_slice()) {
            Ok([priority, sequence] | [priority, _, sequence, _, _, _]) => (priority, sequence),
            _ => {
                return Err(raise::<PyTypeError>(
                    "after must be an Entry, or its (priority, sequence)",
                ));
            }
        };
        Ok((self.key(priority)?.bits, sequence.extract()?))
    }
}
