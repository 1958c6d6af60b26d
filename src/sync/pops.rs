//! Pops that wait. Each tries again after every sleep, the last one too, so a timeout that races a
//! push loses nothing.
//!
//! Sleepers lie in two stacks, so that the thread whose cache is warmest goes first.
//!
//! - Any entry will do for those in the first, so one is woken for each entry.
//! - Those in the second want an entry that is due. Only the top one sets an alarm, for the best
//!   priority, and it is woken if that has become too late. When it leaves, the same test wakes the
//!   next, to pop or to set an alarm of its own.
//!
//! A sleeper that has been woken is sure to take the lock and give it up again, which wakes any
//! others that are then needed. So it counts as serving the queue until it is back.

use super::signal::{Signal, Wakeups};
use super::{Deadline, Guarded, Locked, Monitor, NEVER};
use crate::rules::{self, Outcome, Refusal};
use std::cell::Cell;
use std::ptr::NonNull;

type Link = Cell<Option<NonNull<Sleeper>>>;

/// All but the signal is touched only under the lock.
#[derive(Default)]
struct Sleeper {
    signal: Signal,
    /// When it will wake by itself to look for a due entry.
    alarm: u64,
    above: Link,
    below: Link,
    was_woken: Cell<bool>,
}

/// Every sleeper in it is live: one stays in `sleep` until it is out.
#[derive(Default)]
struct Stack {
    top: Link,
    /// Sleepers that were woken, and do not have the lock yet.
    woken: usize,
}

// SAFETY: the sleepers are reached only through the stack, under the lock.
unsafe impl Send for Stack {}

impl Stack {
    fn follow(&self, link: Option<NonNull<Sleeper>>) -> Option<&Sleeper> {
        // SAFETY: links lead only to sleepers in the stack.
        link.map(|sleeper| unsafe { sleeper.as_ref() })
    }

    fn alarm(&self) -> u64 {
        self.follow(self.top.get()).map_or(NEVER, |top| top.alarm)
    }

    /// The link that leads down from this place.
    fn link_below(&self, above: Option<NonNull<Sleeper>>) -> &Link {
        self.follow(above).map_or(&self.top, |above| &above.below)
    }

    /// # Safety
    /// The sleeper must stay in place until it has been woken or removed.
    unsafe fn add(&mut self, sleeper: &Sleeper) {
        let above = self.top.get().filter(|_| self.alarm() < sleeper.alarm);
        let below = self.link_below(above).replace(Some(sleeper.into()));
        sleeper.above.set(above);
        sleeper.below.set(below);
        if let Some(below) = self.follow(below) {
            below.above.set(Some(sleeper.into()));
        }
    }

    /// # Safety
    /// The sleeper must be in this stack.
    unsafe fn remove(&self, sleeper: &Sleeper) {
        let (above, below) = (sleeper.above.get(), sleeper.below.get());
        self.link_below(above).set(below);
        if let Some(below) = self.follow(below) {
            below.above.set(above);
        }
    }

    /// Wakes sleepers until this many are on their way.
    fn wake(&mut self, wanted: usize, wakeups: &mut Wakeups) {
        while self.woken < wanted
            && let Some(top) = self.follow(self.top.get())
        {
            top.was_woken.set(true);
            // SAFETY: it is in the stack, and cannot return before it has had the lock.
            unsafe {
                self.remove(top);
                wakeups.set(&top.signal);
            }
            self.woken += 1;
        }
    }
}

#[derive(Default)]
pub struct SleepingPops {
    for_any: Stack,
    for_due: Stack,
}

impl SleepingPops {
    #[inline]
    pub fn any(&self) -> bool {
        self.for_any.top.get().is_some() | self.for_due.top.get().is_some()
    }

    pub fn wake(&mut self, queue: &rules::Queue, wakeups: &mut Wakeups) {
        if !self.any() {
            return;
        }
        if queue.is_closed() {
            self.for_any.wake(usize::MAX, wakeups);
            self.for_due.wake(usize::MAX, wakeups);
            return;
        }
        self.for_any.wake(queue.len(), wakeups);
        if self.for_due.top.get().is_some()
            && let Some(due) = queue.next_due()
            && match queue.settings().manual_clock {
                true => due <= queue.now(),
                false => due < self.for_due.alarm(),
            }
        {
            self.for_due.wake(1, wakeups);
        }
    }

    fn stack(&mut self, due: bool) -> &mut Stack {
        if due {
            &mut self.for_due
        } else {
            &mut self.for_any
        }
    }
}

impl<Q: Guarded> Monitor<Q> {
    /// Calls `pop` until it gives anything but `Empty`, or for `timeout` nanoseconds. `due` says that
    /// it takes only entries that are due.
    #[inline]
    pub fn pop_wait<'a, T>(
        &'a self,
        mut queue: Locked<'a, Q>,
        due: bool,
        timeout: u64,
        victims: &mut Q::Victims,
        mut dispose: impl FnMut(Q::Victim),
        mut pop: impl FnMut(&mut Q, &mut Q::Victims) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut deadline = None;
        let outcome = loop {
            match pop(&mut queue, victims) {
                Err(Refusal::Empty) => {}
                outcome => break outcome,
            }
            let deadline = *deadline.get_or_insert_with(|| Deadline::after(timeout));
            if deadline.has_passed() {
                break Err(Refusal::Timeout);
            }
            queue = if Q::has_victims(victims) {
                self.leave(queue, victims, &mut dispose);
                self.lock()
            } else {
                self.sleep(queue, due, deadline)
            };
        };
        self.leave(queue, victims, &mut dispose);
        outcome
    }

    #[inline(never)]
    fn sleep(&self, mut queue: Locked<'_, Q>, due: bool, deadline: Deadline) -> Locked<'_, Q> {
        queue.assert_is_of(self);
        let mut alarm = NEVER;
        if due
            && !queue.rules().settings().manual_clock
            && let Some(next) = queue.rules().next_due()
            && next < queue.pops().for_due.alarm()
        {
            alarm = next;
        }
        let sleeper = Sleeper {
            alarm,
            ..Sleeper::default()
        };
        // SAFETY: it is out of the stack before this returns. Nothing in between unwinds: the only
        // foreign code is that of a `Pusher`, which may not.
        unsafe { queue.pops().stack(due).add(&sleeper) };
        drop(queue);
        match alarm {
            NEVER => self.spinner.wait(&sleeper.signal, deadline.0),
            _ => sleeper.signal.wait(alarm.min(deadline.0)),
        };
        let mut queue = self.lock();
        let stack = queue.pops().stack(due);
        if sleeper.was_woken.get() {
            stack.woken -= 1;
        } else {
            // SAFETY: only waking it takes it out otherwise.
            unsafe { stack.remove(&sleeper) };
        }
        queue
    }
}
