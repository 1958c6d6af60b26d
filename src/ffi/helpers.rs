//! Calls that need no queue.

use crate::batch::{Direction::LowestFirst, Number};
use crate::kernels::Level;
use crate::types::*;
use std::ffi::c_char;

/// The priority that sorts as this signed integer does. For highest first, push `~priority`. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_priority_from_i64(value: i64) -> u64 {
    value.to_priority(LowestFirst)
}

/// Undoes sbpq_priority_from_i64. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_priority_to_i64(priority: u64) -> i64 {
    i64::from_priority(priority, LowestFirst)
}

/// The priority that sorts as this double does. -0.0 ties with 0.0, and any NaN gives UINT64_MAX, the
/// worst. For highest first, pass `-value`. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_priority_from_f64(value: f64) -> u64 {
    value.to_priority(LowestFirst)
}

/// Undoes sbpq_priority_from_f64. UINT64_MAX gives a NaN. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_priority_to_f64(priority: u64) -> f64 {
    f64::from_priority(priority, LowestFirst)
}

/// A short English text for any status. It is static, and never NULL. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_status_message(status: Status) -> *const c_char {
    let message = match status {
        SBPQ_OK => c"ok",
        SBPQ_FULL => c"the queue is full",
        SBPQ_EMPTY => c"the queue has no entry to give",
        SBPQ_OVER_QUOTA => c"the tenant has reached its quota",
        SBPQ_NOT_FOUND => c"no queued entry has this id or key",
        SBPQ_TIMEOUT => c"the wait timed out",
        SBPQ_CLOSED => c"the queue is closed",
        SBPQ_DUPLICATE => c"an entry with this key, or this priority and sequence, is queued",
        SBPQ_EXPIRED => c"the entry has already expired",
        SBPQ_TOO_HEAVY => c"the next entry weighs more than the pop allows",
        SBPQ_INVALID_ARGUMENT => c"invalid argument",
        SBPQ_NO_MEMORY => c"out of memory",
        SBPQ_BUSY => c"the queue was called from its own predicate",
        _ => c"unknown status",
    };
    message.as_ptr()
}

/// The version of the library that is loaded, as a static "major.minor.patch". O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The vector instructions in use, for diagnosis: a static "avx512", "avx2", "neon" or "portable".
///
/// It is the best that the CPU has, unless the environment variable SBPQ_SIMD, which is read once,
/// names a lower one. Any other value has no effect. O(1).
#[unsafe(no_mangle)]
pub extern "C" fn sbpq_simd() -> *const c_char {
    Level::chosen().name().as_ptr()
}
