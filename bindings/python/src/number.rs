//! Python's numbers as Rust values, read exactly or not at all.

use std::fmt;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};

use crate::errors::raise;
use crate::objects::text;

/// The type that a priority came as, and goes back as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Int = 0,
    Float = 1,
}

/// For datetimes, the same bit says whether they have a time zone.
impl Kind {
    pub const NAIVE: Self = Self::Int;
    pub const AWARE: Self = Self::Float;
}

#[derive(Clone, Copy)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
        }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        match self {
            Self::Int(int) => Self::Int(int.saturating_neg()),
            // Unlike `-float`, this makes no -0.0.
            Self::Float(float) => Self::Float(0.0 - float),
        }
    }

    /// Reads a plain float or a plain int of 64 bits, and runs no Python code.
    #[inline(always)]
    pub fn from_usual(object: &Bound<'_, PyAny>) -> Option<Self> {
        if object.is_exact_instance_of::<PyInt>() {
            let mut overflow = 0;
            // SAFETY: `object` is a live int, so the call can fail only by setting `overflow`.
            let int = unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
            return (overflow == 0).then_some(Self::Int(int.into()));
        }
        Some(Self::Float(object.cast_exact::<PyFloat>().ok()?.value()))
    }

    /// Reads any other number. May run Python code.
    #[cold]
    fn from_unusual(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(float) = object.cast::<PyFloat>() {
            return Ok(Self::Float(float.value()));
        }
        let py = object.py();
        match object.extract() {
            Ok(int) => return Ok(Self::Int(int)),
            Err(error) if error.is_instance_of::<PyOverflowError>(py) => {
                return Err(raise::<PyOverflowError>(
                    "an int priority must fit 64 bits; pass float(priority) to accept rounding",
                ));
            }
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {}
            Err(error) => return Err(error),
        }
        match object.extract::<f64>() {
            Ok(float) if float.is_nan() || object.eq(float)? => Ok(Self::Float(float)),
            // NumPy's complex numbers and dates convert to floats too, but are no fractions.
            Ok(_) if object.hasattr(text(py, "as_integer_ratio")?)? => {
                Err(raise::<PyValueError>(format_args!(
                    "no float equals the priority {object:?}; pass float(priority) to accept rounding, \
                 or scale it to an int"
                )))
            }
            Err(error) if !error.is_instance_of::<PyTypeError>(py) => Err(error),
            _ => Err(raise::<PyTypeError>(format_args!(
                "a priority must be an int or a float, not {}{}",
                object.get_type().name()?,
                advice_for(object)?
            ))),
        }
    }

    /// Runs no Python code, since the collector tracks neither ints nor floats.
    #[inline(always)]
    pub fn to_object(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        // SAFETY: attached, and each call returns a new reference, or NULL with an exception set.
        // PyO3's own conversions would panic when memory runs out.
        unsafe {
            let object = match self {
                Self::Float(float) => ffi::PyFloat_FromDouble(float),
                Self::Int(int) => match (i64::try_from(int), u64::try_from(int)) {
                    (Ok(int), _) => ffi::PyLong_FromLongLong(int),
                    (_, Ok(int)) => ffi::PyLong_FromUnsignedLongLong(int),
                    _ => return Ok(int.into_pyobject(py)?.into_any()),
                },
            };
            Bound::from_owned_ptr_or_err(py, object)
        }
    }
}

/// How to queue a priority that is no number.
fn advice_for(object: &Bound<'_, PyAny>) -> PyResult<&'static str> {
    Ok(match object.get_type().name()?.to_str()? {
        "datetime" | "datetime64" | "Timestamp" => {
            "; create the queue with priority_type='datetime', or pass a timestamp"
        }
        "timedelta" | "timedelta64" | "Timedelta" => "; pass it as a number of seconds",
        "tuple" | "list" => {
            "; to pack the fields, create the queue with priority_type=sbpq.Fields(...)"
        }
        "NoneType" => "; pass math.nan for a missing one, which ranks last",
        _ => "",
    })
}

impl From<u64> for Number {
    fn from(int: u64) -> Self {
        Self::Int(int.into())
    }
}

/// Methods return this and not a Rust integer, whose conversion would panic when memory runs out.
impl<'py> IntoPyObject<'py> for Number {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        self.to_object(py)
    }
}

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Self::from_usual(&object).map_or_else(|| Self::from_unusual(&object), Ok)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(formatter, "{int}"),
            Self::Float(float) => write!(formatter, "{float:?}"),
        }
    }
}

/// A limit or a count. Methods take it as an `Option`, where `None` means no limit.
#[derive(Clone, Copy)]
pub struct Limit(u64);

impl Limit {
    pub fn weight(limit: Option<Self>) -> u64 {
        limit.map_or(u64::MAX, |limit| limit.0)
    }

    pub fn count(limit: Option<Self>) -> usize {
        usize::try_from(Self::weight(limit)).unwrap_or(usize::MAX)
    }
}

impl FromPyObject<'_, '_> for Limit {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self).map_err(|error: PyErr| {
            if !error.is_instance_of::<PyOverflowError>(object.py()) {
                return error;
            }
            raise::<PyValueError>("expected an int from 0 to 2**64 - 1, or None for no limit")
        })
    }
}
