//! Pushes of one entry.

use super::arguments::{entry_out, handle, request, status};
use crate::handle::{Handle, Out, status_of};
use crate::order::Word;
use crate::types::*;
use std::ffi::c_void;

/// Pushes a plain entry: tenant 0, weight 1, no id. If the queue is full, a better entry evicts the
/// worst; an equal or worse one gets SBPQ_FULL.
///
/// The queue owns the payload only after SBPQ_OK. Every push checks in this order:
/// SBPQ_INVALID_ARGUMENT, SBPQ_CLOSED, SBPQ_EXPIRED, SBPQ_NOT_FOUND, SBPQ_DUPLICATE, SBPQ_OVER_QUOTA,
/// SBPQ_FULL, SBPQ_NO_MEMORY. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match handle(queue) {
            Ok(queue) => queue.push(priority, Word::from_pointer(payload)),
            Err(refusal) => refusal as Status,
        }
    }
}

/// Pushes with a tenant, a weight, a sequence, an expiry or a predecessor from `options`, and stores an
/// id in `*id`. Either may be NULL, and the call is fastest if `options` is. The id is stored before
/// another thread can see the entry, so it may be in the payload.
///
/// See "Quotas", "Replacing" and "Time". O(log n) for the entry, and for each one that it evicts or has
/// to weigh before a refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_with(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    id: *mut Id,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        let Ok(queue) = handle(queue) else {
            return SBPQ_INVALID_ARGUMENT;
        };
        match (options.is_null(), Out::optional(id)) {
            (true, Some(id)) => queue.push_for_id(priority, Word::from_pointer(payload), id),
            (true, None) => queue.push(priority, Word::from_pointer(payload)),
            (false, id) => push_with_options(queue, priority, payload, options, id),
        }
    }
}

/// Out of line, so that a push without options needs no stack frame.
#[inline(never)]
unsafe extern "C" fn push_with_options(
    queue: &Handle,
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    id: Option<Out<Id>>,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match (request(priority, payload, options, id.is_some()), id) {
            (Err(refusal), _) => refusal as Status,
            (Ok(request), _) if !request.is_bare() => status_of(queue.push_with(&request, id)),
            (Ok(request), Some(id)) => queue.push_for_id(priority, request.payload, id),
            (Ok(request), None) => queue.push(priority, request.payload),
        }
    }
}

/// Pushes as sbpq_push_with does, but waits in line for room and never evicts. See "Waiting".
///
/// It returns once the entry is admitted; or with SBPQ_CLOSED, SBPQ_EXPIRED, SBPQ_NOT_FOUND or
/// SBPQ_DUPLICATE, which are checked again at each try; or with SBPQ_OVER_QUOTA or SBPQ_FULL if even an
/// empty queue would not take it. If `timeout_ns`, 0 included, runs out first it gives SBPQ_TIMEOUT, and
/// counts a rejection: for a quota if one was in the way, else for room. The entry gets its sequence
/// when it is admitted, and another thread may store `*id`.
///
/// A place in line takes memory, so this can give SBPQ_NO_MEMORY before it waits; see sbpq_reserve.
/// O(log n + log w), with w pushes waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_wait(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    id: *mut Id,
    timeout_ns: u64,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let queue = handle(queue)?;
        if options.is_null() && id.is_null() {
            return queue.push_plain_wait(priority, Word::from_pointer(payload), timeout_ns);
        }
        let request = request(priority, payload, options, !id.is_null())?;
        queue.push_wait(&request, Out::optional(id), timeout_ns)
    })
}

/// Pushes as sbpq_push does, but hands an evicted entry back in `*evicted` and does not drop it.
/// `*count` says whether there was one: 1 or 0. This spares other languages a callback.
///
/// If a weight quota makes it evict several, the first is handed back and the rest are dropped, as are
/// entries that have expired. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_displace(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
    evicted: *mut Entry,
    count: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out, count) =
            unsafe { (handle(queue)?, entry_out(evicted)?, Out::new(count)?) };
        queue.push_displace(priority, Word::from_pointer(payload), out, count)
    })
}
