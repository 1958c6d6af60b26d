//! Compares a queue with its model through the calls that only look.

use std::ffi::CStr;
use std::mem::offset_of;
use std::ptr::{from_ref, null, null_mut};

use sbpq::capi::*;

use super::call::{entry_at, sized};
use super::model::{Counters, MOST_IDLE, Model, STAND_IN, Traffic};
use super::op::{Clock, Item, Place};

/// The vector level in use.
pub fn level() -> &'static str {
    // SAFETY: the library returns a static string.
    let name = unsafe { CStr::from_ptr(sbpq_simd()) };
    name.to_str().unwrap()
}

/// A live queue, to look at.
#[derive(Clone, Copy)]
pub struct View(*const Handle);

macro_rules! traffic_of {
    ($stats:expr) => {
        Traffic {
            admitted: $stats.admitted,
            rejected_full: $stats.rejected_full,
            rejected_quota: $stats.rejected_quota,
            evicted: $stats.evicted,
            expired: $stats.expired,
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

    fn tenant_stats(self, tenant: u64) -> TenantStats {
        let mut stats = sized!(TenantStats);
        // SAFETY: see `new`.
        let status = unsafe { sbpq_get_tenant_stats(self.0, tenant, &mut stats) };
        assert_eq!(status, SBPQ_OK);
        stats
    }

    pub fn traffic_of(self, tenant: u64) -> Traffic {
        let stats = self.tenant_stats(tenant);
        traffic_of!(stats)
    }

    /// Up to `room` of the known tenants, sorted, and how many there are.
    fn tenants(self, room: usize) -> (Vec<u64>, usize) {
        let (mut listed, mut total) = (vec![0; room], 0);
        // SAFETY: see `new`.
        let status = unsafe { sbpq_list_tenants(self.0, listed.as_mut_ptr(), room, &mut total) };
        assert_eq!(status, SBPQ_OK);
        listed.truncate(total);
        listed.sort_unstable();
        let is_distinct = listed.is_sorted_by(|a, b| a < b);
        assert!(is_distinct, "a tenant is listed twice");
        (listed, total)
    }

    fn list(self, after: Option<Place>, page: &mut [Entry]) -> usize {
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
            if !model.entries.contains_key(&guess.place()) {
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

    fn check_time(self, model: &Model) {
        if model.setup.clock != Clock::Real {
            // SAFETY: see `new`.
            assert_eq!(unsafe { sbpq_now(self.0) }, model.now, "sbpq_now");
        }
    }

    /// What a predicate sees: the size from before its call, and no counters.
    pub fn check_busy(self, model: &Model) {
        self.check_size(model);
        self.check_time(model);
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
        self.check_time(model);
        let stats = self.stats();
        let counters = Counters {
            traffic: traffic_of!(stats),
            peak_len: stats.peak_len,
            popped: stats.popped,
            cancelled: stats.cancelled,
            removed: stats.removed,
            cleared: stats.cleared,
            reprioritized: stats.reprioritized,
            replaced: stats.replaced,
            rejected_expired: stats.rejected_expired,
        };
        assert_eq!(counters, model.counters);
        assert_eq!(stats.len, model.entries.len() as u64, "len");
        assert_eq!(stats.weight, model.weight, "weight");
        assert_eq!(stats.capacity, model.capacity as u64, "capacity");
        assert_eq!(stats.max_weight, model.max_weight, "max_weight");
        assert_eq!(stats.closed, u32::from(model.closed), "closed");
        if let Some(bytes) = bytes {
            assert_eq!(stats.memory_bytes, bytes as u64, "memory_bytes");
        }
    }

    pub fn check_tenant(self, model: &Model, tenant: u64) {
        let (stats, tenants) = (self.tenant_stats(tenant), &model.tenants);
        let known = tenants.get(tenant);
        if !(tenants.may_be_forgotten(tenant) && traffic_of!(stats) == Traffic::default()) {
            assert_eq!(traffic_of!(stats), known.traffic, "tenant {tenant}");
        }
        let expected = TenantStats {
            len: known.places.len() as u64,
            weight: known.weight,
            quota: tenants.quota_of(tenant) as u64,
            has_own_quota: known.quota.is_some().into(),
            weight_quota: tenants.weight_quota_of(tenant),
            has_own_weight_quota: known.weight_quota.is_some().into(),
            share: known.share,
            ..stats
        };
        assert_eq!(stats, expected, "tenant {tenant}");
    }

    /// A program built for 0.1 gets the same figures, and nothing past the end of its structs.
    fn check_first_version_of_stats(self) {
        let mut stats = sized!(Stats, expired: 7, replaced: 7, rejected_expired: 7);
        stats.struct_size = offset_of!(Stats, expired) as u32;
        let mut own = sized!(TenantStats, expired: 7, weight_quota: 7, share: 7);
        own.struct_size = offset_of!(TenantStats, expired) as u32;
        let expected = Stats {
            struct_size: stats.struct_size,
            expired: 7,
            replaced: 7,
            rejected_expired: 7,
            ..self.stats()
        };
        let expected_own = TenantStats {
            struct_size: own.struct_size,
            expired: 7,
            weight_quota: 7,
            has_own_weight_quota: 0,
            share: 7,
            ..self.tenant_stats(0)
        };
        // SAFETY: see `new`.
        unsafe {
            assert_eq!(sbpq_get_stats(self.0, &mut stats), SBPQ_OK);
            assert_eq!(sbpq_get_tenant_stats(self.0, 0, &mut own), SBPQ_OK);
        }
        assert_eq!((stats, own), (expected, expected_own));
    }

    /// Checks the structure, every entry and every tenant, in O(n).
    pub fn check_everything(self, model: &mut Model) {
        // SAFETY: see `new`.
        unsafe { check_invariants(self.0) };

        let mut page = vec![Entry::default(); model.entries.len() / 3 + 1];
        let (mut expected, mut after) = (model.entries.values(), None);
        while let count @ 1.. = self.list(after, &mut page) {
            for item in page[..count].iter().map(Item::from) {
                assert_eq!(Some(&item), expected.next(), "listed after {after:?}");
                after = Some(item.place());
            }
        }
        assert_eq!(None, expected.next(), "listed after {after:?}");

        for (&key, place) in &model.places_by_key {
            let mut found = Entry::default();
            // SAFETY: see `new`.
            let status = unsafe { sbpq_find(self.0, key, &mut found) };
            assert_eq!(
                (status, Item::from(&found)),
                (SBPQ_OK, model.entries[place]),
                "key {key}"
            );
        }
        self.check_tenants(model);
        self.check_first_version_of_stats();
    }

    /// Learns which idle tenants were forgotten, if any may have been, and checks the others.
    fn check_tenants(self, model: &mut Model) {
        let (all, total) = self.tenants(model.tenants.known.len() + 1);
        if model.tenants.is_in_doubt() {
            let idle = model
                .tenants
                .keep_idle(|tenant| all.binary_search(&tenant).is_ok());
            assert!(idle <= MOST_IDLE, "{idle} idle tenants stay");
        }
        let known = &model.tenants.known;
        assert_eq!(
            all,
            Vec::from_iter(known.keys().copied()),
            "the known tenants"
        );
        let (some, same_total) = self.tenants(total / 2);
        assert_eq!((total, same_total), (known.len(), known.len()), "*total");
        assert!(some.iter().all(|tenant| known.contains_key(tenant)));
        for tenant in all {
            self.check_tenant(model, tenant);
        }
    }
}
