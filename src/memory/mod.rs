//! Where every byte of a queue comes from. Nothing here grows by copying more than one page or a
//! directory of pages, so no call stalls on the queue's size.
//!
//! Each container counts its own bytes, and its owner adds them up.

mod boxed;
mod chunks;
mod heap;
#[cfg(unix)]
mod mapping;
mod pages;
mod pool;
mod slab;
mod table;

pub use boxed::Boxed;
#[cfg(feature = "capi")]
pub use heap::PADDING;
pub use heap::{Block, Heap, Hooks};
pub use pool::{Pool, Relocate};
pub use slab::{Slab, Slot};
pub use table::{Index, NONE, Table};

/// The allocator refused, or the size asked for cannot exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoMemory;

/// The rest of a reservation, which is called once.
type Then<'a> = &'a mut dyn FnMut() -> Result<(), NoMemory>;

fn once(then: impl FnOnce() -> Result<(), NoMemory>) -> impl FnMut() -> Result<(), NoMemory> {
    let mut then = Some(then);
    move || then.take().map_or(Err(NoMemory), |then| then())
}

const CACHE_LINE: usize = 64;
/// System blocks of this size or more are laid on huge pages, to spare large queues TLB misses.
const HUGE_PAGE: usize = 2 << 20;

/// Starts to load `bytes` bytes into the cache. Only a hint: any address will do.
#[inline]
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
