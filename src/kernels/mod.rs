//! Searching, shifting and ranking of small arrays, each written once for every vector level.
//!
//! Keys are signed, because AVX2 has no unsigned 64-bit compare. A function that takes a `simd`
//! token is inlined into a caller that was compiled for that level: see [`dispatch`].

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod level;
mod rank;
mod search;
mod shift;

pub use fearless_simd::Simd;
pub use level::Level;
pub(crate) use level::{call_on_level, compile_for_level, dispatch};
pub use rank::{Ranks, rank};
pub use search::{above, count_not_above, equal, falls, range, try_count_not_above_each};
pub use shift::{SHORT, SlotList, close_gap, insert_falling, open_gap, replace_highest, store_key};

use fearless_simd::prelude::*;

/// The most keys that a kernel takes, so that one word has a bit for each.
pub const SLOTS: usize = 64;

pub type Keys = [i64; SLOTS];

/// Keys on the stack, whose vectors do not straddle cache lines.
#[repr(align(64))]
pub struct Column(pub Keys);

/// How many keys a vector holds.
#[inline(always)]
const fn lanes<S: Simd>() -> usize {
    S::i64s::LEN
}

#[inline(always)]
pub fn is_scalar<S: Simd>(simd: S) -> bool {
    matches!(simd.level(), fearless_simd::Level::Fallback(_))
}

/// The same value, but the compiler no longer knows where it came from, and so cannot rewrite the code
/// around it into something slower.
#[allow(unsafe_code)]
#[inline(always)]
pub fn opaque(mut _value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) _value, options(nomem, nostack, preserves_flags));
    }
    _value
}

/// A number of turns for a loop that scalar code would unroll into kilobytes, to no gain.
#[inline(always)]
pub fn turns<S: Simd>(simd: S, count: usize) -> usize {
    match is_scalar(simd) {
        true => count.min(opaque(count as u64) as usize),
        false => count,
    }
}

/// The keys of the vector with this number, which wraps, so that it needs no bounds check.
#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, keys: &[i64; N], vector: usize) -> S::i64s {
    S::i64s::from_slice(simd, &keys[vector * lanes::<S>() % N..][..lanes::<S>()])
}

#[inline(always)]
fn store<S: Simd, const N: usize>(keys: &mut [i64; N], vector: usize, values: S::i64s) {
    values.store_slice(&mut keys[vector * lanes::<S>() % N..][..lanes::<S>()]);
}

/// The slots in a mask, lowest first.
#[inline(always)]
pub fn slots_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let slot = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(slot)
        },
    )
}

/// The lowest slots of a mask, `most` of them at most.
#[inline(always)]
pub fn lowest(mut mask: u64, most: u32) -> u64 {
    while mask.count_ones() > most {
        mask ^= 1 << mask.ilog2();
    }
    mask
}
