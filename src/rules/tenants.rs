//! The known tenants, with their limits and counters.
//!
//! A tenant is named outside by its number, and inside by its slot. Tenant 0 has slot 0, and is
//! neither hashed nor ever forgotten.
//!
//! Each idle tenant is on a roster of those that may be forgotten. It stays there when it gets an
//! entry, so a tenant that is idle between any two entries costs nothing. A newcomer to a full roster
//! takes the next place, going round, of a tenant that is no longer idle or may be forgotten.

use crate::index::{Chained, HashIndex, Link, Tree};
use crate::memory::{Heap, Index, NoMemory, Slab, Slot, Table};

/// While no more are idle, none is forgotten.
const IDLE_KEPT: usize = 1024;
const ROSTER: Index = 2048;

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

/// Slot 0's tally is not read, and the rest only where tenants are sorted.
#[derive(Clone, Copy, Default)]
pub struct Tenant {
    link: Link,
    /// Wraps while a push has added its entry and not yet evicted for it.
    pub weight: u64,
    pub tally: Tally,
    /// `VACANT` in a vacant slot.
    pub len: u32,
    /// Its entries: a tree where tenants are sorted, and else a list between the same ends.
    pub entries: Tree,
    has_limits: bool,
    is_on_roster: bool,
}

const VACANT: u32 = u32::MAX;

impl Tenant {
    #[inline]
    pub fn number(&self) -> u64 {
        self.link.key
    }

