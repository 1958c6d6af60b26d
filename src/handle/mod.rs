//! What a C program holds: a queue with its lock and its callbacks.
//!
//! Outside `fast`, the queue is reached only through an access, and callbacks run only when there is
//! none, so no reference to the queue is live while one calls back in. The one exception is the
//! predicate of `remove_if`, whose calls are turned away before they touch the queue.

mod access;
mod callbacks;
mod fast;
mod mode;
mod out;
mod pop;
mod push;
mod sweep;

pub use callbacks::Callbacks;
pub use out::{Out, OutArray};
pub use push::Payloads;

use crate::kernels::Level;
use crate::memory::{Block, Heap, Hooks, NoMemory, PADDING};
use crate::rules::{self, Outcome, Queue};
use crate::sync::{Monitor, RESERVED_WAITERS};
use crate::types::{SBPQ_OK, Status};
use fast::Entrances;
use mode::{Mode, ModeCell};
use std::cell::Cell;
use std::ptr::NonNull;

/// A queue. Make one with sbpq_new or sbpq_new_with, and end it with sbpq_free.
pub struct Handle {
    /// Only a thread-safe queue uses the lock.
    monitor: Monitor<Queue>,
    /// On a thread-safe queue, this does not change until it is freed.
    entrances: Cell<Entrances>,
    mode: ModeCell,
    callbacks: Callbacks,
    /// The queue's heap points here.
    hooks: Option<Hooks>,
    /// How far into its block it lies.
    offset: u8,
}

#[derive(Default)]
pub struct Settings {
    pub thread_safe: bool,
    pub rules: rules::Settings,
    pub callbacks: Callbacks,
    pub hooks: Option<Hooks>,
}

#[inline]
pub fn status_of(outcome: Outcome) -> Status {
    outcome.map_or_else(|refusal| refusal as Status, |()| SBPQ_OK)
}

/// # Safety
/// The hooks must behave as malloc and free do, and stay in place while the heap is used.
unsafe fn heap_of(hooks: &Option<Hooks>) -> Heap {
    match hooks {
        // SAFETY: promised by the caller.
        Some(hooks) => unsafe { Heap::with_hooks(hooks.into()) },
        None => Heap::SYSTEM,
    }
}

impl Handle {
    /// # Safety
    /// The callbacks and hooks must behave as the header describes, until `destroy`. Without
    /// `thread_safe`, no call that changes the queue may overlap with one on another thread.
    ///
    /// Whoever is lent the queue through the handle must push only pointers that the callbacks can
    /// take, must leave its line of waiters to the monitor, and must not swap it for another.
    #[inline]
    pub unsafe fn create(capacity: usize, settings: &Settings) -> Result<NonNull<Self>, NoMemory> {
        let level = Level::chosen();
        let mode = if settings.thread_safe {
            Mode::Shared
        } else {
            Mode::Direct
        };
        // SAFETY: the block has room for a handle, whose hooks stay in place until `destroy` has
        // dropped the queue. Only the monitor puts waiters in the line.
        unsafe {
            let block = heap_of(&settings.hooks).allocate(size_of::<Self>())?;
            let handle = block.start::<Self>().as_ptr();
            (&raw mut (*handle).hooks).write(settings.hooks);
            let queue = Queue::new(heap_of(&(*handle).hooks), level, capacity, settings.rules);
            (&raw mut (*handle).monitor).write(Monitor::new(queue));
            (&raw mut (*handle).entrances).write(Cell::new(Entrances::choose(level, settings)));
            (&raw mut (*handle).mode).write(ModeCell::new(mode));
            (&raw mut (*handle).callbacks).write(settings.callbacks);
            (&raw mut (*handle).offset).write(block.offset());
            Ok(block.start())
        }
    }

    /// # Safety
    /// The handle must come from `create`, with no other call on it under way or to come.
    pub unsafe fn destroy(start: NonNull<Self>) {
        // SAFETY: the queue gives its memory back before the hooks move out of the block.
        unsafe {
            start.as_ref().drop_all_for_good();
            let handle = start.as_ptr();
            (&raw mut (*handle).monitor).drop_in_place();
            // For a call that comes too late. Volatile, or stores just before a free would vanish.
            (&raw mut (*handle).entrances).write_volatile(Cell::new(Entrances::GENERAL));
            (&raw mut (*handle).mode).write_volatile(ModeCell::new(Mode::Freed));
            let hooks = (*handle).hooks;
            heap_of(&hooks).deallocate(Block::around(start, (*handle).offset));
        }
    }

    fn drop_all_for_good(&self) {
        if self.checked_mode().is_err() {
            mode::abort("sbpq_free was called from the predicate of sbpq_remove_if");
        }
        if self.hears_drops() {
            // Closing first keeps callbacks from adding entries that nobody would drop.
            _ = self.change_and_drop(|queue, victims| {
                queue.close();
                queue.clear(victims);
                Ok(())
            });
        }
    }

    /// The memory of the handle itself.
    pub(crate) const BYTES: usize = size_of::<Self>() + PADDING;

    #[cold]
    pub(crate) fn reserve(&self, entries: usize) -> Outcome {
        self.change(|queue| match self.mode.is_shared() {
            true => queue.reserve_with_line(entries, RESERVED_WAITERS),
            false => queue.reserve(entries),
        })
    }

    pub(crate) fn close(&self) -> Outcome {
        let was_open = self.change(|queue| Ok(queue.close()))?;
        self.signal_ready(was_open);
        Ok(())
    }
}
