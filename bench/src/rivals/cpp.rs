//! The doors to the C++ rivals in `cpp/`.
//!
//! The functions are declared safe: each handle type is made only by its constructor and freed only
//! when dropped, and every other pointer is borrowed for the call.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::yield_now;

use crate::jobs::bulk::{Bulk, Entry};
use crate::jobs::features::{Call, Limits, Replayer};
use crate::jobs::plain::{Player, Script, View};
use crate::jobs::threads::{BATCH, Shared};
use crate::jobs::{Checksum, Item, Span};
use crate::results::Role;

#[repr(transparent)]
#[derive(Clone, Copy)]
struct Handle(*mut c_void);

unsafe extern "C" {
    safe fn plain_absl(capacity: usize) -> Handle;
    safe fn plain_std(capacity: usize) -> Handle;
    safe fn plain_push(queue: Handle, priority: u64, payload: u64) -> bool;
    safe fn plain_pop(queue: Handle, out: &mut Item) -> bool;
    safe fn plain_play(queue: Handle, script: &View, sum: &mut Checksum);
    safe fn plain_free(queue: Handle);

    safe fn features_absl(limits: Limits) -> Handle;
    safe fn features_std(limits: Limits) -> Handle;
    safe fn features_replay(queue: Handle, calls: Span<Call>, sum: &mut Checksum);
    safe fn features_free(queue: Handle);

    safe fn bulk_new(priorities: Span<u64>) -> Handle;
    safe fn bulk_pop_many(tree: Handle, out: *mut Entry, max: usize) -> usize;
    safe fn bulk_list(tree: Handle, after: Option<&Entry>, out: *mut Entry, max: usize) -> usize;
    safe fn bulk_remove_odd(tree: Handle);
    safe fn bulk_clear(tree: Handle);
    safe fn bulk_shrink(tree: Handle, capacity: usize);
    safe fn bulk_free(tree: Handle);

    safe fn top_k_faiss(numbers: Span<f32>, length: usize, k: usize, sum: &mut Checksum);
    safe fn top_k_nth_element(numbers: Span<f32>, length: usize, k: usize, sum: &mut Checksum);
    safe fn top_k_reservoir(numbers: Span<f32>, length: usize, k: usize, sum: &mut Checksum);

    safe fn tbb_new() -> Handle;
    safe fn tbb_push(queue: Handle, priority: u64, payload: u64);
    safe fn tbb_pop(queue: Handle, out: &mut Item) -> bool;
    safe fn tbb_len(queue: Handle) -> usize;
    safe fn tbb_free(queue: Handle);
}

/// A C++ object and the function that frees it.
struct Owned {
    handle: Handle,
    free: extern "C" fn(Handle),
}

impl Drop for Owned {
    fn drop(&mut self) {
        (self.free)(self.handle);
    }
}

struct Plain(Owned);

pub fn absl_player(capacity: usize) -> Box<dyn Player> {
    Box::new(Plain(Owned {
        handle: plain_absl(capacity),
        free: plain_free,
    }))
}

pub fn multimap_player(capacity: usize) -> Box<dyn Player> {
    Box::new(Plain(Owned {
        handle: plain_std(capacity),
        free: plain_free,
    }))
}

impl Player for Plain {
    fn play(&mut self, script: &Script) -> Checksum {
        let mut sum = Checksum::default();
        plain_play(self.0.handle, &script.view(), &mut sum);
        sum
    }

    fn push_one(&mut self, priority: u64, payload: u64) -> bool {
        plain_push(self.0.handle, priority, payload)
    }

    fn pop_one(&mut self) -> Option<Item> {
        let mut item = Item::default();
        plain_pop(self.0.handle, &mut item).then_some(item)
    }
}

struct Features(Owned);

pub fn absl_replayer(limits: Limits) -> Box<dyn Replayer> {
    Box::new(Features(Owned {
        handle: features_absl(limits),
        free: features_free,
    }))
}

