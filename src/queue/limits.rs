//! Limits that change while the queue is in use, and control of its memory.

use super::{Outcome, Queue, Victims};

impl Queue {
    pub fn set_capacity(&mut self, capacity: usize, victims: &mut Victims) {
        self.capacity = capacity;
        self.evict_to_fit(victims);
    }

    pub fn set_max_weight(&mut self, max_weight: u64, victims: &mut Victims) {
        self.max_weight = max_weight;
        self.evict_to_fit(victims);
    }

    fn evict_to_fit(&mut self, victims: &mut Victims) {
        while self.len() > self.capacity || self.weight() > self.max_weight {
            self.evict_worst(victims);
        }
        self.update_plain_limits();
    }

    pub fn set_default_quota(&mut self, quota: usize) {
        self.tenants.default_quota = quota;
        self.update_plain_limits();
    }

    /// `None` puts the tenant back on the default quota.
    pub fn set_quota(&mut self, tenant: u64, quota: Option<usize>) -> Outcome {
        self.tenants.set_quota(tenant, quota)?;
        self.update_plain_limits();
        Ok(())
    }

    /// Says whether the queue was open.
    pub fn close(&mut self) -> bool {
        let was_open = !std::mem::replace(&mut self.closed, true);
        self.update_plain_limits();
        was_open
    }

    pub fn reserve(&mut self, entries: usize) -> Outcome {
        // A push or a reprioritize adds its entry before the old one leaves.
        let entries = entries.saturating_add(1);
        self.records.slab.check_size(entries)?;
        let slab = &mut self.records.slab;
        Ok(self.order.reserve(entries, || slab.reserve(entries))?)
    }

    pub fn trim(&mut self) {
        self.order.shrink();
        self.records.slab.shrink();
        self.tenants.shrink();
    }
}
