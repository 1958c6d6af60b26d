//! Changes to entries in the middle of the queue.

use super::arguments::{entry_out, handle, require, status};
use crate::handle::{Handle, Out};
use crate::rules::{Move, Refusal};
use crate::types::*;
use std::ffi::c_void;
use std::ptr;

/// Takes out the entry with this id, and hands it back in `*out`, or drops it if `out` is NULL.
///
/// SBPQ_NOT_FOUND says only that it has left: another thread may still be using or dropping its
/// payload. O(log n), however many entries have its priority.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_cancel(queue: *mut Handle, id: Id, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match handle(queue) {
            Ok(queue) => queue.cancel(id, entry_out(out).ok()),
            Err(refusal) => refusal as Status,
        }
    }
}

/// Moves the entry with this id behind all that have the new priority. It gets a new sequence, and
/// keeps its id, tenant, weight, key and expiry. Nothing is evicted. If the priority is the one it has,
/// nothing changes and nothing is counted.
///
/// Can give SBPQ_NOT_FOUND and SBPQ_NO_MEMORY. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_reprioritize(queue: *mut Handle, id: Id, priority: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match handle(queue) {
            Ok(queue) => queue.reprioritize(id, priority),
            Err(refusal) => refusal as Status,
        }
    }
}

/// sbpq_reprioritize with either or both of two flags. With SBPQ_IF_BETTER only a lower priority moves
/// the entry; any other still gives SBPQ_OK. With SBPQ_KEEP_SEQUENCE the entry keeps its sequence, or
/// stays where it is with SBPQ_DUPLICATE if another has that sequence at the new priority. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_reprioritize_with(
    queue: *mut Handle,
    id: Id,
    priority: u64,
    flags: u32,
) -> Status {
    let how = Move {
        if_better: flags & SBPQ_IF_BETTER != 0,
        keep_sequence: flags & SBPQ_KEEP_SEQUENCE != 0,
    };
    status(|| {
        require(flags & !(SBPQ_IF_BETTER | SBPQ_KEEP_SEQUENCE) == 0)?;
        // SAFETY: the caller's contract.
        unsafe { handle(queue) }?.reprioritize_with(id, priority, how)
    })
}

/// Calls `predicate` once for each entry, and drops those for which it returns non-zero, neither in
/// any promised order. `*count` says how many; `count` may be NULL.
///
/// The predicate runs with the queue locked, and must not free the payload. From it, sbpq_len and
/// sbpq_capacity answer as they did before this call, sbpq_now works, and any other valid call on this
/// queue gives SBPQ_BUSY.
///
/// Can give SBPQ_NO_MEMORY. O(n), and O(log n) for each entry dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_remove_if(
    queue: *mut Handle,
    predicate: Option<unsafe extern "C" fn(context: *mut c_void, entry: *const Entry) -> i32>,
    context: *mut c_void,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's contract. The rules' entry has the layout of C's.
    status(|| unsafe {
        let (queue, predicate) = (handle(queue)?, predicate.ok_or(Refusal::InvalidArgument)?);
        queue.remove_if(
            |entry| predicate(context, ptr::from_ref(entry).cast()) != 0,
            Out::optional(count),
        )
    })
}

/// Drops every entry of a tenant with SBPQ_DROP_REMOVED, in no promised order. Its quotas and share
/// stay. `*count` says how many; `count` may be NULL.
///
/// Can give SBPQ_NO_MEMORY. O(log n) for each entry dropped, and for tenant 0 also O(n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_remove_tenant(
    queue: *mut Handle,
    tenant: u64,
    count: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, count) = unsafe { (handle(queue)?, Out::optional(count)) };
        Out::set_if_wanted(count, 0);
        queue.change_and_drop(|queue, victims| {
            Out::set_if_wanted(count, queue.remove_tenant(tenant, victims)?);
            Ok(())
        })
    })
}
