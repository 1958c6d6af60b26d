//! Calls on entries in the middle of the queue.

use super::arguments::{Out, handle, status};
use crate::handle::Handle;
use crate::queue::Refusal;
use crate::types::*;
use std::ffi::c_void;

/// Copies the entry with this id and leaves it queued, or gives SBPQ_NOT_FOUND. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get(queue: *const Handle, id: Id, out: *mut Entry) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out) = unsafe { (handle(queue)?, Out::new(out)?) };
        queue.read(|queue| queue.get(id).map(|entry| out.set(entry)))
    })
}

/// Takes out the entry with this id, and hands it back in `*out`, or drops it if `out` is NULL.
///
/// SBPQ_NOT_FOUND says only that it has left: another thread may still be using or dropping its
/// payload. O(log n), however many entries have its priority.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_cancel(queue: *mut Handle, id: Id, out: *mut Entry) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out) = unsafe { (handle(queue)?, Out::optional(out)) };
        queue.cancel(id, out.map(|out| move |entry| out.set(entry)))
    })
}

/// Moves the entry with this id behind all that have the new priority. It gets a new sequence, and
/// keeps its id, tenant and weight. Nothing is evicted. If the priority is the one it has, nothing
/// changes and nothing is counted.
///
/// Can give SBPQ_NOT_FOUND and SBPQ_NO_MEMORY. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_reprioritize(queue: *mut Handle, id: Id, priority: u64) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue) }?.reprioritize(id, priority))
}

/// Calls `predicate` once for each entry, and drops those for which it returns non-zero, neither in
/// any promised order. `*count` says how many; `count` may be NULL.
///
/// The predicate runs with the queue locked, and must not free the payload. From it, sbpq_len and
/// sbpq_capacity answer as they did before this call, and any other valid call on this queue gives
/// SBPQ_BUSY.
///
/// Can give SBPQ_NO_MEMORY. O(n), and O(log n) for each entry dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_remove_if(
    queue: *mut Handle,
    predicate: Option<unsafe extern "C" fn(context: *mut c_void, entry: *const Entry) -> i32>,
    context: *mut c_void,
    count: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, count) = unsafe { (handle(queue)?, Out::optional(count)) };
        let predicate = predicate.ok_or(Refusal::InvalidArgument)?;
        // SAFETY: the caller's contract.
        let chosen = |entry: &Entry| unsafe { predicate(context, entry) != 0 };
        let give_count = |removed| _ = count.map(|count| count.set(removed));
        queue
            .remove_if(chosen, give_count)
            .inspect_err(|_| give_count(0))
    })
}
