//! What an entry needs beyond priority, sequence and payload, and the ids that name it.
//!
//! An id is a tag from a counter above the record's index plus one. The counter starts at random,
//! so another queue's ids do not match.

use super::tenant_order::Links;
use super::tenants::{TenantIndex, Tenants};
use crate::memory::{Heap, Index, NoMemory, Slab, Slot};
use crate::order::{Item, Key, Word};
use crate::types::{Entry, Id};

#[inline(always)]
pub fn key_of(priority: u64, sequence: u64, has_record: bool) -> Key {
    Key::new(priority, sequence << 1 | u64::from(has_record))
}

#[inline(always)]
pub fn sequence_of(key: Key) -> u64 {
    key.stamp >> 1
}

#[inline(always)]
pub fn record_of(item: Item) -> Option<Index> {
    (item.key.stamp & 1 == 1).then(|| item.word.addr() as Index)
}

#[inline(always)]
pub fn item_for(key: Key, record: Index) -> Item {
    let word = std::ptr::without_provenance_mut(record as usize);
    Item { key, word }
}

#[inline(always)]
pub fn plain_entry(item: Item) -> Entry {
    Entry {
        priority: item.key.priority(),
        sequence: sequence_of(item.key),
        payload: item.word,
        id: 0,
        tenant: 0,
        weight: 1,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Vacant,
    Queued,
    /// Out of the queue, and waiting to be dropped.
    Retired,
}

/// One cache line.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub key: Key,
    payload: Word,
    pub weight: u64,
    /// Set on retiring, since the tenant may be forgotten before the entry is dropped.
    retired_tenant: u64,
    /// In a vacant record, the next vacant one.
    pub tenant: TenantIndex,
    tag: u32,
    pub links: Links,
    pub distance: u8,
    has_id: bool,
    state: State,
}

impl Slot for Record {
    #[inline(always)]
    fn vacate(&mut self, next_vacant: Index) {
        (self.state, self.tenant) = (State::Vacant, next_vacant);
    }

    #[inline(always)]
    fn next_vacant(&self) -> Option<Index> {
        (self.state == State::Vacant).then_some(self.tenant)
    }
}

impl Record {
    #[inline(always)]
    pub fn item(&self, index: Index) -> Item {
        item_for(self.key, index)
    }

    #[inline(always)]
    fn id(&self, index: Index) -> Id {
        match self.has_id {
            true => Id::from(self.tag) << 32 | Id::from(index + 1),
            false => 0,
        }
    }

    #[inline(always)]
    pub fn entry(&self, index: Index, tenant: u64) -> Entry {
        Entry {
            payload: self.payload,
            id: self.id(index),
            tenant,
            weight: self.weight,
            ..plain_entry(self.item(index))
        }
    }

    /// From now on the id finds nothing.
    #[inline(always)]
    pub fn retire(&mut self, tenant: u64) {
        (self.state, self.retired_tenant) = (State::Retired, tenant);
    }
}

pub struct Records {
    pub slab: Slab<Record>,
    next_tag: u32,
}

impl Records {
    pub fn new(heap: Heap, next_tag: u32) -> Self {
        let slab = Slab::new(heap);
        Self { slab, next_tag }
    }

    /// The index that the next `add` will use. That call then needs no memory.
    #[inline(always)]
    pub fn next_index(&mut self) -> Result<Index, NoMemory> {
        self.slab.next_index()
    }

    #[inline(always)]
    pub fn add(&mut self, key: Key, request: &super::Request, tenant: TenantIndex) -> Id {
        let tag = self.next_tag;
        self.next_tag = tag.wrapping_add(1);
        let (index, record) = self.slab.occupy();
        (record.key, record.payload, record.weight) = (key, request.payload, request.weight);
        (record.tenant, record.tag) = (tenant, tag);
        (record.has_id, record.state) = (request.wants_id, State::Queued);
        record.id(index)
    }

    #[inline(always)]
    pub fn find(&self, id: Id) -> Option<(Index, &Record)> {
        let index = (id as Index).wrapping_sub(1);
        let record = self.slab.get(index)?;
        (record.state == State::Queued && record.id(index) == id).then_some((index, record))
    }

    /// The entry that a queued item stands for.
    #[inline(always)]
    pub fn entry(&self, item: Item, tenants: &Tenants) -> Entry {
        let Some(index) = record_of(item) else {
            return plain_entry(item);
        };
        let record = &self[index];
        record.entry(index, tenants.number(record.tenant))
    }

    /// Frees a retired record, and gives what it held.
    #[inline(always)]
    pub fn release(&mut self, index: Index) -> Entry {
        let record = self.slab.remove(index);
        record.entry(index, record.retired_tenant)
    }

    pub fn queued(&self) -> impl Iterator<Item = &Record> {
        let records = self.slab.filled().map(|(_, record)| record);
        records.filter(|record| record.state == State::Queued)
    }
}

impl std::ops::Index<Index> for Records {
    type Output = Record;

    #[inline(always)]
    fn index(&self, index: Index) -> &Record {
        &self.slab[index]
    }
}

impl std::ops::IndexMut<Index> for Records {
    #[inline(always)]
    fn index_mut(&mut self, index: Index) -> &mut Record {
        &mut self.slab[index]
    }
}
