//! What makes the queue a Python container: length, iteration, `repr`, size and pickling.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};
use sbpq::{Id, SavedTenant, TenantStats};

use super::Queue;
use crate::errors::{exception, raise};
use crate::keys::Core;
use crate::number::Number;
use crate::objects::{Import, Made, empty_list, none, tuple};
use crate::records::{Owned, key_of};

#[pymethods]
impl Queue {
    pub(super) fn __len__(&self) -> usize {
        self.core.borrow().len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.peek_many(py, None)?.try_iter()
    }

    fn __reversed__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let pairs = self.peek_many(py, None)?;
        pairs.reverse()?;
        pairs.try_iter()
    }

    fn __repr__<'py>(this: &Bound<'py, Self>) -> Made<'py> {
        static DESCRIBE: Import = Import::new(c"sbpq._describing", "describe");
        DESCRIBE.get(this.py())?.call1((this,))
    }

    fn __sizeof__(&self) -> Number {
        Number::from(
            (size_of::<Self>() + size_of::<Core>()) as u64
                + self.core.borrow().stats().memory_bytes,
        )
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Made<'py> {
        static REDUCE: Import = Import::new(c"sbpq._pickling", "reduce");
        REDUCE.get(this.py())?.call1((this,))
    }

    fn __setstate__(this: &Bound<'_, Self>, state: &Bound<'_, PyAny>) -> PyResult<()> {
        static RESTORE: Import = Import::new(c"sbpq._pickling", "restore");
        RESTORE.get(this.py())?.call1((this, state)).map(drop)
    }

    /// For `_pickling`: the entries as a pickle holds them.
    fn _pickled_entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let int = |int: u64| Number::from(int).to_object(py);
        let optional = |it: Option<u64>| it.map_or_else(|| Ok(none(py)), int);
        let list = empty_list(py)?;
        for (entry, life) in self.snapshot()? {
            let key = entry.key.as_ref().map(|name| name.object.to_object(py));
            let fields = [
                self.scale.object(py, key_of(&entry))?,
                entry.value.to_object(py)?,
                int(entry.sequence)?,
                optional(entry.id.map(Id::get))?,
                int(entry.tenant)?,
                int(entry.weight)?,
                key.unwrap_or_else(|| Ok(none(py)))?,
                optional(life)?,
            ];
            list.append(tuple(py, fields)?)?;
        }
        Ok(list)
    }

    /// For `_pickling`: the sequence that the next entry would get.
    fn _next_sequence(&self) -> Number {
        self.core.borrow().save().next_sequence.into()
    }

    /// For `_pickling`: readies a new queue for so many entries of each tenant.
    fn _begin_restore(&self, next_sequence: u64, counts: &Bound<'_, PyDict>) -> PyResult<()> {
        let mut saved = self.core.borrow().save();
        if saved.stats.admitted != 0 || self.waiters.borrow().any() {
            return Err(raise::<PyValueError>(
                "only a new queue can be given a state",
            ));
        }
        saved.next_sequence = next_sequence;
        for count in counts.values() {
            saved.stats.admitted = saved.stats.admitted.saturating_add(count.extract()?);
        }
        let mut core = Core::restore(&saved).map_err(exception)?;
        for (tenant, count) in counts {
            let stats = TenantStats {
                admitted: count.extract()?,
                share: 1,
                ..TenantStats::default()
            };
            let tenant = SavedTenant {
                tenant: tenant.extract()?,
                stats,
                start: 0,
            };
            core.restore_tenant(&tenant).map_err(exception)?;
        }
        self.core.replace(core);
        Ok(())
    }

    /// For `_pickling`: queues a pickled entry as it was, whatever the quotas.
    fn _restore(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        sequence: u64,
        id: Option<u64>,
        tenant: u64,
        weight: u64,
        key: Option<&Bound<'_, PyAny>>,
        life: Option<u64>,
    ) -> PyResult<()> {
        let priority = self.key(priority)?;
        let name = key.map(|key| self.name(key)).transpose()?;
        let mut entry = Owned::new(priority.bits, self.payload(item, self.claimed(priority)?));
        (entry.sequence, entry.id, entry.key) = (sequence, id.and_then(Id::new), name);
        (entry.tenant, entry.weight) = (tenant, weight);
        let expires = life.and_then(|life| self.clock.tick().checked_add(life));
        if expires.is_some() {
            self.needs_time.set(true);
        }
        let restored = self.core.borrow_mut().restore_entry(entry, expires);
        self.settle(item.py())?;
        restored.map_err(|refused| exception(refused.reason))
    }
}
