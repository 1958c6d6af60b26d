//! Compares of many keys with one value. Bit `i` of a mask stands for key `i`.

use super::{Keys, SLOTS, is_scalar, lanes, load, opaque, slots_of, store};
use fearless_simd::prelude::*;
use std::hint::select_unpredictable;

/// How many of the sorted keys are not above the pivot. The last must be above it.
#[inline(always)]
pub fn count_not_above<S: Simd>(simd: S, keys: &[i64; 16], pivot: i64) -> usize {
    // Halving pays until two vectors hold the rest.
    let (mut start, mut len) = (0, keys.len());
    while len > if is_scalar(simd) { 1 } else { 2 * lanes::<S>() } {
        len /= 2;
        start = select_unpredictable(keys[start + len - 1] > pivot, start, start + len);
    }
    if is_scalar(simd) {
        return start;
    }
    let vector = start / lanes::<S>();
    let low = load(simd, keys, vector).simd_gt(pivot).to_bitmask();
    let high = load(simd, keys, vector + 1).simd_gt(pivot).to_bitmask();
    (start + (low | high << lanes::<S>()).trailing_zeros() as usize) % keys.len()
}

/// For each key, how many of the bounds are not above it, unless a search for each would be quicker.
#[inline(always)]
pub fn try_count_not_above_each<S: Simd>(
    simd: S,
    bounds: &[i64],
    keys: &Keys,
    counts: &mut Keys,
) -> bool {
    if is_scalar(simd) || bounds.len() > 3 * lanes::<S>() {
        return false;
    }
    const AT_ONCE: usize = 8;
    for first in (0..SLOTS / lanes::<S>()).step_by(AT_ONCE) {
        let mut sums = [S::i64s::splat(simd, bounds.len() as i64); AT_ONCE];
        for &bound in bounds {
            for (vector, sum) in (first..).zip(&mut sums) {
                *sum += load(simd, keys, vector).simd_lt(bound).to_vector();
            }
        }
        for (vector, sum) in (first..).zip(sums) {
            store::<S, SLOTS>(counts, vector, sum);
        }
    }
    true
}

/// The mask of sixteen keys.
#[inline(always)]
fn mask_of_16<S: Simd>(group: usize, test: impl Fn(usize) -> S::mask64s) -> u64 {
    let vectors = 16 / lanes::<S>();
    let mut mask = 0;
    for vector in (group * vectors..(group + 1) * vectors).rev() {
        // Where it can see through, the compiler gathers the parts of a mask in a vector, which is slow.
        let part = test(vector).to_bitmask();
        mask = mask << lanes::<S>() | if vectors > 2 { opaque(part) } else { part };
    }
    opaque(mask)
}

/// Looks only at the first `width` keys: 16, 32 or 64.
#[inline(always)]
fn mask_where<S: Simd>(width: usize, test: impl Fn(usize) -> S::mask64s + Copy) -> u64 {
    let mut mask = mask_of_16::<S>(0, test);
    if width > 16 {
        mask |= mask_of_16::<S>(1, test) << 16;
    }
    if width > 32 {
        mask |= (mask_of_16::<S>(2, test) | mask_of_16::<S>(3, test) << 16) << 32;
    }
    mask
}

/// Out of line: scalar code is too long to copy into each caller.
#[inline(never)]
pub fn scalar_mask_where(width: usize, test: &impl Fn(usize) -> bool) -> u64 {
    (0..width.min(SLOTS) / 8).rev().fold(0, |mask, eight| {
        let first = opaque(eight as u64) as usize % 8 * 8;
        (first..first + 8)
            .rev()
            .fold(mask, |mask, slot| 2 * mask + u64::from(test(slot)))
    })
}

/// Of the first `width` keys: 16, 32 or 64.
#[inline(always)]
pub fn above<S: Simd>(simd: S, keys: &Keys, width: usize, pivot: i64) -> u64 {
    if is_scalar(simd) {
        return scalar_mask_where(width, &|slot| keys[slot] > pivot);
    }
    mask_where::<S>(
        width,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_gt(pivot),
    )
}

#[inline(always)]
pub fn equal<S: Simd>(simd: S, keys: &Keys, wanted: i64) -> u64 {
    if is_scalar(simd) {
        return scalar_mask_where(SLOTS, &|slot| keys[slot] == wanted);
    }
    mask_where::<S>(
        SLOTS,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_eq(wanted),
    )
}

/// Which of the first `width` keys are above the next. The last of all wraps around.
#[inline(always)]
pub fn falls<S: Simd>(simd: S, keys: &Keys, width: usize) -> u64 {
    if is_scalar(simd) {
        return scalar_mask_where(width, &|slot| keys[slot] > keys[(slot + 1) % SLOTS]);
    }
    mask_where::<S>(
        width,
        #[inline(always)]
        |vector| {
            let this = load(simd, keys, vector);
            this.simd_gt(this.slide::<1>(load(simd, keys, vector + 1)))
        },
    )
}

/// The lowest and the highest of the keys in a mask, which must not be empty.
#[inline(always)]
pub fn range<S: Simd>(simd: S, keys: &Keys, mask: u64) -> (i64, i64) {
    let first = keys[mask.trailing_zeros() as usize % SLOTS];
    // Only the widest level has a vector minimum, and masks that cost nothing.
    if lanes::<S>() < 8 {
        let widen =
            |(low, high): (i64, i64), slot: usize| (low.min(keys[slot]), high.max(keys[slot]));
        return slots_of(mask).fold((first, first), widen);
    }
    let first = S::i64s::splat(simd, first);
    let (mut low, mut high) = (first, first);
    for vector in 0..SLOTS / lanes::<S>() {
        let wanted = S::mask64s::from_bitmask(simd, mask >> (vector * lanes::<S>()));
        let keys = wanted.select(load(simd, keys, vector), first);
        (low, high) = (low.min(keys), high.max(keys));
    }
    (low.reduce_min(), high.reduce_max())
}
