//! A long run of mixed calls, too long for the model: memory must stay flat and come only from the
//! hooks, and the counters must add up. `SBPQ_SOAK_CALLS` sets its length.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{from_ref, null, null_mut};

use fastrand::Rng;
use sbpq::capi::*;

use crate::common::audit::View;
use crate::common::call::sized;
use crate::common::heap::Heap;
use crate::runner::number_from_env;

const CAPACITY: usize = 4_096;
/// The calls in which the queue fills, is overloaded and drains once.
const CYCLE: u64 = 1 << 16;
const QUOTA_HOLDERS: u64 = 32;

thread_local! {
    static GLOBAL_ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        GLOBAL_ALLOCATIONS.set(GLOBAL_ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The number and the sum of some payloads, which are random.
#[derive(Default, Debug, PartialEq)]
struct Tally(Cell<(u64, usize)>);

impl Tally {
    fn add(&self, payload: *mut c_void) {
        (self.0).update(|(count, sum)| (count + 1, sum.wrapping_add(payload as usize)));
    }
}

unsafe extern "C" fn on_drop(left: *mut c_void, entry: *const Entry, _: DropReason) {
    // SAFETY: the context is the soak's tally, and the entry is lent for the call.
    unsafe { (*left.cast::<Tally>()).add((*entry).payload) }
}

unsafe extern "C" fn one_in_eight(_: *mut c_void, entry: *const Entry) -> i32 {
    // SAFETY: the entry is lent for the call.
    unsafe { ((*entry).payload as usize).is_multiple_of(8).into() }
}

struct Soak<'a> {
    queue: *mut Handle,
    rng: Rng,
    /// Recent ids, many of them stale.
    ids: Vec<Id>,
    page: [Entry; 8],
    entered: Tally,
    left: &'a Tally,
}

impl Soak<'_> {
    /// Makes one call. Priorities rise with time, as deadlines do.
    ///
    /// # Safety
    /// The queue is live.
    unsafe fn call(&mut self, now: u64) {
        let (queue, rng) = (self.queue, &mut self.rng);
        let priority = (now + rng.u64(..CYCLE)) >> (now / CYCLE % 3 * 6) << (now / CYCLE % 3 * 6);
        let payload = rng.usize(..) as *mut c_void;
        let slot = rng.usize(..self.ids.len());
        let (id, out) = (&mut self.ids[slot], self.page.as_mut_ptr());
        let pushes = rng.u8(..100) < [70, 70, 50, 15][(now % CYCLE * 4 / CYCLE) as usize];
        let mut handed_back = 0;
        // SAFETY: the caller vouches for the queue, and `out` has room for 8 entries.
        let status = unsafe {
            if now.is_multiple_of(16) {
                sbpq_set_time(queue, now)
            } else if pushes {
                let tenant = match rng.u8(..4) {
                    0 => rng.u64(..),
                    _ => rng.u64(..QUOTA_HOLDERS),
                };
                let mut options = sized!(PushOptions, tenant: tenant, weight: rng.u64(..8));
                match rng.u8(..8) {
                    0 | 1 => options.expires = now + 1 + rng.u64(..CYCLE / 4),
                    2 => (options.flags, options.key) = (SBPQ_KEYED, rng.u64(..)),
                    3 => (options.flags, options.key) = (SBPQ_KEYED | SBPQ_REPLACE, rng.u64(..512)),
                    4 if rng.bool() => options.replaces = *id,
                    _ => {}
                }
                let mut admitted = 1;
                let status = match rng.u8(..8) {
                    0 => sbpq_push(queue, priority, payload),
                    1 => sbpq_push_displace(queue, priority, payload, out, &mut handed_back),
                    2 => sbpq_push_many(queue, &priority, &payload, 1, &mut admitted),
                    3 => sbpq_push_wait(queue, priority, payload, &options, id, 0),
                    4 => sbpq_push_with(queue, priority, payload, null(), id),
                    _ => sbpq_push_with(queue, priority, payload, &options, id),
                };
                if status == SBPQ_OK && admitted == 1 {
                    self.entered.add(payload);
                }
                status
            } else {
                let mut one = |status| {
                    handed_back = usize::from(status == SBPQ_OK);
                    status
                };
                match rng.u32(..40_000) {
                    0 => sbpq_clear(queue),
                    1 => sbpq_remove_if(queue, Some(one_in_eight), null_mut(), null_mut()),
                    2..6 => sbpq_set_capacity(queue, CAPACITY - rng.usize(..2) * CAPACITY / 4),
                    6..10 => sbpq_set_max_weight(queue, rng.u64(2..6) * CAPACITY as u64),
                    10..100 => sbpq_set_quota(queue, rng.u64(..QUOTA_HOLDERS), rng.usize(50..900)),
                    100..120 => sbpq_unset_quota(queue, rng.u64(..QUOTA_HOLDERS)),
                    120..140 => sbpq_set_share(queue, rng.u64(..QUOTA_HOLDERS), rng.u32(1..5)),
                    140..170 => {
                        sbpq_set_weight_quota(queue, rng.u64(..QUOTA_HOLDERS), rng.u64(200..4_000))
                    }
                    170..180 => sbpq_unset_weight_quota(queue, rng.u64(..QUOTA_HOLDERS)),
                    180..184 => sbpq_remove_tenant(queue, rng.u64(1..QUOTA_HOLDERS), null_mut()),
                    184..400 => sbpq_list(queue, null(), out, 8, &mut 0),
                    400..700 => {
                        let options = sized!(PopOptions, max_weight: 12);
                        sbpq_pop_with(queue, &options, out, 8, &mut handed_back)
                    }
                    700..1_000 => sbpq_pop_up_to(queue, priority, out, 8, &mut handed_back),
                    1_000..1_500 => sbpq_get(queue, *id, out),
                    1_500..2_000 => sbpq_find(queue, rng.u64(..512), out),
                    2_000..9_000 => sbpq_reprioritize(queue, *id, priority),
                    9_000..14_000 => sbpq_cancel(queue, *id, null_mut()),
                    14_000..19_000 => one(sbpq_cancel(queue, *id, out)),
                    19_000..24_000 => one(sbpq_pop_worst(queue, out)),
                    _ => one(sbpq_pop(queue, out)),
                }
            }
        };
        assert!(status >= SBPQ_OK, "status {status} at call {now}");
        for entry in &self.page[..handed_back] {
            self.left.add(entry.payload);
        }
    }

    fn check_counters(&self, heap: &Heap) {
        // SAFETY: the queue is live until the soak ends.
        let stats = unsafe {
            check_invariants(self.queue);
            View::new(self.queue).stats()
        };
        let gone = stats.popped
            + stats.evicted
            + stats.cancelled
            + stats.removed
            + stats.cleared
            + stats.expired
            + stats.replaced;
        assert_eq!(stats.admitted, stats.len + gone);
        assert_eq!(stats.admitted, self.entered.0.get().0);
        assert_eq!(gone, self.left.0.get().0);
        assert_eq!(stats.memory_bytes, heap.bytes.get() as u64);
    }
}

