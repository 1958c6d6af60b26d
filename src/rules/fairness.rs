//! How tenants rank: whose turn it is to be popped, and who must give up room first.
//!
//! A ranking holds the tenants that have entries. It is kept only in a queue that uses it.

use super::terms::Settings;
use crate::index::{Node, Tree};
use crate::memory::{Heap, Index, NoMemory, Table};
use crate::order::Key;
use std::cmp::Ordering;

/// What a load is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Entries,
    Weight,
}

/// What a tenant with entries is ranked by.
#[derive(Clone, Copy)]
pub struct Holding {
    pub len: u64,
    pub weight: u64,
    pub share: u32,
    pub best: Key,
    pub best_weight: u64,
    pub worst: Key,
}

impl Holding {
    #[inline]
    fn load(&self, measure: Measure) -> Load {
        let amount = match measure {
            Measure::Entries => self.len,
            Measure::Weight => self.weight,
        };
        Load {
            amount,
            share: self.share,
            worst: self.worst,
        }
    }
}

/// The highest loses its worst entry first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    pub amount: u64,
    pub share: u32,
    pub worst: Key,
}

impl Load {
    /// Compares as if this one had `more` too.
    #[inline]
    pub fn cmp_with_more(&self, more: u64, other: &Self) -> Ordering {
        let own = (u128::from(self.amount) + u128::from(more)) * u128::from(other.share);
        let others = u128::from(other.amount) * u128::from(self.share);
        (own, self.worst).cmp(&(others, other.worst))
    }
}

impl Ord for Load {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.cmp_with_more(0, other)
    }
}

impl PartialOrd for Load {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct Ranking<K: Copy + Default> {
    tree: Tree,
    nodes: Table<Node<K>>,
    is_kept: bool,
}

impl<K: Copy + Default + Ord> Ranking<K> {
    fn new(heap: Heap, is_kept: bool) -> Self {
        Self {
            tree: Tree::default(),
            nodes: Table::new(heap),
            is_kept,
        }
    }

    #[inline]
    fn set(&mut self, slot: Index, key: impl FnOnce() -> Option<K>) {
        if self.is_kept {
            self.tree.set(&mut self.nodes, slot, key());
        }
    }

    fn check_invariants(&self, keys: impl Iterator<Item = (Index, K)>) {
        let mut count = 0;
        for (slot, key) in keys.filter(|_| self.is_kept) {
            assert!(self.nodes[slot].is_in_tree() && self.nodes[slot].key() == key);
            count += 1;
        }
        assert_eq!(self.tree.check_invariants(&self.nodes).len(), count);
    }
}

/// `weight / share`, with 32 bits after the point.
#[inline]
fn cost(weight: u64, share: u64) -> u128 {
    let scaled = u128::from(weight) << 32;
    match u64::try_from(scaled) {
        _ if share == 1 => scaled,
        Ok(narrow) => (narrow / share).into(),
        Err(_) => scaled / u128::from(share),
    }
}

pub struct Fairness {
    settings: Settings,
    /// Where fair service has got to, for the queue and for each tenant.
    pub mark: u128,
    starts: Table<u128>,
    /// The sum over the tenants that have entries.
    pub active_shares: u64,
    by_finish: Ranking<(u128, Key)>,
    /// One for each `Measure`.
    by_load: [Ranking<Load>; 2],
}

impl Fairness {
    pub fn new(heap: Heap, settings: Settings) -> Self {
        Self {
            settings,
            mark: 0,
            starts: Table::new(heap),
            active_shares: 0,
            by_finish: Ranking::new(heap, settings.fair_pops),
            by_load: [(); 2].map(|()| Ranking::new(heap, false)),
        }
    }

    #[inline]
    pub fn is_used(&self) -> bool {
        self.settings.fair_pops | self.settings.fair_evicts
    }

