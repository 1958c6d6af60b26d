//! Limits and memory.

use super::arguments::{handle, set, set_and_drop, status};
use crate::handle::Handle;
use crate::types::*;

/// Sets the most entries that the queue holds, and evicts until it holds no more: worst first, or see
/// "Fair evictions". With 0 it admits nothing. O(log n) for each entry evicted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_capacity(queue: *mut Handle, capacity: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        set_and_drop(queue, |queue, victims| {
            queue.set_capacity(capacity, victims)
        })
    }
}

/// Sets the most that the entries weigh together, at first UINT64_MAX, and evicts as sbpq_set_capacity
/// does until they weigh no more. With 0 the queue admits nothing. O(log n) for each entry evicted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_max_weight(queue: *mut Handle, max_weight: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        set_and_drop(queue, |queue, victims| {
            queue.set_max_weight(max_weight, victims)
        })
    }
}

/// Sets the most entries, whatever their weight, of each tenant that has no quota of its own; at first
/// SIZE_MAX. With 0 such tenants are refused. Lowering a quota evicts nothing. O(1), and O(log w) for
/// each of w waiting pushes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_default_quota(queue: *mut Handle, quota: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set_and_drop(queue, |queue, _| queue.set_default_quota(quota)) }
}

/// Gives a tenant a quota of its own, which counts as the default one does. Can give SBPQ_NO_MEMORY.
/// O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_quota(queue: *mut Handle, tenant: u64, quota: usize) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set(queue, |queue| queue.set_quota(tenant, Some(quota))) }
}

/// Puts a tenant back on the default quota. SBPQ_OK also if it was on it. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_unset_quota(queue: *mut Handle, tenant: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set(queue, |queue| queue.set_quota(tenant, None)) }
}

/// Sets the most that one tenant's entries weigh together, for each tenant that has no weight quota of
/// its own; at first UINT64_MAX, for no limit. Otherwise as sbpq_set_default_quota, and at its cost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_default_weight_quota(queue: *mut Handle, weight: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set_and_drop(queue, |queue, _| queue.set_default_weight_quota(weight)) }
}

/// Gives a tenant a weight quota of its own. Can give SBPQ_NO_MEMORY. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_weight_quota(
    queue: *mut Handle,
    tenant: u64,
    weight: u64,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set(queue, |queue| queue.set_weight_quota(tenant, Some(weight))) }
}

/// Puts a tenant back on the default weight quota. SBPQ_OK also if it was on it. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_unset_weight_quota(queue: *mut Handle, tenant: u64) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set(queue, |queue| queue.set_weight_quota(tenant, None)) }
}

/// Sets a tenant's share. Beside a tenant with share 1, one with share 3 has three times the weight
/// popped under SBPQ_FAIR_POPS, and keeps three times the room under SBPQ_FAIR_EVICTS. Shares start at
/// 1, which does not count as a share of its own, and cannot be 0. Nothing is evicted.
///
/// Can give SBPQ_NO_MEMORY. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_set_share(queue: *mut Handle, tenant: u64, share: u32) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set(queue, |queue| queue.set_share(tenant, share)) }
}

/// Takes now the memory for `entries` entries of tenant 0 and weight 1, with or without ids, but with
/// no key and no expiry: about 175 bytes each, since it must do for the worst pattern of calls. Pages
/// are not touched until needed.
///
/// Until sbpq_trim, no push, pop, cancel, reprioritize or clear of such entries calls the allocator,
/// as long as the queue holds no more than that, those still to be dropped included, and no more than 32
/// pushes wait at once.
///
/// Gives SBPQ_NO_MEMORY if the number is too large. O(log entries).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_reserve(queue: *mut Handle, entries: usize) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue) }?.reserve(entries))
}

/// Gives spare memory back to the allocator, ends a reservation, and forgets idle tenants. It allocates
/// nothing. Ids stay valid, so an entry that is not plain may keep some spare memory held.
///
/// O(m log m), where m is the most entries held since the last trim.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_trim(queue: *mut Handle) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set_and_drop(queue, |queue, _| queue.trim()) }
}
