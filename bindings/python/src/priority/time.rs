//! Moments as keys. A moment is counted in nanoseconds from 1970, in UTC if it has a time zone.
//!
//! 64 bits cannot hold every nanosecond of `datetime`'s years 1 to 9999. So each nanosecond has a key
//! from 1688 until 2262, where `datetime64[ns]` ends, and each microsecond before and after. No moment
//! has the key 0 or `u64::MAX`, so in both directions the last is left for a missing one.

use pyo3::exceptions::{PyImportError, PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDateTime, PyDelta, PyDeltaAccess, PyTzInfoAccess};

use crate::errors::raise;
use crate::number::{Kind, Number};
use crate::objects::{Import, Made, text};

const MODULE: &std::ffi::CStr = c"sbpq._priorities";
static DATETIME: Import = Import::new(c"datetime", "datetime");
/// By `Kind`.
static EPOCHS: [Import; 2] = [
    Import::new(MODULE, "NAIVE_EPOCH"),
    Import::new(MODULE, "AWARE_EPOCH"),
];
/// By `Kind`: the types that hold what is finer than a `datetime`.
static FINE_TYPES: [Import; 2] = [
    Import::new(c"numpy", "datetime64"),
    Import::new(c"pandas", "Timestamp"),
];
static READ_MOMENT: Import = Import::new(MODULE, "read_moment");

pub const MICROSECOND: i128 = 1000;
const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// `datetime.min` and `datetime.max`.
const FIRST: i128 = -719_162 * DAY;
const LAST: i128 = 2_932_897 * DAY - MICROSECOND;
/// The moments that may have any nanosecond.
pub const FIRST_FINE: i128 = -102_998 * DAY;
pub const LAST_FINE: i128 = i64::MAX as i128;
const FIRST_FINE_KEY: i128 = 1 + (FIRST_FINE - FIRST) / MICROSECOND;
const LAST_FINE_KEY: i128 = FIRST_FINE_KEY + LAST_FINE - FIRST_FINE;
const _: () = assert!(LAST_FINE_KEY + (LAST - LAST_FINE) / MICROSECOND + 1 < u64::MAX as i128);

/// For a moment from `FIRST_FINE` on.
#[inline(always)]
pub fn fine_bits(moment: i64) -> u64 {
    (moment as u64).wrapping_add((FIRST_FINE_KEY - FIRST_FINE) as u64)
}

/// The greatest key whose moment is no later. It may lie outside the keys in use.
pub fn floor(moment: i128) -> i128 {
    match moment {
        ..FIRST_FINE => FIRST_FINE_KEY + (moment - FIRST_FINE).div_euclid(MICROSECOND),
        FIRST_FINE..=LAST_FINE => FIRST_FINE_KEY + moment - FIRST_FINE,
        _ => LAST_FINE_KEY + moment / MICROSECOND - LAST_FINE / MICROSECOND,
    }
}

pub fn moment(bits: u64) -> i128 {
    match i128::from(bits) {
        key @ ..FIRST_FINE_KEY => FIRST_FINE + (key - FIRST_FINE_KEY) * MICROSECOND,
        key @ FIRST_FINE_KEY..=LAST_FINE_KEY => FIRST_FINE + key - FIRST_FINE_KEY,
        key => (key - LAST_FINE_KEY + LAST_FINE / MICROSECOND) * MICROSECOND,
    }
}

/// The key that means exactly this moment, if there is one.
pub fn bits(wanted: i128) -> Option<u64> {
    let bits = (FIRST..=LAST)
        .contains(&wanted)
        .then(|| floor(wanted) as u64)?;
    (moment(bits) == wanted).then_some(bits)
}

#[cold]
pub fn misfit(moment: i128) -> PyErr {
    match moment {
        FIRST..=LAST => raise::<PyValueError>(
            "a datetime priority before 1688 or after 2262 must be a whole number of microseconds",
        ),
        _ => raise::<PyOverflowError>(
            "a datetime priority must lie in the years 1 to 9999, in UTC if it is aware",
        ),
    }
}

/// Imports what `to_object` needs for every moment, so that a pop does not.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let imports = [&DATETIME, &EPOCHS[0], &EPOCHS[1]];
    imports
        .into_iter()
        .try_for_each(|import| import.get(py).map(drop))?;
    PyDelta::new(py, 0, 0, 0, false).map(drop)
}

/// Imports what it needs for one that is not a whole number of microseconds.
pub fn prepare_fine(py: Python<'_>, kind: Kind) -> PyResult<()> {
    match FINE_TYPES[kind as usize].get(py) {
        Err(error) if error.is_instance_of::<PyImportError>(py) => {
            Err(raise::<PyValueError>(format_args!(
                "a datetime cannot hold this priority's nanoseconds; round it to microseconds, or install {}",
                if kind == Kind::AWARE {
                    "pandas"
                } else {
                    "NumPy"
                }
            )))
        }
        found => found.map(drop),
    }
}

/// A moment, or `None` for a missing one. May run Python code.
pub fn read(object: &Bound<'_, PyAny>) -> PyResult<Option<(i128, Kind)>> {
    let py = object.py();
    if object.get_type().is(DATETIME.get(py)?) {
        let has_zone = object.cast::<PyDateTime>()?.get_tzinfo().is_some();
        let kind = if has_zone { Kind::AWARE } else { Kind::NAIVE };
        // This fails for a time zone that gives no offset, which the general way deals with.
        if let Ok(since) = object.sub(EPOCHS[kind as usize].get(py)?) {
            let since = since.cast::<PyDelta>()?;
            let parts = [
                (since.get_days(), DAY),
                (since.get_seconds(), SECOND),
                (since.get_microseconds(), MICROSECOND),
            ];
            return Ok(Some((
                parts
                    .iter()
                    .map(|&(count, unit)| i128::from(count) * unit)
                    .sum(),
                kind,
            )));
        }
    }
    let read: Option<(i128, bool)> = READ_MOMENT.get(py)?.call1((object,))?.extract()?;
    Ok(read.map(|(moment, is_aware)| (moment, if is_aware { Kind::AWARE } else { Kind::NAIVE })))
}

pub fn to_object(py: Python<'_>, moment: i128, kind: Kind) -> Made<'_> {
    if moment % MICROSECOND != 0 {
        // Both constructors are compiled, so no Python code runs in the middle of a pop.
        let make = FINE_TYPES[kind as usize].get(py)?;
        if kind == Kind::NAIVE {
            return make.call1((Number::Int(moment), text(py, "ns")?));
        }
        let naive = make.call1((Number::Int(moment),))?;
        let utc = EPOCHS[kind as usize]
            .get(py)?
            .getattr(text(py, "tzinfo")?)?;
        return naive.call_method1(text(py, "tz_localize")?, (utc,));
    }
    let (days, rest) = (moment.div_euclid(DAY), moment.rem_euclid(DAY) as i64);
    let (seconds, microseconds) = (
        rest / SECOND as i64,
        rest % SECOND as i64 / MICROSECOND as i64,
    );
    let since = PyDelta::new(py, days as i32, seconds as i32, microseconds as i32, false)?;
    EPOCHS[kind as usize].get(py)?.add(since)
}