    /// Not for slot 0.
    #[inline]
    fn is_idle(&self) -> bool {
        (self.len == 0) & !self.has_limits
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

pub struct Tenants {
    pub slots: Slab<Tenant>,
    by_number: HashIndex,
    /// These two have pages only where a tenant has had a limit, or an entry that expires.
    limits: Table<OwnLimits>,
    pub expired: Table<u64>,
    /// What all but tenant 0 hold.
    pub len: usize,
    pub weight: u64,
    idle: usize,
    roster: Table<Index>,
    roster_len: Index,
    /// The place in the roster that was last given.
    last_given: Index,
}

impl Tenants {
    pub fn new(heap: Heap) -> Result<Self, NoMemory> {
        let mut slots = Slab::new(heap);
        slots.next_index()?;
        *slots.occupy().1 = Tenant::default();
        Ok(Self {
            slots,
            by_number: HashIndex::new(heap, 256),
            limits: Table::new(heap),
            expired: Table::new(heap),
            len: 0,
            weight: 0,
            idle: 0,
            roster: Table::new(heap),
            roster_len: 0,
            last_given: ROSTER - 1,
        })
    }

    #[inline(always)]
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

    /// Takes the memory for one more tenant, and gives the slot that `add` will put it in.
    #[inline]
    pub fn make_room(&mut self) -> Result<Index, NoMemory> {
        self.by_number.make_room(&mut self.slots)?;
        let others = self.by_number.len() as Index;
        self.roster.ensure(others.min(ROSTER - 1))?;
        self.slots.next_index()
    }

    /// `make_room` must come just before. If the tenant stays idle, `note_if_idle` must follow.
    pub fn add(&mut self, number: u64) -> Index {
        let (slot, tenant) = self.slots.occupy();
        *tenant = Tenant::default();
        self.by_number.insert(slot, &mut tenant.link, number);
        self.idle += 1;
        slot
    }

    #[inline(always)]
    pub fn add_entry(&mut self, slot: Index, weight: u64) -> &mut Tenant {
        let tenant = &mut self.slots[slot];
        if slot != SLOT_ZERO {
            self.idle -= usize::from(tenant.is_idle());
            self.len += 1;
            self.weight = self.weight.wrapping_add(weight);
        }
        tenant.len += 1;
        tenant.weight = tenant.weight.wrapping_add(weight);
        tenant
    }

    /// Unless the entry is put back, `note_if_idle` must follow.
    #[inline(always)]
    pub fn remove_entry(&mut self, slot: Index, weight: u64) -> &mut Tenant {
        let tenant = &mut self.slots[slot];
        tenant.len -= 1;
        tenant.weight = tenant.weight.wrapping_sub(weight);
        if slot != SLOT_ZERO {
            self.idle += usize::from(tenant.is_idle());
            self.len -= 1;
            self.weight = self.weight.wrapping_sub(weight);
        }
        tenant
    }

    pub fn make_room_for_limits(&mut self, slot: Index) -> Result<(), NoMemory> {
        self.limits.ensure(slot)
    }

    /// `make_room_for_limits` must come first, and `note_if_idle` must follow.
    pub fn set_limits(&mut self, slot: Index, limits: OwnLimits) {
        self.limits[slot] = limits;
        if slot != SLOT_ZERO {
            let tenant = &mut self.slots[slot];
            self.idle -= usize::from(tenant.is_idle());
            tenant.has_limits = limits != OwnLimits::NONE;
            self.idle += usize::from(tenant.is_idle());
        }
    }

    /// It may forget another tenant.
    #[inline]
    pub fn note_if_idle(&mut self, slot: Index) {
        let tenant = &self.slots[slot];
        // One branch, which a tenant that is often idle does not take.
        if (tenant.len | u32::from(tenant.has_limits | tenant.is_on_roster)) == 0 {
            self.put_on_roster(slot);
        }
    }

    #[inline(never)]
    fn put_on_roster(&mut self, slot: Index) {
        if slot == SLOT_ZERO {
            return;
        }
        self.slots[slot].is_on_roster = true;
        if self.roster_len < ROSTER {
            self.roster[self.roster_len] = slot;
            self.roster_len += 1;
            return;
        }
        loop {
            self.last_given = (self.last_given + 1) % ROSTER;
            let holder = self.roster[self.last_given];
            let tenant = &mut self.slots[holder];
            if !tenant.is_idle() {
                tenant.is_on_roster = false;
                break;
            } else if self.idle > IDLE_KEPT {
                self.forget(holder);
                break;
            }
        }
        self.roster[self.last_given] = slot;
    }

    fn forget(&mut self, slot: Index) {
        self.idle -= 1;
        self.by_number.remove(&mut self.slots, slot);
        self.slots.remove(slot);
        if let Some(expired) = self.expired.get_mut(slot) {
            *expired = 0;
        }
    }

    pub fn bytes(&self) -> usize {
        let columns = self.limits.bytes() + self.expired.bytes();
        self.slots.bytes() + self.by_number.bytes() + self.roster.bytes() + columns
    }

    /// Forgets the idle.
    pub fn shrink(&mut self) {
        for slot in 1..self.slots.end() {
            if let Some(tenant) = self.slots.get_mut(slot) {
                tenant.is_on_roster = false;
                if tenant.is_idle() {
                    self.forget(slot);
                }
            }
        }
        self.roster_len = 0;
        self.by_number.shrink(&mut self.slots);
        self.slots.shrink();
        (self.roster).shrink(|page, _| (page.start as usize) < self.by_number.len());
        (self.limits).shrink(|_, page| page.iter().any(|&limits| limits != OwnLimits::NONE));
        (self.expired).shrink(|page, _| self.slots.has_page_of(page.start));
    }

    pub fn check_invariants(&self) {
        self.by_number.check_invariants(&self.slots);
        assert_eq!(self.by_number.len() + 1, self.slots.len());
        let (mut idle, mut on_roster, mut held) = (0, 0, (0, 0));
        for (slot, tenant) in self.slots.filled().filter(|&(slot, _)| slot != SLOT_ZERO) {
            assert_eq!(self.find(tenant.number()), Some(slot));
            assert_eq!(tenant.has_limits, *self.limits_of(slot) != OwnLimits::NONE);
            assert!(tenant.is_on_roster || !tenant.is_idle());
            idle += usize::from(tenant.is_idle());
            on_roster += Index::from(tenant.is_on_roster);
            held = (held.0 + tenant.len as usize, held.1 + tenant.weight);
        }
        assert_eq!((idle, on_roster), (self.idle, self.roster_len));
        assert_eq!(held, (self.len, self.weight));
        assert!((0..on_roster).all(|place| self.slots[self.roster[place]].is_on_roster));
    }
}