fn soak(flags: u32, calls: u64) {
    let (heap, left) = (Heap::default(), Tally::default());
    let mut options = sized!(Options,
        flags: flags | SBPQ_MANUAL_CLOCK,
        on_drop: Some(on_drop),
        context: from_ref(&left).cast_mut().cast()
    );
    heap.serve(&mut options);
    let mut soak = Soak {
        queue: null_mut(),
        rng: Rng::with_seed(flags.into()),
        ids: vec![0; CAPACITY / 2],
        page: Default::default(),
        entered: Tally::default(),
        left: &left,
    };
    // SAFETY: the heap and the tally outlive the queue.
    let status = unsafe { sbpq_new_with(CAPACITY, &options, &mut soak.queue) };
    assert_eq!(status, SBPQ_OK);

    let mut peaks = [0; 5];
    for (fifth, peak) in (0..).zip(&mut peaks) {
        let global_allocations = GLOBAL_ALLOCATIONS.get();
        for now in calls * fifth / 5..calls * (fifth + 1) / 5 {
            // SAFETY: the queue is freed only below.
            unsafe { soak.call(now) };
            *peak = heap.bytes.get().max(*peak);
        }
        let bypassed = GLOBAL_ALLOCATIONS.get() - global_allocations;
        assert_eq!(bypassed, 0, "allocations that did not use the hooks");
        soak.check_counters(&heap);
    }
    // SAFETY: this is the queue's last use.
    unsafe { sbpq_free(soak.queue) };
    let admitted = left.0.get().0;
    println!("reached {calls} calls, {admitted} admitted; peak bytes in each fifth: {peaks:?}");
    assert_eq!(soak.entered, left, "payloads in, payloads out");
    assert_eq!(heap.bytes.get(), 0, "bytes leaked");
    // A later cycle may by chance need one chunk more than the early ones did.
    assert!(
        peaks[4].max(peaks[3]) <= peaks[0].max(peaks[1]) * 5 / 4,
        "memory grows"
    );
}

on_every_level! {
    fn memory_stays_flat_and_counters_add_up() {
        let calls = number_from_env("SBPQ_SOAK_CALLS").unwrap_or(30 * CYCLE);
        soak(0, calls / 3);
        soak(SBPQ_THREAD_SAFE | SBPQ_QUOTA_EVICTS, calls / 3);
        soak(SBPQ_QUOTA_EVICTS | SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS, calls / 3);
    }
}
