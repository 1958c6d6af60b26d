//! The methods that wait, for threads and for asyncio, and `close`, which ends every wait.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sbpq::{Push, Refusal};

use super::Queue;
use super::attempt::{Goal, Offer, Sleeper, Step, Wait};
use super::pop::Choice;
use super::push::Verdict;
use super::task::TaskWait;
use crate::clock::Seconds;
use crate::errors::{exception, raise};
use crate::objects::{Import, Made, none, text};
use crate::request::{Keywords, Replace};
use crate::waiters::Waker;

/// How often the main thread, the only one that runs signal handlers, looks for signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// How many waits this thread is inside: a handler that one of them runs may wait too.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Timeout(Seconds);

impl FromPyObject<'_, '_> for Timeout {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.extract()? {
            seconds @ Seconds(0.0..) => Ok(Self(seconds)),
            _ => Err(raise::<PyValueError>(
                "timeout must be 0 or more seconds, or None",
            )),
        }
    }
}

#[pymethods]
impl Queue {
    /// As `pop`, but waits for an entry with the GIL released.
    ///
    /// Raises TimeoutError after `timeout` seconds, and `Closed` once the queue is closed and empty.
    #[pyo3(signature = (timeout=None))]
    #[inline(always)]
    fn pop_wait<'py>(&self, py: Python<'py>, timeout: Option<Timeout>) -> Made<'py> {
        match self._pop_now(py)? {
            Some(pair) => Ok(pair),
            None => self.block(py, Goal::Pop, timeout),
        }
    }

    /// Waits until `clock()` has reached the best priority, and pops that `(priority, item)`.
    ///
    /// The clock is `time.monotonic`, or the queue's manual one. Another may give float seconds,
    /// int nanoseconds or datetimes. Raises TimeoutError after `timeout` seconds, and `Closed` if
    /// the queue is closed and nothing is due.
    #[pyo3(signature = (timeout=None, *, clock=None))]
    fn pop_due_wait<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<Timeout>,
        clock: Option<Py<PyAny>>,
    ) -> Made<'py> {
        self.block(py, self.due_goal(clock)?, timeout)
    }

    /// Back-pressure: waits in line with the GIL released until the entry fits, and never evicts.
    ///
    /// Returns an id if `with_id` is set. Raises TimeoutError after `timeout` seconds, `Closed`, or
    /// a subclass of `Refused` if waiting cannot help. The other keywords are those of `push`.
    #[pyo3(signature = (priority, item, timeout=None, *, tenant=0, weight=1, sequence=None,
                        ttl=None, key=None, replace=Replace::Never, replaces=None,
                        keep_sequence=false, with_id=false))]
    #[pyo3(
        text_signature = "($self, priority, item, timeout=None, *, tenant=0, weight=1, \
                              sequence=None, ttl=None, key=None, replace=False, replaces=None, \
                              keep_sequence=False, with_id=False)"
    )]
    #[inline(always)]
    fn push_wait<'py>(
        &self,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        timeout: Option<Timeout>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        ttl: Option<Seconds>,
        key: Option<&Bound<'py, PyAny>>,
        replace: Replace,
        replaces: Option<u64>,
        keep_sequence: bool,
        with_id: bool,
    ) -> Made<'py> {
        let mut keywords = Keywords {
            tenant,
            weight,
            sequence,
            ttl,
            replace,
            replaces,
            keep_sequence,
            with_id,
            ..Keywords::NONE
        };
        let py = item.py();
        let pushed = match key.is_none() && keywords.are_defaults() {
            true => self._push_now(priority, item)?.then(|| none(py)),
            false => self.push_now_with(priority, item, key, &mut keywords)?,
        };
        match pushed {
            Some(result) => Ok(result),
            None => self.block(
                py,
                self.push_goal(priority, item, key, &mut keywords)?,
                timeout,
            ),
        }
    }

    /// As `pop_wait`, for asyncio. Cancelling it, as `asyncio.timeout` does, loses no entry.
    fn pop_async<'py>(this: &Bound<'py, Self>) -> Made<'py> {
        static POP: Import = Import::new(c"sbpq._asyncio", "pop");
        POP.get(this.py())?.call1((this,))
    }

    /// As `pop_due_wait`, for asyncio. Cancelling it loses no entry.
    #[pyo3(signature = (*, clock=None))]
    fn pop_due_async<'py>(this: &Bound<'py, Self>, clock: Option<Py<PyAny>>) -> Made<'py> {
        TaskWait::coroutine(this, this.get().due_goal(clock)?)
    }

    /// As `push_wait`, for asyncio. If it is cancelled, the item was not queued.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None, ttl=None, key=None,
                        replace=Replace::Never, replaces=None, keep_sequence=false, with_id=false))]
    #[pyo3(
        text_signature = "($self, priority, item, *, tenant=0, weight=1, sequence=None, \
                              ttl=None, key=None, replace=False, replaces=None, \
                              keep_sequence=False, with_id=False)"
    )]
    fn push_async<'py>(
        this: &Bound<'py, Self>,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        ttl: Option<Seconds>,
        key: Option<&Bound<'py, PyAny>>,
        replace: Replace,
        replaces: Option<u64>,
        keep_sequence: bool,
        with_id: bool,
    ) -> Made<'py> {
        let mut keywords = Keywords {
            tenant,
            weight,
            sequence,
            ttl,
            replace,
            replaces,
            keep_sequence,
            with_id,
            ..Keywords::NONE
        };
        static PUSH: Import = Import::new(c"sbpq._asyncio", "push");
        if key.is_none() && keywords.are_defaults() {
            return PUSH.get(this.py())?.call1((this, priority, item));
        }
        TaskWait::coroutine(
            this,
            this.get().push_goal(priority, item, key, &mut keywords)?,
        )
    }

    /// From now on pushes raise `Closed`, and so do waiting pops that find nothing to take.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.core.borrow_mut().close();
        self.settle(py)
    }

    /// Whether `close` has been called.
    #[getter]
    fn closed(&self) -> bool {
        self.core.borrow().is_closed()
    }

    /// For the coroutines: a pop, or None where that is not quickly done.
    #[inline(always)]
    fn _pop_now<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let pair = self.usual_pop(py, Choice::Next);
        pair.map(|pair| self.settle(py).map(|()| pair)).transpose()
    }

    /// For the coroutines: the wait that follows `_pop_now`.
    fn _pop_later<'py>(this: &Bound<'py, Self>) -> Made<'py> {
        TaskWait::make(this, Goal::Pop, this.get().__len__() == 0)
    }

    /// For the coroutines: the wait that follows `_push_now`.
    fn _push_later<'py>(
        this: &Bound<'py, Self>,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
    ) -> Made<'py> {
        let goal = this
            .get()
            .push_goal(priority, item, None, &mut { Keywords::NONE })?;
        TaskWait::make(this, goal, true)
    }

    /// For the coroutines: a plain `push_wait`, or False where that might wait.
    #[inline(always)]
    fn _push_now(&self, priority: &Bound<'_, PyAny>, item: &Bound<'_, PyAny>) -> PyResult<bool> {
        let key = self.key(priority)?;
        let payload = self.payload(item, self.claimed(key)?);
        let verdict = self.change_now(item.py(), |core, departures| {
            let core = core.deferring(departures);
            let pushed = core.push_in_turn(key.bits, payload, &mut Push::new(), None);
            pushed.map_err(|refused| refused.reason)
        })?;
        match verdict {
            Ok(_) => Ok(true),
            Err(Refusal::Timeout) => Ok(false),
            Err(refusal) => Err(exception(refusal)),
        }
    }
}

