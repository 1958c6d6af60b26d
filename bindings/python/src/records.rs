//! Entries on their way out, and the tuples that Python sees them as.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::number::Number;
use crate::objects::{Import, Made, record, tuple};

pub static ENTRY: Import = Import::new(c"sbpq._records", "Entry");

/// Makes what Python sees of an entry. With the collector paused, it runs no Python code.
pub trait Shape<'py>: Fn(Held<'py>, Python<'py>) -> Made<'py> {}

impl<'py, F: Fn(Held<'py>, Python<'py>) -> Made<'py>> Shape<'py> for F {}

/// An entry with a reference of its own to its item, so it stays valid whatever the queue does.
#[derive(Clone)]
pub struct Held<'py> {
    pub priority: Number,
    pub item: Item<'py>,
    /// Its payload serves only to recognise the entry.
    pub raw: sbpq::Entry,
}

#[derive(Clone)]
pub enum Item<'py> {
    Object(Bound<'py, PyAny>),
    Inline(isize),
}

impl<'py> Item<'py> {
    #[inline]
    pub fn into_object(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Object(object) => Ok(object),
            Self::Inline(int) => Number::Int(int as i128).to_object(py),
        }
    }
}

impl<'py> Held<'py> {
    /// `(priority, item)`.
    #[inline(always)]
    pub fn into_pair(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple(
            py,
            [self.priority.to_object(py)?, self.item.into_object(py)?],
        )
    }

    /// An `sbpq.Entry`.
    pub fn into_entry(self, py: Python<'py>) -> Made<'py> {
        let id = (self.raw.id != 0).then_some(Number::from(self.raw.id));
        record(ENTRY.get(py)?, self.fields(id.into_bound_py_any(py)?)?)
    }

    /// An entry as a pickle holds it.
    pub fn into_pickled(self, py: Python<'py>) -> Made<'py> {
        let has_id = self.raw.id != 0;
        tuple(py, self.fields(has_id.into_bound_py_any(py)?)?)
    }

    fn fields(self, id: Bound<'py, PyAny>) -> PyResult<[Bound<'py, PyAny>; 6]> {
        let py = id.py();
        let int = |int: u64| Number::from(int).to_object(py);
        Ok([
            self.priority.to_object(py)?,
            self.item.into_object(py)?,
            int(self.raw.sequence)?,
            id,
            int(self.raw.tenant)?,
            int(self.raw.weight)?,
        ])
    }
}
