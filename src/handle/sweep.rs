//! `remove_if`, whose predicate runs inside the call. Its calls on the queue must be told from other
//! threads' calls, which simply wait.

use super::fast::Entrances;
use super::mode::Mode;
use super::{Handle, Out};
use crate::clock;
use crate::rules::{Entry, Outcome, Queue};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
pub struct Sweep {
    /// 0, or the thread that sweeps. Relaxed will do: a thread acts only on what it wrote itself.
    thread: AtomicUsize,
    /// What that thread may still ask, as it was before the sweep.
    len: Cell<usize>,
    capacity: Cell<usize>,
    manual_time: Cell<Option<u64>>,
}

/// Differs between live threads. It has no destructor, which would make unloading unsafe.
#[cold]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

fn manual_time(queue: &Queue) -> Option<u64> {
    queue.settings().manual_clock.then(|| queue.now())
}

impl Sweep {
    #[inline]
    pub fn is_on_this_thread(&self) -> bool {
        let thread = self.thread.load(Relaxed);
        thread != 0 && thread == this_thread()
    }
}

impl Handle {
    /// Asks the queue, or, from a predicate, gives the answer that was saved.
    #[inline]
    fn ask<T: Copy>(&self, question: fn(&Queue) -> T, saved: &Cell<T>) -> T {
        // SAFETY: a plain function has no handle to change the queue through.
        let answer = unsafe { self.read(|queue| Ok(question(queue))) };
        answer.unwrap_or_else(|_| saved.get())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ask(Queue::len, &self.sweep.len)
    }

    pub(crate) fn capacity(&self) -> usize {
        self.ask(Queue::capacity, &self.sweep.capacity)
    }

    pub(crate) fn now(&self) -> u64 {
        (self.ask(manual_time, &self.sweep.manual_time)).unwrap_or_else(clock::monotonic)
    }

    pub(crate) fn remove_if(
        &self,
        chosen: impl FnMut(&Entry) -> bool,
        count: Option<Out<usize>>,
    ) -> Outcome {
        Out::set_if_wanted(count, 0);
        self.change_and_drop(|queue, victims| {
            self.sweep.len.set(queue.len());
            self.sweep.capacity.set(queue.capacity());
            self.sweep.manual_time.set(manual_time(queue));
            self.sweep.thread.store(this_thread(), Relaxed);
            // The unlocked entrances do not look at the mode, so they are shut meanwhile.
            let is_unlocked = !self.mode.is(Mode::Shared);
            let entrances = is_unlocked.then(|| self.entrances.replace(Entrances::GENERAL));

            let removed = queue.remove_if(chosen, victims);

            if let Some(entrances) = entrances {
                self.entrances.set(entrances);
            }
            self.sweep.thread.store(0, Relaxed);
            Out::set_if_wanted(count, removed.unwrap_or(0));
            removed.map(drop)
        })
    }
}