pub fn multimap_replayer(limits: Limits) -> Box<dyn Replayer> {
    Box::new(Features(Owned {
        handle: features_std(limits),
        free: features_free,
    }))
}

impl Replayer for Features {
    fn replay(&mut self, calls: &[Call]) -> Checksum {
        let mut sum = Checksum::default();
        features_replay(self.0.handle, Span::of(calls), &mut sum);
        sum
    }
}

struct AbslBulk(Owned);

/// A tree of these priorities, each with its index as the payload.
pub fn absl_bulk(priorities: &[u64]) -> Box<dyn Bulk> {
    Box::new(AbslBulk(Owned {
        handle: bulk_new(Span::of(priorities)),
        free: bulk_free,
    }))
}

impl Bulk for AbslBulk {
    fn pop_many(&mut self, out: &mut [Entry]) -> usize {
        bulk_pop_many(self.0.handle, out.as_mut_ptr(), out.len())
    }

    fn list(&mut self, after: Option<&Entry>, out: &mut [Entry]) -> usize {
        bulk_list(self.0.handle, after, out.as_mut_ptr(), out.len())
    }

    fn remove_odd_payloads(&mut self) {
        bulk_remove_odd(self.0.handle);
    }

    fn clear(&mut self) {
        bulk_clear(self.0.handle);
    }

    fn shrink(&mut self, capacity: usize) {
        bulk_shrink(self.0.handle, capacity);
    }
}

type Selector = extern "C" fn(Span<f32>, usize, usize, &mut Checksum);

pub const TOP_K: [(&str, Role, Selector); 3] = [
    ("Faiss's heap", Role::WholeJob, top_k_faiss),
    ("nth_element", Role::WholeJob, top_k_nth_element),
    ("reservoir", Role::Specialist, top_k_reservoir),
];

/// Digests the positions of the lowest `k` of each `length` numbers.
pub fn select(selector: Selector, numbers: &[f32], length: usize, k: usize) -> Checksum {
    assert!((1..=length).contains(&k) && numbers.len().is_multiple_of(length));
    let mut sum = Checksum::default();
    selector(Span::of(numbers), length, k, &mut sum);
    sum
}

/// oneTBB's queue has no bound and cannot block, so it never evicts, and it waits by yielding.
pub struct Tbb {
    queue: Owned,
    capacity: usize,
    closed: AtomicBool,
}

// SAFETY: `concurrent_priority_queue` is made to be shared.
unsafe impl Sync for Tbb {}

impl Tbb {
    pub fn new(capacity: usize) -> Self {
        let queue = Owned {
            handle: tbb_new(),
            free: tbb_free,
        };
        Self {
            queue,
            capacity,
            closed: AtomicBool::new(false),
        }
    }
}

impl Shared for Tbb {
    fn push(&self, priority: u64, payload: u64) -> bool {
        tbb_push(self.queue.handle, priority, payload);
        true
    }

    fn pop(&self) -> Option<Item> {
        let mut item = Item::default();
        tbb_pop(self.queue.handle, &mut item).then_some(item)
    }

    fn push_wait(&self, priority: u64, payload: u64) {
        while tbb_len(self.queue.handle) >= self.capacity {
            yield_now();
        }
        self.push(priority, payload);
    }

    fn pop_wait(&self) -> Option<Item> {
        loop {
            let closed = self.closed.load(Ordering::Acquire);
            let item = self.pop();
            if closed || item.is_some() {
                return item;
            }
            yield_now();
        }
    }

    fn close(&self) {
        self.closed.store(true, Ordering::Release);
    }

    fn push_many(&self, priorities: &[u64], payloads: &[u64]) {
        for (&priority, &payload) in priorities.iter().zip(payloads) {
            self.push(priority, payload);
        }
    }

    fn pop_batch(&self) -> u64 {
        std::iter::from_fn(|| self.pop())
            .take(BATCH)
            .map(|item| item.payload)
            .sum()
    }
}
