//! Calls that are invalid whatever the queue holds.

use std::mem::offset_of;
use std::ptr::{null, null_mut};

use sbpq::capi::*;

use super::call::{Predicate, sized};

static ZERO: u64 = 0;

pub const MISUSES: usize = 53;

/// Makes invalid call `number`, which is below [`MISUSES`].
///
/// # Safety
/// `queue` is live and `out` has room for one entry.
pub unsafe fn misuse(
    queue: *mut Handle,
    number: usize,
    out: *mut Entry,
    predicate: Predicate,
) -> Status {
    let (mut count, mut admitted, payload) = (0, 0, null_mut());
    // A newer caller's options, with a field set that this version does not know.
    let mut newer = [sized!(PushOptions), sized!(PushOptions)];
    newer[0].struct_size *= 2;
    // SAFETY: every pointer is valid or NULL, and a bad `struct_size` is never followed.
    unsafe {
        let push = |options: *const _| sbpq_push_with(queue, 0, payload, options, null_mut());
        let resized = |struct_size| PushOptions {
            struct_size,
            ..PushOptions::default()
        };
        let (number_0, admitted_0) = (&raw const ZERO, &raw mut admitted);
        let valid = sized!(Batch, length: 1, numbers: number_0.cast(), admitted: admitted_0);
        let push_batch = |change: &dyn Fn(&mut Batch)| {
            let mut batch = valid;
            change(&mut batch);
            sbpq_push_batch(queue, &batch)
        };
        let pop = |options: *const _| sbpq_pop_with(queue, options, out, 1, &mut 0);
        match number {
            0 => push(&sized!(PushOptions, flags: SBPQ_THREAD_SAFE)),
            1 => push(&sized!(PushOptions, flags: SBPQ_KEEP_SEQUENCE << 1)),
            2 => push(&sized!(PushOptions, sequence: 1)),
            3 => push(&resized(offset_of!(PushOptions, expires) as u32 - 1)),
            4 => push(&resized(4097)),
            5 => push(newer.as_ptr()),
            6 => sbpq_push_wait(queue, 0, payload, &resized(0), null_mut(), 0),
            7 => sbpq_push_displace(queue, 0, payload, null_mut(), &mut count),
            8 => sbpq_push_displace(queue, 0, payload, out, null_mut()),
            9 => sbpq_push_many(queue, null(), &payload, 1, &mut admitted),
            10 => sbpq_push_many(queue, &0, null(), 1, &mut admitted),
            11 => sbpq_pop(queue, null_mut()),
            12 => sbpq_pop_worst(queue, null_mut()),
            13 => sbpq_peek(queue, null_mut()),
            14 => sbpq_peek_worst(queue, null_mut()),
            15 => sbpq_pop_wait(queue, null_mut(), 0),
            16 => sbpq_pop_many(queue, null_mut(), 1, &mut count),
            17 => sbpq_pop_many(queue, out, 1, null_mut()),
            18 => sbpq_pop_up_to(queue, u64::MAX, null_mut(), 1, &mut count),
            19 => sbpq_pop_up_to(queue, u64::MAX, out, 1, null_mut()),
            20 => sbpq_list(queue, null(), null_mut(), 1, &mut count),
            21 => sbpq_list(queue, null(), out, 1, null_mut()),
            22 => sbpq_get(queue, 1, null_mut()),
            23 => sbpq_remove_if(queue, None, null_mut(), &mut count),
            24 => sbpq_get_stats(queue, null_mut()),
            25 => sbpq_get_stats(queue, &mut Stats::default()),
            26 => sbpq_get_tenant_stats(queue, 0, null_mut()),
            27 => sbpq_get_tenant_stats(queue, 0, &mut TenantStats::default()),
            28 => sbpq_list_tenants(queue, null_mut(), 1, &mut count),
            29 => sbpq_list_tenants(queue, &mut 0, 1, null_mut()),
            30 => sbpq_remove_if(null_mut(), Some(predicate), null_mut(), &mut count),
            31 => sbpq_push(null_mut(), 0, payload),
            32 => sbpq_pop(null_mut(), out),
            33 => sbpq_new_with(1, null(), null_mut()),
            34 => sbpq_new_with(
                1,
                &sized!(Options, flags: SBPQ_MANUAL_CLOCK << 1),
                &mut null_mut(),
            ),
            35 => sbpq_new_with(1, &Options::default(), &mut null_mut()),
            36 => push(&sized!(PushOptions, key: 1)),
            37 => pop(&sized!(PopOptions, flags: SBPQ_DUE << 1)),
            38 => pop(&PopOptions::default()),
            39 => sbpq_pop_with(queue, null(), null_mut(), 1, &mut count),
            40 => sbpq_pop_with(queue, null(), out, 1, null_mut()),
            41 => sbpq_find(queue, 0, null_mut()),
            42 => sbpq_reprioritize_with(queue, 1, 0, SBPQ_REPLACE),
            43 => sbpq_push_batch(queue, null()),
            44 => push_batch(&|batch| batch.struct_size -= 1),
            45 => push_batch(&|batch| batch.flags = SBPQ_HIGHEST_FIRST << 1),
            46 => push_batch(&|batch| batch.r#type = SBPQ_F32 + 1),
            47 => push_batch(&|batch| batch.r#type = 1 << 32),
            48 => push_batch(&|batch| batch.numbers = null()),
            49 => push_batch(&|batch| (batch.payloads, batch.first_payload) = (&payload, 1)),
            50 => push_batch(&|batch| batch.length = usize::MAX),
            51 => sbpq_probe(queue, 0, &resized(0), null_mut(), null_mut()),
            52 => sbpq_count_timeout(queue, 0, &sized!(PushOptions, sequence: 1)),
            _ => unreachable!("no misuse {number}"),
        }
    }
}
