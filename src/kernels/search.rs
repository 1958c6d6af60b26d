//! Compares of many keys with one value. Bit `i` of a mask stands for key `i`.

use super::{Keys, SLOTS, is_scalar, lanes, load, slots_of};
use fearless_simd::prelude::*;
use std::hint::select_unpredictable;

/// How many of the sorted keys are not above the pivot. The last must be above it.
#[inline(always)]
pub fn count_not_above<S: Simd>(simd: S, keys: &[i64; 16], pivot: i64) -> usize {
    if lanes::<S>() == 2 {
        let halve = |start: usize, len: usize| {
            select_unpredictable(keys[start + len - 1] > pivot, start, start + len)
        };
        return halve(halve(halve(halve(0, 8), 4), 2), 1);
    }
    let mask = mask_of_16(
        0,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_gt(pivot),
    );
    (mask | 1 << 15).trailing_zeros() as usize
}

/// Narrowing first saves moves out of the vector registers.
#[inline(always)]
fn mask_of_16<S: Simd, M>(group: usize, test: impl Fn(usize) -> M) -> u64
where
    M: fearless_simd::MaskNarrow<S>,
{
    let pairs = 16 / M::LEN / 2;
    let mut mask = 0;
    for pair in (0..pairs).rev() {
        let first = 2 * (group * pairs + pair);
        mask = mask << (2 * M::LEN) | test(first).narrow(test(first + 1)).to_bitmask();
    }
    mask
}

/// Looks only at the first `width` keys: 16, 32 or 64.
#[inline(always)]
fn mask_where<S: Simd>(width: usize, test: impl Fn(usize) -> S::mask64s + Copy) -> u64 {
    let mut mask = mask_of_16(0, test);
    if width > 16 {
        mask |= mask_of_16(1, test) << 16;
    }
    if width > 32 {
        mask |= (mask_of_16(2, test) | mask_of_16(3, test) << 16) << 32;
    }
    mask
}

/// Out of line: scalar code is too long to copy into each caller.
#[inline(never)]
fn scalar_mask_where(keys: &Keys, width: usize, test: impl Fn(i64) -> bool) -> u64 {
    let eights = keys[..width].as_chunks::<8>().0.iter().rev();
    eights.fold(0, |mask, eight| {
        (eight.iter().rev()).fold(mask, |mask, &key| 2 * mask + u64::from(test(key)))
    })
}

/// Of the first `width` keys: 16, 32 or 64.
#[inline(always)]
pub fn above<S: Simd>(simd: S, keys: &Keys, width: usize, pivot: i64) -> u64 {
    if is_scalar(simd) {
        return scalar_mask_where(keys, width, move |key| key > pivot);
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
        return scalar_mask_where(keys, SLOTS, move |key| key == wanted);
    }
    mask_where::<S>(
        SLOTS,
        #[inline(always)]
        |vector| load(simd, keys, vector).simd_eq(wanted),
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