    /// Readies a vacant slot for a new tenant.
    #[inline]
    pub fn prepare(&mut self, slot: Index) -> Result<(), NoMemory> {
        if self.settings.fair_pops {
            self.by_finish.nodes.ensure(slot)?;
            self.starts.ensure(slot)?;
            self.starts[slot] = 0;
        }
        if self.settings.fair_evicts {
            (self.by_load.iter_mut()).try_for_each(|ranking| ranking.nodes.ensure(slot))?;
        }
        Ok(())
    }

    /// Begins to keep the loads of a measure. If it says so, every tenant must then be ranked anew.
    pub fn begin_to_measure(&mut self, measure: Measure) -> bool {
        let is_kept = &mut self.by_load[measure as usize].is_kept;
        self.settings.fair_evicts && !std::mem::replace(is_kept, true)
    }

    pub fn start_of(&self, slot: Index) -> u128 {
        self.starts.get(slot).copied().unwrap_or(0)
    }

    #[inline]
    pub fn raise_start(&mut self, slot: Index, at_least: u128) {
        if let Some(start) = self.starts.get_mut(slot) {
            *start = at_least.max(*start);
        }
    }

    #[inline]
    fn finish(start: u128, holding: &Holding) -> (u128, Key) {
        let cost = cost(holding.best_weight, holding.share.into());
        (start.saturating_add(cost), holding.best)
    }

    /// `None` is a tenant with no entries.
    #[inline]
    pub fn rank(&mut self, slot: Index, holding: Option<&Holding>) {
        (self.by_finish).set(slot, || Some(Self::finish(self.starts[slot], holding?)));
        self.rank_load(slot, holding);
    }

    #[inline]
    pub fn rank_load(&mut self, slot: Index, holding: Option<&Holding>) {
        for measure in [Measure::Entries, Measure::Weight] {
            self.by_load[measure as usize].set(slot, || Some(holding?.load(measure)));
        }
    }

    /// The tenant whose best entry the next fair pop takes.
    #[inline]
    pub fn next_served(&self) -> Option<Index> {
        self.by_finish.tree.first()
    }

    /// Charges that tenant for the entry, which has this weight and is still queued.
    #[inline]
    pub fn serve(&mut self, slot: Index, weight: u64) {
        let (finish, _) = self.by_finish.nodes[slot].key();
        let new_start = finish.max(self.mark);
        let old_start = std::mem::replace(&mut self.starts[slot], new_start);
        let mark = self.mark.saturating_add(cost(weight, self.active_shares));
        self.mark = mark.max(old_start).min(new_start);
    }

    #[inline]
    pub fn most_loaded(&self, measure: Measure) -> Option<(Index, Load)> {
        let ranking = &self.by_load[measure as usize];
        debug_assert!(ranking.is_kept);
        (ranking.tree.last()).map(|slot| (slot, ranking.nodes[slot].key()))
    }

    pub fn bytes(&self) -> usize {
        let loads = self.by_load.iter().map(|ranking| ranking.nodes.bytes());
        self.starts.bytes() + self.by_finish.nodes.bytes() + loads.sum::<usize>()
    }

    pub fn shrink(&mut self, has_page_of: impl Fn(Index) -> bool) {
        self.starts.shrink(|page, _| has_page_of(page.start));
        (self.by_finish.nodes).shrink(|page, _| has_page_of(page.start));
        for ranking in &mut self.by_load {
            ranking.nodes.shrink(|page, _| has_page_of(page.start));
        }
    }

    pub fn check_invariants(&self, holdings: &[(Index, Holding)]) {
        let shares = holdings.iter().map(|(_, holding)| u64::from(holding.share));
        assert_eq!(self.active_shares, shares.sum());
        let finish = |(slot, holding): &_| (*slot, Self::finish(self.start_of(*slot), holding));
        self.by_finish.check_invariants(holdings.iter().map(finish));
        for measure in [Measure::Entries, Measure::Weight] {
            let loads = holdings.iter().map(|(slot, it)| (*slot, it.load(measure)));
            self.by_load[measure as usize].check_invariants(loads);
        }
    }
}
