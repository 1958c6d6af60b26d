//! Sizes and counters.

use super::arguments::{Out, OutArray, handle, status, write_growable};
use crate::handle::Handle;
use crate::types::*;

/// The number of queued entries, or 0 for NULL. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_len(queue: *const Handle) -> usize {
    // SAFETY: the caller's contract.
    unsafe { handle(queue) }.map_or(0, |queue| queue.sizes().0)
}

/// The most entries that the queue holds, or 0 for NULL. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_capacity(queue: *const Handle) -> usize {
    // SAFETY: the caller's contract.
    unsafe { handle(queue) }.map_or(0, |queue| queue.sizes().1)
}

/// Fills `*stats`, whose struct_size must be set, with the values of one instant. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get_stats(queue: *const Handle, stats: *mut Stats) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { write_growable(stats, || handle(queue)?.stats()) })
}

/// Fills `*stats`, whose struct_size must be set, for one tenant. One that the queue does not know has
/// zeros and the default quota. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_get_tenant_stats(
    queue: *const Handle,
    tenant: u64,
    stats: *mut TenantStats,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        write_growable(stats, || {
            handle(queue)?.read(|queue| Ok(queue.tenant_stats(tenant)))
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
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, out, total) =
            unsafe { (handle(queue)?, OutArray::new(out, max)?, Out::new(total)?) };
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
