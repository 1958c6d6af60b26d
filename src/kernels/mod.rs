//! Searching, shifting and ranking of small tables, each written once for every vector level.
//!
//! Keys are signed, because AVX2 has no unsigned 64-bit compare. A function that takes a `simd`
//! token is inlined into a caller that was compiled for that level: see [`dispatch`].

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod level;
mod rank;
mod search;
mod table;

pub use fearless_simd::Simd;
pub use level::Level;
pub(crate) use level::{call_on_level, compile_for_level, dispatch};
pub use rank::rank;
pub use search::{above, ascends, below_unsigned, equal, first_above, range};
pub use table::{Place, Row, Table};

use fearless_simd::prelude::*;

/// The most keys that a kernel takes, so that one word has a bit for each.
pub const SLOTS: usize = 64;

pub type Keys = [i64; SLOTS];

/// How many keys a vector holds.
#[inline(always)]
const fn lanes<S: Simd>() -> usize {
    S::i64s::LEN
}

/// Inlines a kernel, unless it is scalar code, which is too long to copy into each caller.
#[inline(always)]
fn shared_if_scalar<S: Simd, T>(simd: S, kernel: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn shared<T>(kernel: impl FnOnce() -> T) -> T {
        kernel()
    }
    match simd.level() {
        fearless_simd::Level::Fallback(_) => shared(kernel),
        _ => kernel(),
    }
}

/// The keys of the vector with this number, which wraps, so that it needs no bounds check.
#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, keys: &[i64; N], vector: usize) -> S::i64s {
    S::i64s::from_slice(simd, &keys[vector * lanes::<S>() % N..][..lanes::<S>()])
}

/// The slots that the lanes of a vector stand for.
#[inline(always)]
fn slot_numbers<S: Simd>(simd: S, vector: usize) -> S::i64s {
    #[repr(align(64))]
    struct Aligned(Keys);
    static NUMBERS: Aligned = {
        let (mut numbers, mut slot) = ([0; SLOTS], 0);
        while slot < SLOTS {
            numbers[slot] = slot as i64;
            slot += 1;
        }
        Aligned(numbers)
    };
    load(simd, &NUMBERS.0, vector)
}

/// The vector that starts one key before `this`.
#[inline(always)]
fn one_back<S: Simd>(previous: S::i64s, this: S::i64s) -> S::i64s {
    match lanes::<S>() {
        8 => previous.slide::<7>(this),
        4 => previous.slide::<3>(this),
        _ => previous.slide::<1>(this),
    }
}

/// A vector that starts with the wanted keys, in order.
#[inline(always)]
fn to_front<S: Simd>(keys: S::i64s, wanted: S::mask64s) -> S::i64s {
    match lanes::<S>() {
        2 => wanted.select(keys, keys.reverse()),
        _ => keys.compress(wanted),
    }
}

/// A mask of the first `len` slots, for `len` under 64.
#[inline(always)]
pub fn first_slots(len: usize) -> u64 {
    (1 << len) - 1
}

/// The slots in a mask, lowest first.
#[inline(always)]
pub fn slots_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(slot)
    })
}
