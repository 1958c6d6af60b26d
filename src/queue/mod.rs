//! The rules: admission, limits, ids, tenants, weights and counters. This layer calls nobody: entries
//! that must be dropped are left in a [`Victims`] for the layer above.
//!
//! A plain entry is an item of the order and nothing more: its word is the payload. Any other has a
//! record, and its word is the record's index. The stamp's low bit says which, and the bits above
//! it are the sequence.

#![forbid(unsafe_code)]

mod admission;
mod limits;
mod plain;
mod records;
mod removal;
mod secret;
mod tenant_order;
mod tenants;

pub use admission::{Admitted, Request};
pub use plain::Shortcut;
pub use records::plain_entry;
pub use removal::Victims;

use crate::kernels::Level;
use crate::memory::{Heap, NoMemory};
use crate::order::{End, Item, Key, Order};
use crate::types::*;
use records::{Records, record_of};
use std::ops::ControlFlow;
use tenants::Tenants;

/// Why a call did nothing. Each is its C status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Refusal {
    Full = SBPQ_FULL,
    Empty = SBPQ_EMPTY,
    OverQuota = SBPQ_OVER_QUOTA,
    NotFound = SBPQ_NOT_FOUND,
    Timeout = SBPQ_TIMEOUT,
    Closed = SBPQ_CLOSED,
    Duplicate = SBPQ_DUPLICATE,
    InvalidArgument = SBPQ_INVALID_ARGUMENT,
    NoMemory = SBPQ_NO_MEMORY,
    Busy = SBPQ_BUSY,
}

impl From<NoMemory> for Refusal {
    fn from(_: NoMemory) -> Self {
        Self::NoMemory
    }
}

pub type Outcome<T = ()> = Result<T, Refusal>;

/// What is counted both in all and for each tenant.
#[derive(Clone, Copy, Default)]
struct Tally {
    admitted: u64,
    rejected_full: u64,
    rejected_quota: u64,
    evicted: u64,
}

pub struct Queue {
    order: Order,
    /// A plain push fits, with no more checks, while the length is below this.
    plain_room: usize,
    /// The length at which a plain push needs no check but against the worst entry.
    plain_full: usize,
    next_sequence: u64,
    peak_len: usize,
    /// Pops are not counted: they are what these leave of the admissions.
    tally: Tally,
    cancelled: u64,
    removed: u64,
    cleared: u64,
    reprioritized: u64,
    capacity: usize,
    max_weight: u64,
    /// The total weight less the length, so that plain entries do not change it.
    extra_weight: u64,
    closed: bool,
    quota_evicts: bool,
    records: Records,
    tenants: Tenants,
}

impl Queue {
    #[inline(always)]
    pub fn new(heap: Heap, level: Level, capacity: usize, quota_evicts: bool) -> Self {
        let seeds = secret::Seeds::fresh();
        let mut queue = Self {
            order: Order::new(heap, level),
            plain_room: 0,
            plain_full: 0,
            next_sequence: 0,
            peak_len: 0,
            tally: Tally::default(),
            cancelled: 0,
            removed: 0,
            cleared: 0,
            reprioritized: 0,
            capacity,
            max_weight: u64::MAX,
            extra_weight: 0,
            closed: false,
            quota_evicts,
            records: Records::new(heap, seeds.first_tag),
            tenants: Tenants::new(heap, seeds.tenant_hash),
        };
        queue.update_plain_limits();
        queue
    }

    #[inline(always)]
    pub fn level(&self) -> Level {
        self.order.level()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline(always)]
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    #[inline(always)]
    fn weight(&self) -> u64 {
        self.len() as u64 + self.extra_weight
    }

    /// What a pop or a peek says when it finds nothing.
    #[inline]
    fn nothing_to_give(&self) -> Refusal {
        match self.closed && self.len() == 0 {
            true => Refusal::Closed,
            false => Refusal::Empty,
        }
    }

    #[inline(always)]
    fn entry(&self, item: Item) -> Entry {
        self.records.entry(item, &self.tenants)
    }

    #[inline(always)]
    pub fn peek(&self, end: End) -> Outcome<Entry> {
        let item = self.order.peek(end).ok_or_else(|| self.nothing_to_give())?;
        Ok(self.entry(item))
    }

    pub fn get(&self, id: Id) -> Outcome<Entry> {
        let (index, record) = self.records.find(id).ok_or(Refusal::NotFound)?;
        Ok(self.entry(record.item(index)))
    }

    /// Gives `emit` the first `max` entries past a (priority, sequence), each with its number, and
    /// says how many there were.
    #[inline(always)]
    pub fn list(
        &self,
        after: Option<(u64, u64)>,
        max: usize,
        mut emit: impl FnMut(usize, Entry),
    ) -> usize {
        let start = after.map(|(priority, sequence)| {
            Key::new(priority, sequence.saturating_add(1).saturating_mul(2))
        });
        (self.order).list(
            start,
            max,
            #[inline(always)]
            |at, item| emit(at, self.entry(item)),
        )
    }

    /// The sequence that the next entry gets, unless it names its own.
    pub fn next_sequence(&self) -> u64 {
        self.next_sequence
    }

    pub fn best_sequence(&mut self) -> Option<u64> {
        self.sort_end(End::Best);
        let best = self.order.peek_sorted(End::Best)?;
        Some(records::sequence_of(best.key))
    }

    /// All but `struct_size` and `memory_bytes`.
    pub fn stats(&self) -> Stats {
        let Self {
            tally,
            cancelled,
            removed,
            cleared,
            ..
        } = *self;
        let len = self.len() as u64;
        Stats {
            closed: self.closed.into(),
            len,
            peak_len: self.peak_len as u64,
            capacity: self.capacity as u64,
            weight: self.weight(),
            max_weight: self.max_weight,
            admitted: tally.admitted,
            rejected_full: tally.rejected_full,
            rejected_quota: tally.rejected_quota,
            popped: tally.admitted - len - tally.evicted - cancelled - removed - cleared,
            evicted: tally.evicted,
            cancelled,
            removed,
            cleared,
            reprioritized: self.reprioritized,
            ..Stats::default()
        }
    }

    pub fn tenant_stats(&self, tenant: u64) -> TenantStats {
        self.tenants
            .stats(tenant, self.len(), self.weight(), self.tally)
    }

    /// How many tenants are known, and their numbers.
    pub fn tenants(&self) -> (usize, impl Iterator<Item = u64>) {
        (self.tenants.count(), self.tenants.numbers())
    }

    pub fn check_invariants(&self) {
        self.order.check_invariants();
        assert!(self.len() <= self.capacity.min(self.peak_len) && self.weight() <= self.max_weight);
        assert!(self.plain_room as u64 <= self.max_weight - self.extra_weight);
        let (mut recorded, mut weight) = (0, 0);
        self.order.scan_from_best(None, |item| {
            assert!(records::sequence_of(item.key) < self.next_sequence);
            if let Some(index) = record_of(item) {
                assert_eq!(self.records[index].item(index), item);
                recorded += 1;
            }
            weight += self.entry(item).weight;
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(
            (recorded, weight),
            (self.records.queued().count(), self.weight())
        );
        self.tenants
            .check_invariants(&self.records, self.quota_evicts);
    }
}
