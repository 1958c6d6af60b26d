//! `remove_if`, whose predicate runs inside the call. Its calls on the queue must be told from other
//! threads' calls, which simply wait. So each thread keeps a list of the sweeps that it is in.

use super::fast::Entrances;
use super::mode::Mode;
use super::{Handle, Out};
use crate::clock;
use crate::rules::{Entry, Outcome, Queue};
use std::cell::Cell;
use std::ptr;

/// What a predicate may still ask of its queue.
#[derive(Clone, Copy)]
pub struct Answers {
    len: usize,
    capacity: usize,
    manual_time: Option<u64>,
}

impl Answers {
    #[inline]
    fn of(queue: &Queue) -> Self {
        Self {
            len: queue.len(),
            capacity: queue.capacity(),
            manual_time: queue.settings().manual_clock.then(|| queue.now()),
        }
    }
}

/// On the stack of the thread that sweeps. Dropping it puts back what the sweep changed.
struct Sweep<'a> {
    handle: &'a Handle,
    answers: Answers,
    entrances: Entrances,
    /// The sweep of another queue, whose predicate began this one.
    outer: *const (),
}

thread_local! {
    /// A `Sweep`, or NULL. It has no destructor, which would make unloading unsafe.
    static INNERMOST: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

impl Drop for Sweep<'_> {
    fn drop(&mut self) {
        INNERMOST.set(self.outer);
        match self.handle.mode.is_shared() {
            true => self.handle.mode.set(Mode::Shared),
            false => self.handle.entrances.set(self.entrances),
        }
    }
}

impl Handle {
    /// The answers from before the sweep, if this thread is in this queue's predicate.
    #[cold]
    pub(super) fn own_sweep(&self) -> Option<Answers> {
        let mut next = INNERMOST.get();
        // SAFETY: a sweep is in the list only while it is live.
        while let Some(sweep) = unsafe { next.cast::<Sweep<'_>>().as_ref() } {
            if ptr::eq(sweep.handle, self) {
                return Some(sweep.answers);
            }
            next = sweep.outer;
        }
        None
    }

    #[inline]
    fn ask<T>(&self, question: fn(Answers) -> T) -> T {
        // SAFETY: a plain function has no handle to change the queue through.
        let answer = unsafe { self.read(|queue| Ok(question(Answers::of(queue)))) };
        answer.unwrap_or_else(|_| question(self.own_sweep().expect("only a predicate is refused")))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ask(|answers| answers.len)
    }

    pub(crate) fn capacity(&self) -> usize {
        self.ask(|answers| answers.capacity)
    }

    pub(crate) fn now(&self) -> u64 {
        (self.ask(|answers| answers.manual_time)).unwrap_or_else(clock::monotonic)
    }

    pub(crate) fn remove_if(
        &self,
        chosen: impl FnMut(&Entry) -> bool,
        count: Option<Out<usize>>,
    ) -> Outcome {
        Out::set_if_wanted(count, 0);
        self.change_and_drop(|queue, victims| {
            let sweep = Sweep {
                handle: self,
                answers: Answers::of(queue),
                entrances: self.entrances.get(),
                outer: INNERMOST.get(),
            };
            INNERMOST.set(ptr::from_ref(&sweep).cast());
            match self.mode.is_shared() {
                true => self.mode.set(Mode::SharedSweep),
                // The unlocked entrances do not look at the mode, so they are shut meanwhile.
                false => self.entrances.set(Entrances::GENERAL),
            }
            let removed = queue.remove_if(chosen, victims);
            Out::set_if_wanted(count, removed.unwrap_or(0));
            removed.map(drop)
        })
    }
}
