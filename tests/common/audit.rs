//! Compares a queue with its model through the calls that only look.

use std::ffi::CStr;
use std::ptr::{from_ref, null, null_mut};

use sbpq::*;

use super::call::{entry_at, sized};
use super::model::{Counters, Model, STAND_IN, Tenant, Traffic};
use super::op::{Item, Key};

/// The vector level in use.
pub fn level() -> &'static str {
    // SAFETY: the library returns a static string.
    let name = unsafe { CStr::from_ptr(sbpq::sbpq_simd()) };
    name.to_str().unwrap()
}

/// A live queue, to look at.
#[derive(Clone, Copy)]
pub struct View(*const Handle);

macro_rules! traffic_of {
    ($stats:expr) => {
        Traffic {
            weight: $stats.weight,
            admitted: $stats.admitted,
            rejected_full: $stats.rejected_full,
            rejected_quota: $stats.rejected_quota,
            evicted: $stats.evicted,
        }
    };
}

impl View {
    /// # Safety
    /// `queue` stays live while the view is used. Every `unsafe` block below rests on this.
    pub unsafe fn new(queue: *const Handle) -> Self {
        Self(queue)
    }

    pub fn stats(self) -> Stats {
        let mut stats = sized!(Stats);
        // SAFETY: see `new`.
        assert_eq!(unsafe { sbpq_get_stats(self.0, &mut stats) }, SBPQ_OK);
        stats
    }

    fn list(self, after: Option<Key>, page: &mut [Entry]) -> usize {
        let (after, mut count) = (after.map(entry_at), 0);
        let after = after.as_ref().map_or(null(), from_ref);
        // SAFETY: see `new`.
        let status = unsafe { sbpq_list(self.0, after, page.as_mut_ptr(), page.len(), &mut count) };
        assert_eq!(status, SBPQ_OK);
        count
    }

    /// Finds the model's new entries in the queue, and tells it their sequences and ids. Returns
    /// the last one.
    pub fn teach(self, model: &mut Model) -> Option<Item> {
        let mut last = None;
        for guess in std::mem::take(&mut model.unlearned) {
            if !model.entries.contains_key(&guess.key()) {
                continue;
            }
            let lowest = match guess.sequence {
                STAND_IN.. => model.sequence_floor,
                own => own,
            };
            let just_before = match (guess.priority, lowest) {
                (0, 0) => None,
                (priority, 0) => Some((priority - 1, u64::MAX)),
                (priority, sequence) => Some((priority, sequence - 1)),
            };
            let mut found = [Entry::default()];
            let count = self.list(just_before, &mut found);
            assert_eq!(count, 1, "sbpq_list does not find the new {guess:?}");
            model.learn(&guess, *last.insert(Item::from(&found[0])));
        }
        last
    }

    pub fn check_size(self, model: &Model) {
        // SAFETY: see `new`.
        let size = unsafe { (sbpq_len(self.0), sbpq_capacity(self.0)) };
        assert_eq!(size, (model.entries.len(), model.capacity), "len, capacity");
    }

    /// What a predicate sees: the size from before its call, and no counters.
    pub fn check_busy(self, model: &Model) {
        self.check_size(model);
        // SAFETY: see `new`.
        let statuses = unsafe {
            [
                sbpq_get_stats(self.0, &mut sized!(Stats)),
                sbpq_get_tenant_stats(self.0, 0, &mut sized!(TenantStats)),
                sbpq_list_tenants(self.0, null_mut(), 0, &mut 0),
            ]
        };
        assert_eq!(statuses, [SBPQ_BUSY; 3]);
    }

    /// Checks every counter, and `memory_bytes` if the hooks have counted it.
    pub fn check_counters(self, model: &Model, bytes: Option<usize>) {
        self.check_size(model);
        let stats = self.stats();
        let counters = Counters {
            traffic: traffic_of!(stats),
            peak_len: stats.peak_len,
            popped: stats.popped,
            cancelled: stats.cancelled,
            removed: stats.removed,
            cleared: stats.cleared,
            reprioritized: stats.reprioritized,
        };
        assert_eq!(counters, model.counters);
        assert_eq!(stats.len, model.entries.len() as u64, "len");
        assert_eq!(stats.capacity, model.capacity as u64, "capacity");
        assert_eq!(stats.max_weight, model.max_weight, "max_weight");
        assert_eq!(stats.closed, u32::from(model.closed), "closed");
        if let Some(bytes) = bytes {
            assert_eq!(stats.memory_bytes, bytes as u64, "memory_bytes");
        }
    }

    pub fn check_tenant(self, model: &Model, tenant: u64) {
        let mut stats = sized!(TenantStats);
        // SAFETY: see `new`.
        let status = unsafe { sbpq_get_tenant_stats(self.0, tenant, &mut stats) };
        assert_eq!(status, SBPQ_OK);
        let unknown = Tenant::default();
        let known = model.tenants.get(&tenant).unwrap_or(&unknown);
        assert_eq!(traffic_of!(stats), known.traffic, "tenant {tenant}");
        let (len, quota) = (known.keys.len() as u64, model.quota_of(tenant) as u64);
        assert_eq!(
            (stats.len, stats.quota, stats.has_own_quota),
            (len, quota, u32::from(known.quota.is_some())),
            "len, quota and has_own_quota of tenant {tenant}"
        );
    }

    /// Checks the structure, every entry and every tenant, in O(n).
    pub fn check_everything(self, model: &Model) {
        // SAFETY: see `new`.
        unsafe { check_invariants(self.0) };

        let mut page = vec![Entry::default(); model.entries.len() / 3 + 1];
        let (mut expected, mut after) = (model.entries.values(), None);
        while let count @ 1.. = self.list(after, &mut page) {
            for item in page[..count].iter().map(Item::from) {
                assert_eq!(Some(&item), expected.next(), "listed after {after:?}");
                after = Some(item.key());
            }
        }
        assert_eq!(None, expected.next(), "listed after {after:?}");

        let known = model.tenants.len();
        for room in [known / 2, known + 1] {
            let (mut listed, mut total) = (vec![0; room], 0);
            // SAFETY: see `new`.
            let status =
                unsafe { sbpq_list_tenants(self.0, listed.as_mut_ptr(), room, &mut total) };
            assert_eq!((status, total), (SBPQ_OK, known), "sbpq_list_tenants");
            listed.truncate(known);
            listed.sort_unstable();
            assert!(
                listed.is_sorted_by(|a, b| a < b),
                "a tenant is listed twice"
            );
            assert!(listed.iter().all(|one| model.tenants.contains_key(one)));
        }
        for tenant in model.tenants.keys() {
            self.check_tenant(model, *tenant);
        }
    }
}
