//! What entries have beyond a record, in columns under the record's index: tenant, weight, key and
//! expiry. A queue makes all this on first use, and each column has pages only where it is used.

use super::expiry::Expiries;
use super::fairness::{Fairness, Front, Holding, Measure};
use super::names::Names;
use super::tenants::{SLOT_ZERO, Tenants};
use super::terms::{Request, Settings};
use crate::index::Node;
use crate::index::list::{self, Linked, Links};
use crate::kernels::Level;
use crate::memory::{Heap, Index, NoMemory, Table};
use crate::order::Key;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// 0 for a record that has no details.
    pub weight: u64,
    /// While it is queued, its place in its tenant's list; where tenants are sorted there is no list,
    /// and a push chains its victims here. Once it has left, its tenant's number, since the tenant may
    /// be forgotten before the entry is dropped.
    pub links: Links,
    pub slot: Index,
    pub id: IdKind,
    pub has_key: bool,
    pub expires: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum IdKind {
    #[default]
    None,
    /// Made of the record's index and tag.
    Own,
    /// Brought from another queue by a restore, and found by hashing.
    Alias,
}

impl Detail {
    #[inline]
    pub fn remember_tenant(&mut self, number: u64) {
        self.links = [number as u32, (number >> 32) as u32];
    }

    #[inline]
    pub fn remembered_tenant(&self) -> u64 {
        u64::from(self.links[0]) | u64::from(self.links[1]) << 32
    }
}

impl Linked for Detail {
    fn links(&mut self) -> &mut Links {
        &mut self.links
    }
}

pub struct Details {
    pub entries: Table<Detail>,
    settings: Settings,
    is_sorted: bool,
    /// The nodes of the tenants' trees.
    nodes: Table<Node<Key>>,
    pub tenants: Tenants,
    pub fairness: Fairness,
    pub keys: Names,
    pub aliases: Names,
    pub expiries: Expiries,
}

impl Details {
    pub fn new(heap: Heap, level: Level, settings: Settings) -> Result<Self, NoMemory> {
        let mut fairness = Fairness::new(heap, settings);
        fairness.prepare(SLOT_ZERO, 0)?;
        Ok(Self {
            entries: Table::new(heap),
            settings,
            is_sorted: settings.sorts_tenants(),
            nodes: Table::new(heap),
            tenants: Tenants::new(heap)?,
            fairness,
            keys: Names::new(heap),
            aliases: Names::new(heap),
            expiries: Expiries::new(heap, level),
        })
    }

    #[inline]
    pub fn get(&self, index: Index) -> Option<&Detail> {
        self.entries.get(index).filter(|detail| detail.weight != 0)
    }

    /// The slot that the tenant has, or that `Tenants::add` can now give it.
    #[inline(always)]
    pub fn make_room_for_tenant(&mut self, known: Option<Index>) -> Result<Index, NoMemory> {
        if let Some(slot) = known {
            return Ok(slot);
        }
        let slot = self.tenants.make_room()?;
        self.fairness.prepare(slot, self.tenants.slots.len())?;
        Ok(slot)
    }

    /// Takes all the memory that an entry needs to join, and enters its expiry, if any.
    #[inline(always)] // Each kind of push has its own copy.
    pub fn prepare(
        &mut self,
        index: Index,
        request: &Request,
        known: Option<Index>,
    ) -> Result<(), NoMemory> {
        self.entries.ensure(index)?;
        if self.is_sorted {
            self.nodes.ensure(index)?;
        }
        let slot = self.make_room_for_tenant(known)?;
        if request.predecessor.key().is_some() {
            self.keys.make_room(index)?;
        }
        if request.expires != 0 {
            if slot != SLOT_ZERO {
                self.tenants.expired.ensure(slot)?;
            }
            self.expiries.insert(index, request.expires)?;
        }
        Ok(())
    }

    /// Whether the tenant keeps its entries. Tenant 0 does only where tenants are sorted.
    #[inline]
    pub fn is_kept(&self, slot: Index) -> bool {
        self.is_sorted | (slot != SLOT_ZERO)
    }

