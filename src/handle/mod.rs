//! What a C program holds: a queue with its lock, its waiters and its callbacks.
//!
//! The queue is reached only through an [`Access`], and callbacks run only when there is none, so no
//! reference to the queue is live while one calls back in. The one exception is the predicate of
//! `remove_if`, whose calls are turned away before they touch the queue.

mod access;
mod callbacks;
mod calls;
#[cfg(all(test, loom))]
mod loom_tests;
mod monitor;
mod push;
mod sweep;
mod wait;

pub use callbacks::Callbacks;

use crate::kernels::Level;
use crate::memory::{Allocator, Block, Heap, Hooks, NoMemory};
use crate::queue::Queue;
use monitor::Monitor;
use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;
use sweep::Sweep;

/// A queue. Make one with sbpq_new or sbpq_new_with, and end it with sbpq_free.
pub struct Handle {
    queue: UnsafeCell<Queue>,
    /// The plain push for this vector level and locking mode.
    push: Cell<push::PlainPush>,
    /// Whether a call can go straight to the queue: there is no lock, and no sweep is under way.
    /// Neither this nor `push` changes on a thread-safe queue.
    direct: Cell<bool>,
    callbacks: Callbacks,
    monitor: Option<Monitor>,
    sweep: Sweep,
    allocator: Allocator,
    block: Block,
}

#[derive(Default)]
pub struct Settings {
    pub thread_safe: bool,
    pub quota_evicts: bool,
    pub callbacks: Callbacks,
    pub hooks: Option<Hooks>,
}

impl Handle {
    /// # Safety
    /// The callbacks and hooks must be sound to call, as the header describes, until `destroy`.
    /// Without `thread_safe`, calls that change the queue must not overlap with any other.
    pub unsafe fn create(capacity: usize, settings: &Settings) -> Result<NonNull<Self>, NoMemory> {
        let level = Level::chosen();
        // SAFETY: the block has room for a handle, whose allocator stays in place until `destroy` has
        // dropped the queue. `Queue::new` does not use the heap that it is given.
        unsafe {
            let allocator = Allocator::new(settings.hooks);
            let block = allocator.allocate(size_of::<Self>())?;
            let handle = block.start::<Self>();
            let heap = Heap::new(NonNull::new_unchecked(
                &raw mut (*handle.as_ptr()).allocator,
            ));
            handle.write(Self {
                queue: UnsafeCell::new(Queue::new(heap, level, capacity, settings.quota_evicts)),
                push: Cell::new(push::choose(level, settings)),
                direct: Cell::new(!settings.thread_safe),
                callbacks: settings.callbacks,
                monitor: settings.thread_safe.then(Monitor::new),
                sweep: Sweep::default(),
                allocator,
                block,
            });
            Ok(handle)
        }
    }

    /// # Safety
    /// The handle must come from `create`, with no other call on it under way or to come.
    pub unsafe fn destroy(handle: NonNull<Self>) {
        // SAFETY: the queue gives its memory back before the allocator moves out of the block.
        unsafe {
            handle.as_ref().drop_all_for_good();
            let handle = handle.as_ptr();
            (&raw mut (*handle).queue).drop_in_place();
            (&raw mut (*handle).monitor).drop_in_place();
            (&raw const (*handle).allocator)
                .read()
                .deallocate((*handle).block);
        }
    }
}
