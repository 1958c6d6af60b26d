//! Who must leave for a push, or for a lowered limit.
//!
//! Victims for a quota or for fairness are chosen one at a time, each as if those before it had gone.
//! So before it chooses another, a plan sets the last one aside from its tenant, and in the end it
//! puts them all back. That needs no memory, and a plan with one victim moves nothing.

use super::admission::Candidate;
use super::details::Details;
use super::fairness::{Measure, load_rank};
use super::{Outcome, Queue, Reason, Refusal, Victims};
use crate::index::Rank;
use crate::memory::{Index, NONE};
use crate::order::{Content, End};

/// The victims that a push has chosen, linked through their details. If it then still lacks room, the
/// worst entries are known to be enough.
#[derive(Clone, Copy)]
pub struct Evictions {
    first: Index,
}

impl Evictions {
    pub const NONE: Self = Self { first: NONE };
}

struct Plan<'a> {
    details: &'a mut Details,
    candidate: &'a mut Candidate,
    first: Index,
    last: Index,
    /// The predecessor or the last victim, if it is still among its tenant's entries.
    not_yet_aside: Option<Index>,
}

impl Plan<'_> {
    fn set_aside(&mut self) {
        if let Some(index) = self.not_yet_aside.take() {
            let slot = self.details.set_aside(index);
            self.details.rank(slot, false);
        }
    }

    fn choose(&mut self, index: Index) {
        let detail = &mut self.details.entries[index];
        detail.links[0] = NONE;
        self.candidate.leave_out(detail.slot, detail.weight);
        match std::mem::replace(&mut self.last, index) {
            NONE => self.first = index,
            last => self.details.entries[last].links[0] = index,
        }
        self.not_yet_aside = Some(index);
    }

    fn put_back(self) {
        let put_back = |details: &mut Details, index| {
            if Some(index) != self.not_yet_aside {
                let slot = details.put_back(index, details.key_of(index));
                details.rank(slot, false);
            }
        };
        if let Some(index) = self.candidate.predecessor {
            put_back(self.details, index);
        }
        let mut index = self.first;
        while index != NONE {
            put_back(self.details, index);
            index = self.details.entries[index].links[0];
        }
    }

    /// The worst entry of the candidate's tenant, if it is worse than the candidate.
    fn own_worse(&self) -> Option<Index> {
        let [_, worst] = self.details.ends_of(self.candidate.tenant.slot?)?;
        (self.details.key_of(worst) > self.candidate.key).then_some(worst)
    }

    fn meet_quota(&mut self) -> Outcome {
        let mut lacks_place = self.candidate.tenant.len >= self.candidate.tenant.quota;
        while lacks_place || !self.candidate.tenant.has_weight_for(self.candidate.weight) {
            self.set_aside();
            self.choose(self.own_worse().ok_or(Refusal::OverQuota)?);
            lacks_place = false;
        }
        Ok(())
    }

    fn make_room_fairly(&mut self, capacity: usize, max_weight: u64) -> Outcome {
        loop {
            let Candidate { tenant, weight, .. } = *self.candidate;
            let (measure, amount) = if self.candidate.queue_len >= capacity {
                (Measure::Entries, tenant.len as u128 + 1)
            } else if weight > max_weight - self.candidate.queue_weight {
                (
                    Measure::Weight,
                    u128::from(tenant.weight) + u128::from(weight),
                )
            } else {
                return Ok(());
            };
            self.set_aside();
            let own = self.own_worse();
            let share = (tenant.slot).map_or(1, |slot| self.details.tenants.limits_of(slot).share);
            let worst = own.map_or(self.candidate.key, |worst| self.details.key_of(worst));
            // The ranking has the candidate's tenant too, but with less load, since it lacks the candidate.
            let victim = match fair_victim(self.details, measure) {
                Some((other, rank)) if rank.is_below(&load_rank(amount, share, worst)) => other,
                _ => own.ok_or(Refusal::Full)?,
            };
            self.choose(victim);
        }
    }
}

/// The worst entry of the tenant with the highest load, and that tenant's rank.
#[inline]
fn fair_victim(details: &mut Details, measure: Measure) -> Option<(Index, Rank)> {
    details.measure(measure);
    let (slot, &rank) = details.fairness.most_loaded(measure)?;
    Some((details.ends_of(slot)?[1], rank))
}

impl Queue {
    /// Whether an empty queue would take this weight.
    #[inline]
    pub(super) fn could_ever_hold(&self, weight: u64) -> bool {
        self.capacity > 0 && weight <= self.max_weight
    }

