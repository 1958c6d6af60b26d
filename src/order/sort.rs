//! Puts a bucket's rows in order, or cuts them in two, without moving any.

#![forbid(unsafe_code)]

use super::Key;
use super::bucket::{Bucket, MIN_ROWS};
use crate::kernels::{self, Level, Ranks, SLOTS, Simd, SlotList, dispatch, slots_of};
use std::ops::Range;

/// Priorities that span less than this tie often, so sequences are ranked along with them.
const NARROW_SPAN: u64 = 1 << 10;
/// Up to this many rows of one rank are put in order one by one.
const FEW_TIES: usize = 6;
/// How often a cut halves the span of priorities before it sorts instead.
const PIVOT_TRIES: usize = 4;

/// For rows of which nothing is known.
pub const ANY_KEY: Range<Key> = Key::MIN..Key::MAX;

impl Bucket {
    /// Lists the rows in order. Their keys must lie in `keys`, which saves looking for their span.
    #[inline(never)]
    pub fn sort(
        &self,
        level: Level,
        rows: u64,
        keys: Range<Key>,
        descending: bool,
        list: &mut SlotList,
    ) {
        if rows == 0 {
            return;
        }
        dispatch!(level, simd => {
            if let Some(is_reversed) = self.lies_in_order(simd, rows) {
                return list.count(rows.count_ones() as usize, descending != is_reversed);
            }
            let ranks = self.rank(simd, rows, self.span(simd, rows, &keys), descending);
            if ranks.ties > 0 {
                return self.sort_ties(level, rows, &ranks, descending, keys != ANY_KEY, list);
            }
            for (group, ranks) in ranks.of.as_chunks::<16>().0.iter().enumerate() {
                for (lane, &rank) in ranks.iter().enumerate() {
                    list.set(rank as usize, 16 * group + lane);
                }
            }
        });
    }

    /// So lie the rows of ordered traffic. Says whether the worst is first.
    #[inline(always)]
    fn lies_in_order<S: Simd>(&self, simd: S, rows: u64) -> Option<bool> {
        let (pairs, has_gaps) = (rows >> 1, rows & rows.wrapping_add(1) != 0);
        let is_uniform = |falls: u64, pairs| (falls & pairs == 0) | (!falls & pairs == 0);
        // Most buckets fail in their first rows.
        if has_gaps | !is_uniform(kernels::falls(simd, self.priorities(), 16), pairs & 0xFFFF) {
            return None;
        }
        match kernels::falls(simd, self.priorities(), SLOTS) & pairs {
            0 => (kernels::falls(simd, &self.sequences(simd), SLOTS) & pairs == 0).then_some(false),
            falls => (falls == pairs).then_some(true),
        }
    }

