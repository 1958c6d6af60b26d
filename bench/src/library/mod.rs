//! Each job, done by the library through its C interface. Payloads are integers.

mod api;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

pub use api::Api;
use api::{FOREVER, Handle, OK, Options, PushOptions, QUOTA_EVICTS, Status, THREAD_SAFE};

use crate::jobs::Item;
use crate::jobs::bulk::{Bulk, Entry};
use crate::jobs::features::{Addressable, Admission, ById, Feature, Limits, Replayer};
use crate::jobs::plain::Queue;
use crate::jobs::threads::{BATCH, Shared};

pub struct Sbpq {
    api: &'static Api,
    handle: Handle,
    capacity: usize,
}

/// Calls a function of the library on a queue's handle.
macro_rules! call {
    ($queue:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: the handle is live, and each caller passes pointers to values or arrays of its own.
        unsafe { ($queue.api.$name)($queue.handle, $($argument),*) }
    };
}

/// Runs a call that writes an entry when it succeeds.
#[inline(always)]
fn take(call: impl FnOnce(*mut Entry) -> Status) -> Option<Item> {
    let mut entry = MaybeUninit::<Entry>::uninit();
    (call(entry.as_mut_ptr()) == OK).then(|| {
        // SAFETY: the call succeeded.
        let entry = unsafe { entry.assume_init_ref() };
        Item {
            priority: entry.priority,
            payload: entry.payload,
        }
    })
}

impl Sbpq {
    #[inline]
    pub fn new(api: &'static Api, capacity: usize) -> Self {
        // SAFETY: the destructor is optional.
        Self {
            api,
            handle: unsafe { (api.new)(capacity, null()) },
            capacity,
        }
    }

    fn with_flags(api: &'static Api, capacity: usize, flags: u32) -> Self {
        let options = Options {
            struct_size: size_of::<Options>() as u32,
            flags,
            ..Options::default()
        };
        let mut handle = null_mut();
        // SAFETY: the options name no callbacks.
        assert_eq!(
            unsafe { (api.new_with)(capacity, &options, &mut handle) },
            OK
        );
        Self {
            api,
            handle,
            capacity,
        }
    }

    pub fn replayer(
        api: &'static Api,
        Limits {
            feature,
            size,
            limit,
        }: Limits,
    ) -> Box<dyn Replayer> {
        match feature {
            Feature::Ids => Box::new(ById::new(Self::new(api, size), size)),
            Feature::Weights => {
                let queue = Self::new(api, usize::MAX);
                assert_eq!(call!(queue, set_max_weight(limit)), OK);
                Box::new(Tagged::<true>(queue))
            }
            Feature::QuotaRefuses | Feature::QuotaEvicts => {
                let flags = if feature == Feature::QuotaEvicts {
                    QUOTA_EVICTS
                } else {
                    0
                };
                let queue = Self::with_flags(api, size, flags);
                assert_eq!(call!(queue, set_default_quota(limit as usize)), OK);
                Box::new(Tagged::<false>(queue))
            }
        }
    }

    #[inline]
    pub fn push_array(&self, priorities: &[u64], payloads: &[u64], admitted: Option<&mut [u8]>) {
        let length = priorities.len();
        let admitted = admitted.map_or(null_mut(), |flags| flags[..length].as_mut_ptr());
        let payloads = payloads[..length].as_ptr();
        assert_eq!(
            call!(
                self,
                push_many(priorities.as_ptr(), payloads, length, admitted)
            ),
            OK
        );
    }
}

impl Drop for Sbpq {
    fn drop(&mut self) {
        call!(self, free());
    }
}

impl Queue for Sbpq {
    #[inline(always)]
    fn another(&self) -> Self {
        Self::new(self.api, self.capacity)
    }

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> bool {
        call!(self, push(priority, payload)) == OK
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        take(|out| call!(self, pop(out)))
    }

