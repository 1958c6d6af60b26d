//! A bucket: slots for items. Whoever holds it knows which of them are in use.
//!
//! Items may lie in any order, except that those of one priority lie in the order of their stamps.
//! So a stable sort by priority alone puts them all in order.

#![deny(unsafe_code)]

use super::{Age, End, Item, Key};
use crate::kernels::{self, Keys, Level, Place, SLOTS, Simd, Table};
use crate::kernels::{dispatch, first_slots, slots_of};
use std::ops::Range;

/// One below the number of slots, so that a length fits in six bits. Fuzzing shrinks it, to reach
/// deep trees with short inputs.
pub const MAX_LEN: usize = if cfg!(fuzzing) { 19 } else { SLOTS - 1 };
/// A bucket with fewer items is thin.
pub const MIN_LEN: usize = (MAX_LEN + 1) / 4;
/// How often a split halves the range of priorities before it sorts instead.
const PIVOT_TRIES: usize = 4;
const SLOW_FILL: u64 = if cfg!(fuzzing) { 64 } else { 4096 };

#[derive(Clone)]
pub struct Bucket(pub Table<SLOTS>);

#[inline(always)]
fn mask_of(slots: Range<usize>) -> u64 {
    first_slots(slots.end) ^ first_slots(slots.start)
}

impl Bucket {
    #[inline(always)]
    fn priorities(&self) -> &Keys {
        &self.0.columns[0]
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Item {
        self.0.row(slot).into()
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, item: Item) {
        self.0.set_row(slot, item.into());
    }

    #[inline(always)]
    fn ties<S: Simd>(&self, simd: S, slots: Range<usize>, key: Key) -> u64 {
        kernels::equal(simd, self.priorities(), key.signed) & mask_of(slots)
    }

    /// The only slot that can hold the key. Stamps are not read unless priorities tie.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, slots: Range<usize>, key: Key) -> Option<usize> {
        let mut ties = self.ties(simd, slots, key);
        if !ties.is_power_of_two() {
            ties &= kernels::equal(simd, &self.0.columns[1], key.stamp as i64);
        }
        slots_of(ties).next()
    }

    #[inline(always)]
    fn first_later_tie<S: Simd>(&self, simd: S, slots: Range<usize>, key: Key) -> Option<usize> {
        slots_of(self.ties(simd, slots, key)).find(|&slot| self.get(slot).key.stamp > key.stamp)
    }

    /// Where the items above the key start, in a sorted range.
    #[inline(always)]
    pub fn first_after<S: Simd>(&self, simd: S, slots: Range<usize>, key: Key) -> usize {
        let above = kernels::above(simd, self.priorities(), key.signed) & mask_of(slots.clone());
        let first_above = slots.end.min(above.trailing_zeros() as usize);
        self.first_later_tie(simd, slots, key)
            .unwrap_or(first_above)
    }

    /// Adds an item to the first `len`.
    #[inline(always)]
    pub fn insert<S: Simd>(&mut self, simd: S, len: usize, item: Item, age: Age) {
        if age == Age::Any
            && let Some(slot) = self.first_later_tie(simd, 0..len, item.key)
        {
            return self
                .0
                .insert_upward(simd, len, Place::Before(slot), item.into());
        }
        self.set(len, item);
    }

