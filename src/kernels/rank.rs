//! Sorting without branches: a key's rank is the number of keys above it.
//!
//! Keys are narrowed to 16 bits first, which makes counting four times quicker. Ties show as a
//! shortfall in the sum of the ranks, and only then are the full keys, or the tie-breakers, read.

use super::{GROUP, Keys, SLOTS, ascends, count_above, range};
use fearless_simd::{i16x16, i64x4, prelude::*, u16x16, u64x4};

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Ranks(pub [i16; SLOTS]);

impl Ranks {
    #[inline(always)]
    fn group<S: Simd>(&self, simd: S, group: usize) -> i16x16<S> {
        i16x16::from_slice(simd, &self.0[group * GROUP..][..GROUP])
    }
}

const SLOT_NUMBERS: Ranks = {
    let mut numbers = [0; SLOTS];
    let mut slot = 0;
    while slot < SLOTS {
        numbers[slot] = slot as i16;
        slot += 1;
    }
    Ranks(numbers)
};

/// For each of the first `len` slots, 1 to 63 of them, how many have a higher (key, tie-breaker).
/// No two may be equal in both. Each slot past them has its own number as its rank.
#[inline(always)]
pub fn rank<S: Simd>(simd: S, keys: &Keys, len: usize, tie_breakers: impl Fn() -> Keys) -> Ranks {
    let (mut ranks, distinct) = rank_with_ties(simd, keys, len);
    if distinct {
        return ranks;
    }
    // Ties mostly lie in the order in which they came, and then their slots stand in for them.
    let tie_breakers = tie_breakers();
    let mut tie_order = SLOT_NUMBERS;
    if !ascends(simd, &tie_breakers, len) {
        tie_order = rank_with_ties(simd, &tie_breakers, len).0;
        tie_order.0 = tie_order.0.map(
            #[inline(always)]
            |rank| SLOTS as i16 - 1 - rank,
        );
    }
    for (rank, tie) in ranks.0.iter_mut().zip(tie_order.0) {
        *rank = tie - *rank * SLOTS as i16;
    }
    count_narrow(simd, &ranks, len).0
}

/// Equal keys share a rank. Also says whether there are none.
#[inline(always)]
fn rank_with_ties<S: Simd>(simd: S, keys: &Keys, len: usize) -> (Ranks, bool) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (low, high) = range(simd, keys, len);
            let span = high.abs_diff(low);
            if span == 0 {
                return (Ranks([0; SLOTS]), len == 1);
            }
            let shift = span.ilog2().saturating_sub(u16::BITS - 1);
            let (mut ranks, distinct) =
                count_narrow(simd, &narrow(simd, keys, len, low, shift), len);
            if distinct || shift == 0 {
                return (ranks, distinct);
            }
            let mut live = [i64::MIN; SLOTS];
            live[..len].copy_from_slice(&keys[..len]);
            let mut sum = 0;
            for (rank, &key) in ranks.0.iter_mut().zip(&keys[..len]) {
                *rank = count_above(simd, &live, key) as i16;
                sum += *rank;
            }
            (ranks, sum == sum_without_ties(len))
        },
    )
}

#[inline(always)]
fn sum_without_ties(len: usize) -> i16 {
    (len * (len - 1) / 2) as i16
}

#[inline(always)]
fn narrow<S: Simd>(simd: S, keys: &Keys, len: usize, low: i64, shift: u32) -> Ranks {
    let mut narrowed = Ranks([0; SLOTS]);
    let groups = keys.chunks_exact(GROUP).take(len.div_ceil(GROUP));
    for (keys, narrowed) in groups.zip(narrowed.0.chunks_exact_mut(GROUP)) {
        let mut scaled = [u64x4::splat(simd, 0); 4];
        for (scaled, keys) in scaled.iter_mut().zip(keys.chunks_exact(4)) {
            *scaled = (i64x4::from_slice(simd, keys) - low).cast_unsigned() >> shift;
        }
        let halves = (scaled[0].narrow(scaled[1]), scaled[2].narrow(scaled[3]));
        let group: u16x16<S> = halves.0.narrow(halves.1);
        (group ^ 0x8000).cast_signed().store_slice(narrowed);
    }
    narrowed
}

#[inline(always)]
fn count_narrow<S: Simd>(simd: S, keys: &Ranks, len: usize) -> (Ranks, bool) {
    simd.vectorize(
        #[inline(always)]
        || match len.div_ceil(GROUP) {
            1 => count_groups::<S, 1>(simd, keys, len),
            2 => count_groups::<S, 2>(simd, keys, len),
            3 => count_groups::<S, 3>(simd, keys, len),
            _ => count_groups::<S, 4>(simd, keys, len),
        },
    )
}

#[inline(always)]
fn count_groups<S: Simd, const GROUPS: usize>(simd: S, keys: &Ranks, len: usize) -> (Ranks, bool) {
    let zeros = i16x16::splat(simd, 0);
    let last = GROUPS - 1;
    let live_in_last = SLOT_NUMBERS.group(simd, last).simd_lt(len as i16);
    let mut keys = *keys;
    let padded = live_in_last.select(keys.group(simd, last), i16x16::splat(simd, i16::MIN));
    padded.store_slice(&mut keys.0[last * GROUP..][..GROUP]);

    let mut counts = [zeros; GROUPS];
    for rivals in keys.0[..GROUPS * GROUP].chunks_exact(4) {
        for &rival in rivals {
            let rival = i16x16::splat(simd, rival);
            for (group, count) in counts.iter_mut().enumerate() {
                *count -= rival.simd_gt(keys.group(simd, group)).to_vector();
            }
        }
    }
    counts[last] = live_in_last.select(counts[last], SLOT_NUMBERS.group(simd, last));

    let mut ranks = SLOT_NUMBERS;
    let mut sum = zeros;
    for (count, ranks) in counts.iter().zip(ranks.0.chunks_exact_mut(GROUP)) {
        count.store_slice(ranks);
        sum += *count;
    }
    (ranks, sum.reduce_sum() == sum_without_ties(GROUPS * GROUP))
}
