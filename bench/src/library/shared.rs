//! The jobs for several threads.

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::api::{DUE, FOREVER, OK, PopOptions, PushOptions, THREAD_SAFE};
use super::{Api, Sbpq, take};
use crate::jobs::Item;
use crate::jobs::bulk::Entry;
use crate::jobs::threads::{BATCH, Shared};
use crate::jobs::waiting::Timers;

pub struct ThreadSafe(Sbpq);

// SAFETY: the queue is made with SBPQ_THREAD_SAFE.
unsafe impl Sync for ThreadSafe {}

impl ThreadSafe {
    pub fn new(api: &'static Api, capacity: usize) -> Self {
        Self(Sbpq::with_flags(api, capacity, THREAD_SAFE))
    }

    pub fn set_limits(&self, max_weight: u64, quota: usize) {
        assert_eq!(call!(self.0, set_max_weight(max_weight)), OK);
        assert_eq!(call!(self.0, set_default_quota(quota)), OK);
    }

    /// Waits until the entry is admitted, or until the queue is closed.
    pub fn push_wait_as(&self, priority: u64, payload: u64, tenant: u64, weight: u64) -> bool {
        let options = PushOptions {
            tenant,
            weight,
            ..self.0.api.push_options()
        };
        call!(
            self.0,
            push_wait(priority, payload, Some(&options), null_mut(), FOREVER)
        ) == OK
    }

    /// Closes the queue when it is dropped, so that waiters end even if a check fails.
    pub fn closer(&self) -> impl Drop {
        struct Closer<'a>(&'a ThreadSafe);
        impl Drop for Closer<'_> {
            fn drop(&mut self) {
                self.0.close();
            }
        }
        Closer(self)
    }
}

impl Timers for ThreadSafe {
    fn set(&self, time: u64) {
        self.push(time, 0);
    }

    fn wait_until_due(&self) -> u64 {
        let options = PopOptions {
            struct_size: size_of::<PopOptions>() as u32,
            flags: DUE,
            max_weight: 0,
            timeout_ns: FOREVER,
        };
        let timer = take(|out| call!(self.0, pop_with?(&options, out, 1, &mut 0)));
        timer.expect("it is open").priority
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
        self.0.push_array(priorities, payloads);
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