impl Queue {
    fn due_goal(&self, clock: Option<Py<PyAny>>) -> PyResult<Goal> {
        match self.scale.is_reversed() {
            true => Err(raise::<PyValueError>(
                "with reverse=True the latest time is the best, so no pop can wait for the earliest",
            )),
            false => Ok(Goal::PopDue(clock)),
        }
    }

    /// As `_push_now`, for any push.
    #[inline(never)]
    fn push_now_with<'py>(
        &self,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        name: Option<&Bound<'py, PyAny>>,
        keywords: &mut Keywords,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let key = self.key(priority)?;
        keywords.begin(name.is_some(), &self.clock)?;
        let verdict = self.offer(
            key,
            item,
            name,
            keywords,
            |core, gone, payload, mut push| {
                let pushed = core
                    .deferring(gone)
                    .push_in_turn(key.bits, payload, &mut push, None);
                pushed.map_err(|refused| refused.reason)
            },
        )?;
        self.answer_to_waiting_push(item.py(), verdict, keywords)
    }

    /// `None` if it must wait.
    pub(super) fn answer_to_waiting_push<'py>(
        &self,
        py: Python<'py>,
        verdict: Verdict,
        keywords: &Keywords,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        match verdict {
            Ok(id) => self
                .id_object(py, id.filter(|_| keywords.with_id))
                .map(Some),
            Err(Refusal::Timeout) => Ok(None),
            Err(refusal) => Err(exception(refusal)),
        }
    }

    #[inline(never)]
    fn push_goal(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        key: Option<&Bound<'_, PyAny>>,
        keywords: &mut Keywords,
    ) -> PyResult<Goal> {
        keywords.begin(key.is_some(), &self.clock)?;
        Ok(Goal::Push(Offer {
            priority: self.key(priority)?,
            item: item.clone().unbind(),
            key: key.map(|key| key.clone().unbind()),
            keywords: keywords.clone(),
        }))
    }

    #[inline(never)]
    fn block<'py>(&self, py: Python<'py>, goal: Goal, timeout: Option<Timeout>) -> Made<'py> {
        let wait = Wait::new(goal);
        if let Some(result) = wait.attempt(py, self)? {
            return Ok(result);
        }
        let timeout = timeout.map_or(Duration::MAX, |timeout| timeout.0.duration());
        if timeout.is_zero() {
            return Err(wait.time_out(self));
        }
        let depth = DEPTH.replace(DEPTH.get() + 1);
        let result = self.sleep_through(py, &wait, depth, timeout);
        DEPTH.set(depth);
        wait.leave(py, self).and(result)
    }

    fn sleep_through<'py>(
        &self,
        py: Python<'py>,
        wait: &Wait,
        depth: usize,
        timeout: Duration,
    ) -> Made<'py> {
        let start = Instant::now();
        let longest_sleep = match on_main_thread(py)? {
            true => SIGNAL_INTERVAL,
            false => Duration::MAX,
        };
        let sleeper = Sleeper {
            runner: depth,
            caller: &|| Ok(DEPTH.with(|own| std::ptr::from_ref(own).addr())),
            waker: Waker::Thread(thread::current()),
        };
        loop {
            let alarm = match wait.step(py, self, &sleeper)? {
                Step::Done(result) => return Ok(result),
                Step::Sleep(alarm) => alarm.unwrap_or(Duration::MAX),
            };
            let Some(left) = timeout.checked_sub(start.elapsed()) else {
                return Err(wait.time_out(self));
            };
            self.handoff
                .sleep(py, wait.need(), alarm.min(left).min(longest_sleep));
            py.check_signals()?;
        }
    }
}

fn on_main_thread(py: Python<'_>) -> PyResult<bool> {
    static MAIN_THREAD: Import = Import::new(c"threading", "main_thread");
    static GET_IDENT: Import = Import::new(c"threading", "get_ident");
    let main = MAIN_THREAD.get(py)?.call0()?.getattr(text(py, "ident")?)?;
    main.eq(GET_IDENT.get(py)?.call0()?)
}
