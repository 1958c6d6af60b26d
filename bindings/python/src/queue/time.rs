//! The methods for expiry and the manual clock.

use pyo3::prelude::*;

use super::Queue;
use crate::clock::Seconds;
use crate::number::Number;
use crate::objects::{Import, Made};

#[pymethods]
impl Queue {
    /// Drops the entries whose `ttl` has run out, and returns how many. Pushes and pops do so too.
    fn expire(&self, py: Python<'_>) -> PyResult<Number> {
        self.change(py, |core, expired| {
            let before = core.len();
            self.catch_up(core, expired);
            Number::from((before - core.len()) as u64)
        })
    }

    /// The seconds until the next entry expires, or None if none has a `ttl`.
    fn time_to_expiry(&self) -> Option<Number> {
        let tick = self.core.borrow().next_expiry()?;
        Some(Number::Float(self.clock.seconds_until(tick)))
    }

    /// Whether only `set_time` moves the queue's clock.
    #[getter]
    fn manual_clock(&self) -> bool {
        self.clock.manual_time().is_some()
    }

    /// The manual clock's time in seconds, or else `time.monotonic()`.
    pub(super) fn now<'py>(&self, py: Python<'py>) -> Made<'py> {
        static MONOTONIC: Import = Import::new(c"time", "monotonic");
        match self.clock.manual_time() {
            Some(time) => Number::Float(time).to_object(py),
            None => MONOTONIC.get(py)?.call0(),
        }
    }

    /// Moves a manual clock forward to this many seconds. It drops what has then expired, and wakes
    /// those who wait for what is then due. An earlier time changes nothing.
    fn set_time(&self, py: Python<'_>, time: Seconds) -> PyResult<()> {
        self.clock.set(time)?;
        self.waiters.borrow_mut().note_new_time();
        self.expire(py).map(drop)
    }
}
