//! The methods that wait, for threads and for asyncio, and `close`, which ends every wait.

use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use sbpq::Id;

use super::Queue;
use crate::errors::check;
use crate::number::Number;
use crate::store::Extras;
use crate::waiters::{Need, Waker};

/// How often the main thread, the only one that runs signal handlers, looks for signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Seconds. One too long to represent is as good as forever.
#[derive(Clone, Copy)]
struct Timeout(Duration);

impl FromPyObject<'_, '_> for Timeout {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.extract()? {
            seconds @ 0.0.. => Ok(Self(
                Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            )),
            _ => Err(PyValueError::new_err(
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
        self.pop(py)
    }

    /// Back-pressure: waits with the GIL released until the entry fits, and never evicts.
    ///
    /// Returns an id if `with_id` is set. Raises TimeoutError after `timeout` seconds, `Closed`, or
    /// `Full` or `OverQuota` if the entry would not fit even the empty queue.
    #[pyo3(signature = (priority, item, timeout=None, *, tenant=0, weight=1, sequence=None, with_id=false))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    #[inline(always)]
    fn push_wait(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        timeout: Option<Timeout>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        with_id: bool,
    ) -> PyResult<Option<Id>> {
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
        static POP: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        POP.import(this.py(), "sbpq._asyncio", "pop")?
            .call1((this,))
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
        static PUSH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let push = PUSH.import(this.py(), "sbpq._asyncio", "push")?;
        push.call1((this, priority, item, (tenant, weight), sequence, with_id))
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

    /// For `_asyncio`: `push_wait` unless it would wait. Returns whether it pushed, and the id.
    fn _try_push(
        &self,
        priority: Number,
        item: &Bound<'_, PyAny>,
        room: (u64, u64),
        sequence: Option<u64>,
        with_id: bool,
    ) -> PyResult<(bool, Option<Id>)> {
        let (tenant, weight) = room;
        if !(Need::Room { tenant, weight }).is_settled(&self.store) {
            return self.store.key(priority).map(|_| (false, None));
        }
        Ok((
            true,
            self.push_if_room(
                priority,
                item,
                Extras {
                    tenant,
                    weight,
                    sequence,
                    with_id,
                },
            )?,
        ))
    }

    /// For `_asyncio`: joins the line for an entry, or for `room` as `(tenant, weight)`, and returns
    /// a ticket. None if there is no need to wait after all.
    fn _join(&self, room: Option<(u64, u64)>, event_loop: usize, wake: Py<PyAny>) -> Option<u64> {
        let need = room.map_or(Need::Entry, |(tenant, weight)| Need::Room {
            tenant,
            weight,
        });
        (!need.is_settled(&self.store))
            .then(|| self.waiters.join(need, event_loop, Waker::Task(wake)))
    }

    /// For `_asyncio`: gives up a wait, and passes on the wake-up that it may have had.
    fn _leave(&self, py: Python<'_>, ticket: u64) -> PyResult<()> {
        self.waiters.leave(ticket);
        self.settle(py)
    }
}

impl Queue {
    fn push_if_room(
        &self,
        priority: Number,
        item: &Bound<'_, PyAny>,
        extras: Extras,
    ) -> PyResult<Option<Id>> {
        let pushed = self
            .store
            .key(priority)
            .map(|key| self.store.push(key, item, extras, false));
        self.settle(item.py())?;
        let (status, id) = pushed?;
        check(status).map(|()| extras.with_id.then_some(id))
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
            let ticket = self.waiters.join(need, 0, Waker::Thread(thread::current()));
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
    static THREADING: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let threading = THREADING
        .get_or_try_init(py, || py.import("threading").map(Bound::unbind))?
        .bind(py);
    let main = threading
        .call_method0(intern!(py, "main_thread"))?
        .getattr(intern!(py, "ident"))?;
    main.eq(threading.call_method0(intern!(py, "get_ident"))?)
}
