//! One wait, as a series of tries. Threads and asyncio both drive it, and add only their sleep.

use std::cell::Cell;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyInt;
use pyo3::{PyTraverseError, PyVisit};
use sbpq::Refusal;

use super::Queue;
use super::pop::Choice;
use crate::clock::Seconds;
use crate::errors::{exception, no_memory};
use crate::keys::Core;
use crate::lists::Place;
use crate::priority::Key;
use crate::records::Shape;
use crate::request::Keywords;
use crate::waiters::{Need, STALL, Waker};

/// How often a clock that the caller named is read again, since it may be set or may jump.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
/// The shortest sleep for a clock that has not moved since the last one.
const COARSE_CLOCK_SLEEP: Duration = Duration::from_millis(1);

pub enum Goal {
    Pop,
    /// With the clock, unless that is the queue's own.
    PopDue(Option<Py<PyAny>>),
    Push(Offer),
}

pub struct Offer {
    pub priority: Key,
    pub item: Py<PyAny>,
    pub key: Option<Py<PyAny>>,
    pub keywords: Keywords,
}

/// Who waits.
pub struct Sleeper<'a> {
    /// The event loop's address. For a thread, how many of its waits this one lies inside.
    pub runner: usize,
    /// Tells this thread or task from the others. It may run Python code.
    pub caller: &'a dyn Fn() -> PyResult<usize>,
    pub waker: Waker,
}

pub enum Step<'py> {
    Done(Bound<'py, PyAny>),
    /// Until the waker is used, or for this long at most.
    Sleep(Option<Duration>),
}

/// The result of a try, if it ended the wait.
type Tried<'py> = PyResult<Option<Bound<'py, PyAny>>>;

/// Once a `step` has been made, `leave` must follow, however the wait ends.
pub struct Wait {
    goal: Goal,
    place: Cell<Option<Place>>,
    /// The need of the group that it last joined.
    joined: Cell<Option<Need>>,
    /// The bits up to which entries were due at the last try.
    due: Cell<Option<u64>>,
    /// How long after the last try the next entry is due.
    until_due: Cell<Option<Duration>>,
}