    /// Counts an entry among those that its tenant keeps, and gives the entry's links. The tenant must
    /// then be ranked.
    #[inline(always)] // Each kind of push has its own copy.
    pub fn attach(&mut self, (index, key): (Index, Key), slot: Index, weight: u64) -> Links {
        let tenant = self.tenants.add_entry(slot, weight);
        if !self.is_sorted {
            return list::push_last(&mut tenant.entries.ends, &mut self.entries, index);
        }
        tenant.entries.insert(&mut self.nodes, index, key);
        let is_first = tenant.len == 1;
        self.fairness.active_shares += self.share_if(is_first, slot);
        list::EMPTY
    }

    /// Undoes `attach`.
    #[inline(always)] // As `Books::depart`.
    pub fn detach(&mut self, index: Index, detail: &Detail) {
        let tenant = self.tenants.remove_entry(detail.slot, detail.weight);
        if !self.is_sorted {
            return list::unlink(
                &mut tenant.entries.ends,
                &mut self.entries,
                index,
                detail.links,
            );
        }
        tenant.entries.remove(&mut self.nodes, index);
        let was_last = tenant.len == 0;
        self.fairness.active_shares -= self.share_if(was_last, detail.slot);
    }

    #[inline]
    fn share_if(&self, condition: bool, slot: Index) -> u64 {
        u64::from(condition) * u64::from(self.tenants.limits_of(slot).share)
    }

    /// Where tenants are sorted: takes an entry from its tenant until `put_back`. Gives the slot.
    pub fn set_aside(&mut self, index: Index) -> Index {
        let detail = self.entries[index];
        self.detach(index, &detail);
        detail.slot
    }

    pub fn put_back(&mut self, index: Index, key: Key) -> Index {
        let Detail { slot, weight, .. } = self.entries[index];
        self.attach((index, key), slot, weight);
        slot
    }

    /// Starts to fetch what an entry needs in order to leave.
    #[inline]
    pub fn prefetch(&self, index: Index) {
        self.entries.prefetch(index);
        self.nodes.prefetch(index);
        self.keys.prefetch(index);
        self.expiries.prefetch(index);
    }

    /// Once that has come, starts to fetch what it leads to.
    #[inline]
    pub fn prefetch_neighbors(&self, index: Index) {
        let Some(detail) = self.get(index) else {
            return;
        };
        if detail.has_key {
            self.keys.prefetch_chain(index);
        }
        if detail.expires {
            self.expiries.prefetch_neighbors(index);
        }
        if self.is_sorted {
            self.nodes.prefetch(self.nodes[index].parent());
        } else if detail.slot != SLOT_ZERO {
            (detail.links.iter()).for_each(|&neighbor| self.entries.prefetch(neighbor));
        }
    }

    /// Where tenants are sorted, the key that an entry has or had in its tenant's tree.
    #[inline]
    pub fn key_of(&self, index: Index) -> Key {
        self.nodes[index].key()
    }

    /// The tenant's first and last entries: where tenants are sorted, its best and worst.
    #[inline]
    pub fn ends_of(&self, slot: Index) -> Option<Links> {
        let tenant = &self.tenants.slots[slot];
        (tenant.len > 0).then_some(tenant.entries.ends)
    }

    #[inline(always)]
    fn front(&self, slot: Index) -> Option<Front> {
        let [best, _] = self.ends_of(slot)?;
        Some(Front {
            best: self.key_of(best),
            weight: self.entries[best].weight,
            share: self.tenants.limits_of(slot).share,
        })
    }

    #[inline(always)]
    fn holding(&self, slot: Index) -> Option<Holding> {
        let ([_, worst], tenant) = (self.ends_of(slot)?, &self.tenants.slots[slot]);
        Some(Holding {
            len: tenant.len.into(),
            weight: tenant.weight,
            share: self.tenants.limits_of(slot).share,
            worst: self.key_of(worst),
        })
    }

    /// Whether a change to this entry changes its tenant's finish, which only fair pops know.
    #[inline]
    pub fn sets_finish(&self, slot: Index, index: Index) -> bool {
        self.settings.fair_pops && self.tenants.slots[slot].entries.ends[0] == index
    }

    /// Must follow each change to a tenant's entries, share or start.
    #[inline(always)]
    pub fn rank(&mut self, slot: Index, finish_may_differ: bool) {
        if self.settings.fair_pops && finish_may_differ {
            self.rank_finish(slot);
        }
        if self.settings.fair_evicts {
            self.rank_load(slot);
        }
    }