    /// Priorities that are no higher and no lower than those of the rows.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, rows: u64, keys: &Range<Key>) -> (i64, i64) {
        match (keys.start.signed, keys.end.signed) {
            (i64::MIN, _) | (_, i64::MAX) => kernels::range(simd, self.priorities(), rows),
            known => known,
        }
    }

    #[inline(always)]
    fn rank<S: Simd>(&self, simd: S, rows: u64, mut span: (i64, i64), descending: bool) -> Ranks {
        let mut merged;
        let mut numbers = self.priorities();
        if let width @ ..NARROW_SPAN = span.1.abs_diff(span.0) {
            merged = self.sequences(simd);
            let (oldest, newest) = kernels::range(simd, &merged, rows);
            let bits = u64::BITS - newest.abs_diff(oldest).leading_zeros();
            let kept = bits.min(u32::BITS);
            for (number, &priority) in merged.iter_mut().zip(numbers) {
                let age = number.wrapping_sub(oldest) as u64 >> (bits - kept);
                *number = priority.wrapping_sub(span.0) << kept | age as i64;
            }
            (numbers, span) = (&merged, (0, ((width as i64 + 1) << kept) - 1));
        }
        kernels::rank(simd, numbers, rows, span, descending)
    }

    /// Rows of one rank are sorted again on their own, over their narrower span.
    #[inline(never)]
    fn sort_ties(
        &self,
        level: Level,
        rows: u64,
        ranks: &Ranks,
        descending: bool,
        span_was_loose: bool,
        list: &mut SlotList,
    ) {
        let (mut sizes, mut shared) = ([0u8; SLOTS], 0u64);
        for slot in slots_of(rows) {
            let rank = ranks.of[slot] as usize % SLOTS;
            list.set(rank + usize::from(sizes[rank]), slot);
            shared |= u64::from(sizes[rank] > 0) << rank;
            sizes[rank] += 1;
        }
        for rank in slots_of(shared) {
            let group = &mut list.0[rank..rank + usize::from(sizes[rank])];
            if group.len() > FEW_TIES
                && (span_was_loose || group.len() < rows.count_ones() as usize)
            {
                let tied = group.iter().fold(0, |mask, &slot| mask | 1 << slot);
                let mut sorted = SlotList::EMPTY;
                self.sort(level, tied, ANY_KEY, descending, &mut sorted);
                group.copy_from_slice(&sorted.0[..group.len()]);
                continue;
            }
            for last in 1..group.len() {
                let (slot, mut place) = (group[last], last);
                let key = self.key(slot as usize);
                while place > 0 && (key < self.key(group[place - 1] as usize)) != descending {
                    group[place] = group[place - 1];
                    place -= 1;
                }
                group[place] = slot;
            }
        }
    }

    /// Cuts more than `4 * MIN_ROWS` rows in two parts that are not thin. Gives the worse part, and the
    /// bound at which it starts. `newcomer` is the key that needs room, if any.
    #[inline(always)]
    pub fn cut<S: Simd>(
        &self,
        (simd, level): (S, Level),
        rows: u64,
        keys: Range<Key>,
        newcomer: Option<Key>,
    ) -> (u64, Key) {
        let len = rows.count_ones();
        debug_assert!(len > 4 * MIN_ROWS);
        // Over the span of one bucket most inputs are close to uniform, so the first try mostly holds.
        let (mut low, mut high) = self.span(simd, rows, &keys);
        for _ in 0..PIVOT_TRIES {
            if low >= high {
                break;
            }
            let pivot = low.wrapping_add_unsigned(high.abs_diff(low) / 2);
            let worse = rows & kernels::above(simd, self.priorities(), SLOTS, pivot);
            match worse.count_ones() {
                count if 4 * count < len => high = pivot,
                count if 4 * count > 3 * len => low = pivot + 1,
                _ => {
                    return (
                        worse,
                        Key {
                            signed: pivot + 1,
                            sequence: 0,
                        },
                    );
                }
            }
        }
        self.cut_by_sorting(level, rows, keys, newcomer)
    }

    /// As `cut`, but slower.
    #[inline(never)]
    pub fn cut_by_sorting(
        &self,
        level: Level,
        rows: u64,
        keys: Range<Key>,
        newcomer: Option<Key>,
    ) -> (u64, Key) {
        let (len, mut list) = (rows.count_ones() as usize, SlotList::EMPTY);
        self.sort(level, rows, keys, false, &mut list);
        let key_at = |place| self.key(list.get(place));
        // Later ties follow the newcomer, so the rows before it get no more, and stay together.
        let mut kept = len / 2;
        if newcomer.is_some_and(|new| new.signed == key_at(kept).signed) {
            let most = len - MIN_ROWS as usize;
            kept = (kept..most)
                .find(|&place| Some(key_at(place)) > newcomer)
                .unwrap_or(most);
        }
        let worse = (kept..len).fold(0, |mask, place| mask | 1 << list.get(place));
        (worse, Key::between(key_at(kept - 1), key_at(kept)))
    }
}
