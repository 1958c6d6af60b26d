//! A queue's time: seconds in Python, ticks in the core.
//!
//! The core always has a manual clock, which is set to the real one just before a call that needs
//! it. So nothing expires between making a pop's result and taking its entry out. A tick is a
//! nanosecond, and the first is 1, since an expiry at 0 would mean "never".

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::raise;
use crate::number::Number;
use crate::objects::text;

pub const FIRST_TICK: u64 = 1;
const TICKS_PER_SECOND: f64 = 1e9;

/// A number of seconds that is not NaN, from a number or a `timedelta`.
#[derive(Clone, Copy)]
pub struct Seconds(pub f64);

impl FromPyObject<'_, '_> for Seconds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // Python would read an int by making a float, and PyO3 aborts if that has no memory.
        let seconds = match Number::from_usual(&object) {
            Some(Number::Int(int)) => int as f64,
            Some(Number::Float(float)) => float,
            None => match object.getattr_opt(text(object.py(), "total_seconds")?)? {
                Some(total_seconds) => total_seconds.call0()?.extract()?,
                None => object.extract()?,
            },
        };
        match seconds.is_nan() {
            true => Err(raise::<PyValueError>("a number of seconds cannot be NaN")),
            false => Ok(Self(seconds)),
        }
    }
}

impl Seconds {
    /// Zero if negative. One too long to represent is as good as forever.
    pub fn duration(self) -> Duration {
        Duration::try_from_secs_f64(self.0.max(0.0)).unwrap_or(Duration::MAX)
    }

    /// Whole seconds stay exact, also those since 1970. `None` past the clock's end.
    fn ticks(self) -> Option<u64> {
        u64::try_from(self.duration().as_nanos()).ok()
    }
}

pub enum Clock {
    Monotonic,
    /// The time as it was given, and as a tick.
    Manual(Cell<(f64, u64)>),
}

impl Clock {
    pub fn new(is_manual: bool) -> Self {
        match is_manual {
            true => Self::Manual(Cell::new((0.0, FIRST_TICK))),
            false => Self::Monotonic,
        }
    }

    pub fn manual_time(&self) -> Option<f64> {
        match self {
            Self::Manual(time) => Some(time.get().0),
            Self::Monotonic => None,
        }
    }

    pub fn tick(&self) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            Self::Manual(time) => time.get().1,
            Self::Monotonic => FIRST_TICK + START.elapsed().as_nanos() as u64,
        }
    }

    /// When an entry pushed now expires. `None` is never.
    pub fn expiry(&self, ttl: Seconds) -> Option<u64> {
        let at_least = u64::from(ttl.0 > 0.0);
        self.tick().checked_add(ttl.ticks()?.max(at_least))
    }

    pub fn seconds_until(&self, tick: u64) -> f64 {
        tick.saturating_sub(self.tick()) as f64 / TICKS_PER_SECOND
    }

    /// How long to sleep for that tick. No sleep brings a manual clock any closer.
    pub fn sleep_until(&self, tick: u64) -> Option<Duration> {
        matches!(self, Self::Monotonic)
            .then(|| Duration::from_nanos(tick.saturating_sub(self.tick())))
    }

    /// Moves a manual clock, but never back.
    pub fn set(&self, time: Seconds) -> PyResult<()> {
        let Self::Manual(current) = self else {
            return Err(raise::<PyTypeError>(
                "set_time needs a queue created with manual_clock=True",
            ));
        };
        let ticks = time.ticks();
        let Some(tick) = ticks.and_then(|ticks| ticks.checked_add(FIRST_TICK)) else {
            return Err(raise::<PyOverflowError>(
                "a manual clock counts seconds, up to 1.8e10",
            ));
        };
        if time.0 >= current.get().0 {
            current.set((time.0, tick));
        }
        Ok(())
    }
}
