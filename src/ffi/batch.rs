//! Pushes of many plain entries.

use super::arguments::{array, handle, require, status};
use super::growable;
use crate::batch::{Direction, Number};
use crate::handle::{Handle, OutArray, Payloads};
use crate::rules::{Outcome, Refusal};
use crate::types::*;
use std::ffi::c_void;

/// Does what sbpq_push would with each of `length` items in turn, and refuses most hopeless ones a
/// vector at a time.
///
/// `admitted[i]` becomes 1 if the queue took item i, even if a later item evicted it, and 0 if the
/// caller still owns it. The status does not say who owns what. `admitted` may be NULL only if the
/// queue has no destructor and no on_drop.
///
/// Refusals for room or quota leave the status SBPQ_OK, and so does an empty batch, even on a closed
/// queue. SBPQ_CLOSED or SBPQ_NO_MEMORY stops the batch, and the items admitted until then stay.
/// Callbacks run between items or after the last, and must leave the three arrays as they are. Other
/// threads get the lock at least every 4,096 items.
///
/// O(1) for each item that is refused for being no better than the worst, and O(log n) for each other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_many(
    queue: *mut Handle,
    priorities: *const u64,
    payloads: *const *mut c_void,
    length: usize,
    admitted: *mut u8,
) -> Status {
    let batch = Batch {
        length,
        numbers: priorities.cast(),
        payloads,
        admitted,
        ..Batch::default()
    };
    status(|| {
        require(length == 0 || !payloads.is_null())?;
        // SAFETY: the caller's contract.
        unsafe { push::<u64>(handle(queue)?, &batch) }
    })
}

/// sbpq_push_many for a column of integers or floats, which are filtered as they are, with no copy.
///
/// An unsigned number is its own priority; a signed one is converted as by sbpq_priority_from_i64, and a
/// float as by sbpq_priority_from_f64. SBPQ_HIGHEST_FIRST inverts (~) an integer's priority, and negates
/// a float before it is converted, so that NaN stays last. A misaligned array is invalid.
///
/// Statuses and costs are those of sbpq_push_many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_push_batch(queue: *mut Handle, batch: *const Batch) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        require(!batch.is_null())?;
        let (queue, batch) = (handle(queue)?, &growable::read(batch)?);
        match batch.r#type {
            SBPQ_U64 => push::<u64>(queue, batch),
            SBPQ_I64 => push::<i64>(queue, batch),
            SBPQ_F64 => push::<f64>(queue, batch),
            SBPQ_U32 => push::<u32>(queue, batch),
            SBPQ_I32 => push::<i32>(queue, batch),
            SBPQ_F32 => push::<f32>(queue, batch),
            _ => Err(Refusal::InvalidArgument),
        }
    })
}

/// # Safety
/// Each of the batch's arrays must be NULL or have its length, and its numbers must be `N`s.
unsafe fn push<N: Number>(queue: &Handle, batch: &Batch) -> Outcome {
    let direction = match batch.flags {
        0 => Direction::LowestFirst,
        SBPQ_HIGHEST_FIRST => Direction::HighestFirst,
        _ => return Err(Refusal::InvalidArgument),
    };
    let has_payloads = !batch.payloads.is_null();
    require(!has_payloads || batch.first_payload == 0)?;
    // SAFETY: promised by the caller.
    unsafe {
        let payloads = Payloads {
            array: (has_payloads.then(|| array(batch.payloads, batch.length))).transpose()?,
            first: batch.first_payload,
            admitted: OutArray::new(batch.admitted, batch.length).ok(),
        };
        queue.push_batch(
            array(batch.numbers.cast::<N>(), batch.length)?,
            direction,
            payloads,
        )
    }
}
