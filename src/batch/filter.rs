//! Finds the numbers that may beat a priority, a vector at a time and without converting any.
//!
//! Whatever the type and the direction, the bit patterns of such numbers lie in one range, which may
//! wrap around: a [`Window`]. For `i32` below 5 it runs from `0x8000_0000` through `0xffff_ffff` to 4.
//! So one integer test serves them all. A window may hold too much, such as the NaNs of one sign, but
//! never too little.

use crate::kernels::{SLOTS, turns};
use crate::memory::prefetch;
use fearless_simd::prelude::*;

/// How many blocks ahead the numbers are fetched while admissions are made. A stretch of refusals is
/// left to the CPU's own prefetcher, which such hints slow down.
const READ_AHEAD: usize = 8;
/// How many blocks are tested together where hopefuls are rare.
const SPAN: usize = 4;

type Block<B> = [B; SLOTS];

/// `len` bit patterns from `start` on, wrapping at the width of the number.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: u64,
    pub len: u64,
}

/// A signed integer that stands for the bits of a number.
pub trait Bits {
    fn from_low(bits: u64) -> Self;
}

impl Bits for i64 {
    fn from_low(bits: u64) -> Self {
        bits as Self
    }
}

impl Bits for i32 {
    fn from_low(bits: u64) -> Self {
        bits as Self
    }
}

/// A window, moved so that it starts at the lowest signed integer: AVX2 has no unsigned compare. All
/// its methods are inlined for the token.
struct Filter<S, V> {
    simd: S,
    shift: V,
    end: V,
}

impl<S: Simd, V: SimdInt<S, Element: Bits>> Filter<S, V> {
    const VECTORS: usize = SLOTS / V::LEN;

    #[inline(always)]
    fn new(simd: S, window: Window) -> Self {
        let lowest = 1_u64 << (8 * size_of::<V::Element>() - 1);
        Self {
            simd,
            shift: V::splat(simd, Bits::from_low(lowest.wrapping_sub(window.start))),
            end: V::splat(simd, Bits::from_low(lowest.wrapping_add(window.len))),
        }
    }

    #[inline(always)]
    fn shifted(&self, block: &Block<V::Element>, vector: usize) -> V {
        V::from_slice(self.simd, &block[vector * V::LEN..][..V::LEN]) + self.shift
    }

    /// Whether any number is in the window. Cheaper than `hopefuls`.
    #[inline(always)]
    fn has_hopefuls<const BLOCKS: usize>(&self, blocks: &[Block<V::Element>; BLOCKS]) -> bool {
        let mut least = self.end;
        let mut found = least.simd_lt(self.end);
        for block in blocks.iter().take(turns(self.simd, BLOCKS)) {
            for vector in 0..Self::VECTORS {
                let shifted = self.shifted(block, vector);
                // A minimum saves an instruction, but only AVX-512 has one for 64 bits.
                if size_of::<V::Element>() == 4 || V::LEN == 8 {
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
    fn hopefuls(&self, block: &Block<V::Element>) -> u64 {
        // The running mask shifts, not each part: the compiler would gather the parts in a vector.
        let mut mask = 0;
        for vector in (0..turns(self.simd, Self::VECTORS)).rev() {
            let found = self.shifted(block, vector).simd_lt(self.end);
            mask = mask << V::LEN | found.to_bitmask();
        }
        mask
    }
}

/// Skips the blocks from `start` on that have nothing in the window. Gives where the next block starts,
/// and a bit for each of its numbers that may be in it. It tests `singly` blocks one by one before it
/// turns to spans.
#[inline(always)] // For the token.
pub fn next_hopefuls<S: Simd, V: SimdInt<S, Element: Bits>>(
    simd: S,
    numbers: &[V::Element],
    mut start: usize,
    window: Option<Window>,
    mut singly: usize,
) -> (usize, u64) {
    let missing = |start: usize| SLOTS.saturating_sub(numbers.len() - start) as u32;
    let (Some(window), Some(last)) = (window, numbers.last_chunk()) else {
        return (start, u64::MAX.unbounded_shr(missing(start)));
    };
    let filter = Filter::<S, V>::new(simd, window);
    loop {
        let blocks = numbers[start..].as_chunks().0;
        for block in blocks.iter().take(singly) {
            if filter.has_hopefuls(std::array::from_ref(block)) {
                prefetch(
                    std::ptr::from_ref(block).wrapping_add(READ_AHEAD),
                    size_of_val(block),
                );
                return (start, filter.hopefuls(block));
            }
            start += SLOTS;
        }
        let Some(rest @ [_, ..]) = blocks.get(singly..) else {
            // The last block overlaps numbers that are done.
            return (start, filter.hopefuls(last).unbounded_shr(missing(start)));
        };
        for span in rest.as_chunks::<SPAN>().0 {
            if filter.has_hopefuls(span) {
                break;
            }
            start += SPAN * SLOTS;
        }
        singly = SPAN;
    }
}
