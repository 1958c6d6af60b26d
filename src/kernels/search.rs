//! Compares of many keys with one value. Bit `i` of a mask stands for key `i`.

use super::{GROUP, Keys, SLOTS, first_slots};
use fearless_simd::{i64x4, i64x8, mask64x4, mask64x8, prelude::*, u8x64, u64x8};

/// How many of the keys, a whole number of groups, are above the pivot.
#[inline(always)]
pub fn count_above<S: Simd>(simd: S, keys: &[i64], pivot: i64) -> usize {
    let pivot = i64x4::splat(simd, pivot);
    let mut negated = i64x4::splat(simd, 0);
    for keys in keys.chunks_exact(4) {
        negated += i64x4::from_slice(simd, keys).simd_gt(pivot).to_vector();
    }
    -negated.reduce_sum() as usize
}

#[inline(always)]
fn mask_where<S: Simd>(simd: S, keys: &[i64], test: impl Fn(i64x8<S>) -> mask64x8<S>) -> u64 {
    let mut mask = 0;
    for (index, keys) in keys.chunks_exact(8).enumerate() {
        mask |= test(i64x8::from_slice(simd, keys)).to_bitmask() << (8 * index);
    }
    mask
}

#[inline(always)]
pub fn above<S: Simd>(simd: S, keys: &Keys, pivot: i64) -> u64 {
    mask_where(
        simd,
        keys,
        #[inline(always)]
        |keys| keys.simd_gt(pivot),
    )
}

#[inline(always)]
pub fn equal<S: Simd>(simd: S, keys: &[i64], wanted: i64) -> u64 {
    mask_where(
        simd,
        keys,
        #[inline(always)]
        |keys| keys.simd_eq(wanted),
    )
}

/// The values below the limit. Quickest when there is none.
#[inline(always)]
pub fn below_unsigned<S: Simd>(simd: S, values: &[u64; SLOTS], limit: u64) -> u64 {
    let mut mask = 0;
    for (index, values) in values.chunks_exact(8).enumerate() {
        mask |= u64x8::from_slice(simd, values).simd_lt(limit).to_bitmask() << (8 * index);
    }
    mask
}

/// Whether none of the first `len` keys, 1 to 63 of them, is above its successor.
#[inline(always)]
pub fn ascends<S: Simd>(simd: S, keys: &Keys, len: usize) -> bool {
    let pairs = first_slots(len - 1);
    for at in [0, 8, 16, 24, 32, 40, 48, 55] {
        let (this, next) = (&keys[at..at + 8], &keys[at + 1..at + 9]);
        let falls = i64x8::from_slice(simd, this).simd_gt(i64x8::from_slice(simd, next));
        if (falls.to_bitmask() << at) & pairs != 0 {
            return false;
        }
    }
    true
}

/// The lowest and the highest of the first `len` keys, of which there is at least one.
#[inline(always)]
pub fn range<S: Simd>(simd: S, keys: &Keys, len: usize) -> (i64, i64) {
    let first = i64x4::splat(simd, keys[0]);
    let (mut low, mut high) = (first, first);
    let mut lanes = i64x4::from_slice(simd, &[0, 1, 2, 3]);
    for group in keys.chunks_exact(GROUP).take(len.div_ceil(GROUP)) {
        let mut vectors = [first; 4];
        for (vector, keys) in vectors.iter_mut().zip(group.chunks_exact(4)) {
            let live: mask64x4<S> = lanes.simd_lt(len as i64);
            *vector = live.select(i64x4::from_slice(simd, keys), first);
            lanes += 4;
        }
        let [a, b, c, d] = vectors;
        low = low.min(a.min(b).min(c.min(d)));
        high = high.max(a.max(b).max(c.max(d)));
    }
    (low.reduce_min(), high.reduce_max())
}

/// Where the byte first stands, or 64.
#[inline(always)]
pub fn position_of<S: Simd>(simd: S, bytes: &[u8], wanted: u8) -> usize {
    let found = u8x64::from_slice(simd, &bytes[..SLOTS]).simd_eq(wanted);
    found.to_bitmask().trailing_zeros() as usize
}
