//! `remove_if`, whose predicate runs under the lock. Its calls on the queue must be told from other
//! threads' calls, which simply wait.

#![forbid(unsafe_code)]

use super::Handle;
use super::push::push_by_the_rules;
use crate::queue::Outcome;
use crate::types::{Entry, SBPQ_DROP_REMOVED};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
pub struct Sweep {
    /// 0, or the thread that sweeps. Relaxed will do: a thread acts only on what it wrote itself.
    thread: AtomicUsize,
    /// The length and capacity from before the sweep, for that thread alone.
    sizes: Cell<(usize, usize)>,
}

/// Differs between live threads. It has no destructor, which would make unloading unsafe.
#[cold]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Sweep {
    #[inline(always)]
    pub fn is_on_this_thread(&self) -> bool {
        let thread = self.thread.load(Relaxed);
        thread != 0 && thread == this_thread()
    }
}

impl Handle {
    /// The length and the capacity, which a predicate may ask for too.
    #[inline(always)]
    pub fn sizes(&self) -> (usize, usize) {
        let sizes = self.read(|queue| Ok((queue.len(), queue.capacity())));
        sizes.unwrap_or_else(|_| self.sweep.sizes.get())
    }

    /// `give_count` is called before anything is dropped.
    pub fn remove_if(
        &self,
        chosen: impl FnMut(&Entry) -> bool,
        give_count: impl FnOnce(usize),
    ) -> Outcome {
        let mut queue = self.enter_to_change()?;
        self.sweep.sizes.set((queue.len(), queue.capacity()));
        self.sweep.thread.store(this_thread(), Relaxed);
        // The unlocked shortcuts do not look for a sweep, so they are shut for its duration.
        let shortcut = self.direct.get().then(|| {
            self.direct.set(false);
            self.push.replace(push_by_the_rules)
        });

        let mut victims = self.new_victims();
        let removed = queue.remove_if(chosen, &mut victims);

        if let Some(push) = shortcut {
            self.direct.set(true);
            self.push.set(push);
        }
        self.sweep.thread.store(0, Relaxed);
        give_count(removed?);
        self.leave(queue, &mut victims, SBPQ_DROP_REMOVED);
        Ok(())
    }
}
