//! Who gets in, and who must leave for it. A push decides first, then takes its memory, and only then
//! changes anything, so a refusal or a failure leaves every entry as it was.

use super::records::{item_for, key_of, record_of, sequence_of};
use super::tenants::{Standing, TenantIndex};
use super::{Outcome, Queue, Refusal, Tally, Victims, tenant_order};
use crate::memory::Index;
use crate::order::{Age, End, Item, Key, Word};
use crate::types::{Id, SBPQ_MAX_SEQUENCE};
use std::ops::ControlFlow;

#[derive(Clone, Copy)]
pub struct Request {
    pub priority: u64,
    pub payload: Word,
    pub tenant: u64,
    /// At least 1.
    pub weight: u64,
    pub sequence: Option<u64>,
    pub wants_id: bool,
    /// Such a push never evicts. Where room or quota may yet come, it gives `Timeout`, uncounted.
    pub can_wait: bool,
}

impl Request {
    #[inline(always)]
    pub fn plain(priority: u64, payload: Word) -> Self {
        Self {
            priority,
            payload,
            tenant: 0,
            weight: 1,
            sequence: None,
            wants_id: false,
            can_wait: false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Admitted {
    pub sequence: u64,
    pub id: Id,
}

/// Who leaves for a new entry.
#[derive(Default)]
struct Evictions {
    /// The record of the tenant's own worst entry.
    for_quota: Option<Index>,
    /// How many of the worst entries go after that.
    for_room: usize,
}

impl Queue {
    #[inline(never)]
    pub fn push(&mut self, request: &Request, victims: &mut Victims) -> Outcome<Admitted> {
        let sequence = self.sequence_for(request)?;
        let has_record =
            request.wants_id | (request.tenant != 0) | (request.weight != 1) | self.quota_evicts;
        let key = key_of(request.priority, sequence, has_record);
        let tenant = self.tenants.find(request.tenant, self.len());
        let evictions = match self.plan(key, request, tenant) {
            Ok(evictions) => evictions,
            Err(refusal) => return Err(self.refuse(tenant.index, refusal)),
        };

        let mut item = Item {
            key,
            word: request.payload,
        };
        if has_record {
            item = item_for(key, self.records.next_index()?);
        }
        if tenant.index.is_none() {
            self.tenants.ensure_room()?;
        }
        let is_newest = sequence >= self.next_sequence;
        self.order
            .insert(item, if is_newest { Age::Newest } else { Age::Any })?;
        self.next_sequence = self.next_sequence.max(sequence + 1);

        // The entry joins its tenant first, so that a tenant that replaces its last is not forgotten.
        let id = record_of(item).map_or(
            0,
            #[inline(always)]
            |index| self.record(index, key, request, tenant),
        );
        if let Some(index) = evictions.for_quota {
            self.evict_recorded(index, victims);
        }
        for _ in 0..evictions.for_room {
            self.evict_worst(victims);
        }
        self.count_admission();
        self.extra_weight += request.weight - 1;
        if request.weight > 1 || !has_record {
            self.update_plain_limits();
        }
        Ok(Admitted { sequence, id })
    }

    #[inline(always)]
    pub(super) fn count_admission(&mut self) {
        self.tally.admitted += 1;
        if self.len() > self.peak_len {
            self.peak_len = self.len();
        }
    }

    #[inline(always)]
    fn sequence_for(&self, request: &Request) -> Outcome<u64> {
        match request.sequence {
            Some(own) if own > SBPQ_MAX_SEQUENCE && own >= self.next_sequence => {
                Err(Refusal::InvalidArgument)
            }
            _ if self.closed => Err(Refusal::Closed),
            Some(own) if own < self.next_sequence && self.holds(request.priority, own) => {
                Err(Refusal::Duplicate)
            }
            own => Ok(own.unwrap_or(self.next_sequence)),
        }
    }

    #[inline(never)]
    fn holds(&self, priority: u64, sequence: u64) -> bool {
        let holds = |has_record| self.order.contains(key_of(priority, sequence, has_record));
        holds(false) || self.records.slab.len() > 0 && holds(true)
    }

    #[inline(always)]
    fn plan(&mut self, key: Key, request: &Request, tenant: Standing) -> Outcome<Evictions> {
        let quota = tenant.quota;
        let (mut len, mut weight) = (self.len(), self.weight());
        let can_ever_fit = self.capacity > 0 && request.weight <= self.max_weight;
        let after_waiting = if can_ever_fit {
            Refusal::Timeout
        } else {
            Refusal::Full
        };
        let mut evictions = Evictions::default();

        if tenant.len >= quota {
            if request.can_wait && quota > 0 {
                return Err(after_waiting);
            }
            let tenant = tenant.index.filter(|_| self.quota_evicts && quota > 0);
            let worst = *self.tenants.worst(tenant.ok_or(Refusal::OverQuota)?);
            if self.records[worst].key < key {
                return Err(Refusal::OverQuota);
            }
            (len, weight) = (len - 1, weight - self.records[worst].weight);
            evictions.for_quota = Some(worst);
        }
        if len < self.capacity && request.weight <= self.max_weight - weight {
            return Ok(evictions);
        }
        if request.can_wait || !can_ever_fit {
            return Err(after_waiting);
        }
        // Any one eviction frees a place, so beyond the first only weight counts.
        let lacking = request.weight.saturating_sub(self.max_weight - weight);
        evictions.for_room = self
            .evictions_to_free(lacking, key, evictions.for_quota)
            .ok_or(Refusal::Full)?;
        Ok(evictions)
    }

    /// How many entries from the worst end, at least one, weigh `lacking`, if those worse than the key
    /// are enough.
    #[inline(always)]
    fn evictions_to_free(&mut self, lacking: u64, key: Key, skip: Option<Index>) -> Option<usize> {
        self.sort_end(End::Worst);
        if self.order.peek_sorted(End::Worst)?.key < key {
            return None;
        }
        // Every entry weighs at least 1.
        if lacking <= 1 && skip.is_none() {
            return Some(1);
        }
        self.count_evictions(lacking, key, skip)
    }

    #[inline(never)]
    fn count_evictions(&self, mut lacking: u64, key: Key, skip: Option<Index>) -> Option<usize> {
        let mut count = 0;
        self.order.scan_from_worst(
            #[inline(always)]
            |item| {
                let record = record_of(item);
                if item.key < key {
                    return ControlFlow::Break(None);
                }
                if record.is_some() && record == skip {
                    return ControlFlow::Continue(());
                }
                count += 1;
                lacking =
                    lacking.saturating_sub(record.map_or(1, |index| self.records[index].weight));
                match lacking {
                    0 => ControlFlow::Break(Some(count)),
                    _ => ControlFlow::Continue(()),
                }
            },
        )?
    }

    #[inline(always)]
    fn record(&mut self, index: Index, key: Key, request: &Request, tenant: Standing) -> Id {
        let tenant = self.tenants.make_known(request.tenant, tenant);
        self.tenants.update(Some(tenant), |share| {
            share.len += 1;
            share.weight = share.weight.wrapping_add(request.weight);
            share.tally.admitted += 1;
        });
        let id = self.records.add(key, request, tenant);
        if self.quota_evicts {
            tenant_order::insert(&mut self.records, self.tenants.worst(tenant), index);
        }
        id
    }

    #[inline(always)]
    fn refuse(&mut self, tenant: Option<TenantIndex>, refusal: Refusal) -> Refusal {
        let count = |tally: &mut Tally| match refusal {
            Refusal::Full => tally.rejected_full += 1,
            Refusal::OverQuota => tally.rejected_quota += 1,
            _ => {}
        };
        count(&mut self.tally);
        self.tenants.update(tenant, |share| count(&mut share.tally));
        refusal
    }

    /// Counts a push that could wait and has given up, against what stands in its way.
    pub fn count_timeout(&mut self, request: &Request) {
        let tenant = self.tenants.find(request.tenant, self.len());
        let refusal = match tenant.len >= tenant.quota {
            true => Refusal::OverQuota,
            false => Refusal::Full,
        };
        self.refuse(tenant.index, refusal);
    }

    /// Gives the entry's new sequence, unless its priority was this already.
    #[inline(always)]
    pub fn reprioritize(&mut self, id: Id, priority: u64) -> Outcome<Option<u64>> {
        let (index, record) = self.records.find(id).ok_or(Refusal::NotFound)?;
        let (old, tenant) = (record.key, record.tenant);
        if old.priority() == priority {
            return Ok(None);
        }
        let new = key_of(priority, self.next_sequence, true);
        self.order.insert(item_for(new, index), Age::Newest)?;
        self.order.remove(old);
        self.next_sequence += 1;
        self.reprioritized += 1;
        self.records[index].key = new;
        if self.quota_evicts {
            let worst = self.tenants.worst(tenant);
            tenant_order::remove(&mut self.records, worst, index);
            tenant_order::insert(&mut self.records, worst, index);
        }
        Ok(Some(sequence_of(new)))
    }
}
