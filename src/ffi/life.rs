//! Making, closing, emptying and ending a queue.

use super::arguments::{handle, require, set_and_drop, status};
use super::growable;
use crate::handle::{Callbacks, Handle, Out, Settings};
use crate::memory::Hooks;
use crate::rules::{self, Outcome};
use crate::types::*;
use std::ptr::NonNull;

/// Makes a queue for one thread at a time that keeps the best `capacity` entries. With 0 it refuses
/// every push, and with SIZE_MAX it is unbounded. `destructor` may be NULL.
///
/// Returns NULL only if memory has run out. O(1), whatever the capacity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_new(capacity: usize, destructor: Destructor) -> *mut Handle {
    let mut settings = Settings::default();
    settings.callbacks.destructor = destructor;
    // SAFETY: the caller's contract.
    unsafe { Handle::create(capacity, &settings) }.map_or(std::ptr::null_mut(), NonNull::as_ptr)
}

/// Makes a queue as sbpq_new does, with `options`, which may be NULL, and stores it in `*queue`.
///
/// Can give SBPQ_NO_MEMORY. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_new_with(
    capacity: usize,
    options: *const Options,
    queue: *mut *mut Handle,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let (out, settings) = (Out::new(queue)?, settings(growable::read(options)?)?);
        out.set(Handle::create(capacity, &settings)?.as_ptr());
        Ok(())
    })
}

fn settings(options: Options) -> Outcome<Settings> {
    let Options {
        flags,
        destructor,
        on_drop,
        on_ready,
        context,
        allocate,
        deallocate,
        ..
    } = options;
    let fair = SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS;
    require(flags & !(SBPQ_THREAD_SAFE | SBPQ_QUOTA_EVICTS | fair | SBPQ_MANUAL_CLOCK) == 0)?;
    require(allocate.is_some() == deallocate.is_some())?;
    Ok(Settings {
        thread_safe: flags & SBPQ_THREAD_SAFE != 0,
        rules: rules::Settings {
            quota_evicts: flags & SBPQ_QUOTA_EVICTS != 0,
            fair_pops: flags & SBPQ_FAIR_POPS != 0,
            fair_evicts: flags & SBPQ_FAIR_EVICTS != 0,
            manual_clock: flags & SBPQ_MANUAL_CLOCK != 0,
        },
        callbacks: Callbacks {
            destructor,
            on_drop,
            on_ready,
            context,
        },
        hooks: (allocate.zip(deallocate)).map(|(allocate, deallocate)| Hooks {
            allocate,
            deallocate,
            context: options.allocator,
        }),
    })
}

/// Drops all entries, best first, and frees the queue. The callbacks find it empty and closed, and
/// on_ready is not called. Does nothing with NULL.
///
/// Every other call on the queue must have returned: close it, join the threads, then free it. It
/// costs what sbpq_clear does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_free(queue: *mut Handle) {
    if let Some(queue) = NonNull::new(queue) {
        // SAFETY: the caller's contract.
        unsafe { Handle::destroy(queue) };
    }
}

/// Drops the entries that are queued at this instant, best first. Those that the callbacks push stay.
///
/// O(n) for entries of tenant 0 without keys, expiry or fairness, and otherwise O(n log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_clear(queue: *mut Handle) -> Status {
    // SAFETY: the caller's contract.
    unsafe { set_and_drop(queue, |queue, victims| queue.clear(victims)) }
}

/// Ends pushes, which give SBPQ_CLOSED from now on, and wakes every waiter. Pops and peeks still give
/// what is queued, and then SBPQ_CLOSED in place of SBPQ_EMPTY. Other calls work as before. Closing
/// again does nothing. O(log w) for each of w waiters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_close(queue: *mut Handle) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe { handle(queue) }?.close())
}