impl Wait {
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            place: Cell::new(None),
            joined: Cell::new(None),
            due: Cell::new(None),
            until_due: Cell::new(None),
        }
    }

    pub fn need(&self) -> Need {
        match &self.goal {
            Goal::Pop => Need::Entry,
            Goal::PopDue(clock) => Need::Due(clock.as_ref().map_or(0, |it| it.as_ptr().addr())),
            Goal::Push(_) => Need::Room,
        }
    }

    /// Tries, as a waiter if a `step` has made it one.
    pub fn attempt<'py>(&self, py: Python<'py>, queue: &Queue) -> Tried<'py> {
        queue.forget_inherited_waiters();
        match &self.goal {
            Goal::Pop => self.try_pop(py, queue, Some(Choice::Next)),
            Goal::PopDue(clock) => self.try_pop_due(py, queue, clock.as_ref()),
            Goal::Push(offer) => self.try_push(py, queue, offer),
        }
    }

    /// Joins the waiters if need be, and tries.
    pub fn step<'py>(&self, py: Python<'py>, queue: &Queue, who: &Sleeper) -> PyResult<Step<'py>> {
        let caller = self.finds_ample_room(queue).then(who.caller).transpose()?;
        self.join(py, queue, who, caller)?;
        if self.joined.get() != Some(Need::Calm)
            && let Some(result) = self.attempt(py, queue)?
        {
            if caller.is_some() {
                queue.waiters.borrow_mut().last_admitted = caller;
            }
            return Ok(Step::Done(result));
        }
        Ok(Step::Sleep(self.alarm(queue)))
    }

    pub fn is_served_next(&self, queue: &Queue) -> bool {
        self.held_place(queue)
            .is_some_and(|place| queue.waiters.borrow().is_served_next(place))
    }

    /// Gives up the place, and passes on the wake-up that it may have had.
    pub fn leave(&self, py: Python<'_>, queue: &Queue) -> PyResult<()> {
        let Some(place) = self.place.take() else {
            return Ok(());
        };
        let waker = queue
            .waiters
            .borrow_mut()
            .leave(place, &mut queue.core.borrow_mut());
        drop(waker);
        queue.settle(py)
    }

    /// The error for a wait whose time is up. A push is counted as refused.
    pub fn time_out(&self, queue: &Queue) -> PyErr {
        if let Goal::Push(offer) = &self.goal {
            let ticket = self
                .held_place(queue)
                .and_then(|place| queue.waiters.borrow_mut().ticket(place).take());
            let mut core = queue.core.borrow_mut();
            match ticket {
                Some(ticket) => core.leave_line(ticket, true),
                None => core.count_timeout(offer.priority.bits, &offer.keywords.to_push(None)),
            }
        }
        exception(Refusal::Timeout)
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        match &self.goal {
            Goal::Pop => Ok(()),
            Goal::PopDue(clock) => visit.call(clock),
            Goal::Push(offer) => visit
                .call(&offer.item)
                .and_then(|()| visit.call(&offer.key)),
        }
    }

    fn held_place(&self, queue: &Queue) -> Option<Place> {
        self.place
            .get()
            .filter(|&place| queue.waiters.borrow().holds(place))
    }

    fn join(
        &self,
        py: Python<'_>,
        queue: &Queue,
        who: &Sleeper,
        caller: Option<usize>,
    ) -> PyResult<()> {
        if self.joined.get() == Some(Need::Calm) {
            self.leave(py, queue)?;
        }
        queue.forget_inherited_waiters();
        if self.held_place(queue).is_some() {
            queue.waiters.borrow_mut().note_stalls(who.runner);
            return Ok(());
        }
        // Were the producer that has just got in to join again at once, then so would each of the
        // others in turn, and they would go on sleeping for each item with the queue all but empty.
        let is_back = caller.is_some() && caller == queue.waiters.borrow().last_admitted;
        let need = match is_back && self.joined.get().is_none() {
            true => Need::Calm,
            false => self.need(),
        };
        let place = queue
            .waiters
            .borrow_mut()
            .join(need, who.runner, who.waker.clone_ref(py));
        self.place.set(Some(place.map_err(no_memory)?));
        self.joined.set(Some(need));
        Ok(())
    }

    fn finds_ample_room(&self, queue: &Queue) -> bool {
        let Goal::Push(offer) = &self.goal else {
            return false;
        };
        let weight = offer.keywords.weight;
        queue
            .waiters
            .borrow()
            .is_room_ample(weight, &queue.core.borrow())
    }

    /// Called inside the change that made the try, so that no other can come between.
    fn after_try(&self, queue: &Queue, core: &mut Core, is_over: bool) {
        let Some(place) = self.held_place(queue) else {
            return;
        };
        let mut waiters = queue.waiters.borrow_mut();
        match is_over {
            // The sleeper has its own reference to the waker.
            true => drop(waiters.leave(place, core)),
            false => waiters.rest(place, core),
        }
    }

    fn alarm(&self, queue: &Queue) -> Option<Duration> {
        let mut waiters = queue.waiters.borrow_mut();
        let watch = self
            .place
            .get()
            .and_then(|it| waiters.set_watch(it, &queue.core.borrow()));
        let Some(watch) = watch else {
            return Some(Duration::ZERO);
        };
        let own_expiry = match &self.goal {
            Goal::Push(offer) => offer.keywords.expires,
            _ => None,
        };
        let expiry = watch.expiry.into_iter().chain(own_expiry).min();
        let expiry = expiry.and_then(|tick| queue.clock.sleep_until(tick));
        let alarms = [expiry, watch.stalls.then_some(STALL), self.until_due.get()];
        alarms.into_iter().flatten().min()
    }

    fn try_pop<'py>(&self, py: Python<'py>, queue: &Queue, choice: Option<Choice>) -> Tried<'py> {
        let (taken, is_closed) = queue.change_now(py, |core, _| {
            let taken = choice.map_or(Ok(None), |it| queue.take(py, core, it, Shape::Pair));
            let is_closed = core.is_closed();
            self.after_try(queue, core, is_closed || !matches!(taken, Ok(None)));
            (taken, is_closed)
        })?;
        match taken? {
            None if is_closed => Err(exception(Refusal::Closed)),
            taken => Ok(taken.map(|(pair, _)| pair)),
        }
    }

    fn try_pop_due<'py>(
        &self,
        py: Python<'py>,
        queue: &Queue,
        clock: Option<&Py<PyAny>>,
    ) -> Tried<'py> {
        let read_clock = || clock.map_or_else(|| queue.now(py), |clock| clock.bind(py).call0());
        let due = queue.limit(&read_clock()?)?;
        let has_moved = self.due.replace(due) != due;
        self.until_due.set(None);
        if let Some(pair) = self.try_pop(py, queue, due.map(Choice::UpTo))? {
            return Ok(Some(pair));
        }
        let keeps_time = self
            .place
            .get()
            .is_some_and(|it| queue.waiters.borrow().awaits_an_entry(it));
        // `set_time` wakes those who wait on a manual clock.
        if !keeps_time || clock.is_none() && queue.clock.manual_time().is_some() {
            return Ok(None);
        }
        if let Some(next) = queue.show(py, Shape::Pair, Core::peek_best)? {
            let mut sleep = time_between(&read_clock()?, &next.get_item(0)?)?;
            if clock.is_some() {
                let shortest = if has_moved {
                    Duration::ZERO
                } else {
                    COARSE_CLOCK_SLEEP
                };
                sleep = sleep.clamp(shortest, CLOCK_INTERVAL);
            }
            self.until_due
                .set(Some(sleep).filter(|&it| it != Duration::MAX));
        }
        Ok(None)
    }

    fn try_push<'py>(&self, py: Python<'py>, queue: &Queue, offer: &Offer) -> Tried<'py> {
        let Offer {
            priority,
            item,
            key,
            keywords,
        } = offer;
        let (item, key) = (item.bind(py), key.as_ref().map(|key| key.bind(py)));
        let verdict = queue.offer(
            *priority,
            item,
            key,
            keywords,
            |core, gone, payload, mut push| {
                let place = self.held_place(queue);
                let mut ticket = place.and_then(|it| queue.waiters.borrow_mut().ticket(it).take());
                let pushed =
                    core.deferring(gone)
                        .push_in_turn(priority.bits, payload, &mut push, ticket);
                let mut verdict = pushed.map_err(|refused| refused.reason);
                if let (Err(Refusal::Timeout), Some(place)) = (verdict, place) {
                    if ticket.is_none() {
                        let joined = core.join_line(priority.bits, &push, place.index);
                        ticket = joined.inspect_err(|&refusal| verdict = Err(refusal)).ok();
                    }
                    *queue.waiters.borrow_mut().ticket(place) = ticket;
                }
                self.after_try(queue, core, verdict != Err(Refusal::Timeout));
                verdict
            },
        )?;
        queue.answer_to_waiting_push(py, verdict, keywords)
    }
}

/// As in the `time` module, a clock that gives ints counts nanoseconds, and any other seconds.
fn time_between(now: &Bound<'_, PyAny>, then: &Bound<'_, PyAny>) -> PyResult<Duration> {
    if then.ne(then)? {
        return Ok(Duration::MAX);
    }
    let Seconds(gap) = then.sub(now)?.extract()?;
    let per_second = if now.is_instance_of::<PyInt>() {
        1e9
    } else {
        1.0
    };
    Ok(Seconds(gap / per_second).duration())
}
