//! Entries on their way out, and the tuples that Python sees them as.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, ffi, intern};

use crate::number::Number;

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
        let (priority, item) = (self.priority.to_object(py)?, self.item.into_object(py)?);
        // SAFETY: attached. The new tuple has two empty slots, and each takes over one reference.
        unsafe {
            let pair = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(2))?;
            ffi::PyTuple_SET_ITEM(pair.as_ptr(), 0, priority.into_ptr());
            ffi::PyTuple_SET_ITEM(pair.as_ptr(), 1, item.into_ptr());
            Ok(pair)
        }
    }

    /// An `sbpq.Entry`.
    pub fn into_entry(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        static ENTRY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let sbpq::Entry {
            sequence,
            id,
            tenant,
            weight,
            ..
        } = self.raw;
        let (priority, item) = (self.priority.to_object(py)?, self.item.into_object(py)?);
        let fields = (
            priority,
            item,
            sequence,
            (id != 0).then_some(id),
            tenant,
            weight,
        );
        // A named tuple's own constructor is Python code, and several times slower.
        let arguments = (
            ENTRY.import(py, "sbpq._records", "Entry")?,
            fields.into_bound_py_any(py)?,
        );
        py.get_type::<PyTuple>()
            .call_method1(intern!(py, "__new__"), arguments)
    }
}

/// A list of the entries, each as `shape` makes it.
pub fn list<'py>(
    py: Python<'py>,
    entries: Vec<Held<'py>>,
    shape: impl Fn(Held<'py>, Python<'py>) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    for entry in entries {
        list.append(shape(entry, py)?)?;
    }
    Ok(list)
}
