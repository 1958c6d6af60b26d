//! Pops.

use super::arguments::{entries_out, entry_out, handle, require, status};
use super::growable;
use crate::handle::{Handle, Out};
use crate::order::End;
use crate::rules::PopRequest;
use crate::types::*;

/// Hands back the best entry, or with SBPQ_FAIR_POPS the one whose turn it is. Gives SBPQ_EMPTY if
/// there is none, or SBPQ_CLOSED if the queue is also closed. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop(queue: *mut Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { pop(queue, End::Best, out) }
}

/// Hands back the worst entry, otherwise as sbpq_pop. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_worst(queue: *mut Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { pop(queue, End::Worst, out) }
}

#[inline(always)] // The end must be a constant.
unsafe fn pop(queue: *mut Handle, end: End, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match (handle(queue), entry_out(out)) {
            (Ok(queue), Ok(out)) => queue.pop(end, out),
            _ => SBPQ_INVALID_ARGUMENT,
        }
    }
}

/// Pops as sbpq_pop does, but waits up to `timeout_ns` for an entry, and then gives SBPQ_TIMEOUT. It
/// never gives SBPQ_EMPTY. See "Waiting". O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_wait(
    queue: *mut Handle,
    out: *mut Entry,
    timeout_ns: u64,
) -> Status {
    // SAFETY: the caller's contract.
    match unsafe { (handle(queue), entry_out(out)) } {
        (Ok(queue), Ok(out)) => queue.pop_wait(out, timeout_ns),
        _ => SBPQ_INVALID_ARGUMENT,
    }
}

/// Pops up to `max` entries whose priority is at most `limit`, best first: the timers that are due.
///
/// Gives SBPQ_EMPTY if there is none, or SBPQ_CLOSED if the queue is closed and empty. After SBPQ_OK,
/// `*count` is above 0 unless `max` is 0. All of them have left, so if handling one may cancel another,
/// pop one at a time. O(log n) for each entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_up_to(
    queue: *mut Handle,
    limit: u64,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match (handle(queue), entries_out(out, max), Out::new(count)) {
            (Ok(queue), Ok(out), Ok(count)) => queue.pop_up_to(limit, out, count),
            _ => SBPQ_INVALID_ARGUMENT,
        }
    }
}

/// Pops the next `max` entries that sbpq_pop would, or as many as there are, at one instant. The status
/// and `*count` are as for sbpq_pop_up_to. O(log n) for each entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_many(
    queue: *mut Handle,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue)?.pop_many(entries_out(out, max)?, Out::new(count)?) })
}

/// Pops between 1 and `max` entries at one instant, and can wait for the first. It stops short of an
/// entry that is not due, with SBPQ_DUE, or that would take the total over max_weight. `max` must not be
/// 0. `options` may be NULL.
///
/// If it pops nothing, `*count` is 0 and the status is the first of these that applies:
/// - SBPQ_TOO_HEAVY, without waiting: only its own weight keeps the next entry from being popped.
/// - SBPQ_CLOSED, without waiting: the queue is closed. Entries that are not yet due may be left.
/// - SBPQ_EMPTY: timeout_ns is 0.
/// - SBPQ_TIMEOUT: timeout_ns has passed.
///
/// With SBPQ_DUE it goes by priority even under SBPQ_FAIR_POPS, and wakes for whichever entry is due
/// first, including those pushed or moved while it sleeps. O(log n) for each entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_with(
    queue: *mut Handle,
    options: *const PopOptions,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let (queue, options) = (handle(queue)?, growable::read(options)?);
        require(max > 0 && options.flags & !SBPQ_DUE == 0)?;
        let request = PopRequest {
            max,
            due: options.flags == SBPQ_DUE,
            max_weight: if options.max_weight == 0 {
                u64::MAX
            } else {
                options.max_weight
            },
        };
        queue.pop_with(
            &request,
            options.timeout_ns,
            entries_out(out, max)?,
            Out::new(count)?,
        )
    })
}
