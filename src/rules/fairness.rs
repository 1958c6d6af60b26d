//! How tenants rank: whose turn it is to be popped, and who must give up room first.
//!
//! A ranking holds the tenants that have entries. It is kept only in a queue that uses it.

use super::terms::Settings;
use crate::index::{Rank, Ranking};
use crate::memory::{Heap, Index, NoMemory, Table};
use crate::order::Key;

/// What a load is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Entries,
    Weight,
}

/// What a tenant's load is made from.
#[derive(Clone, Copy)]
pub struct Holding {
    pub len: u64,
    pub weight: u64,
    pub share: u32,
    pub worst: Key,
}

impl Holding {
    #[inline]
    fn load(&self, measure: Measure) -> Rank {
        let amount = match measure {
            Measure::Entries => self.len,
            Measure::Weight => self.weight,
        };
        load_rank(amount.into(), self.share, self.worst)
    }
}

/// A tenant's best entry, from which its finish is made.
#[derive(Clone, Copy)]
pub struct Front {
    pub best: Key,
    pub weight: u64,
    pub share: u32,
}

impl Front {
    #[inline]
    fn finish(&self, start: u128) -> Rank {
        let finish = start.saturating_add(cost(self.weight, self.share.into()));
        Rank {
            major: finish.min(Rank::MAX_MAJOR),
            minor: as_number(self.best),
        }
    }
}

#[inline]
fn as_number(key: Key) -> u128 {
    u128::from(key.priority()) << 64 | u128::from(key.sequence())
}

/// The highest load ranks lowest, and among equal loads the worst entry.
///
/// Two loads that differ do so by at least `2^-64`, since shares are below `2^32`. So 64 bits after
/// the point compare them exactly.
#[inline]
pub fn load_rank(amount: u128, share: u32, worst: Key) -> Rank {
    let load = match u64::try_from(amount) {
        Ok(_) if share == 1 => amount << 64,
        _ => quotient(amount, share.into()),
    };
    Rank {
        major: Rank::MAX_MAJOR.saturating_sub(load),
        minor: !as_number(worst),
    }
}

/// With 64 bits after the point. Only an amount with a push's weight added can saturate it.
#[inline(never)]
fn quotient(amount: u128, share: u128) -> u128 {
    let fraction = ((amount % share) << 64) / share;
    (amount / share).saturating_mul(1 << 64) | fraction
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
    by_finish: Ranking,
    /// One for each `Measure`, and whether it is kept.
    by_load: [Ranking; 2],
    is_measured: [bool; 2],
}

impl Fairness {
    pub fn new(heap: Heap, settings: Settings) -> Self {
        Self {
            settings,
            mark: 0,
            starts: Table::new(heap),
            active_shares: 0,
            by_finish: Ranking::new(heap),
            by_load: [(); 2].map(|()| Ranking::new(heap)),
            is_measured: [false; 2],
        }
    }

    /// Readies a vacant slot for a new tenant, beside so many others.
    #[inline]
    pub fn prepare(&mut self, slot: Index, others: usize) -> Result<(), NoMemory> {
        if self.settings.fair_pops {
            self.by_finish.make_room(slot, others)?;
            self.starts.ensure(slot)?;
            self.starts[slot] = 0;
        }
        if self.settings.fair_evicts {
            (self.by_load.iter_mut()).try_for_each(|ranking| ranking.make_room(slot, others))?;
        }
        Ok(())
    }

    /// Begins to keep the loads of a measure. If it says so, every tenant must then be ranked anew.
    #[inline]
    pub fn begin_to_measure(&mut self, measure: Measure) -> bool {
        let is_measured = &mut self.is_measured[measure as usize];
        self.settings.fair_evicts && !std::mem::replace(is_measured, true)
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

    /// `None` is a tenant with no entries.
    #[inline(always)]
    pub fn rank_finish(&mut self, slot: Index, front: Option<Front>) {
        (self.by_finish).set(slot, front.map(|it| it.finish(self.starts[slot])));
    }

    #[inline(always)]
    pub fn rank_load(&mut self, slot: Index, holding: Option<Holding>) {
        for measure in [Measure::Entries, Measure::Weight] {
            if self.is_measured[measure as usize] {
                self.by_load[measure as usize].set(slot, holding.map(|it| it.load(measure)));
            }
        }
    }

    /// The tenant whose best entry the next fair pop takes.
    #[inline]
    pub fn next_served(&self) -> Option<Index> {
        self.by_finish.first().map(|(slot, _)| slot)
    }

    /// Charges that tenant for the entry, which has this weight and is still queued.
    #[inline]
    pub fn serve(&mut self, weight: u64) {
        if let Some((slot, finish)) = self.by_finish.first() {
            let new_start = finish.major.max(self.mark);
            let old_start = std::mem::replace(&mut self.starts[slot], new_start);
            let mark = self.mark.saturating_add(cost(weight, self.active_shares));
            self.mark = mark.max(old_start).min(new_start);
        }
    }

    #[inline]
    pub fn most_loaded(&self, measure: Measure) -> Option<(Index, &Rank)> {
        debug_assert!(self.is_measured[measure as usize]);
        self.by_load[measure as usize].first()
    }

    pub fn bytes(&self) -> usize {
        let loads = self.by_load.iter().map(Ranking::bytes);
        self.starts.bytes() + self.by_finish.bytes() + loads.sum::<usize>()
    }

    pub fn shrink(&mut self, tenants: usize, has_page_of: impl Fn(Index) -> bool) {
        self.starts.shrink(|page, _| has_page_of(page.start));
        for ranking in self.by_load.iter_mut().chain([&mut self.by_finish]) {
            ranking.shrink(tenants, &has_page_of);
        }
    }

    /// `active` has the tenants with entries, in the order of their slots.
    pub fn check_invariants(&self, active: &[(Index, Front, Holding)]) {
        let shares = active.iter().map(|(_, front, _)| u64::from(front.share));
        assert_eq!(self.active_shares, shares.sum::<u64>());
        let finishes = (active.iter().filter(|_| self.settings.fair_pops))
            .map(|&(slot, front, _)| (slot, front.finish(self.start_of(slot))));
        assert!(finishes.eq(self.by_finish.check_invariants()));
        for measure in [Measure::Entries, Measure::Weight] {
            let loads = (active.iter().filter(|_| self.is_measured[measure as usize]))
                .map(|&(slot, _, holding)| (slot, holding.load(measure)));
            assert!(loads.eq(self.by_load[measure as usize].check_invariants()));
        }
    }
}
