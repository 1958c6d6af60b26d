//! The clock, and expiry.

use super::arguments::{handle, status};
use crate::clock;
use crate::handle::{Handle, Out};
use crate::types::*;

/// The time on the queue's clock, or on the monotonic clock if `queue` is NULL. See "Time". O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_now(queue: *const Handle) -> u64 {
    // SAFETY: the caller's contract.
    unsafe { handle(queue) }.map_or_else(|_| clock::monotonic(), Handle::now)
}

/// Moves the clock of a queue with SBPQ_MANUAL_CLOCK forward to `now`; an earlier time does not move it
/// back. Then it drops the entries that have expired, and wakes whoever can go on. It works on a closed
/// queue, and is invalid on the monotonic clock. O(log n) for each entry dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_time(queue: *mut Handle, now: u64) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let queue = unsafe { handle(queue) }?;
        queue.change_and_drop(|queue, victims| queue.set_time(now, victims))
    })
}

/// Drops the entries that have expired, also on a closed queue, and stores their number in `*count`.
/// `*next` becomes the time when the next one will, or 0 if none will: set an event loop's timer to it,
/// and call this again after on_ready. Either may be NULL. O(log n) for each entry dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_expire(
    queue: *mut Handle,
    count: *mut usize,
    next: *mut u64,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, count, next) =
            unsafe { (handle(queue)?, Out::optional(count), Out::optional(next)) };
        Out::set_if_wanted(count, 0);
        queue.change_and_drop(|queue, victims| {
            Out::set_if_wanted(count, queue.expire(victims));
            Out::set_if_wanted(next, queue.next_expiry().unwrap_or(0));
            Ok(())
        })
    })
}
