//! The frame around each call that changes the queue: the clock before it, and after it the
//! wake-ups and the reports of what was dropped.

use std::collections::VecDeque;

use pyo3::exceptions::{PyMemoryError, PyRecursionError};
use pyo3::prelude::*;
use sbpq::{Departures, DropReason};

use super::{Queue, TaskWait};
use crate::callbacks::{check_result, contain};
use crate::errors::no_memory;
use crate::keys::Core;
use crate::records::{Owned, Shape, reason_name};
use crate::waiters::{WakeUp, Waker};

/// Drops whose report found no memory. They wait for the next change.
#[derive(Default)]
pub struct Backlog {
    /// The entry at which a call stopped reporting, and those behind it.
    stopped: VecDeque<((Owned, DropReason), Departures)>,
    /// How many places of `stopped` are kept free for the calls under way.
    promised: usize,
}

impl Backlog {
    pub fn first_entries(&self) -> impl Iterator<Item = &Owned> {
        self.stopped.iter().map(|((entry, _), _)| entry)
    }
}

impl Queue {
    /// Makes a call that may drop entries. It must run no Python code, nor drop a last reference.
    #[inline(always)]
    pub(super) fn change<R>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut Core, &mut Departures) -> R,
    ) -> PyResult<R> {
        self.frame(py, false, call)
    }

    /// As `change`, for the calls that first drop what has expired.
    #[inline(always)]
    pub(super) fn change_now<R>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut Core, &mut Departures) -> R,
    ) -> PyResult<R> {
        self.frame(py, self.needs_time.get(), call)
    }

    /// `call` stands in one place only, so it is inlined and what it captures stays in registers.
    #[inline(always)]
    fn frame<R>(
        &self,
        py: Python<'_>,
        expires: bool,
        call: impl FnOnce(&mut Core, &mut Departures) -> R,
    ) -> PyResult<R> {
        let promised = self.promise_backlog()?;
        let (mut expired, mut departures) = (Departures::new(), Departures::new());
        let mut core = self.core.borrow_mut();
        if expires {
            self.catch_up(&mut core, &mut expired);
        }
        let result = call(&mut core, &mut departures);
        if expires {
            self.needs_time.set(core.next_expiry().is_some());
        }
        drop(core);
        if expires || promised || !departures.is_empty() || self.waiters.borrow().any_asleep() {
            self.conclude(py, &mut [&mut expired, &mut departures], promised)?;
        }
        Ok(result)
    }

    #[inline(never)]
    pub(super) fn catch_up(&self, core: &mut Core, expired: &mut Departures) {
        let moved = core.deferring(expired).set_time(self.clock.tick());
        debug_assert!(moved.is_ok(), "the core's clock is manual");
    }

    /// Ends a call that dropped nothing, but may have let a waiter go on.
    #[inline(always)]
    pub(super) fn settle(&self, py: Python<'_>) -> PyResult<()> {
        if !self.waiters.borrow().any_asleep() {
            return Ok(());
        }
        self.conclude(py, &mut [], false)
    }

    /// With a handler, makes sure that a call's two lists of drops could be put off.
    #[inline(always)]
    fn promise_backlog(&self) -> PyResult<bool> {
        if self.on_drop.borrow().is_none() {
            return Ok(false);
        }
        let mut backlog = self.backlog.borrow_mut();
        let promised = backlog.promised + 2;
        let room = backlog.stopped.try_reserve_exact(promised);
        if room.is_ok() {
            backlog.promised = promised;
        }
        drop(backlog);
        room.map(|()| true).map_err(no_memory)
    }

    /// Goes on to the end whatever is raised, and then raises the first interrupt.
    #[inline(never)]
    fn conclude(
        &self,
        py: Python<'_>,
        lists: &mut [&mut Departures],
        promised: bool,
    ) -> PyResult<()> {
        let mut interrupt = None;
        if self.waiters.borrow().any_asleep() {
            self.wake_waiters(py, &mut interrupt);
        }
        if !self.backlog.borrow().stopped.is_empty() {
            self.report_backlog(py, &mut interrupt);
        }
        for departures in lists.iter_mut().filter(|it| !it.is_empty()) {
            self.report(py, None, departures, &mut interrupt);
        }
        if promised {
            self.backlog.borrow_mut().promised -= 2;
        }
        interrupt.map_or(Ok(()), Err)
    }

    #[cold]
    pub(super) fn report_backlog(&self, py: Python<'_>, interrupt: &mut Option<PyErr>) {
        let count = self.backlog.borrow().stopped.len();
        for _ in 0..count {
            let Some((first, mut rest)) = self.backlog.borrow_mut().stopped.pop_front() else {
                return;
            };
            self.backlog.borrow_mut().promised += 1;
            self.report(py, Some(first), &mut rest, interrupt);
            self.backlog.borrow_mut().promised -= 1;
        }
    }

    /// Lets go of each dropped entry, and tells the handler of it.
    #[inline(always)] // Most callers have no `first`.
    pub(super) fn report(
        &self,
        py: Python<'_>,
        first: Option<(Owned, DropReason)>,
        rest: &mut Departures,
        interrupt: &mut Option<PyErr>,
    ) {
        if let Some(first) = first {
            self.tell(py, first, rest, interrupt);
        }
        while !rest.is_empty() {
            let Some(next) = self.core.borrow_mut().next_departure(rest) else {
                return;
            };
            self.tell(py, next, rest, interrupt);
        }
    }

    /// Without the memory to tell of the entry, it moves that and `rest` to the backlog.
    #[inline(always)] // The entry is then not copied.
    fn tell(
        &self,
        py: Python<'_>,
        (entry, reason): (Owned, DropReason),
        rest: &mut Departures,
        interrupt: &mut Option<PyErr>,
    ) {
        let Some(handler) = self.on_drop(py) else {
            return;
        };
        let outcome = match Shape::Entry.make(py, self.scale, &entry) {
            Ok(record) => handler.call1((record, reason_name(py, reason))),
            // There is room, unless the handler was set while this call was reporting.
            Err(_) if (self.backlog.borrow_mut().stopped.try_reserve_exact(1)).is_ok() => {
                return self.put_off((entry, reason), rest);
            }
            Err(error) => Err(error),
        };
        if let Err(error) = outcome.and_then(|result| check_result("on_drop", result)) {
            contain(&handler, error, interrupt);
        }
    }

    /// Apart, so that its copies of `rest` take no stack while a handler runs, which may recurse.
    #[cold]
    #[inline(never)]
    fn put_off(&self, first: (Owned, DropReason), rest: &mut Departures) {
        let rest = std::mem::take(rest);
        self.backlog.borrow_mut().stopped.push_back((first, rest));
    }

    /// After a fork, a waiter of the parent must not be given a child's turn.
    pub(super) fn forget_inherited_waiters(&self) {
        let next = || (self.waiters.borrow_mut()).forget_inherited(&mut self.core.borrow_mut());
        while next().is_some() {}
    }

    fn wake_waiters(&self, py: Python<'_>, interrupt: &mut Option<PyErr>) {
        self.forget_inherited_waiters();
        let next = || (self.waiters.borrow_mut()).next_to_wake(py, &mut self.core.borrow_mut());
        while let Some(WakeUp {
            place,
            waker,
            dismisses,
        }) = next()
        {
            let will_run = match &waker {
                Waker::Thread(thread) => {
                    thread.unpark();
                    Some(true)
                }
                Waker::Task(wait) => wake_task(wait.bind(py), interrupt),
            };
            match will_run {
                Some(true) if !dismisses => {}
                Some(_) => drop(
                    self.waiters
                        .borrow_mut()
                        .leave(place, &mut self.core.borrow_mut()),
                ),
                None => return self.waiters.borrow_mut().note_missed(place),
            }
        }
    }
}

/// Whether the task's loop is open, or `None` if the wake-up cannot be sent now.
///
/// Sending one runs Python code, in which a signal handler may raise. That error is the caller's,
/// and the wake-up is sent again.
fn wake_task(wait: &Bound<'_, PyAny>, interrupt: &mut Option<PyErr>) -> Option<bool> {
    const TRIES: usize = 16;
    let py = wait.py();
    let wait = wait
        .cast_exact()
        .expect("only a `TaskWait` makes a task's waker");
    for _ in 0..TRIES {
        match TaskWait::wake(wait) {
            Ok(is_open) => return Some(is_open),
            // Raising these would cost the caller the entry that it has just popped.
            Err(error) if error.is_instance_of::<PyMemoryError>(py) => return None,
            Err(error) if error.is_instance_of::<PyRecursionError>(py) => return None,
            Err(error) => drop(interrupt.get_or_insert(error)),
        }
    }
    None
}
