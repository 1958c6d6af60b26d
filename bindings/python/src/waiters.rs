//! The threads and asyncio tasks that wait on one queue.
//!
//! They wait here and not in the library, because a call without the GIL would change the queue
//! under the garbage collector. Those with the same need and the same event loop form a line. After
//! any change, the first of each line that can go on is woken. What it does next, even giving up,
//! counts as a change, so the wake-up is passed on, and a stalled loop holds up only its own lines.

use std::cell::{Cell, RefCell};
use std::collections::{TryReserveError, VecDeque};
use std::thread::Thread;

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::store::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Entry,
    Room { tenant: u64, weight: u64 },
}

impl Need {
    /// Whether the wait is over, with success or for good.
    #[inline]
    pub fn is_settled(self, store: &Store) -> bool {
        match self {
            Self::Entry => store.len() > 0 || store.stats().closed != 0,
            Self::Room { tenant, weight } => store.answers_push(tenant, weight),
        }
    }
}

pub enum Waker {
    Thread(Thread),
    /// A callable that any thread may call.
    Task(Py<PyAny>),
}

struct Line {
    /// The ticket that began it. The lines are in this order.
    number: u64,
    need: Need,
    /// The event loop's `id()`, or 0 for threads.
    event_loop: usize,
    /// Never empty, and ordered by ticket.
    waiting: VecDeque<(u64, Waker)>,
}

/// No method runs Python code while `lines` is borrowed, so wakers are returned, not dropped.
#[derive(Default)]
pub struct Waiters {
    lines: RefCell<Vec<Line>>,
    tickets: Cell<u64>,
}

impl Waiters {
    #[inline]
    pub fn any(&self) -> bool {
        !self.lines.borrow().is_empty()
    }

    /// Returns the ticket for `leave`.
    pub fn join(
        &self,
        need: Need,
        event_loop: usize,
        waker: Waker,
    ) -> Result<u64, TryReserveError> {
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        let mut lines = self.lines.borrow_mut();
        match lines
            .iter_mut()
            .find(|line| line.need == need && line.event_loop == event_loop)
        {
            Some(line) => {
                line.waiting.try_reserve(1)?;
                line.waiting.push_back((ticket, waker));
            }
            None => {
                let mut waiting = VecDeque::new();
                waiting.try_reserve(1)?;
                lines.try_reserve(1)?;
                waiting.push_back((ticket, waker));
                lines.push(Line {
                    number: ticket,
                    need,
                    event_loop,
                    waiting,
                });
            }
        }
        Ok(ticket)
    }

    /// `None` if the waiter has been woken.
    pub fn leave(&self, ticket: u64) -> Option<Waker> {
        let mut lines = self.lines.borrow_mut();
        let left = lines.iter_mut().find_map(|line| {
            let place = line
                .waiting
                .binary_search_by_key(&ticket, |waiter| waiter.0)
                .ok()?;
            line.waiting.remove(place)
        });
        lines.retain(|line| !line.waiting.is_empty());
        left.map(|(_, waker)| waker)
    }

    /// Takes out the first of each line that can go on. Needs no memory.
    pub fn take_ready(&self, store: &Store) -> impl Iterator<Item = Waker> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let mut lines = self.lines.borrow_mut();
            let start = lines.partition_point(|line| line.number < next);
            let place = (start..lines.len()).find(|&place| lines[place].need.is_settled(store))?;
            next = lines[place].number + 1;
            let (_, waker) = lines[place].waiting.pop_front()?;
            if lines[place].waiting.is_empty() {
                lines.remove(place);
            }
            Some(waker)
        })
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        for (_, waker) in self.lines.borrow().iter().flat_map(|line| &line.waiting) {
            if let Waker::Task(callable) = waker {
                visit.call(callable)?;
            }
        }
        Ok(())
    }

    pub fn clear(&self) {
        drop(self.lines.take());
    }
}
