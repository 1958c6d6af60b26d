//! Stable sorting without branches: a key's rank is the number of keys that come before it.
//!
//! What is counted is a 32-bit number: one digit of the key, above a tie-breaker. The top digit
//! nearly always settles the order. If not, all digits are ranked in turn, the lowest first.

use super::{Keys, SLOTS, lanes, load, range, slot_numbers};
use fearless_simd::{i32x16, prelude::*};

const TIE_BITS: u32 = SLOTS.ilog2();
const DIGIT_BITS: u32 = i32::BITS - 1 - TIE_BITS;
const GROUP: usize = 16;

#[repr(align(64))]
pub struct Ranks(pub [i32; SLOTS]);

/// Gives `sort` the ranks of the first `len` keys, 1 to 63 of them. The rest of their last eight
/// rank after them.
///
/// `sort` is also told whether the ranks are a guess. It must then check them, and say if they
/// held. If not, it is called again.
#[inline(always)]
pub fn rank<S: Simd>(simd: S, keys: &Keys, len: usize, mut sort: impl FnMut(&Ranks, bool) -> bool) {
    let (low, high) = range(simd, keys, len);
    let bits = u64::BITS - high.abs_diff(low).leading_zeros();
    let top = bits.saturating_sub(DIGIT_BITS);
    let (mut shift, mut is_guess) = (top, top > 0);
    let mut ranks = SLOT_ORDER;
    loop {
        rank_digit(simd, keys, len, (low, shift), &mut ranks);
        if shift < top {
            shift = top.min(shift + DIGIT_BITS);
        } else if sort(&ranks, is_guess) {
            return;
        } else {
            (shift, is_guess) = (0, false);
        }
    }
}

const SLOT_ORDER: Ranks = {
    let (mut ranks, mut slot) = ([0; SLOTS], 0);
    while slot < SLOTS {
        ranks[slot] = slot as i32;
        slot += 1;
    }
    Ranks(ranks)
};

/// Ranks by one digit of `key - low`. The old ranks break ties.
#[inline(always)]
fn rank_digit<S: Simd>(
    simd: S,
    keys: &Keys,
    len: usize,
    (low, shift): (i64, u32),
    ranks: &mut Ranks,
) {
    let mut numbers = Ranks([0; SLOTS]);
    let width = 2 * lanes::<S>();
    let pairs = numbers
        .0
        .chunks_exact_mut(width)
        .zip(ranks.0.chunks_exact(width));
    for (pair, (numbers, ranks)) in pairs.enumerate() {
        let mut digits = [S::i64s::splat(simd, 0); 2];
        for (vector, digits) in (2 * pair..).zip(&mut digits) {
            let scaled = ((load(simd, keys, vector) - low).cast_unsigned() >> shift).cast_signed();
            let in_use = slot_numbers(simd, vector).simd_lt(len as i64);
            *digits = in_use.select(scaled, S::i64s::splat(simd, -1));
        }
        let digits = digits[0].narrow(digits[1]) & ((1 << DIGIT_BITS) - 1);
        (digits << TIE_BITS | S::i32s::from_slice(simd, ranks)).store_slice(numbers);
    }
    match len.div_ceil(GROUP) {
        1 => count::<S, 1>(simd, &numbers, len, ranks),
        2 => count::<S, 2>(simd, &numbers, len, ranks),
        3 => count::<S, 3>(simd, &numbers, len, ranks),
        _ => count::<S, 4>(simd, &numbers, len, ranks),
    }
}

#[inline(always)]
fn count<S: Simd, const GROUPS: usize>(simd: S, numbers: &Ranks, len: usize, ranks: &mut Ranks) {
    let numbers = &numbers.0[..GROUPS * GROUP];
    let mut counts = [i32x16::splat(simd, 0); GROUPS];
    for &rival in numbers.iter().take(len.next_multiple_of(8)) {
        for (count, group) in counts.iter_mut().zip(numbers.chunks_exact(GROUP)) {
            *count -= i32x16::from_slice(simd, group).simd_gt(rival).to_vector();
        }
    }
    for (count, ranks) in counts.iter().zip(ranks.0.chunks_exact_mut(GROUP)) {
        count.store_slice(ranks);
    }
}
