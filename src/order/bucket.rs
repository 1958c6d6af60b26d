//! A bucket: slots for items, in no order. Whoever holds it knows which of them are in use.

#![deny(unsafe_code)]

use super::{End, Item, Key, Word};
use crate::kernels::{self, Keys, Level, SLOTS, Simd, dispatch, first_slots, slots_of};

/// One below the number of slots, so that a length fits in six bits. Fuzzing shrinks it, to reach
/// deep trees with short inputs.
pub const MAX_LEN: usize = if cfg!(fuzzing) { 19 } else { SLOTS - 1 };
/// A bucket with fewer items is thin.
pub const MIN_LEN: usize = (MAX_LEN + 1) / 4;

/// Slot numbers, from the worst item's to the best's.
pub type Sorted = [u8; SLOTS];

#[derive(Clone, Copy)]
#[repr(C)]
struct Rest {
    stamp: u64,
    word: Word,
}

#[repr(C, align(64))]
pub struct Bucket {
    pub priorities: Keys,
    rest: [Rest; SLOTS],
}

impl Bucket {
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Item {
        let (signed, Rest { stamp, word }) = (self.priorities[slot], self.rest[slot]);
        let key = Key { signed, stamp };
        Item { key, word }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, Item { key, word }: Item) {
        self.priorities[slot] = key.signed;
        let stamp = key.stamp;
        self.rest[slot] = Rest { stamp, word };
    }

    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, in_use: u64, key: Key) -> Option<usize> {
        let equals = kernels::equal(simd, &self.priorities, key.signed) & in_use;
        slots_of(equals).find(|&slot| self.rest[slot].stamp == key.stamp)
    }

    /// The best or worst of the first `len` items, of which there is at least one.
    #[inline(always)]
    pub fn extreme<S: Simd>(&self, simd: S, len: usize, end: End) -> Option<Item> {
        let (low, high) = kernels::range(simd, &self.priorities, len);
        let priority = if end == End::Best { low } else { high };
        let equals = slots_of(kernels::equal(simd, &self.priorities, priority) & first_slots(len));
        let slot = match end {
            End::Best => equals.min_by_key(|&slot| self.rest[slot].stamp),
            End::Worst => equals.max_by_key(|&slot| self.rest[slot].stamp),
        };
        slot.map(|slot| self.get(slot))
    }

    #[inline(always)]
    fn signed_stamps(&self) -> Keys {
        let mut stamps = [0; SLOTS];
        for (stamp, rest) in stamps.iter_mut().zip(&self.rest) {
            *stamp = rest.stamp as i64 ^ i64::MIN;
        }
        stamps
    }

    /// Whether the first `len` items lie best first, as those of FIFO and rising traffic do.
    #[inline(always)]
    fn lies_in_order<S: Simd>(&self, simd: S, len: usize) -> bool {
        kernels::ascends(simd, &self.priorities, len)
            && kernels::ascends(simd, &self.signed_stamps(), len)
    }

    #[inline(never)]
    pub fn sort(&self, level: Level, len: usize, sorted: &mut Sorted) {
        if len > 0 {
            dispatch!(level, simd => self.sort_with(simd, len, sorted));
        }
    }

    #[inline(always)]
    fn sort_with<S: Simd>(&self, simd: S, len: usize, sorted: &mut Sorted) {
        if self.lies_in_order(simd, len) {
            for (place, slot) in sorted.iter_mut().enumerate() {
                *slot = (len as u8).wrapping_sub(place as u8 + 1);
            }
            return;
        }
        let ranks = kernels::rank(
            simd,
            &self.priorities,
            len,
            #[inline(always)]
            || self.signed_stamps(),
        );
        let groups = ranks.0.chunks_exact(kernels::GROUP).enumerate();
        for (group, ranks) in groups.take(len.div_ceil(kernels::GROUP)) {
            for (lane, &rank) in ranks.iter().enumerate() {
                sorted[rank as usize % SLOTS] = (group * kernels::GROUP + lane) as u8;
            }
        }
    }

    /// Cuts the `len` items in two by sorting them: the slots of the `count` worst, and a bound that
    /// those reach and the others do not.
    pub fn cut_worst(&self, level: Level, len: usize, count: usize) -> (u64, Key) {
        let mut sorted = [0; SLOTS];
        self.sort(level, len, &mut sorted);
        let slots = sorted[..count].iter().fold(0, |set, slot| set | 1 << slot);
        (slots, self.get(sorted[count - 1].into()).key)
    }

    /// Cuts a full bucket in two that are not thin, as `cut_worst` does, but mostly without sorting.
    #[inline(always)]
    pub fn cut_for<S: Simd>(&self, simd: S, level: Level, newcomer: Key) -> (u64, Key) {
        // Where items come in order the better part gets no more, so it is left as full as can be.
        if self.lies_in_order(simd, MAX_LEN) && newcomer > self.get(MAX_LEN - 1).key {
            let kept = MAX_LEN - MIN_LEN;
            return (first_slots(MIN_LEN) << kept, self.get(kept).key);
        }
        // Over the span of one bucket most inputs are close to uniform.
        let (low, high) = kernels::range(simd, &self.priorities, MAX_LEN);
        let pivot = low.wrapping_add_unsigned(high.abs_diff(low) / 2);
        let worse = kernels::above(simd, &self.priorities, pivot) & first_slots(MAX_LEN);
        if (MIN_LEN..=MAX_LEN - MIN_LEN).contains(&(worse.count_ones() as usize)) {
            let signed = pivot + 1;
            return (worse, Key { signed, stamp: 0 });
        }
        self.cut_worst(level, MAX_LEN, MAX_LEN / 2)
    }

    /// Appends the items in `slots` to `to`, in their order, and closes the gaps that they leave.
    /// Gives the two new lengths.
    #[inline(always)]
    pub fn move_to(&mut self, len: usize, slots: u64, to: &mut Self, to_len: usize) -> [usize; 2] {
        let count = slots.count_ones() as usize;
        let (mut left, mut last, mut place) = (slots, len, to_len + count);
        while left != 0 {
            let slot = left.ilog2() as usize;
            left ^= 1 << slot;
            (last, place) = (last - 1, place - 1);
            to.set(place % SLOTS, self.get(slot));
            self.set(slot, self.get(last % SLOTS));
        }
        [len - count, to_len + count]
    }
}
