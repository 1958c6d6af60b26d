//! Looks at the queued entries.

use super::arguments::{entries_out, entry_out, handle, status};
use crate::handle::{Handle, Out};
use crate::order::End;
use crate::rules::{self, Outcome, Queue};
use crate::types::*;

/// `find` must not use the handle.
#[inline]
unsafe fn copy(
    queue: *const Handle,
    out: *mut Entry,
    find: impl FnOnce(&Queue) -> Outcome<rules::Entry>,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let (queue, out) = (handle(queue)?, entry_out(out)?);
        queue.read(|queue| find(queue).map(|entry| out.set(entry)))
    })
}

#[inline(always)] // Or the shortcut would be a call.
unsafe fn peek<const WORST: bool>(queue: *const Handle, out: *mut Entry) -> Status {
    let end = if WORST { End::Worst } else { End::Best };
    // SAFETY: the caller's contract.
    unsafe {
        if let (Ok(queue), Ok(out)) = (handle(queue), entry_out(out))
            && let Some(entry) = queue.try_peek_plain(end)
        {
            out.set(entry);
            return SBPQ_OK;
        }
        peek_in_general::<WORST>(queue, out)
    }
}

#[inline(never)]
unsafe extern "C" fn peek_in_general<const WORST: bool>(
    queue: *const Handle,
    out: *mut Entry,
) -> Status {
    let find = |queue: &Queue| {
        if WORST {
            queue.peek_end(End::Worst)
        } else {
            queue.peek()
        }
    };
    // SAFETY: the caller's contract.
    unsafe { copy(queue, out, find) }
}

/// Copies the entry that sbpq_pop would take, unless it has expired by then, and leaves it queued. The
/// statuses are those of sbpq_pop. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_peek(queue: *const Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { peek::<false>(queue, out) }
}

/// Copies the worst entry and leaves it queued, otherwise as sbpq_peek. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_peek_worst(queue: *const Handle, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { peek::<true>(queue, out) }
}

/// Copies the entry with this id and leaves it queued, or gives SBPQ_NOT_FOUND. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get(queue: *const Handle, id: Id, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { copy(queue, out, |queue| queue.get(id)) }
}

/// Copies the entry with this key and leaves it queued, or gives SBPQ_NOT_FOUND. The copy has the id,
/// for sbpq_cancel and sbpq_reprioritize. O(1) on average.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_find(queue: *const Handle, key: u64, out: *mut Entry) -> Status {
    // SAFETY: the caller's contract.
    unsafe { copy(queue, out, |queue| queue.find(key)) }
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
    // SAFETY: the caller's contract. Only two fields of `after` need be initialized.
    status(|| unsafe {
        let after = (!after.is_null()).then(|| ((*after).priority, (*after).sequence));
        let (queue, out, count) = (handle(queue)?, entries_out(out, max)?, Out::new(count)?);
        let listed = queue.read(|queue| Ok(queue.list(after, max, |at, entry| out.set(at, entry))));
        count.set(listed.unwrap_or(0));
        listed.map(drop)
    })
}
