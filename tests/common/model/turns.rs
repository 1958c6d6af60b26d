//! Which entry a pop takes: the best, or with fair pops that of the tenant whose turn it is.

use super::{Model, Tenant};
use crate::common::op::{End, Item};

fn cost(weight: u64, share: u64) -> u128 {
    (u128::from(weight) << 32) / u128::from(share)
}

impl Model {
    fn finish_of(&self, tenant: &Tenant) -> u128 {
        let best = &self.entries[tenant.places.first().unwrap()];
        tenant.start + cost(best.weight, tenant.share.into())
    }

    /// The next entry of a pop that goes by turns, if the queue has them, or else by priority.
    pub(super) fn next_to_pop(&self, by_turns: bool) -> Option<Item> {
        if !(by_turns && self.setup.fair_pops) {
            return self.end(End::Best).copied();
        }
        let bid =
            |(_, tenant): (_, &Tenant)| (self.finish_of(tenant), tenant.places.first().copied());
        let (_, place) = self.tenants.active().map(bid).min()?;
        Some(self.entries[&place?])
    }

    /// Pops `item`, which [`Self::next_to_pop`] gave for the same `by_turns`.
    pub(super) fn pop(&mut self, item: Item, by_turns: bool) -> Item {
        if by_turns && self.setup.fair_pops {
            let tenant = self.tenants.get(item.tenant);
            let (old_start, new_start) = (tenant.start, self.finish_of(tenant).max(self.mark));
            let active = self.tenants.active();
            let shares = active.map(|(_, tenant)| u64::from(tenant.share)).sum();
            self.mark = (self.mark + cost(item.weight, shares)).clamp(old_start, new_start);
            (self.tenants).change(item.tenant, |tenant| tenant.start = new_start);
        }
        self.counters.popped += 1;
        self.take(item.place())
    }

    /// Raises the start of a tenant that has no entries and is about to get one.
    pub(super) fn join_the_turns(&mut self, number: u64) {
        let mark = self.mark;
        (self.tenants).change(number, |tenant| tenant.start = tenant.start.max(mark));
    }

    /// Learns that the queue had forgotten this tenant before the call that has just named it, when
    /// its counters were `before`.
    pub fn start_afresh(&mut self, number: u64, before: super::Traffic) {
        let mark = self.mark;
        self.tenants.change(number, |tenant| {
            tenant.traffic = tenant.traffic.since(before);
            tenant.start = if tenant.places.is_empty() { 0 } else { mark };
        });
    }
}
