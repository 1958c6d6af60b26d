//! The known tenants.
//!
//! Once too many are idle, the queue chooses which to forget. The model keeps them all, and notes
//! that some [`may be forgotten`](Tenants::may_be_forgotten), until it is told which.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::op::Place;

const IDLE_ALWAYS_KEPT: usize = 1_024;
pub const MOST_IDLE: usize = 4_096;

/// The counters that are kept both in total and per tenant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub admitted: u64,
    pub rejected_full: u64,
    pub rejected_quota: u64,
    pub evicted: u64,
    pub expired: u64,
}

impl Traffic {
    const NONE: Self = Self {
        admitted: 0,
        rejected_full: 0,
        rejected_quota: 0,
        evicted: 0,
        expired: 0,
    };

    pub fn since(self, earlier: Self) -> Self {
        Self {
            admitted: self.admitted - earlier.admitted,
            rejected_full: self.rejected_full - earlier.rejected_full,
            rejected_quota: self.rejected_quota - earlier.rejected_quota,
            evicted: self.evicted - earlier.evicted,
            expired: self.expired - earlier.expired,
        }
    }
}

#[derive(Clone)]
pub struct Tenant {
    pub places: BTreeSet<Place>,
    pub weight: u64,
    pub quota: Option<usize>,
    pub weight_quota: Option<u64>,
    pub share: u32,
    /// Its start, for fair pops.
    pub start: u128,
    pub traffic: Traffic,
}

static UNKNOWN: Tenant = Tenant {
    places: BTreeSet::new(),
    weight: 0,
    quota: None,
    weight_quota: None,
    share: 1,
    start: 0,
    traffic: Traffic::NONE,
};

impl Tenant {
    pub fn is_idle(&self) -> bool {
        self.places.is_empty() && (self.quota, self.weight_quota, self.share) == (None, None, 1)
    }
}

pub struct Tenants {
    pub known: BTreeMap<u64, Tenant>,
    pub default_quota: usize,
    pub default_weight_quota: u64,
    /// How many are idle, 0 included.
    idle: usize,
    /// Whether too many have been idle since the model and the queue last agreed on who is known.
    is_in_doubt: bool,
    /// The tenants that have entries.
    active: BTreeSet<u64>,
}

impl Default for Tenants {
    fn default() -> Self {
        Self {
            known: BTreeMap::from([(0, UNKNOWN.clone())]),
            default_quota: usize::MAX,
            default_weight_quota: u64::MAX,
            idle: 1,
            is_in_doubt: false,
            active: BTreeSet::new(),
        }
    }
}

impl Tenants {
    pub fn get(&self, number: u64) -> &Tenant {
        self.known.get(&number).unwrap_or(&UNKNOWN)
    }

    pub fn active(&self) -> impl Iterator<Item = (u64, &Tenant)> {
        (self.active.iter()).map(|number| (*number, &self.known[number]))
    }

    pub fn quota_of(&self, number: u64) -> usize {
        self.get(number).quota.unwrap_or(self.default_quota)
    }

    pub fn weight_quota_of(&self, number: u64) -> u64 {
        (self.get(number).weight_quota).unwrap_or(self.default_weight_quota)
    }

    /// Changes a tenant, which is then known, unless it is new and the change left no trace.
    pub fn change(&mut self, number: u64, change: impl FnOnce(&mut Tenant)) {
        let mut is_new = false;
        let tenant = self.known.entry(number).or_insert_with(|| {
            is_new = true;
            UNKNOWN.clone()
        });
        let had_entries = !tenant.places.is_empty();
        self.idle -= usize::from(!is_new && tenant.is_idle());
        change(tenant);
        self.idle += usize::from(tenant.is_idle());
        match (had_entries, !tenant.places.is_empty()) {
            (false, true) => _ = self.active.insert(number),
            (true, false) => _ = self.active.remove(&number),
            _ => {}
        }
        if is_new && tenant.is_idle() && tenant.traffic == Traffic::NONE {
            self.forget(number);
        }
        self.is_in_doubt |= self.idle > IDLE_ALWAYS_KEPT;
    }

    pub fn may_be_forgotten(&self, number: u64) -> bool {
        self.is_in_doubt && number != 0 && self.known.get(&number).is_some_and(Tenant::is_idle)
    }

    pub fn forget(&mut self, number: u64) {
        let tenant = self.known.remove(&number).unwrap();
        assert!(number != 0 && tenant.is_idle(), "{number} was not idle");
        self.idle -= 1;
    }

    /// Forgets the idle tenants that are not `kept`, and says how many stay, other than 0.
    pub fn keep_idle(&mut self, kept: impl Fn(u64) -> bool) -> usize {
        let before = self.known.len();
        (self.known).retain(|&number, tenant| number == 0 || !tenant.is_idle() || kept(number));
        self.idle -= before - self.known.len();
        self.is_in_doubt = self.idle > IDLE_ALWAYS_KEPT;
        self.idle - usize::from(self.get(0).is_idle())
    }

    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }
}
