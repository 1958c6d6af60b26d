//! Sizes and counters.

use super::arguments::{handle, status};
use super::growable;
use crate::handle::{Handle, Out, OutArray};
use crate::types::*;

/// The number of queued entries, or 0 for NULL. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_len(queue: *const Handle) -> usize {
    // SAFETY: the caller's contract.
    unsafe { handle(queue) }.map_or(0, Handle::len)
}

/// The most entries that the queue holds, or 0 for NULL. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_capacity(queue: *const Handle) -> usize {
    // SAFETY: the caller's contract.
    unsafe { handle(queue) }.map_or(0, Handle::capacity)
}

/// Fills `*stats`, whose struct_size must be set, with the values of one instant. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get_stats(queue: *const Handle, stats: *mut Stats) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        growable::write(stats, || {
            let stats = handle(queue)?.read(|queue| Ok(queue.stats()))?;
            Ok(Stats {
                struct_size: 0,
                closed: stats.closed.into(),
                len: stats.len,
                peak_len: stats.peak_len,
                capacity: stats.capacity,
                weight: stats.weight,
                max_weight: stats.max_weight,
                admitted: stats.admitted,
                rejected_full: stats.rejected_full,
                rejected_quota: stats.rejected_quota,
                popped: stats.popped,
                evicted: stats.evicted,
                cancelled: stats.cancelled,
                removed: stats.removed,
                cleared: stats.cleared,
                reprioritized: stats.reprioritized,
                memory_bytes: stats.memory_bytes + Handle::BYTES as u64,
                expired: stats.expired,
                replaced: stats.replaced,
                rejected_expired: stats.rejected_expired,
            })
        })
    })
}

/// Fills `*stats`, whose struct_size must be set, for one tenant. One that the queue does not know has
/// zeros, the default quotas and share 1. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get_tenant_stats(
    queue: *const Handle,
    tenant: u64,
    stats: *mut TenantStats,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        growable::write(stats, || {
            let stats = handle(queue)?.read(|queue| Ok(queue.tenant_stats(tenant)))?;
            Ok(TenantStats {
                struct_size: 0,
                has_own_quota: stats.has_own_quota.into(),
                len: stats.len,
                quota: stats.quota,
                weight: stats.weight,
                admitted: stats.admitted,
                rejected_full: stats.rejected_full,
                rejected_quota: stats.rejected_quota,
                evicted: stats.evicted,
                expired: stats.expired,
                weight_quota: stats.weight_quota,
                has_own_weight_quota: stats.has_own_weight_quota.into(),
                share: stats.share,
            })
        })
    })
}

/// Copies the numbers of up to `max` known tenants to `out`, in no promised order, and stores in
/// `*total` how many are known. O(t), where t is the most tenants known at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_list_tenants(
    queue: *const Handle,
    out: *mut u64,
    max: usize,
    total: *mut usize,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let (queue, out, total) = (handle(queue)?, OutArray::new(out, max)?, Out::new(total)?);
        queue.read(|queue| {
            let (count, numbers) = queue.tenants();
            (0..max)
                .zip(numbers)
                .for_each(|(at, number)| out.set(at, number));
            total.set(count);
            Ok(())
        })
    })
}
