//! A stable bounded priority queue: [`Queue`] for one thread, [`SharedQueue`] for many, and a C ABI
//! whose reference is `include/sbpq.h`.

#![warn(clippy::undocumented_unsafe_blocks)]

mod api;
mod batch;
mod clock;
#[cfg(feature = "capi")]
mod ffi;
#[cfg(feature = "capi")]
mod handle;
mod index;
mod kernels;
mod memory;
mod order;
mod rules;
mod sync;
#[cfg(feature = "capi")]
mod types;

pub use api::*;
pub use batch::{Direction, Number};
pub use sync::SharedQueue;

/// The C interface, as `include/sbpq.h` describes it.
#[cfg(feature = "capi")]
pub mod capi {
    pub use crate::ffi::*;
    pub use crate::handle::Handle;
    pub use crate::types::*;

    /// Panics if the queue's structure is broken. For tests: O(n), and not in the C library.
    ///
    /// # Safety
    /// As for `sbpq_len`.
    #[doc(hidden)]
    pub unsafe fn check_invariants(queue: *const Handle) {
        // SAFETY: promised by the caller.
        unsafe {
            _ = queue.as_ref().map(|handle| {
                handle.read(|queue| {
                    queue.check_invariants();
                    Ok(())
                })
            });
        }
    }
}
