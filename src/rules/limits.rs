//! Limits that change while the queue is in use, and control of its memory.

use super::tenants::{OwnLimits, SLOT_ZERO};
use super::{Outcome, Queue, Refusal, Victims};
use crate::memory::Index;

/// What a tenant holds, and what it may.
#[derive(Clone, Copy)]
pub struct Account {
    /// `None` for a tenant that is unknown.
    pub slot: Option<Index>,
    pub len: usize,
    pub weight: u64,
    pub quota: usize,
    pub weight_quota: u64,
}

impl Account {
    /// The sum saturates, so that the highest quota is no limit.
    #[inline]
    pub fn has_weight_for(&self, weight: u64) -> bool {
        self.weight.saturating_add(weight) <= self.weight_quota
    }

    /// Whether the tenant could have an entry of this weight, if it had no other.
    #[inline]
    pub fn could_ever_hold(&self, weight: u64) -> bool {
        self.quota > 0 && weight <= self.weight_quota
    }
}

impl Queue {
    #[inline]
    pub(super) fn own_limits(&self, slot: Option<Index>) -> &OwnLimits {
        match (&self.books.details, slot) {
            (Some(details), Some(slot)) => details.tenants.limits_of(slot),
            _ => &OwnLimits::NONE,
        }
    }

    #[inline(always)] // The account then stays in registers.
    pub(super) fn account(&self, tenant: u64) -> Account {
        let (mut slot, mut len, mut weight) = (None, 0, 0);
        if tenant == 0 {
            (slot, len, weight) = (Some(SLOT_ZERO), self.len(), self.weight());
            if let Some(details) = &self.books.details {
                (len, weight) = (len - details.tenants.len, weight - details.tenants.weight);
            }
        } else if let Some(details) = &self.books.details
            && let Some(known) = details.tenants.find(tenant)
        {
            let tenant = &details.tenants.slots[known];
            (slot, len, weight) = (Some(known), tenant.len as usize, tenant.weight);
        }
        let own = self.own_limits(slot);
        Account {
            slot,
            len,
            weight,
            quota: own.quota.unwrap_or(self.default_quota),
            weight_quota: own.weight_quota.unwrap_or(self.default_weight_quota),
        }
    }

    /// What `plain_room` and `plain_full` may be. They take every entry for tenant 0's, so they stay
    /// safe as entries leave.
    #[inline]
    pub(super) fn plain_limits(&self) -> (usize, usize) {
        if self.closed || self.settings.sorts_tenants() || self.books.expiring > 0 {
            return (0, usize::MAX);
        }
        let as_len = |weight: u64| {
            usize::try_from(weight.saturating_sub(self.books.extra_weight)).unwrap_or(usize::MAX)
        };
        let own = self.own_limits(Some(SLOT_ZERO));
        let by_weight = as_len(own.weight_quota.unwrap_or(self.default_weight_quota));
        let by_quota = own.quota.unwrap_or(self.default_quota).min(by_weight);
        let room = self.capacity.min(by_quota).min(as_len(self.max_weight));
        match self.capacity < by_quota {
            true => (room, self.capacity),
            false => (room, usize::MAX),
        }
    }

    /// Must follow whatever lowers a limit, closes the queue, or adds weight or an expiry.
    /// `shut_plain_limits` will do too.
    #[inline]
    pub(super) fn update_plain_limits(&mut self) {
        (self.plain_room, self.plain_full) = self.plain_limits();
    }

