//! Each job, done by the library through its C interface. Payloads are integers.

/// Calls a function of the library on a queue's handle. A `?` marks one that version 0.1 lacks.
macro_rules! call {
    ($queue:expr, $name:ident($($argument:expr),*)) => {
        call!($queue, ($queue.api.$name), $($argument),*)
    };
    ($queue:expr, $name:ident?($($argument:expr),*)) => {
        call!($queue, ($queue.api.$name.expect("sbpq 0.2")), $($argument),*)
    };
    ($queue:expr, $function:tt, $($argument:expr),*) => {
        // SAFETY: the handle is live, and each caller passes pointers to values or arrays of its own.
        unsafe { $function($queue.handle, $($argument),*) }
    };
}

mod api;
mod features;
mod shared;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

pub use api::{Api, Number};
use api::{Batch, HIGHEST_FIRST, Handle, OK, Options, Status};
pub use shared::ThreadSafe;

use crate::jobs::Item;
use crate::jobs::bulk::{Bulk, Entry};
use crate::jobs::plain::Queue;

pub struct Sbpq {
    api: &'static Api,
    handle: Handle,
    capacity: usize,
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

    #[inline]
    pub fn push_array(&self, priorities: &[u64], payloads: &[u64]) {
        let length = priorities.len();
        let payloads = payloads[..length].as_ptr();
        assert_eq!(
            call!(
                self,
                push_many(priorities.as_ptr(), payloads, length, null_mut())
            ),
            OK
        );
    }

    /// Each number's payload is its position.
    #[inline]
    pub fn push_numbers<N: Number>(&self, numbers: &[N], highest_first: bool) {
        let batch = Batch {
            struct_size: size_of::<Batch>() as u32,
            flags: if highest_first { HIGHEST_FIRST } else { 0 },
            number_type: N::TYPE,
            length: numbers.len(),
            numbers: numbers.as_ptr().cast(),
            payloads: null(),
            first_payload: 0,
            admitted: null_mut(),
        };
        assert_eq!(call!(self, push_batch?(&batch)), OK);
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
        self.push_array(priorities, payloads);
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
