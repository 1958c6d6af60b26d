//! Where every byte of a queue comes from. Nothing here grows by copying, so no call stalls on the
//! queue's size.

mod heap;
mod pool;
mod slab;

pub use heap::{Allocator, Block, Heap, Hooks};
pub use pool::Pool;
pub use slab::{Index, NONE, Slab, Slot};

/// The allocator refused, or the size asked for cannot exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoMemory;

const CACHE_LINE: usize = 64;

/// Starts to load `bytes` bytes into the cache. Only a hint: any address will do.
#[inline(always)]
pub fn prefetch<T>(start: *const T, bytes: usize) {
    for offset in (0..bytes).step_by(CACHE_LINE) {
        let _line = start.cast::<i8>().wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and every x86-64 has the instruction.
        unsafe {
            core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_line);
        }
    }
}