    fn push_many(&mut self, priorities: &[u64], payloads: &[u64]) {
        self.push_array(priorities, payloads, None);
    }
}

impl Addressable for Sbpq {
    type Id = u64;

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> u64 {
        let mut id = 0;
        call!(self, push_with(priority, payload, None, &mut id));
        id
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        Queue::pop(self)
    }

    #[inline(always)]
    fn cancel(&mut self, id: u64) -> u64 {
        take(|out| call!(self, cancel(id, out)))
            .unwrap_or_default()
            .payload
    }

    #[inline(always)]
    fn reprioritize(&mut self, id: &mut u64, priority: u64) {
        call!(self, reprioritize(*id, priority));
    }
}

/// A queue whose pushes are tagged with a weight, or else with a tenant.
struct Tagged<const WEIGHTS: bool>(Sbpq);

impl<const WEIGHTS: bool> Admission for Tagged<WEIGHTS> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let (tenant, weight) = if WEIGHTS { (0, tag) } else { (tag, 0) };
        let struct_size = size_of::<PushOptions>() as u32;
        let options = PushOptions {
            struct_size,
            tenant,
            weight,
            ..PushOptions::default()
        };
        u64::from(call!(
            self.0,
            push_with(priority, payload, Some(&options), null_mut())
        ) as u32)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        Queue::pop(&mut self.0)
    }
}

impl Bulk for Sbpq {
    fn pop_many(&mut self, out: &mut [Entry]) -> usize {
        let mut count = 0;
        call!(self, pop_many(out.as_mut_ptr(), out.len(), &mut count));
        count
    }

    fn list(&mut self, after: Option<&Entry>, out: &mut [Entry]) -> usize {
        let mut count = 0;
        call!(self, list(after, out.as_mut_ptr(), out.len(), &mut count));
        count
    }

    fn remove_odd_payloads(&mut self) {
        extern "C" fn is_odd(_: *mut c_void, entry: &Entry) -> i32 {
            (entry.payload & 1) as i32
        }
        call!(self, remove_if(is_odd, null_mut(), null_mut()));
    }

    fn clear(&mut self) {
        call!(self, clear());
    }

    fn shrink(&mut self, capacity: usize) {
        call!(self, set_capacity(capacity));
    }
}

pub struct ThreadSafe(Sbpq);

// SAFETY: the queue is made with SBPQ_THREAD_SAFE.
unsafe impl Sync for ThreadSafe {}

impl ThreadSafe {
    pub fn new(api: &'static Api, capacity: usize) -> Self {
        Self(Sbpq::with_flags(api, capacity, THREAD_SAFE))
    }
}

impl Shared for ThreadSafe {
    #[inline(always)]
    fn push(&self, priority: u64, payload: u64) -> bool {
        call!(self.0, push(priority, payload)) == OK
    }

    #[inline(always)]
    fn pop(&self) -> Option<Item> {
        take(|out| call!(self.0, pop(out)))
    }

    #[inline(always)]
    fn push_wait(&self, priority: u64, payload: u64) {
        call!(
            self.0,
            push_wait(priority, payload, None, null_mut(), FOREVER)
        );
    }

    #[inline(always)]
    fn pop_wait(&self) -> Option<Item> {
        take(|out| call!(self.0, pop_wait(out, FOREVER)))
    }

    fn close(&self) {
        call!(self.0, close());
    }

    fn push_many(&self, priorities: &[u64], payloads: &[u64]) {
        self.0.push_array(priorities, payloads, None);
    }

    fn pop_batch(&self) -> u64 {
        let (mut out, mut count) = ([MaybeUninit::<Entry>::uninit(); BATCH], 0);
        call!(self.0, pop_many(out.as_mut_ptr().cast(), BATCH, &mut count));
        // SAFETY: the call wrote `count` entries.
        out[..count]
            .iter()
            .map(|entry| unsafe { entry.assume_init_ref() }.payload)
            .sum()
    }
}