    /// Until the next plain push, which the full rules then judge.
    #[inline]
    pub(super) fn shut_plain_limits(&mut self) {
        (self.plain_room, self.plain_full) = (0, usize::MAX);
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn max_weight(&self) -> u64 {
        self.max_weight
    }

    pub fn default_quota(&self) -> usize {
        self.default_quota
    }

    pub fn default_weight_quota(&self) -> u64 {
        self.default_weight_quota
    }

    pub fn set_capacity(&mut self, capacity: usize, victims: &mut Victims) {
        self.capacity = capacity;
        self.apply_room(victims);
    }

    pub fn set_max_weight(&mut self, max_weight: u64, victims: &mut Victims) {
        self.max_weight = max_weight;
        self.apply_room(victims);
    }

    fn apply_room(&mut self, victims: &mut Victims) {
        self.begin(false, victims);
        self.measure_what_is_limited();
        self.evict_to_fit(victims);
        self.update_plain_limits();
        if let Some(line) = &mut self.books.line {
            let heaviest = if self.capacity == 0 {
                0
            } else {
                self.max_weight
            };
            line.review_heavier(None, heaviest);
        }
    }

    #[cold]
    pub fn set_default_quota(&mut self, quota: usize) {
        self.default_quota = quota;
        self.apply_to_all();
    }

    #[cold]
    pub fn set_default_weight_quota(&mut self, weight: u64) {
        self.default_weight_quota = weight;
        self.apply_to_all();
    }

    /// Says whether the queue was open.
    pub fn close(&mut self) -> bool {
        let was_open = !std::mem::replace(&mut self.closed, true);
        self.apply_to_all();
        was_open
    }

    fn apply_to_all(&mut self) {
        self.update_plain_limits();
        if let Some(line) = &mut self.books.line {
            line.review_heavier(None, 0);
        }
    }

    /// `None` puts the tenant back on the default, and never fails.
    #[cold]
    pub fn set_quota(&mut self, tenant: u64, quota: Option<usize>) -> Outcome {
        self.change_limits(tenant, |own| own.quota = quota)
    }

    /// As `set_quota`.
    #[cold]
    pub fn set_weight_quota(&mut self, tenant: u64, weight: Option<u64>) -> Outcome {
        self.change_limits(tenant, |own| own.weight_quota = weight)
    }

    #[cold]
    pub fn set_share(&mut self, tenant: u64, share: u32) -> Outcome {
        if share == 0 {
            return Err(Refusal::InvalidArgument);
        }
        self.change_limits(tenant, |own| own.share = share)
    }

    fn change_limits(&mut self, tenant: u64, change: impl Fn(&mut OwnLimits)) -> Outcome {
        let Account {
            slot: known, len, ..
        } = self.account(tenant);
        let old = *self.own_limits(known);
        let mut new = old;
        change(&mut new);
        if new == old {
            return Ok(());
        }
        let is_active = len > 0 && self.settings.sorts_tenants();
        let details = self.use_details()?;
        let slot = details.make_room_for_tenant(known)?;
        details.tenants.make_room_for_limits(slot)?;
        if known.is_none() {
            details.tenants.add(tenant);
        }
        details.tenants.set_limits(slot, new);
        if is_active {
            details.fairness.active_shares += u64::from(new.share);
            details.fairness.active_shares -= u64::from(old.share);
            details.rank(slot, true);
        }
        details.tenants.note_if_idle(slot);

        self.update_plain_limits();
        let account = self.account(tenant);
        if let Some(line) = &mut self.books.line {
            let heaviest = if account.quota == 0 {
                0
            } else {
                account.weight_quota
            };
            line.review_heavier(Some(tenant), heaviest);
            line.quota_eased(tenant);
        }
        Ok(())
    }

    /// Takes the memory for so many entries of tenant 0 and weight 1. A failure keeps none.
    #[cold]
    pub fn reserve(&mut self, entries: usize) -> Outcome {
        // A push adds its entry before the victim leaves.
        let entries = entries.saturating_add(1);
        if !self.settings.sorts_tenants() {
            return Ok(self.order.reserve(entries, || Ok(()))?);
        }
        let had_details = self.books.details.is_some();
        self.use_details()?;
        let details = self.books.details_mut();
        let outcome = (self.order).reserve(entries, || details.reserve(entries, || Ok(())));
        if outcome.is_err() && !had_details {
            self.books.details = None;
        }
        Ok(outcome?)
    }

    #[cold]
    pub fn trim(&mut self) {
        self.order.shrink();
        if self.waiters == 0 {
            self.books.line = None;
        }
        if let Some(line) = &mut self.books.line {
            line.shrink();
        }
        let Some(details) = &mut self.books.details else {
            return;
        };
        details.shrink();
        let tenants = &details.tenants;
        let has_limits =
            tenants.slots.len() > 1 || *tenants.limits_of(SLOT_ZERO) != OwnLimits::NONE;
        let has_served = details.fairness.mark != 0 || details.fairness.start_of(SLOT_ZERO) != 0;
        if self.books.complications == 0 && !has_limits && !has_served {
            self.books.details = None;
        }
    }
}
