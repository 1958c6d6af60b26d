//! The calls that set limits and read counters. Each is safe for the reason given at `handle`.

use pyo3::prelude::*;
use sbpq::{Stats, TenantStats};

use super::Store;
use crate::errors::{check, no_memory};

impl Store {
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: see `handle`.
        unsafe { sbpq::sbpq_len(self.handle) }
    }

    #[inline]
    pub fn stats(&self) -> Stats {
        let mut stats = Stats {
            struct_size: size_of::<Stats>() as u32,
            ..Stats::default()
        };
        // SAFETY: see `handle`.
        unsafe { sbpq::sbpq_get_stats(self.handle, &mut stats) };
        stats
    }

    pub fn tenant_stats(&self, tenant: u64) -> TenantStats {
        let struct_size = size_of::<TenantStats>() as u32;
        let mut stats = TenantStats {
            struct_size,
            ..TenantStats::default()
        };
        // SAFETY: see `handle`.
        unsafe { sbpq::sbpq_get_tenant_stats(self.handle, tenant, &mut stats) };
        stats
    }

    /// Whether the library would answer `sbpq_push_wait` at once, with success or for good. Trying the
    /// push instead would count a rejection on each look.
    #[inline]
    pub fn answers_push(&self, tenant: u64, weight: u64) -> bool {
        let (all, weight) = (self.stats(), weight.max(1));
        let mut now = all.len < all.capacity && weight <= all.max_weight - all.weight;
        let mut never = all.closed != 0 || all.capacity == 0 || weight > all.max_weight;
        if self.has_quotas.get() {
            let own = self.tenant_stats(tenant);
            now &= own.len < own.quota;
            never |= own.quota == 0;
        }
        now || never
    }

    pub fn tenants(&self) -> PyResult<Vec<u64>> {
        let (mut tenants, mut total) = (Vec::new(), 0);
        // SAFETY: see `handle`; an empty array may be NULL.
        check(unsafe {
            sbpq::sbpq_list_tenants(self.handle, std::ptr::null_mut(), 0, &mut total)
        })?;
        tenants.try_reserve_exact(total).map_err(no_memory)?;
        tenants.resize(total, 0);
        // SAFETY: see `handle`; `tenants` has room for `total`.
        check(unsafe {
            sbpq::sbpq_list_tenants(self.handle, tenants.as_mut_ptr(), total, &mut total)
        })?;
        Ok(tenants)
    }

    pub fn set_capacity(&self, capacity: usize) -> PyResult<()> {
        self.expect_drops(self.len().saturating_sub(capacity))?;
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_set_capacity(self.handle, capacity) })
    }

    pub fn set_max_weight(&self, max_weight: u64) -> PyResult<()> {
        let stats = self.stats();
        self.expect_drops(stats.weight.saturating_sub(max_weight).min(stats.len) as usize)?;
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_set_max_weight(self.handle, max_weight) })
    }

    pub fn set_default_quota(&self, quota: usize) -> PyResult<()> {
        self.has_quotas.update(|has| has || quota != usize::MAX);
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_set_default_quota(self.handle, quota) })
    }

    pub fn set_quota(&self, tenant: u64, quota: usize) -> PyResult<()> {
        self.has_quotas.update(|has| has || quota != usize::MAX);
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_set_quota(self.handle, tenant, quota) })
    }

    pub fn unset_quota(&self, tenant: u64) -> PyResult<()> {
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_unset_quota(self.handle, tenant) })
    }

    pub fn close(&self) -> PyResult<()> {
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_close(self.handle) })
    }

    pub fn reserve(&self, entries: usize) -> PyResult<()> {
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_reserve(self.handle, entries) })
    }

    pub fn trim(&self) -> PyResult<()> {
        self.dropped.trim();
        // SAFETY: see `handle`.
        check(unsafe { sbpq::sbpq_trim(self.handle) })
    }
}
