//! A stable bounded priority queue: the lowest priority leaves first, ties leave first in, first out,
//! and a full queue keeps the best entries.
//!
//! ```
//! use sbpq::{Queue, Refusal};
//!
//! let mut queue = Queue::new(2);
//! queue.push(7, "report")?;
//! queue.push(1, "checkout")?;
//! queue.push(3, "search")?; // evicts the report
//! assert_eq!(queue.push(9, "crawl").unwrap_err().value, "crawl");
//! assert_eq!(queue.pop().unwrap().value, "checkout");
//! # Ok::<(), Refusal>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Give an entry an id, a key, a tenant, a weight or an expiry | [`Push`] |
//! | Share the queue fairly among tenants, or simulate time | [`Options`] |
//! | Hear of entries that are evicted, replaced or expired | [`Queue::reporting`] |
//! | Rank by floats or signed integers, or highest first | [`Number`], [`Queue::push_batch`] |
//! | Wait, from several threads | [`SharedQueue`] |
//!
//! The default feature `capi` adds the C interface, whose reference is `include/sbpq.h`. A Rust
//! program needs none of it, and builds sooner with `default-features = false`.

// Each layer knows only those below it:
//
//   ffi              checks arguments and writes outputs; its doc comments become the header
//   handle           locks, waits and runs callbacks
//   sync             sleeps and wakes, for `handle` and for `SharedQueue`
//   api              owns values and keys
//   batch            pushes columns of numbers
//   rules            admission, limits, ids, keys, tenants, time, counters, the line of waiters
//   order, index     ordered sets and hash tables
//   kernels, memory  vector code and allocation

#![warn(clippy::undocumented_unsafe_blocks)]
// The lower layers have parts that only the C interface uses. The default build finds dead code.
#![cfg_attr(not(feature = "capi"), allow(dead_code, unused_imports, unused_macros))]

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

pub use api::{
    Departures, Drain, DropReason, Entry, EntryRef, Id, IntoIter, Iter, MAX_SEQUENCE, Move, NoKey,
    Obstacle, Options, Pop, Probe, Push, PushError, Pushed, Queue, Refusal, Report, Reporting,
    SavedQueue, SavedTenant, Stats, TenantStats, Ticket, Values, simd,
};
pub use batch::{Direction, Number};
pub use sync::SharedQueue;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// The C interface, for Rust code that must speak it. `include/sbpq.h` is its reference.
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
        let check = |queue: &crate::rules::Queue| {
            queue.check_invariants();
            Ok(())
        };
        // SAFETY: promised by the caller.
        _ = unsafe { queue.as_ref().map(|handle| handle.read(check)) };
    }
}
