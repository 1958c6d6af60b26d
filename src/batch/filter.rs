//! Finds the numbers that may beat a priority, a vector at a time and without converting any.
//!
//! Whatever the type and the direction, the bit patterns of such numbers lie in one range, which may
//! wrap around: a [`Window`]. For `i32` below 5 it runs from `0x8000_0000` through `0xffff_ffff` to 4.
//! So one integer test serves them all. A window may hold too much, such as the NaNs of one sign, but
//! never too little.

use super::Direction;
use crate::kernels::SLOTS;
use fearless_simd::prelude::*;

pub type Block<N> = [N; SLOTS];

/// `len` bit patterns from `start` on, wrapping at the width of the number.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: u64,
    pub len: u64,
}

/// What the filter needs of a number type. It cannot be named outside the crate, which seals `Number`.
pub trait Filtered: Sized {
    /// A vector of signed integers of the number's width.
    type Bits<S: Simd>: SimdInt<S>;

    fn load<S: Simd>(simd: S, numbers: &[Self]) -> Self::Bits<S>;

    /// Keeps the low bits.
    fn splat<S: Simd>(simd: S, bits: u64) -> Self::Bits<S>;

    /// Holds every number whose priority is below `bound`. `None` if that is all of them.
    fn window(bound: u64, direction: Direction) -> Option<Window>;
}

/// A window, moved so that it starts at the lowest signed integer: AVX2 has no unsigned compare.
pub struct Filter<S: Simd, N: Filtered> {
    simd: S,
    shift: N::Bits<S>,
    end: N::Bits<S>,
}

impl<S: Simd, N: Filtered> Filter<S, N> {
    const LANES: usize = <N::Bits<S>>::LEN;
    const VECTORS: usize = SLOTS / Self::LANES;

    #[inline(always)]
    pub fn new(simd: S, window: Window) -> Self {
        let lowest = 1_u64 << (8 * size_of::<N>() - 1);
        Self {
            simd,
            shift: N::splat(simd, lowest.wrapping_sub(window.start)),
            end: N::splat(simd, lowest.wrapping_add(window.len)),
        }
    }

    #[inline(always)]
    fn shifted(&self, block: &Block<N>, vector: usize) -> N::Bits<S> {
        N::load(self.simd, &block[vector * Self::LANES..][..Self::LANES]) + self.shift
    }

    /// Whether any number is in the window. Cheaper than `hopefuls`.
    #[inline(always)]
    pub fn has_hopefuls<const BLOCKS: usize>(&self, blocks: &[Block<N>; BLOCKS]) -> bool {
        let mut least = self.end;
        let mut found = least.simd_lt(self.end);
        for block in blocks {
            for vector in 0..Self::VECTORS {
                let shifted = self.shifted(block, vector);
                // A minimum saves an instruction, but only AVX-512 has one for 64 bits.
                if size_of::<N>() == 4 || Self::LANES == 8 {
                    least = least.min(shifted);
                } else {
                    found |= shifted.simd_lt(self.end);
                }
            }
        }
        (found | least.simd_lt(self.end)).any_true()
    }

    /// A bit for each number in the window.
    #[inline(always)]
    pub fn hopefuls(&self, block: &Block<N>) -> u64 {
        // The running mask shifts, not each part: the compiler would gather the parts in a vector.
        let mut mask = 0;
        for vector in (0..Self::VECTORS).rev() {
            let found = self.shifted(block, vector).simd_lt(self.end);
            mask = mask << Self::LANES | found.to_bitmask();
        }
        mask
    }
}
