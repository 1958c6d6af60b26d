//! A stable bounded priority queue with a C ABI. `include/sbpq.h` is its reference.
//!
//! Each layer knows only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `ffi` | Checks arguments and writes outputs. Its doc comments become the header. |
//! | `handle` | Locks, waits, and runs callbacks. |
//! | `queue` | The rules: admission, limits, ids, tenants, weights, counters. |
//! | `order` | A double-ended ordered set. |
//! | `kernels`, `memory`, `types` | Vector code, allocation, the C types. |

#![warn(clippy::undocumented_unsafe_blocks)]

mod ffi;
mod handle;
mod kernels;
mod memory;
mod order;
mod queue;
mod types;

pub use ffi::*;
pub use handle::Handle;
pub use types::*;

/// Panics if the queue's structure is broken. For tests: O(n), and not in the C library.
///
/// # Safety
/// As for `sbpq_len`.
#[doc(hidden)]
pub unsafe fn check_invariants(queue: *const Handle) {
    // SAFETY: promised by the caller.
    if let Some(handle) = unsafe { queue.as_ref() } {
        _ = handle.read(|queue| {
            queue.check_invariants();
            Ok(())
        });
    }
}