    #[inline(never)]
    fn rank_finish(&mut self, slot: Index) {
        self.fairness.rank_finish(slot, self.front(slot));
    }

    #[inline(never)]
    fn rank_load(&mut self, slot: Index) {
        self.fairness.rank_load(slot, self.holding(slot));
    }

    /// Keeps the tenants ranked by this measure from now on. The first call ranks them all.
    #[inline]
    pub fn measure(&mut self, measure: Measure) {
        if self.fairness.begin_to_measure(measure) {
            self.rank_all_loads();
        }
    }

    #[cold]
    fn rank_all_loads(&mut self) {
        for (slot, _) in self.tenants.slots.filled() {
            self.fairness.rank_load(slot, self.holding(slot));
        }
    }

    /// The entry that the next fair pop takes.
    #[inline]
    pub fn next_served(&self) -> Option<Index> {
        Some(self.ends_of(self.fairness.next_served()?)?[0])
    }

    /// For entries of tenant 0 with no key and no expiry.
    #[cold]
    pub fn reserve(
        &mut self,
        entries: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        (self.entries).reserve(entries, || self.nodes.reserve(entries, then))
    }

    pub fn bytes(&self) -> usize {
        let columns = self.entries.bytes() + self.nodes.bytes() + self.expiries.bytes();
        let names = self.keys.bytes() + self.aliases.bytes();
        columns + names + self.tenants.bytes() + self.fairness.bytes()
    }

    pub fn shrink(&mut self) {
        (self.entries).shrink(|_, page| page.iter().any(|detail| detail.weight != 0));
        let entries = &self.entries;
        let any = |has: fn(&Detail) -> bool| {
            move |page: Range<Index>| {
                let mut details = page.map_while(|index| entries.get(index));
                details.any(|detail| detail.weight != 0 && has(detail))
            }
        };
        self.nodes.shrink(|page, _| any(|_| true)(page));
        self.keys.shrink(any(|detail| detail.has_key));
        self.aliases
            .shrink(any(|detail| detail.id == IdKind::Alias));
        self.expiries.shrink(any(|detail| detail.expires));
        self.tenants.shrink();
        let slots = &self.tenants.slots;
        (self.fairness).shrink(slots.len(), |slot| slots.has_page_of(slot));
    }

    /// `queued` has the index and key of each queued entry with details, in the order of the indexes.
    pub fn check_invariants(&self, queued: &[(Index, Key)]) {
        let those = |has: fn(&Detail) -> bool| {
            let indexes = queued.iter().map(|&(index, _)| index);
            indexes.filter(move |&index| has(&self.entries[index]))
        };
        self.keys.check_invariants(those(|detail| detail.has_key));
        (self.aliases).check_invariants(those(|detail| detail.id == IdKind::Alias));
        let mut expiring = self.expiries.check_invariants();
        expiring.sort_unstable();
        assert!(those(|detail| detail.expires).eq(expiring));

        self.tenants.check_invariants();
        let mut attached = Vec::new();
        for (slot, tenant) in self.tenants.slots.filled() {
            let entries = match slot {
                _ if tenant.len == 0 => Vec::new(),
                _ if self.is_sorted => tenant.entries.check_invariants(&self.nodes),
                _ => list::check_invariants(tenant.entries.ends, |it| self.entries[it].links),
            };
            assert!(entries.iter().all(|&it| self.entries[it].slot == slot));
            let weight = entries.iter().map(|&it| self.entries[it].weight).sum();
            assert_eq!(
                (tenant.len as usize, tenant.weight),
                (entries.len(), weight)
            );
            attached.extend(entries);
        }
        attached.sort_unstable();
        let kept = those(|_| true).filter(|&it| self.is_kept(self.entries[it].slot));
        assert!(kept.eq(attached));

        if self.is_sorted {
            assert!(queued.iter().all(|&(it, key)| self.key_of(it) == key));
            let slots = self.tenants.slots.filled();
            let holdings =
                slots.filter_map(|(slot, _)| Some((slot, self.front(slot)?, self.holding(slot)?)));
            (self.fairness).check_invariants(&holdings.collect::<Vec<_>>());
        }
    }
}
