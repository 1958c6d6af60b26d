//! Pops, and looks at the queued entries.

use super::arguments::{Out, OutArray, handle, status};
use crate::handle::Handle;
use crate::order::End;
use crate::types::*;

/// Hands back the best entry, or gives SBPQ_EMPTY, or SBPQ_CLOSED if the queue is also closed.
/// O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop(queue: *mut Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { pop::<false>(queue, out) }
}

/// Hands back the worst entry, otherwise as sbpq_pop. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_worst(queue: *mut Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { pop::<true>(queue, out) }
}

#[inline(always)]
unsafe fn pop<const WORST: bool>(queue: *mut Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    let (Ok(queue), Ok(out)) = (unsafe { (handle(queue), Out::new(out)) }) else {
        return SBPQ_INVALID_ARGUMENT;
    };
    match queue.try_pop_plain(if WORST { End::Worst } else { End::Best }) {
        Some(entry) => out.set(entry),
        None => return pop_by_the_rules::<WORST>(queue, out),
    }
    SBPQ_OK
}

/// Out of line, so that the shortcut needs no stack frame.
#[inline(never)]
extern "C" fn pop_by_the_rules<const WORST: bool>(queue: &Handle, out: Out<Entry>) -> Status {
    let end = if WORST { End::Worst } else { End::Best };
    status(|| queue.change(|queue| queue.pop(end, u64::MAX).map(|entry| out.set(entry))))
}

/// Pops as sbpq_pop does, but waits up to `timeout_ns` for an entry, and then gives SBPQ_TIMEOUT. It
/// never gives SBPQ_EMPTY. See "Waiting". O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_wait(
    queue: *mut Handle,
    out: *mut Entry,
    timeout_ns: u64,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out) = unsafe { (handle(queue)?, Out::new(out)?) };
        queue.pop_wait(timeout_ns).map(|entry| out.set(entry))
    })
}

/// Pops up to `max` entries whose priority is at most `limit`, best first: the timers that are due.
///
/// Gives SBPQ_EMPTY if there is none, or SBPQ_CLOSED if the queue is closed and empty. After SBPQ_OK,
/// `*count` is above 0 unless `max` is 0. O(log n) for each entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_up_to(
    queue: *mut Handle,
    limit: u64,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out, count) =
            unsafe { (handle(queue)?, OutArray::new(out, max)?, Out::new(count)?) };
        let popped =
            queue.change(|queue| queue.pop_up_to(limit, max, |at, entry| out.set(at, entry)));
        count.set(popped.unwrap_or(0));
        popped.map(drop)
    })
}

/// Pops up to `max` entries of any priority, otherwise as sbpq_pop_up_to. O(log n) for each entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_pop_many(
    queue: *mut Handle,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe { sbpq_pop_up_to(queue, u64::MAX, out, max, count) }
}

/// Copies the best entry and leaves it queued, otherwise as sbpq_pop. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_peek(queue: *const Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { peek(queue, End::Best, out) }
}

/// Copies the worst entry and leaves it queued, otherwise as sbpq_pop. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_peek_worst(queue: *const Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { peek(queue, End::Worst, out) }
}

#[inline(always)]
unsafe fn peek(queue: *const Handle, end: End, out: *mut Entry) -> Status {
    status(
        #[inline(always)]
        || {
            // SAFETY: the caller's contract.
            let (queue, out) = unsafe { (handle(queue)?, Out::new(out)?) };
            queue.read(
                #[inline(always)]
                |queue| queue.peek(end).map(|entry| out.set(entry)),
            )
        },
    )
}

/// Copies up to `max` entries, best first, and leaves them queued. Gives SBPQ_OK even for none.
///
/// It starts past the priority and sequence of `*after`, or at the best entry if `after` is NULL.
/// `*after` need not be queued and may be in `out`, so pass the last entry of one page to get the
/// next. O(log n) for each few dozen entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_list(
    queue: *const Handle,
    after: *const Entry,
    out: *mut Entry,
    max: usize,
    count: *mut usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract. Only two fields of `after` need be initialized.
        let (queue, after, out, count) = unsafe {
            let after = (!after.is_null()).then(|| ((*after).priority, (*after).sequence));
            (
                handle(queue)?,
                after,
                OutArray::new(out, max)?,
                Out::new(count)?,
            )
        };
        let listed = queue.read(|queue| Ok(queue.list(after, max, |at, entry| out.set(at, entry))));
        count.set(listed.unwrap_or(0));
        listed.map(drop)
    })
}
