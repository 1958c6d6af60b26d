//! Limits and memory.

use super::arguments::{handle, status};
use crate::handle::Handle;
use crate::queue::{Outcome, Queue, Victims};
use crate::types::*;

unsafe fn change(queue: *mut Handle, change: impl FnOnce(&mut Queue) -> Outcome) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue) }?.change(change))
}

unsafe fn change_and_evict(
    queue: *mut Handle,
    change: impl FnOnce(&mut Queue, &mut Victims),
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue) }?.change_and_drop(SBPQ_DROP_EVICTED, change))
}

/// Sets the most entries that the queue holds, and evicts, worst first, until it holds no more. With
/// 0 it admits nothing. O(log n) for each entry evicted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_capacity(queue: *mut Handle, capacity: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        change_and_evict(queue, |queue, victims| {
            queue.set_capacity(capacity, victims)
        })
    }
}

/// Sets the most that the entries weigh together, at first UINT64_MAX, and evicts, worst first, until
/// they weigh no more. With 0 the queue admits nothing. O(log n) for each entry evicted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_max_weight(queue: *mut Handle, max_weight: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        change_and_evict(queue, |queue, victims| {
            queue.set_max_weight(max_weight, victims)
        })
    }
}

/// Sets the most entries, whatever their weight, of each tenant that has no quota of its own; at first
/// SIZE_MAX. With 0 such tenants are refused. Lowering a quota evicts nothing. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_default_quota(queue: *mut Handle, quota: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        change(queue, |queue| {
            queue.set_default_quota(quota);
            Ok(())
        })
    }
}

/// Gives a tenant a quota of its own, which counts as the default one does. Can give SBPQ_NO_MEMORY.
/// O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_quota(queue: *mut Handle, tenant: u64, quota: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe { change(queue, |queue| queue.set_quota(tenant, Some(quota))) }
}

/// Puts a tenant back on the default quota. SBPQ_OK also if it was on it. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_unset_quota(queue: *mut Handle, tenant: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe { change(queue, |queue| queue.set_quota(tenant, None)) }
}

/// Takes now the memory for `entries` entries of tenant 0 and weight 1, with or without ids: about 170
/// bytes each, since it must do for the worst pattern of calls. Pages are not touched until needed.
///
/// Until sbpq_trim, no push, pop, cancel, reprioritize or clear of such entries calls the allocator,
/// as long as the queue holds no more than that, those still to be dropped included.
///
/// Gives SBPQ_NO_MEMORY if the number is too large. O(log entries).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_reserve(queue: *mut Handle, entries: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe { change(queue, |queue| queue.reserve(entries)) }
}

/// Gives spare memory back to the allocator, and ends a reservation. It allocates nothing. Ids stay
/// valid, so an entry with an id, a tenant or a weight may keep some spare memory held.
///
/// O(m log m), where m is the most entries held since the last trim.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_trim(queue: *mut Handle) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        change(queue, |queue| {
            queue.trim();
            Ok(())
        })
    }
}
