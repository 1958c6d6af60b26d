//! The methods for limits, counters and memory.

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::Queue;
use crate::number::{Limit, Number};
use crate::objects::{Import, empty_list};

/// `None` for the count that means no limit.
fn count_limit(count: u64) -> Option<Number> {
    (count != usize::MAX as u64).then_some(count.into())
}

fn int_list<'py>(py: Python<'py>, ints: &[u64]) -> PyResult<Bound<'py, PyList>> {
    let list = empty_list(py)?;
    for &int in ints {
        list.append(Number::from(int))?;
    }
    Ok(list)
}

#[pymethods]
impl Queue {
    /// The most entries that the queue holds. Lowering it evicts, worst first.
    #[getter]
    pub(super) fn capacity(&self) -> Option<Number> {
        count_limit(self.store.stats().capacity)
    }

    #[setter]
    fn set_capacity(&self, py: Python<'_>, capacity: Option<Limit>) -> PyResult<()> {
        self.store.set_capacity(Limit::count(capacity))?;
        self.settle(py)
    }

    /// The most that the entries may weigh together. Lowering it evicts, worst first.
    #[getter]
    fn max_weight(&self) -> Option<Number> {
        Some(self.store.stats().max_weight)
            .filter(|&weight| weight != u64::MAX)
            .map(Number::from)
    }

    #[setter]
    fn set_max_weight(&self, py: Python<'_>, max_weight: Option<Limit>) -> PyResult<()> {
        self.store.set_max_weight(Limit::weight(max_weight))?;
        self.settle(py)
    }

    /// The most entries for a tenant without a quota of its own. Lowering it evicts nothing.
    #[getter]
    fn default_quota(&self) -> Option<Number> {
        count_limit(self.default_quota.get() as u64)
    }

    #[setter]
    fn set_default_quota(&self, py: Python<'_>, quota: Option<Limit>) -> PyResult<()> {
        self.store.set_default_quota(Limit::count(quota))?;
        self.default_quota.set(Limit::count(quota));
        self.settle(py)
    }

    /// Gives the tenant a quota of its own, which also keeps its counters while it has no entries.
    fn set_quota(&self, py: Python<'_>, tenant: u64, quota: Option<Limit>) -> PyResult<()> {
        self.store.set_quota(tenant, Limit::count(quota))?;
        self.settle(py)
    }

    /// Returns the tenant to the default quota.
    fn unset_quota(&self, py: Python<'_>, tenant: u64) -> PyResult<()> {
        self.store.unset_quota(tenant)?;
        self.settle(py)
    }

    /// Tenant 0 and every other that has entries or a quota of its own, in ascending order.
    fn tenants<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let mut tenants = self.store.tenants()?;
        tenants.sort_unstable();
        int_list(py, &tenants)
    }

    /// The queue's counters, as a `Stats`.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        static STATS: Import = Import::new(c"sbpq._records", "Stats");
        let it = self.store.stats();
        let fields = [
            it.len,
            it.peak_len,
            it.weight,
            it.admitted,
            it.rejected_full,
            it.rejected_quota,
            it.popped,
            it.evicted,
            it.cancelled,
            it.removed,
            it.cleared,
            it.reprioritized,
            it.memory_bytes,
        ];
        STATS
            .get(py)?
            .call1(int_list(py, &fields)?.as_sequence().to_tuple()?)
    }

    /// One tenant's counters, as a `TenantStats`. An unknown tenant reads as zeros.
    fn tenant_stats<'py>(&self, py: Python<'py>, tenant: u64) -> PyResult<Bound<'py, PyAny>> {
        static TENANT_STATS: Import = Import::new(c"sbpq._records", "TenantStats");
        let it = self.store.tenant_stats(tenant);
        let int = Number::from;
        TENANT_STATS.get(py)?.call1((
            int(it.len),
            int(it.weight),
            count_limit(it.quota),
            it.has_own_quota != 0,
            int(it.admitted),
            int(it.rejected_full),
            int(it.rejected_quota),
            int(it.evicted),
        ))
    }

    /// Allocates the library's memory for this many entries now, until the next `trim`.
    fn reserve(&self, entries: Limit) -> PyResult<()> {
        self.store.reserve(Limit::count(Some(entries)))
    }

    /// Gives spare memory back.
    fn trim(&self) -> PyResult<()> {
        self.store.trim()
    }
}
