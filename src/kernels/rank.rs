//! Sorting without branches: a key's rank is the number of keys below it.
//!
//! What is counted is a digit of 16 bits, the top of the span that the keys cover, so that one vector
//! compares up to 32 of them.

use super::{Keys, SLOTS, lanes, load, opaque};
use fearless_simd::prelude::*;

#[repr(align(64))]
struct Digits([i16; SLOTS]);

#[repr(align(64))]
pub struct Ranks {
    /// For each slot. Keys with the same digit have the same rank. A slot that was not asked about
    /// gets the last, which none of the others then has.
    pub of: [i16; SLOTS],
    /// How many pairs of keys have the same digit.
    pub ties: usize,
}

/// Ranks the keys in a mask, which must lie from `low` to `high`. With `descending`, the highest is first.
#[inline(always)]
pub fn rank<S: Simd>(
    simd: S,
    keys: &Keys,
    mask: u64,
    (low, high): (i64, i64),
    descending: bool,
) -> Ranks {
    const MOST_VECTORS: usize = 8;
    let width = S::i16s::LEN;
    let vectors = SLOTS / width;
    let shift = (u64::BITS - u16::BITS).saturating_sub(high.abs_diff(low).leading_zeros());
    let to_signed = if descending { i16::MAX } else { i16::MIN };
    let zero = S::i16s::splat(simd, 0);

    let (mut digits, mut stored) = ([zero; MOST_VECTORS], Digits([0; SLOTS]));
    for (vector, digits) in digits.iter_mut().enumerate().take(vectors) {
        let mut parts = [S::i64s::splat(simd, 0); 4];
        for (part, scaled) in parts.iter_mut().enumerate() {
            let offsets = load(simd, keys, 4 * vector + part) - low;
            *scaled = (offsets.cast_unsigned() >> shift).cast_signed();
        }
        debug_assert_eq!(4 * lanes::<S>(), width);
        let narrowed = (parts[0].narrow(parts[1])).narrow(parts[2].narrow(parts[3]));
        let wanted = S::mask16s::from_bitmask(simd, mask >> (vector * width));
        *digits = wanted.select(narrowed ^ to_signed, S::i16s::splat(simd, i16::MAX));
        digits.store_slice(&mut stored.0[vector * width..][..width]);
    }

    // The widest level adds under a mask, which it does only if it cannot see that the step is 1. It
    // has so few vectors that it takes two rivals at a time.
    let (mut counts, one) = ([zero; MOST_VECTORS], S::i16s::splat(simd, opaque(1) as i16));
    for eight in stored.0.as_chunks::<8>().0 {
        for (turn, &rival) in eight.iter().enumerate() {
            for vector in 0..vectors {
                let is_after = digits[vector].simd_gt(rival);
                if vectors == 2 {
                    let count = &mut counts[vector + turn % 2 * vectors];
                    *count = is_after.select(*count + one, *count);
                } else {
                    counts[vector] -= is_after.to_vector();
                }
            }
        }
    }
    if vectors == 2 {
        (counts[0], counts[1]) = (counts[0] + counts[2], counts[1] + counts[3]);
    }

    let (mut of, mut sum) = ([0; SLOTS], zero);
    for (vector, &counts) in counts.iter().enumerate().take(vectors) {
        let wanted = S::mask16s::from_bitmask(simd, mask >> (vector * width));
        sum += wanted.select(counts, zero);
        let ranks = wanted.select(counts, S::i16s::splat(simd, SLOTS as i16 - 1));
        ranks.store_slice(&mut of[vector * width..][..width]);
    }
    let len = mask.count_ones() as usize;
    let ties = len * len.saturating_sub(1) / 2 - sum.reduce_sum() as usize;
    Ranks { of, ties }
}
