//! Whether a push gets in, and which entries go for it or for a lowered limit.

use std::collections::BTreeSet;

use sbpq::capi::*;

use super::{Hidden, Model, Outcome, STAND_IN};
use crate::common::op::{Item, Place, Push, Via};

/// The queue as it would be with a new entry in it and some entries gone. It may be over any limit.
struct Trial<'a> {
    model: &'a Model,
    new: Option<Item>,
    gone: BTreeSet<Place>,
    /// In the order of their dropping.
    evicted: Vec<Place>,
    all: Load,
    /// That of the new entry's tenant.
    own: Load,
}

#[derive(Clone, Copy)]
struct Load {
    len: u128,
    weight: u128,
}

impl Load {
    fn of(len: usize, weight: u64) -> Self {
        Self {
            len: len as u128,
            weight: weight.into(),
        }
    }

    fn add(&mut self, item: &Item) {
        (self.len, self.weight) = (self.len + 1, self.weight + u128::from(item.weight));
    }

    fn remove(&mut self, item: &Item) {
        (self.len, self.weight) = (self.len - 1, self.weight - u128::from(item.weight));
    }
}

/// A tenant that may lose an entry to a fair eviction.
struct Contender {
    number: u64,
    load: Load,
    share: u128,
    /// Its entries from here on are gone.
    gone_from: Place,
}

impl<'a> Trial<'a> {
    fn new(model: &'a Model, new: Option<Item>, predecessor: Option<&Item>) -> Self {
        let own = model.tenants.get(new.map_or(0, |item| item.tenant));
        let mut trial = Self {
            model,
            new,
            gone: BTreeSet::new(),
            evicted: Vec::new(),
            all: Load::of(model.entries.len(), model.weight),
            own: Load::of(own.places.len(), own.weight),
        };
        if let Some(item) = &new {
            trial.all.add(item);
            trial.own.add(item);
        }
        predecessor.inspect(|item| trial.remove(item));
        trial
    }

    fn remove(&mut self, item: &Item) {
        self.gone.insert(item.place());
        self.all.remove(item);
        if self.new.is_some_and(|new| new.tenant == item.tenant) {
            self.own.remove(item);
        }
    }

    fn evict(&mut self, item: &Item) {
        self.remove(item);
        self.evicted.push(item.place());
    }

    fn is_over_capacity(&self) -> bool {
        self.all.len > self.model.capacity as u128
    }

    fn lacks_room(&self) -> bool {
        self.is_over_capacity() || self.all.weight > self.model.max_weight.into()
    }

    fn is_over_weight_quota(&self, tenant: u64) -> bool {
        let quota = self.model.tenants.weight_quota_of(tenant);
        quota != u64::MAX && self.own.weight > quota.into()
    }

    fn is_over_quota(&self, tenant: u64) -> bool {
        self.own.len > self.model.tenants.quota_of(tenant) as u128
            || self.is_over_weight_quota(tenant)
    }

