//! Fair pops and fair evictions: a B-tree for each tenant, under a heap of tenants for whose turn it
//! is and one for who holds the most. All weights and shares are 1, which spares it the library's
//! divisions and 128-bit clocks.

use rustc_hash::FxHashMap;

use super::bounded::{Sequencer, priority_of};
use super::features::Tagged;
use super::indexed::Heap4;
use super::maps::Map;
use crate::jobs::Item;
use crate::jobs::features::Admission;
use crate::jobs::features::outcome::{ADMITTED, FULL};

/// What a pop costs its tenant.
const COST: u64 = 1 << 32;
const TURNS: usize = 0;
const LOADS: usize = 1;

/// A tenant in one of the heaps: by start and best key, or by length and worst key, both inverted.
#[derive(Clone, Copy, PartialEq)]
struct Rank {
    key: u128,
    amount: u64,
    tenant: u32,
}

impl Rank {
    #[inline(always)]
    fn turn(tenant: u32, start: u64, best: u128) -> Self {
        Self {
            key: best,
            amount: start,
            tenant,
        }
    }

    #[inline(always)]
    fn load(tenant: u32, len: u64, worst: u128) -> Self {
        Self {
            key: !worst,
            amount: !len,
            tenant,
        }
    }
}

impl PartialOrd for Rank {
    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        self.amount
            .borrowing_sub(other.amount, self.key < other.key)
            .1
    }

    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        (self.amount, self.key).partial_cmp(&(other.amount, other.key))
    }
}

#[derive(Default)]
struct Tenant<M> {
    entries: M,
    len: u64,
    start: u64,
    /// Both stale while it has no entries.
    best: u128,
    worst: u128,
}

#[derive(Default)]
pub struct Fair<M> {
    room: usize,
    numbers: FxHashMap<u64, u32>,
    tenants: Vec<Tenant<M>>,
    /// Of the tenants that have entries.
    heaps: [Heap4<Rank>; 2],
    positions: Vec<[u32; 2]>,
    active: u64,
    mark: u64,
    sequencer: Sequencer,
}

#[inline(always)]
fn note(positions: &mut [[u32; 2]], heap: usize) -> impl FnMut(Rank, u32) {
    move |rank, position| positions[rank.tenant as usize][heap] = position
}

impl<M: Map> Fair<M> {
    pub fn new(capacity: usize) -> Self {
        Self {
            room: capacity,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn number_of(&mut self, tenant: u64) -> u32 {
        *self.numbers.entry(tenant).or_insert_with(|| {
            self.tenants.push(Tenant::default());
            self.positions.push([0; 2]);
            self.tenants.len() as u32 - 1
        })
    }

    #[inline(always)]
    fn rerank(&mut self, heap: usize, rank: Rank) {
        let position = self.positions[rank.tenant as usize][heap];
        self.heaps[heap].replace(position, rank, note(&mut self.positions, heap));
    }

    #[inline(always)]
    fn deactivate(&mut self, number: u32) {
        self.active -= 1;
        for heap in [TURNS, LOADS] {
            let position = self.positions[number as usize][heap];
            self.heaps[heap].remove(position, note(&mut self.positions, heap));
        }
    }

    /// With `in_place`, the tenant's own worst entry goes.
    #[inline(always)]
    fn admit(&mut self, number: u32, key: u128, payload: u64, in_place: bool) {
        let tenant = &mut self.tenants[number as usize];
        tenant.entries.insert(key, Tagged { payload, tag: 0 });
        if tenant.len == 0 {
            (tenant.len, tenant.best, tenant.worst) = (1, key, key);
            tenant.start = tenant.start.max(self.mark);
            self.active += 1;
            let turn = Rank::turn(number, tenant.start, key);
            self.heaps[TURNS].push(turn, note(&mut self.positions, TURNS));
            self.heaps[LOADS].push(Rank::load(number, 1, key), note(&mut self.positions, LOADS));
            return;
        }
        if in_place {
            tenant.entries.pop_last();
            tenant.worst = tenant.entries.last();
        } else {
            tenant.len += 1;
            tenant.worst = tenant.worst.max(key);
        }
        let load = Rank::load(number, tenant.len, tenant.worst);
        if key < tenant.best {
            tenant.best = key;
            let turn = Rank::turn(number, tenant.start, key);
            self.rerank(TURNS, turn);
        }
        self.rerank(LOADS, load);
    }

    #[inline(always)]
    fn evict(&mut self, number: u32) {
        let tenant = &mut self.tenants[number as usize];
        tenant.entries.pop_last();
        tenant.len -= 1;
        if tenant.len == 0 {
            return self.deactivate(number);
        }
        tenant.worst = tenant.entries.last();
        let load = Rank::load(number, tenant.len, tenant.worst);
        self.rerank(LOADS, load);
    }
}

impl<M: Map> Admission for Fair<M> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tenant: u64) -> u64 {
        let (number, key) = (self.number_of(tenant), self.sequencer.key(priority));
        let mut in_place = false;
        if self.room > 0 {
            self.room -= 1;
        } else {
            let (own, heaviest) = (
                &self.tenants[number as usize],
                self.heaps[LOADS].top().unwrap(),
            );
            let worst = if own.len == 0 {
                key
            } else {
                own.worst.max(key)
            };
            in_place = Rank::load(number, own.len + 1, worst) < heaviest;
            if !in_place {
                self.evict(heaviest.tenant);
            } else if worst == key {
                return FULL;
            }
        }
        self.admit(number, key, payload, in_place);
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let number = self.heaps[TURNS].top()?.tenant;
        let tenant = &mut self.tenants[number as usize];
        let ((key, value), old_start) = (tenant.entries.pop_first(), tenant.start);
        tenant.start = (old_start + COST).max(self.mark);
        self.mark = (self.mark + COST / self.active).clamp(old_start, tenant.start);
        tenant.len -= 1;
        self.room += 1;
        if tenant.len == 0 {
            self.deactivate(number);
        } else {
            tenant.best = tenant.entries.first();
            let turn = Rank::turn(number, tenant.start, tenant.best);
            let load = Rank::load(number, tenant.len, tenant.worst);
            self.rerank(TURNS, turn);
            self.rerank(LOADS, load);
        }
        Some((priority_of(key), value.payload).into())
    }
}
