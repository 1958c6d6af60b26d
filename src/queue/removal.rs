//! The ways in which an entry leaves.

use super::records::{Record, plain_entry, record_of};
use super::{Outcome, Queue, Refusal, tenant_order};
use crate::memory::{Index, prefetch};
use crate::order::{End, Item, Order, Pile};
use crate::types::{Entry, Id};

/// So few records are not worth fetching ahead.
const RECORDS_IN_CACHE: usize = 512;

/// Entries that have left the queue and wait to be dropped. Empty it with `Queue::next_victim`.
pub struct Victims {
    /// Without callbacks nobody wants them, and they are forgotten at once.
    wanted: bool,
    pile: Pile,
}

impl Victims {
    #[inline(always)]
    pub fn new(wanted: bool) -> Self {
        let pile = Pile::new();
        Self { wanted, pile }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.pile.len() == 0
    }

    #[inline(always)]
    pub(super) fn add(&mut self, order: &Order, item: Item) {
        if self.wanted {
            self.pile.push(order, item);
        }
    }
}

impl Queue {
    #[inline(always)]
    fn leave_tenant_order(&mut self, index: Index) {
        if self.quota_evicts {
            let worst = self.tenants.worst(self.records[index].tenant);
            tenant_order::remove(&mut self.records, worst, index);
        }
    }

    /// Takes an entry off the weight and off its tenant, whose number it gives.
    #[inline(always)]
    fn discharge(&mut self, record: &Record, evicted: bool) -> u64 {
        self.extra_weight -= record.weight - 1;
        (self.tenants).remove_entry(record.tenant, record.weight, evicted)
    }

    /// For an entry that has left the order. Its record stays until `next_victim`.
    #[inline(never)]
    fn retire(&mut self, index: Index, evicted: bool) {
        self.leave_tenant_order(index);
        let record = self.records[index];
        let tenant = self.discharge(&record, evicted);
        self.records[index].retire(tenant);
    }

    /// For an entry that has left the order, and will not be dropped later.
    #[inline(always)]
    fn release(&mut self, index: Index, evicted: bool) -> Entry {
        self.leave_tenant_order(index);
        let record = self.records.slab.remove(index);
        record.entry(index, self.discharge(&record, evicted))
    }

    #[inline(always)]
    fn hand_back(&mut self, item: Item) -> Entry {
        match record_of(item) {
            Some(index) => self.release(index, false),
            None => plain_entry(item),
        }
    }

    #[inline(always)]
    fn condemn(&mut self, item: Item, evicted: bool, victims: &mut Victims) {
        self.tally.evicted += u64::from(evicted);
        victims.add(&self.order, item);
        match record_of(item) {
            Some(index) if victims.wanted => self.retire(index, evicted),
            Some(index) => _ = self.release(index, evicted),
            None => {}
        }
    }

    #[inline(always)]
    pub fn next_victim(&mut self, victims: &mut Victims) -> Option<Entry> {
        let item = victims.pile.pop(&self.order)?;
        Some(match record_of(item) {
            Some(index) => self.records.release(index),
            None => plain_entry(item),
        })
    }

    /// As the order's, but it also starts to fetch the records that the next pops will need.
    #[inline(always)]
    pub(super) fn sort_end(&mut self, end: End) {
        if self.order.sort_end(end) && self.records.slab.len() > RECORDS_IN_CACHE {
            self.prefetch_records(end);
        }
    }

    #[inline(never)]
    fn prefetch_records(&self, end: End) {
        let records = self.order.sorted_items(end).filter_map(record_of);
        records.for_each(|index| prefetch(&self.records[index], 1));
    }

    #[inline(always)]
    fn take(&mut self, end: End, limit: u64) -> Option<Item> {
        self.sort_end(end);
        (self.order).pop_sorted_if(end, |item| item.key.priority() <= limit)
    }

    #[inline(never)]
    pub(super) fn evict_worst(&mut self, victims: &mut Victims) {
        let worst = self.take(End::Worst, u64::MAX);
        self.condemn(worst.expect("there is an entry to evict"), true, victims);
    }

    #[inline(never)]
    pub(super) fn evict_recorded(&mut self, index: Index, victims: &mut Victims) {
        let item = self.records[index].item(index);
        self.order.remove(item.key);
        self.condemn(item, true, victims);
    }

    /// Pops the entry at this end, unless its priority is above the limit.
    #[inline(always)]
    pub fn pop(&mut self, end: End, limit: u64) -> Outcome<Entry> {
        match self.take(end, limit) {
            Some(item) => Ok(self.hand_back(item)),
            None => Err(self.nothing_to_give()),
        }
    }

    /// Pops up to `max` entries that are due, gives each to `emit` with its number, and says how many
    /// there were.
    #[inline(always)]
    pub fn pop_up_to(
        &mut self,
        limit: u64,
        max: usize,
        mut emit: impl FnMut(usize, Entry),
    ) -> Outcome<usize> {
        if max == 0 {
            let due = self.peek(End::Best)?.priority <= limit;
            return due.then_some(0).ok_or(Refusal::Empty);
        }
        for count in 0..max {
            match self.pop(End::Best, limit) {
                Ok(entry) => emit(count, entry),
                Err(refusal) if count == 0 => return Err(refusal),
                Err(_) => return Ok(count),
            }
        }
        Ok(max)
    }

    #[inline(always)]
    pub fn cancel(&mut self, id: Id) -> Outcome<Entry> {
        let (index, record) = self.records.find(id).ok_or(Refusal::NotFound)?;
        self.order.remove(record.key);
        self.cancelled += 1;
        Ok(self.release(index, false))
    }

    pub fn clear(&mut self, victims: &mut Victims) {
        self.cleared += self.len() as u64;
        if victims.wanted || self.records.slab.len() > 0 {
            while let Some(item) = self.take(End::Best, u64::MAX) {
                self.condemn(item, false, victims);
            }
        }
        self.order.clear();
    }

    /// Asks about every entry before it removes any, so that a failure removes none. Gives how many it
    /// removed.
    pub fn remove_if(
        &mut self,
        mut chosen: impl FnMut(&Entry) -> bool,
        victims: &mut Victims,
    ) -> Outcome<usize> {
        let (records, tenants) = (&self.records, &self.tenants);
        let has_records = records.slab.len() > 0;
        let count = self.order.remove_if(
            |item| chosen(&records.entry(item, tenants)),
            (victims.wanted || has_records).then_some(&mut victims.pile),
        )?;
        if has_records {
            (victims.pile)
                .for_each(|item| _ = record_of(item).map(|index| self.retire(index, false)));
        }
        self.removed += count as u64;
        while !victims.wanted && self.next_victim(victims).is_some() {}
        Ok(count)
    }
}