    /// The worst entry of a tenant that is better than `bound` and not gone.
    fn worst_of(&self, tenant: u64, bound: Place) -> Option<&'a Item> {
        let mut places = self.model.tenants.get(tenant).places.range(..bound).rev();
        let place = places.find(|place| !self.gone.contains(place))?;
        Some(&self.model.entries[place])
    }

    /// Evicts one of the tenant's entries, and as many more as its weight quota needs.
    fn meet_quotas(&mut self, new: &Item) -> Result<(), Status> {
        let (mut bound, mut is_over) = (BEYOND_ALL, self.is_over_quota(new.tenant));
        while is_over {
            let victim = (self.worst_of(new.tenant, bound))
                .filter(|victim| self.model.setup.quota_evicts && victim.place() > new.place())
                .ok_or(SBPQ_OVER_QUOTA)?;
            self.evict(victim);
            (bound, is_over) = (victim.place(), self.is_over_weight_quota(new.tenant));
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<(), Status> {
        if self.model.setup.fair_evicts && self.lacks_room() {
            return self.make_room_fairly();
        }
        let model = self.model;
        let mut worse = (model.entries).range(self.new.map_or((0, 0), |new| new.place())..);
        while self.lacks_room() {
            let victim = worse.rfind(|(place, _)| !self.gone.contains(place));
            self.evict(victim.ok_or(SBPQ_FULL)?.1);
        }
        Ok(())
    }

    fn contenders(&self) -> Vec<Contender> {
        let tenants = &self.model.tenants;
        let newcomer = self.new.map(|new| (new.tenant, tenants.get(new.tenant)));
        let all = (tenants.active()).chain(newcomer.filter(|(_, own)| own.places.is_empty()));
        let contender = |(number, tenant): (u64, &super::Tenant)| {
            let mut load = Load::of(tenant.places.len(), tenant.weight);
            if self.new.is_some_and(|new| new.tenant == number) {
                load = self.own;
            } else {
                let gone = self.gone.iter().filter(|gone| tenant.places.contains(gone));
                gone.for_each(|place| load.remove(&self.model.entries[place]));
            }
            Contender {
                number,
                load,
                share: tenant.share.into(),
                gone_from: BEYOND_ALL,
            }
        };
        all.map(contender).collect()
    }

    /// The worst entry that a contender has left, which may be the new one.
    fn stake(&self, contender: &Contender) -> Item {
        let queued = self.worst_of(contender.number, contender.gone_from);
        let new = self.new.filter(|new| new.tenant == contender.number);
        let all = queued.copied().into_iter().chain(new);
        all.max_by_key(Item::place).unwrap()
    }

    fn make_room_fairly(&mut self) -> Result<(), Status> {
        let mut contenders = self.contenders();
        while self.lacks_room() {
            contenders.retain(|contender| contender.load.len > 0);
            let amount = |of: &Contender| match self.is_over_capacity() {
                true => of.load.len,
                false => of.load.weight,
            };
            let by_load =
                |a: &Contender, b: &Contender| (amount(a) * b.share).cmp(&(amount(b) * a.share));
            let highest = contenders.iter().max_by(|a, b| by_load(a, b)).unwrap();
            let (victim, loser) = (contenders.iter().enumerate())
                .filter(|(_, contender)| by_load(contender, highest).is_eq())
                .map(|(index, contender)| (self.stake(contender), index))
                .max_by_key(|(stake, _)| stake.place())
                .unwrap();
            if Some(victim) == self.new {
                return Err(SBPQ_FULL);
            }
            contenders[loser].load.remove(&victim);
            contenders[loser].gone_from = victim.place();
            self.evict(&victim);
        }
        Ok(())
    }
}

const BEYOND_ALL: Place = (u64::MAX, u64::MAX);
/// The sequence of an entry that is still to get one.
const NEWEST: u64 = u64::MAX - 1;

impl Model {
    fn predecessor_of(&self, push: &Push) -> Option<&Item> {
        match push.key {
            Some(key) => self.with_key(key),
            None => self.with_id(push.replaces),
        }
    }

    fn trial(&self, push: &Push) -> Trial<'_> {
        let predecessor = self.predecessor_of(push);
        let kept = predecessor.filter(|_| push.flags & SBPQ_KEEP_SEQUENCE != 0);
        let has_id = push.wants_id || push.key.is_some();
        let new = Item {
            priority: push.priority,
            sequence: (push.sequence.or(kept.map(|old| old.sequence))).unwrap_or(NEWEST),
            payload: push.payload,
            id: if has_id { STAND_IN } else { 0 },
            tenant: push.tenant,
            weight: push.weight.max(1),
        };
        Trial::new(self, Some(new), predecessor)
    }

    /// The entry of a push that is admitted, and the entries that it evicts.
    pub(super) fn judge(&self, push: &Push) -> Result<(Item, Vec<Place>), Status> {
        let mut trial = self.trial(push);
        let (new, predecessor) = (trial.new.unwrap(), self.predecessor_of(push));
        let may_replace = |old: &Item| match push.flags & SBPQ_IF_BETTER {
            0 => push.flags & SBPQ_REPLACE != 0 || push.replaces != 0,
            _ => new.priority < old.priority,
        };
        let is_taken =
            self.entries.contains_key(&new.place()) && !trial.gone.contains(&new.place());
        if self.closed {
            return Err(SBPQ_CLOSED);
        } else if (1..=self.now).contains(&push.expires) {
            return Err(SBPQ_EXPIRED);
        } else if push.replaces != 0 && predecessor.is_none() {
            return Err(SBPQ_NOT_FOUND);
        } else if is_taken || !predecessor.is_none_or(may_replace) {
            return Err(SBPQ_DUPLICATE);
        } else if self.tenants.quota_of(new.tenant) == 0
            || new.weight > self.tenants.weight_quota_of(new.tenant)
        {
            return Err(SBPQ_OVER_QUOTA);
        }
        let waits = matches!(push.via, Via::Wait { .. });
        if !waits {
            trial.meet_quotas(&new)?;
        }
        if self.capacity == 0 || new.weight > self.max_weight {
            return Err(SBPQ_FULL);
        } else if waits && (trial.is_over_quota(new.tenant) || trial.lacks_room()) {
            return Err(SBPQ_TIMEOUT);
        }
        trial.make_room()?;
        Ok((new, trial.evicted))
    }

    fn count_refusal(&mut self, push: &Push, status: Status) {
        match status {
            SBPQ_EXPIRED => self.counters.rejected_expired += 1,
            SBPQ_OVER_QUOTA => self.count(push.tenant, |traffic| traffic.rejected_quota += 1),
            SBPQ_FULL => self.count(push.tenant, |traffic| traffic.rejected_full += 1),
            SBPQ_TIMEOUT => self.count_timeout(push),
            _ => {}
        }
    }

    pub(super) fn count_timeout(&mut self, push: &Push) {
        match self.trial(push).is_over_quota(push.tenant) {
            true => self.count_refusal(push, SBPQ_OVER_QUOTA),
            false => self.count_refusal(push, SBPQ_FULL),
        }
    }

    pub(super) fn push(&mut self, push: &Push) -> Result<Outcome, Status> {
        let verdict = self.judge(push);
        let (mut item, victims) =
            verdict.inspect_err(|&status| self.count_refusal(push, status))?;
        self.count(item.tenant, |traffic| traffic.admitted += 1);
        if self.tenants.get(item.tenant).places.is_empty() {
            self.join_the_turns(item.tenant);
        }
        let predecessor = self.predecessor_of(push).map(Item::place);
        let mut dropped = self.drop_all(Vec::from_iter(predecessor), SBPQ_DROP_REPLACED);
        dropped.extend(self.drop_all(victims, SBPQ_DROP_EVICTED));
        let mut outcome = Outcome::dropping(dropped);
        if push.via == Via::Displace && !outcome.dropped.is_empty() {
            outcome.written.push(outcome.dropped.remove(0).item);
        }
        if item.sequence == NEWEST {
            item.sequence = self.stand_in_sequence();
        }
        let (key, expires) = (push.key, push.expires);
        outcome.ready = expires != 0 && self.next_expiry().is_none_or(|next| expires < next);
        outcome.ready |= self.place(item, Hidden { key, expires });
        self.counters.peak_len = self.counters.peak_len.max(self.entries.len() as u64);
        Ok(outcome)
    }

    pub(super) fn probe(&self, push: &Push) -> Outcome {
        let via = Via::Wait { timeout: 0 };
        let status = self.judge(&Push { via, ..*push }).err().unwrap_or(SBPQ_OK);
        let is_over_quota = self.trial(push).is_over_quota(push.tenant);
        Outcome {
            obstacles: match status {
                SBPQ_FULL if is_over_quota => &[SBPQ_OBSTACLE_QUOTA, SBPQ_OBSTACLE_ROOM],
                SBPQ_TIMEOUT | SBPQ_OVER_QUOTA if is_over_quota => &[SBPQ_OBSTACLE_QUOTA],
                SBPQ_TIMEOUT | SBPQ_FULL => &[SBPQ_OBSTACLE_ROOM],
                _ => &[SBPQ_OBSTACLE_NONE],
            },
            id: self.predecessor_of(push).map_or(0, |old| old.id),
            ..Outcome::of(status)
        }
    }

    /// Evicts until the queue is within its limits.
    pub(super) fn meet_limits(&mut self) -> Outcome {
        let mut trial = Trial::new(self, None, None);
        trial.make_room().unwrap();
        let victims = trial.evicted;
        Outcome::dropping(self.drop_all(victims, SBPQ_DROP_EVICTED))
    }
}