    /// Changes nothing but the candidate, which then leaves out the victims.
    #[inline(always)] // As `examine`.
    pub(super) fn plan_evictions(&mut self, candidate: &mut Candidate) -> Outcome<Evictions> {
        if !candidate.is_within_quota() {
            if !self.settings.quota_evicts || !candidate.tenant.could_ever_hold(candidate.weight) {
                return Err(Refusal::OverQuota);
            }
        } else if self.has_room_for(candidate) {
            return Ok(Evictions::NONE);
        } else if !self.could_ever_hold(candidate.weight) {
            return Err(Refusal::Full);
        } else if !self.settings.fair_evicts {
            return self.weigh_the_worst(candidate, 0).map(|()| Evictions::NONE);
        }
        let mut copy = *candidate;
        let evictions = self.plan_by_tenants(&mut copy)?;
        *candidate = copy;
        Ok(evictions)
    }

    #[inline(never)]
    fn plan_by_tenants(&mut self, candidate: &mut Candidate) -> Outcome<Evictions> {
        let could_hold = self.could_ever_hold(candidate.weight);
        let weight_before = candidate.queue_weight;
        let mut plan = Plan {
            // Something is in the way that an empty queue would not have, so there are entries.
            details: self.books.details_mut(),
            not_yet_aside: candidate.predecessor,
            candidate,
            first: NONE,
            last: NONE,
        };
        let mut outcome = plan.meet_quota();
        if !could_hold {
            outcome = outcome.and(Err(Refusal::Full));
        } else if self.settings.fair_evicts && outcome.is_ok() {
            outcome = plan.make_room_fairly(self.capacity, self.max_weight);
        }
        let first = plan.first;
        plan.put_back();
        outcome?;
        if !self.has_room_for(candidate) {
            self.weigh_the_worst(candidate, weight_before - candidate.queue_weight)?;
        }
        Ok(Evictions { first })
    }

    /// For a candidate that lacks room: gives `Full` unless the entries worse than it would make
    /// enough. Some of those, which weigh `chosen`, it has left out already.
    #[inline(always)] // As `examine`.
    fn weigh_the_worst(&mut self, candidate: &Candidate, mut chosen: u64) -> Outcome {
        self.sort_end(End::Worst);
        let worst = self.order.peek_sorted(End::Worst).ok_or(Refusal::Full)?;
        if worst.key() < candidate.key {
            return Err(Refusal::Full);
        }
        if let Some(old) = candidate.predecessor
            && self.order.record(old).key() > candidate.key
        {
            chosen += self.books.weight_of(old);
        }
        // Any one eviction frees a place, and every entry weighs at least 1.
        let lacking = (candidate.weight).saturating_sub(self.max_weight - candidate.queue_weight);
        let enough = lacking.max(1).checked_add(chosen).ok_or(Refusal::Full)?;
        let weight_of = |index| self.books.weight_of(index);
        let worst_weight = match worst.content() {
            _ if worst.key() == candidate.key => 0,
            Content::Plain(_) => 1,
            Content::Recorded(index) => weight_of(index),
        };
        let is_enough = worst_weight >= enough
            || (self.order).worse_weigh_at_least(candidate.key, enough, weight_of);
        is_enough.then_some(()).ok_or(Refusal::Full)
    }

    #[inline(always)]
    pub(super) fn evict_chosen(&mut self, evictions: Evictions, victims: &mut Victims) {
        let mut index = evictions.first;
        while index != NONE {
            let next = self.books.details().entries[index].links[0];
            self.drop_recorded(index, Reason::Evicted, victims);
            index = next;
        }
    }

    /// Evicts until the queue is within its limits.
    pub(super) fn evict_to_fit(&mut self, victims: &mut Victims) {
        if !victims.wanted && self.order.records_in_use() == 0 {
            let excess = self.len().saturating_sub(self.capacity);
            self.order.discard_worst(excess);
            self.tally.evicted += excess as u64;
        }
        loop {
            let measure = if self.len() > self.capacity {
                Measure::Entries
            } else if self.weight() > self.max_weight {
                Measure::Weight
            } else {
                return;
            };
            if self.settings.fair_evicts {
                let victim = fair_victim(self.books.details_mut(), measure);
                let (index, _) = victim.expect("some tenant has entries");
                self.drop_recorded(index, Reason::Evicted, victims);
            } else {
                self.drop_end(End::Worst, Reason::Evicted, victims);
            }
        }
    }
}
