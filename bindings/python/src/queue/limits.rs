//! The methods for limits, shares, counters and memory.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use sbpq::Refusal;

use super::Queue;
use crate::errors::{exception, no_memory, raise};
use crate::keys::Core;
use crate::number::{Limit, Number};
use crate::objects::{Import, Made, empty_list};

/// `None` for the count that means no limit.
fn count_limit(count: usize) -> Option<Number> {
    (count != usize::MAX).then_some((count as u64).into())
}

fn weight_limit(weight: u64) -> Option<Number> {
    (weight != u64::MAX).then_some(weight.into())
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
    /// The most entries that the queue holds. Lowering it evicts.
    #[getter]
    pub(super) fn capacity(&self) -> Option<Number> {
        count_limit(self.core.borrow().capacity())
    }

    #[setter]
    fn set_capacity(&self, py: Python<'_>, capacity: Option<Limit>) -> PyResult<()> {
        let capacity = Limit::count(capacity);
        self.change_now(py, |core, gone| core.deferring(gone).set_capacity(capacity))
    }

    /// The most that the entries may weigh together. Lowering it evicts.
    #[getter]
    fn max_weight(&self) -> Option<Number> {
        weight_limit(self.core.borrow().max_weight())
    }

    #[setter]
    fn set_max_weight(&self, py: Python<'_>, max_weight: Option<Limit>) -> PyResult<()> {
        let weight = Limit::weight(max_weight);
        self.change_now(py, |core, gone| core.deferring(gone).set_max_weight(weight))
    }

    /// The most entries for a tenant without a quota of its own. Lowering it evicts nothing.
    #[getter]
    fn default_quota(&self) -> Option<Number> {
        count_limit(self.core.borrow().default_quota())
    }

    #[setter]
    fn set_default_quota(&self, py: Python<'_>, quota: Option<Limit>) -> PyResult<()> {
        self.core
            .borrow_mut()
            .set_default_quota(Limit::count(quota));
        self.settle(py)
    }

    /// As `default_quota`, for what a tenant's entries weigh together.
    #[getter]
    fn default_weight_quota(&self) -> Option<Number> {
        weight_limit(self.core.borrow().default_weight_quota())
    }

    #[setter]
    fn set_default_weight_quota(&self, py: Python<'_>, quota: Option<Limit>) -> PyResult<()> {
        self.core
            .borrow_mut()
            .set_default_weight_quota(Limit::weight(quota));
        self.settle(py)
    }

    /// Gives the tenant a quota of entries of its own.
    fn set_quota(&self, py: Python<'_>, tenant: u64, quota: Option<Limit>) -> PyResult<()> {
        self.adjust(py, |core| core.set_quota(tenant, Limit::count(quota)))
    }

    /// Returns the tenant to the default quota.
    fn unset_quota(&self, py: Python<'_>, tenant: u64) -> PyResult<()> {
        self.core.borrow_mut().unset_quota(tenant);
        self.settle(py)
    }

    /// Gives the tenant a quota of weight of its own.
    fn set_weight_quota(&self, py: Python<'_>, tenant: u64, quota: Option<Limit>) -> PyResult<()> {
        self.adjust(py, |core| {
            core.set_weight_quota(tenant, Limit::weight(quota))
        })
    }

    /// Returns the tenant to the default weight quota.
    fn unset_weight_quota(&self, py: Python<'_>, tenant: u64) -> PyResult<()> {
        self.core.borrow_mut().unset_weight_quota(tenant);
        self.settle(py)
    }

    /// Sets what the tenant gets, beside others, of fair pops and of room under fair evictions.
    /// Every tenant starts at 1.
    fn set_share(&self, py: Python<'_>, tenant: u64, share: i128) -> PyResult<()> {
        let Ok(share @ 1..) = u32::try_from(share) else {
            return Err(raise::<PyValueError>("a share must be from 1 to 2**32 - 1"));
        };
        self.adjust(py, |core| core.set_share(tenant, share))
    }

    /// The tenants that the queue knows, in ascending order. Tenant 0 is always among them.
    fn tenants<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let mut tenants = Vec::new();
        let listed = self
            .core
            .borrow()
            .tenants()
            .try_for_each(|tenant| tenants.try_reserve(1).map(|()| tenants.push(tenant)));
        listed.map_err(no_memory)?;
        tenants.sort_unstable();
        int_list(py, &tenants)
    }

    /// The queue's counters, as a `Stats`.
    fn stats<'py>(&self, py: Python<'py>) -> Made<'py> {
        static STATS: Import = Import::new(c"sbpq._records", "Stats");
        let it = self.core.borrow().stats();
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
            it.expired,
            it.replaced,
            it.rejected_expired,
        ];
        STATS
            .get(py)?
            .call1(int_list(py, &fields)?.as_sequence().to_tuple()?)
    }

    /// One tenant's counters, as a `TenantStats`. An unknown tenant reads as zeros.
    fn tenant_stats<'py>(&self, py: Python<'py>, tenant: u64) -> Made<'py> {
        static TENANT_STATS: Import = Import::new(c"sbpq._records", "TenantStats");
        let it = self.core.borrow().tenant_stats(tenant);
        let int = Number::from;
        TENANT_STATS.get(py)?.call1((
            int(it.len),
            int(it.weight),
            count_limit(it.quota as usize),
            it.has_own_quota,
            int(it.admitted),
            int(it.rejected_full),
            int(it.rejected_quota),
            int(it.evicted),
            int(it.expired),
            weight_limit(it.weight_quota),
            it.has_own_weight_quota,
            int(it.share.into()),
        ))
    }

    /// For `_standard`: counts that many tasks as done, and returns how many are left. If there are
    /// not so many, it counts none and returns None.
    fn _finish_tasks(&self, count: u64) -> Option<Number> {
        let finished = self.finished_tasks.get().checked_add(count)?;
        let left = self.core.borrow().stats().admitted.checked_sub(finished)?;
        self.finished_tasks.set(finished);
        Some(left.into())
    }

    /// Allocates memory now for this many entries without keys or a `ttl`, until the next `trim`.
    fn reserve(&self, entries: Limit) -> PyResult<()> {
        let reserved = self
            .core
            .borrow_mut()
            .try_reserve(Limit::count(Some(entries)));
        reserved.map_err(exception)
    }

    /// Gives spare memory back, and forgets the idle tenants.
    fn trim(&self) {
        self.waiters.borrow_mut().shrink();
        self.core.borrow_mut().shrink_to_fit();
    }
}

impl Queue {
    fn adjust(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut Core) -> Result<(), Refusal>,
    ) -> PyResult<()> {
        let outcome = call(&mut self.core.borrow_mut());
        self.settle(py)?;
        outcome.map_err(exception)
    }
}
