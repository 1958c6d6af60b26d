//! The methods that wait, for threads and for asyncio, and `close`, which ends every wait.

use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBool;

use super::Queue;
use crate::errors::{check, no_memory, raise};
use crate::number::Number;
use crate::objects::{Import, text, tuple};
use crate::records::Held;
use crate::store::{End, Extras};
use crate::waiters::{Need, Waker};

/// How often the main thread, the only one that runs signal handlers, looks for signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Seconds. One too long to represent is as good as forever.
#[derive(Clone, Copy)]
struct Timeout(Duration);

impl FromPyObject<'_, '_> for Timeout {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // Python would read an int by making a float, and PyO3 aborts if that has no memory.
        let seconds = match Number::from_usual(&object) {
            Some(Number::Int(int)) => int as f64,
            _ => object.extract()?,
        };
        match seconds {
            seconds @ 0.0.. => Ok(Self(
                Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            )),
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
    fn pop_wait<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<Timeout>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if let Some(pair) = self.store.usual_pop(py, End::Best) {
            self.settle(py)?;
            return Ok(pair);
        }
        if self.store.len() == 0 {
            self.block(py, Need::Entry, timeout)?;
            if self.store.len() == 0 {
                let status = if self.closed() {
                    sbpq::SBPQ_CLOSED
                } else {
                    sbpq::SBPQ_TIMEOUT
                };
                // Passes on the news of a close.
                self.settle(py)?;
                check(status)?;
            }
        }
        self.take(py, End::Best, Held::into_pair)
    }

    /// Back-pressure: waits with the GIL released until the entry fits, and never evicts.
    ///
    /// Returns an id if `with_id` is set. Raises TimeoutError after `timeout` seconds, `Closed`, or
    /// `Full` or `OverQuota` if the entry would not fit even the empty queue.
    #[pyo3(signature = (priority, item, timeout=None, *, tenant=0, weight=1, sequence=None, with_id=false))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    #[inline(always)]
    fn push_wait<'py>(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'py, PyAny>,
        timeout: Option<Timeout>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        with_id: bool,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let extras = Extras {
            tenant,
            weight,
            sequence,
            with_id,
        };
        let need = Need::Room { tenant, weight };
        if let Some(key) = self.plain_key(priority, extras)
            && need.is_settled(&self.store)
        {
            // It fits now or never will, so it evicts nothing.
            check(self.push_plain(key, item)?)?;
            return Ok(None);
        }
        let priority = priority.extract()?;
        if !need.is_settled(&self.store) {
            self.store.key(priority)?;
            self.block(item.py(), need, timeout)?;
        }
        self.push_if_room(priority, item, extras)
    }

    /// As `pop_wait`, for asyncio. Cancelling it, as `asyncio.timeout` does, loses no entry.
    fn pop_async<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        static POP: Import = Import::new(c"sbpq._asyncio", "pop");
        POP.get(this.py())?.call1((this,))
    }

    /// As `push_wait`, for asyncio. If it is cancelled, the item was not queued.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None, with_id=false))]
    fn push_async<'py>(
        this: &Bound<'py, Self>,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        with_id: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        static PUSH: Import = Import::new(c"sbpq._asyncio", "push");
        let py = this.py();
        let int = |int: u64| Number::from(int).to_object(py);
        let room = tuple(py, [int(tenant)?, int(weight)?])?;
        PUSH.get(py)?.call1((
            this,
            priority,
            item,
            room,
            sequence.map(Number::from),
            with_id,
        ))
    }

    /// From now on pushes raise `Closed`, and so do waiting pops once the queue is empty.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.store.close()?;
        self.settle(py)
    }

    /// Whether `close` has been called.
    #[getter]
    pub(super) fn closed(&self) -> bool {
        self.store.stats().closed != 0
    }

    /// For `_asyncio`: `push_wait` unless it would wait. Returns False if it would.
    fn _try_push<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
        room: (u64, u64),
        sequence: Option<u64>,
        with_id: bool,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (tenant, weight) = room;
        if !(Need::Room { tenant, weight }).is_settled(&self.store) {
            self.store.key(priority)?;
            return Ok(Some(PyBool::new(item.py(), false).to_owned().into_any()));
        }
        self.push_if_room(
            priority,
            item,
            Extras {
                tenant,
                weight,
                sequence,
                with_id,
            },
        )
    }

    /// For `_asyncio`: joins the line for an entry, or for `room` as `(tenant, weight)`, and returns
    /// a ticket. None if there is no need to wait after all.
    fn _join<'py>(
        &self,
        py: Python<'py>,
        room: Option<(u64, u64)>,
        event_loop: usize,
        wake: Py<PyAny>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let need = room.map_or(Need::Entry, |(tenant, weight)| Need::Room {
            tenant,
            weight,
        });
        if need.is_settled(&self.store) {
            return Ok(None);
        }
        let ticket = self
            .waiters
            .join(need, event_loop, Waker::Task(wake))
            .map_err(no_memory)?;
        let object = Number::from(ticket).to_object(py);
        object
            .map(Some)
            .inspect_err(|_| drop(self.waiters.leave(ticket)))
    }

    /// For `_asyncio`: gives up a wait, and passes on the wake-up that it may have had.
    fn _leave(&self, py: Python<'_>, ticket: u64) -> PyResult<()> {
        self.waiters.leave(ticket);
        self.settle(py)
    }
}

impl Queue {
    fn push_if_room<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
        extras: Extras,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let pushed = self.store.push(priority, item, extras, false);
        let (status, id) = self.settled(item.py(), pushed)?;
        check(status).map(|()| id)
    }

    /// Returns when the need is settled or the time is up, having run no Python code since it looked.
    #[cold]
    fn block(&self, py: Python<'_>, need: Need, timeout: Option<Timeout>) -> PyResult<()> {
        let timeout = timeout.map_or(Duration::MAX, |timeout| timeout.0);
        if timeout.is_zero() {
            return Ok(());
        }
        let start = Instant::now();
        let longest_sleep = if on_main_thread(py)? {
            SIGNAL_INTERVAL
        } else {
            Duration::MAX
        };
        while !need.is_settled(&self.store) {
            let Some(left) = timeout.checked_sub(start.elapsed()) else {
                break;
            };
            let ticket = self
                .waiters
                .join(need, 0, Waker::Thread(thread::current()))
                .map_err(no_memory)?;
            self.handoff.sleep(py, need, left.min(longest_sleep));
            self.waiters.leave(ticket);
            if let Err(interrupt) = py.check_signals() {
                return self.settle(py).and(Err(interrupt));
            }
        }
        Ok(())
    }
}

fn on_main_thread(py: Python<'_>) -> PyResult<bool> {
    static MAIN_THREAD: Import = Import::new(c"threading", "main_thread");
    static GET_IDENT: Import = Import::new(c"threading", "get_ident");
    let main = MAIN_THREAD.get(py)?.call0()?.getattr(text(py, "ident")?)?;
    main.eq(GET_IDENT.get(py)?.call0()?)
}
