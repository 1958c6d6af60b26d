//! Compares of many keys with one value. Bit `i` of a mask stands for key `i`.

use super::{Keys, SLOTS, first_slots, lanes, load, shared_if_scalar, slot_numbers};
use fearless_simd::prelude::*;
use std::hint::select_unpredictable;

/// Where the first key above the pivot stands. The keys must be sorted, and the last above it.
#[inline(always)]
pub fn first_above<S: Simd, const N: usize>(simd: S, keys: &[i64; N], pivot: i64) -> usize {
    // Halving pays until two vectors hold the rest.
    let (mut start, mut len) = (0, N);
    while len > 2 * lanes::<S>() {
        len /= 2;
        start = select_unpredictable(keys[start + len - 1] > pivot, start, start + len);
    }
    let vector = start / lanes::<S>();
    let low = load(simd, keys, vector).simd_gt(pivot).to_bitmask();
    let high = load(simd, keys, vector + 1).simd_gt(pivot).to_bitmask();
    start + (low | high << lanes::<S>()).trailing_zeros() as usize
}

#[inline(always)]
fn mask_where<S: Simd>(simd: S, test: impl Fn(usize) -> S::mask64s) -> u64 {
    shared_if_scalar(
        simd,
        #[inline(always)]
        || {
            // The running mask shifts, not each part: the compiler would gather the parts in a vector.
            let mut mask = 0;
            for pair in (0..SLOTS / lanes::<S>() / 2).rev() {
                let [low, high] = [test(2 * pair).to_bitmask(), test(2 * pair + 1).to_bitmask()];
                mask = mask << (2 * lanes::<S>()) | (low | high << lanes::<S>());
            }
            mask
        },
    )
}

#[inline(always)]
pub fn above<S: Simd>(simd: S, keys: &Keys, pivot: i64) -> u64 {
    mask_where(
        simd,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_gt(pivot),
    )
}

#[inline(always)]
pub fn equal<S: Simd>(simd: S, keys: &Keys, wanted: i64) -> u64 {
    mask_where(
        simd,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_eq(wanted),
    )
}

#[inline(always)]
pub fn below_unsigned<S: Simd>(simd: S, values: &[u64; SLOTS], limit: u64) -> u64 {
    mask_where(
        simd,
        #[inline(always)]
        |vector| {
            let values = &values[vector * lanes::<S>()..][..lanes::<S>()];
            S::u64s::from_slice(simd, values).simd_lt(limit)
        },
    )
}

/// Whether none of the first `len` keys, at most 63, is above its successor.
#[inline(always)]
pub fn ascends<S: Simd>(simd: S, keys: &Keys, len: usize) -> bool {
    shared_if_scalar(
        simd,
        #[inline(always)]
        || {
            let pairs = first_slots(len) >> 1;
            for vector in 0..SLOTS / lanes::<S>() {
                let this = load(simd, keys, vector);
                let falls = this.simd_gt(this.slide::<1>(load(simd, keys, vector + 1)));
                if falls.to_bitmask() & pairs >> (vector * lanes::<S>()) != 0 {
                    return false;
                }
            }
            true
        },
    )
}

/// The lowest and the highest of the first `len` keys, of which there is at least one.
#[inline(always)]
pub fn range<S: Simd>(simd: S, keys: &Keys, len: usize) -> (i64, i64) {
    shared_if_scalar(
        simd,
        #[inline(always)]
        || {
            let first = S::i64s::splat(simd, keys[0]);
            let (mut low, mut high) = (first, first);
            for vector in 0..SLOTS / lanes::<S>() {
                let in_use = slot_numbers(simd, vector).simd_lt(len as i64);
                let keys = in_use.select(load(simd, keys, vector), first);
                (low, high) = (low.min(keys), high.max(keys));
            }
            (low.reduce_min(), high.reduce_max())
        },
    )
}
