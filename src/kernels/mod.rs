//! Searching and ranking of small arrays of numbers, each written once for every vector level.
//!
//! Keys are signed, because AVX2 has no unsigned 64-bit compare. A function that takes a `simd`
//! token is inlined into a caller that was compiled for that level: see [`dispatch`].

mod level;
mod rank;
mod search;

pub use fearless_simd::Simd;
pub use level::Level;
pub(crate) use level::{compile_for_level, dispatch};
pub use rank::rank;
pub use search::{above, ascends, below_unsigned, count_above, equal, position_of, range};

/// The keys that a kernel looks at in one step.
pub const GROUP: usize = 16;
/// The most keys that a kernel takes, so that one word has a bit for each.
pub const SLOTS: usize = 64;

pub type Keys = [i64; SLOTS];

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
