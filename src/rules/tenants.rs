//! The known tenants, with their limits and counters.
//!
//! A tenant is named outside by its number, and inside by its slot. Tenant 0 has slot 0, and is
//! neither hashed nor ever forgotten. Whatever may end or begin a tenant's idleness comes between
//! `open` and `close`, which keep the list of the idle.

use crate::index::list::{self, Linked, Links};
use crate::index::{Chained, HashIndex, Link, Tree};
use crate::memory::{Heap, Index, NoMemory, Slab, Slot, Table};

/// Beyond this many idle tenants, the one that has been idle longest is forgotten.
const MAX_IDLE: usize = 2048;

pub const SLOT_ZERO: Index = 0;

/// What is counted both in all and for each tenant.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub admitted: u64,
    pub rejected_full: u64,
    pub rejected_quota: u64,
    pub evicted: u64,
}

/// What has been set for one tenant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OwnLimits {
    pub quota: Option<usize>,
    pub weight_quota: Option<u64>,
    pub share: u32,
}

impl OwnLimits {
    pub const NONE: Self = Self {
        quota: None,
        weight_quota: None,
        share: 1,
    };
}

impl Default for OwnLimits {
    fn default() -> Self {
        Self::NONE
    }
}

/// Slot 0's `len` and `weight` cover only entries with details, and its tally is not read.
#[derive(Clone, Copy, Default)]
pub struct Tenant {
    link: Link,
    /// Wraps while a push has added its entry and not yet evicted for it.
    pub weight: u64,
    pub tally: Tally,
    /// `VACANT` in a vacant slot.
    pub len: u32,
    /// Its entries: a tree where tenants are sorted, and else a list between the same ends. An idle
    /// tenant has none, so there the ends are its links in the list of the idle.
    pub entries: Tree,
}

const VACANT: u32 = u32::MAX;

impl Tenant {
    #[inline]
    pub fn number(&self) -> u64 {
        self.link.key
    }
}

impl Slot for Tenant {
    fn vacate(&mut self, next_vacant: Index) {
        (self.len, self.link.next) = (VACANT, next_vacant);
    }

    fn next_vacant(&self) -> Option<Index> {
        (self.len == VACANT).then_some(self.link.next)
    }
}

impl Chained for Tenant {
    fn link(&self) -> &Link {
        &self.link
    }

    fn link_mut(&mut self) -> &mut Link {
        &mut self.link
    }
}

impl Linked for Tenant {
    fn links(&mut self) -> &mut Links {
        &mut self.entries.ends
    }
}

pub struct Tenants {
    pub slots: Slab<Tenant>,
    by_number: HashIndex,
    /// These two have pages only where a tenant has had a limit, or an entry that expires.
    pub limits: Table<OwnLimits>,
    pub expired: Table<u64>,
    idle: Links,
    idle_count: usize,
}

impl Tenants {
    pub fn new(heap: Heap) -> Result<Self, NoMemory> {
        let mut slots = Slab::new(heap);
        slots.next_index()?;
        *slots.occupy().1 = Tenant::default();
        Ok(Self {
            slots,
            by_number: HashIndex::new(heap),
            limits: Table::new(heap),
            expired: Table::new(heap),
            idle: list::EMPTY,
            idle_count: 0,
        })
    }

    #[inline]
    pub fn find(&self, number: u64) -> Option<Index> {
        match number {
            0 => Some(SLOT_ZERO),
            _ => self.by_number.find(&self.slots, number),
        }
    }

    #[inline]
    pub fn limits_of(&self, slot: Index) -> &OwnLimits {
        self.limits.get(slot).unwrap_or(&OwnLimits::NONE)
    }

    #[inline]
    fn is_idle(&self, slot: Index) -> bool {
        self.slots[slot].len == 0 && slot != SLOT_ZERO && *self.limits_of(slot) == OwnLimits::NONE
    }

    /// Takes the memory for one more tenant, and gives the slot that `open` will put it in.
    #[inline]
    pub fn make_room(&mut self) -> Result<Index, NoMemory> {
        self.by_number.make_room(&mut self.slots)?;
        self.slots.next_index()
    }

    /// `known` is what `find` gave. If that is `None`, `make_room` must have come just before.
    #[inline]
    pub fn open(&mut self, number: u64, known: Option<Index>) -> Index {
        let Some(slot) = known else {
            let (slot, tenant) = self.slots.occupy();
            *tenant = Tenant::default();
            self.by_number.insert(slot, &mut tenant.link, number);
            return slot;
        };
        if self.is_idle(slot) {
            self.end_idleness(slot);
        }
        slot
    }

    #[inline]
    fn end_idleness(&mut self, slot: Index) {
        let links = std::mem::take(&mut self.slots[slot].entries).ends;
        list::unlink(&mut self.idle, &mut self.slots, links);
        self.idle_count -= 1;
    }

    #[inline]
    pub fn close(&mut self, slot: Index) {
        self.close_and_keep(slot);
        while self.idle_count > MAX_IDLE {
            self.forget_longest_idle();
        }
    }

    /// As `close`, but it forgets nobody.
    #[inline]
    pub fn close_and_keep(&mut self, slot: Index) {
        if self.is_idle(slot) {
            list::push_last(&mut self.idle, &mut self.slots, slot);
            self.idle_count += 1;
        }
    }

    fn forget_longest_idle(&mut self) {
        let slot = self.idle[0];
        self.end_idleness(slot);
        self.by_number.remove(&mut self.slots, slot);
        self.slots.remove(slot);
        if let Some(expired) = self.expired.get_mut(slot) {
            *expired = 0;
        }
    }

    pub fn bytes(&self) -> usize {
        self.slots.bytes() + self.by_number.bytes() + self.limits.bytes() + self.expired.bytes()
    }

    /// Forgets the idle.
    pub fn shrink(&mut self) {
        while self.idle_count > 0 {
            self.forget_longest_idle();
        }
        self.by_number.shrink(&mut self.slots);
        self.slots.shrink();
        (self.limits).shrink(|_, page| page.iter().any(|&limits| limits != OwnLimits::NONE));
        (self.expired).shrink(|page, _| self.slots.has_page_of(page.start));
    }

    pub fn check_invariants(&self) {
        self.by_number.check_invariants(&self.slots);
        assert_eq!(self.by_number.len() + 1, self.slots.len());
        let idle = list::check_invariants(self.idle, |slot| self.slots[slot].entries.ends);
        assert!(idle.iter().all(|&slot| self.is_idle(slot)));
        assert!(idle.len() == self.idle_count && idle.len() <= MAX_IDLE);
        let slots = self.slots.filled();
        assert_eq!(
            slots.filter(|&(slot, _)| self.is_idle(slot)).count(),
            idle.len()
        );
        for (slot, tenant) in self.slots.filled() {
            assert_eq!(self.find(tenant.number()), Some(slot));
        }
    }
}