    /// Takes a key's item out of the first `len`. The last fills the gap, unless it would pass an equal.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, len: usize, key: Key) -> Option<()> {
        let last = self.get(len.checked_sub(1)?);
        let slot = self.find(simd, 0..len, key)?;
        match self.ties(simd, 0..len - 1, last.key) >> slot {
            0 => self.set(slot, last),
            _ => self.0.remove(simd, slot..len, slot),
        }
        Some(())
    }

    /// Asks about each item, and notes the answers in the slot that no item uses. Gives how many were
    /// chosen.
    #[inline(always)]
    pub fn mark(&mut self, slots: Range<usize>, chosen: &mut impl FnMut(Item) -> bool) -> usize {
        let marks = slots.fold(0, |marks, slot| {
            marks | i64::from(chosen(self.get(slot))) << slot
        });
        self.0.columns[0][MAX_LEN] = marks;
        marks.count_ones() as usize
    }

    /// Hands over the items that `mark` chose, and moves the rest to the first slots. Gives how many
    /// are left.
    pub fn sweep(&mut self, slots: Range<usize>, take: Option<impl FnMut(Item)>) -> usize {
        let marks = self.0.columns[0][MAX_LEN] as u64;
        if let Some(take) = take {
            slots_of(marks).map(|slot| self.get(slot)).for_each(take);
        }
        let mut len = 0;
        for slot in slots_of(mask_of(slots) & !marks) {
            self.set(len, self.get(slot));
            len += 1;
        }
        len
    }

    /// The best or worst of the first `len` items, of which there is at least one.
    #[inline(always)]
    pub fn extreme<S: Simd>(&self, simd: S, len: usize, end: End) -> Item {
        let (low, high) = kernels::range(simd, self.priorities(), len);
        let signed = if end == End::Best { low } else { high };
        let ties = self.ties(simd, 0..len, Key { signed, stamp: 0 });
        self.get(match end {
            End::Best => ties.trailing_zeros(),
            End::Worst => ties.ilog2(),
        } as usize)
    }

    /// Puts the first `len` items in order, best first.
    #[inline(always)]
    pub fn sort(&mut self, level: Level, len: usize) {
        if !self.lies_in_order(level, len) {
            self.clone().sort_into(level, len, self);
        }
    }

    /// So lie the items of FIFO and rising traffic.
    #[inline(always)]
    pub fn lies_in_order(&self, level: Level, len: usize) -> bool {
        dispatch!(level, simd => kernels::ascends(simd, self.priorities(), len))
    }

    /// Copies the first `len` items, at least one, in order.
    #[inline(never)]
    pub fn sort_into(&self, level: Level, len: usize, sorted: &mut Self) {
        dispatch!(level, simd => self.sort_with(simd, len, sorted));
    }

    #[inline(always)]
    fn sort_with<S: Simd>(&self, simd: S, len: usize, sorted: &mut Self) {
        kernels::rank(
            simd,
            self.priorities(),
            len,
            #[inline(always)]
            |ranks, is_guess| {
                let groups = ranks.0.as_chunks::<8>().0.iter().enumerate();
                for (group, ranks) in groups.take(len.div_ceil(8)) {
                    for (lane, &rank) in ranks.iter().enumerate() {
                        sorted.set(rank as usize, self.get(group * 8 + lane));
                    }
                }
                !is_guess || kernels::ascends(simd, sorted.priorities(), len)
            },
        );
    }

    /// Whether the last few items of a full bucket came thousands of pushes apart.
    #[inline(always)]
    pub fn filled_slowly(&self) -> bool {
        let stamp = |slot| self.get(slot).key.stamp;
        stamp(MAX_LEN - 1).abs_diff(stamp(MAX_LEN - 7)) > SLOW_FILL
    }

    /// Moves the worse part of a full bucket to an empty one, so that neither is thin. Gives the
    /// number left behind, and the bound between them.
    #[inline(always)]
    pub fn split<S: Simd>(
        &mut self,
        simd: S,
        level: Level,
        to: &mut Self,
        newcomer: Key,
    ) -> (usize, Key) {
        let mut keep = MAX_LEN / 2;
        if kernels::ascends(simd, self.priorities(), MAX_LEN) {
            // Where items come in order the better part gets no more, so it is left as full as can be.
            if newcomer >= self.get(MAX_LEN - 1).key {
                keep = MAX_LEN - MIN_LEN;
            }
        } else if let Some((pivot, keep)) = self.even_pivot(simd) {
            self.0.partition(simd, MAX_LEN, pivot, &mut to.0);
            let (signed, stamp) = (pivot + 1, 0);
            return (keep, Key { signed, stamp });
        }
        (keep, self.deal(level, to, [MAX_LEN, 0], keep))
    }

    /// A priority that cuts a full bucket in two that are not thin, and how many are not above it.
    #[inline(always)]
    fn even_pivot<S: Simd>(&self, simd: S) -> Option<(i64, usize)> {
        // Over the span of one bucket most inputs are close to uniform, so the first try mostly holds.
        let (mut low, mut high) = kernels::range(simd, self.priorities(), MAX_LEN);
        for _ in 0..PIVOT_TRIES {
            let pivot = low.wrapping_add_unsigned(high.abs_diff(low) / 2);
            let worse = kernels::above(simd, self.priorities(), pivot) & first_slots(MAX_LEN);
            match worse.count_ones() as usize {
                ..MIN_LEN => high = pivot,
                count if count > MAX_LEN - MIN_LEN => low = pivot,
                count => return Some((pivot, MAX_LEN - count)),
            }
        }
        None
    }

    /// Deals the items of this bucket and the next so that this one has the best `keep` of them, and
    /// the next at least one. Gives the bound between them.
    #[inline(never)]
    pub fn deal(&mut self, level: Level, next: &mut Self, lens: [usize; 2], keep: usize) -> Key {
        let [len, next_len] = lens;
        if keep < len {
            self.sort(level, len);
            next.shift(0..next_len, len - keep);
            next.copy_from(self, keep..len, 0);
            return self.get(keep).key;
        }
        next.sort(level, next_len);
        self.copy_from(next, 0..keep - len, len);
        next.shift(keep - len..next_len, 0);
        next.get(0).key
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self, slots: Range<usize>, to: usize) {
        for (column, source) in self.0.columns.iter_mut().zip(&other.0.columns) {
            column[to..][..slots.len()].copy_from_slice(&source[slots.clone()]);
        }
    }

    #[inline(always)]
    pub fn shift(&mut self, slots: Range<usize>, to: usize) {
        if !slots.is_empty() && slots.start != to {
            (self.0.columns.iter_mut()).for_each(|column| column.copy_within(slots.clone(), to));
        }
    }

    pub fn check_invariants(&self, len: usize) {
        let mut keys: Vec<Key> = (0..len).map(|slot| self.get(slot).key).collect();
        keys.sort_by_key(|key| key.signed);
        assert!(keys.is_sorted_by(|a, b| a < b));
    }
}
