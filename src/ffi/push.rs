//! Pushes.

use super::arguments::{Out, OutArray, array, handle, read_growable, require, status};
use crate::handle::Handle;
use crate::queue::{Outcome, Request};
use crate::types::*;
use std::ffi::c_void;

/// Pushes a plain entry: tenant 0, weight 1, no id. If the queue is full, a better entry evicts the
/// worst; an equal or worse one gets SBPQ_FULL.
///
/// The queue owns the payload only after SBPQ_OK. Every push checks in this order:
/// SBPQ_INVALID_ARGUMENT, SBPQ_CLOSED, SBPQ_DUPLICATE, SBPQ_OVER_QUOTA, SBPQ_FULL, SBPQ_NO_MEMORY.
/// O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    match unsafe { handle(queue) } {
        Ok(queue) => queue.push(priority, payload),
        Err(refusal) => refusal as Status,
    }
}

/// Pushes with a tenant, a weight or a sequence from `options`, and stores an id in `*id`. Either may
/// be NULL. The id is stored before another thread can see the entry, so it may be in the payload.
///
/// A tenant at or over its quota gets SBPQ_OVER_QUOTA. But with SBPQ_QUOTA_EVICTS and a quota above
/// 0, if its own worst entry is worse than the new one, that entry is evicted ahead of any others.
///
/// O(log n) for the entry, and for each worse one that it evicts or has to weigh before a refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_with(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    id: *mut Id,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, options, id) =
            unsafe { (handle(queue)?, read_growable(options)?, Out::optional(id)) };
        let request = request(priority, payload, options, id.is_some())?;
        queue.push_with(&request, |value| _ = id.map(|id| id.set(value)))
    })
}

/// Pushes as sbpq_push_with does, but waits for room and never evicts.
///
/// It returns once the entry fits; or with SBPQ_CLOSED or SBPQ_DUPLICATE; or with SBPQ_OVER_QUOTA or
/// SBPQ_FULL if even an empty queue would not take it. If `timeout_ns`, 0 included, runs out first it
/// gives SBPQ_TIMEOUT, and counts a rejection: for the quota if that was in the way, else for room.
/// The entry gets its sequence when it is admitted. See "Waiting". O(log n) for each try.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_wait(
    queue: *mut Handle,
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    id: *mut Id,
    timeout_ns: u64,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, options, id) =
            unsafe { (handle(queue)?, read_growable(options)?, Out::optional(id)) };
        let request = request(priority, payload, options, id.is_some())?;
        queue.push_wait(&request, timeout_ns, |value| _ = id.map(|id| id.set(value)))
    })
}

#[inline(always)]
fn request(
    priority: u64,
    payload: *mut c_void,
    options: PushOptions,
    wants_id: bool,
) -> Outcome<Request> {
    let at_sequence = options.flags == SBPQ_AT_SEQUENCE;
    require(at_sequence || options.flags == 0 && options.sequence == 0)?;
    Ok(Request {
        tenant: options.tenant,
        weight: options.weight.max(1),
        sequence: at_sequence.then_some(options.sequence),
        wants_id,
        ..Request::plain(priority, payload)
    })
}

/// Pushes as sbpq_push does, but hands an evicted entry back in `*evicted` and does not drop it.
/// `*count` says whether there was one: 1 or 0. This spares other languages a callback. O(log n).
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
        let (queue, out, count) = unsafe { (handle(queue)?, Out::new(evicted)?, Out::new(count)?) };
        count.set(0);
        queue.push_displace(priority, payload, |entry| {
            out.set(entry);
            count.set(1);
        })
    })
}

/// Does what sbpq_push would with each of `length` items in turn, and refuses most hopeless ones a
/// vector at a time.
///
/// `admitted[i]` becomes 1 if the queue took item i, even if a later item evicted it, and 0 if the
/// caller still owns it. The status does not say who owns what. `admitted` may be NULL only if the
/// queue has no destructor and no on_drop.
///
/// Refusals for room or quota leave the status SBPQ_OK, and so does an empty batch, even on a closed
/// queue. SBPQ_CLOSED or SBPQ_NO_MEMORY stops the batch, and the items admitted until then stay.
/// Callbacks run between items or after the last, and must leave the three arrays as they are.
///
/// O(1) for each refused item and O(log n) for each admitted one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_many(
    queue: *mut Handle,
    priorities: *const u64,
    payloads: *const *mut c_void,
    length: usize,
    admitted: *mut u8,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, priorities, payloads, admitted) = unsafe {
            let admitted = OutArray::new(admitted, length).ok();
            (
                handle(queue)?,
                array(priorities, length)?,
                array(payloads, length)?,
                admitted,
            )
        };
        require(admitted.is_some() || !queue.hears_drops())?;
        admitted.inspect(OutArray::zero);
        queue.push_many(priorities, payloads, |index| {
            _ = admitted.map(|admitted| admitted.set(index, 1))
        })
    })
}
