//! What makes the queue a Python container: length, iteration, `repr`, size and pickling.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList, PyString};

use super::Queue;
use crate::number::Number;
use crate::objects::{Import, text};
use crate::priority::PriorityType;
use crate::records::Held;

/// How many entries `repr` shows.
const SHOWN: usize = 5;

#[pymethods]
impl Queue {
    fn __len__(&self) -> usize {
        self.store.len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.peek_many(py, None)?.try_iter()
    }

    fn __reversed__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let pairs = self.peek_many(py, None)?;
        pairs.reverse()?;
        pairs.try_iter()
    }

    fn __repr__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyString>> {
        // SAFETY: attached, and `this` is alive.
        match unsafe { ffi::Py_ReprEnter(this.as_ptr()) } {
            0 => {}
            1.. => return text(this.py(), "<sbpq.Queue ...>"),
            _ => return Err(PyErr::fetch(this.py())),
        }
        let description = this.get().describe(this.py());
        // SAFETY: as above; it pairs with the successful `Py_ReprEnter`.
        unsafe { ffi::Py_ReprLeave(this.as_ptr()) };
        description
    }

    fn __sizeof__(&self) -> Number {
        Number::from(size_of::<Self>() as u64 + self.store.stats().memory_bytes)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        static REDUCE: Import = Import::new(c"sbpq._pickling", "reduce");
        REDUCE.get(this.py())?.call1((this,))
    }

    fn __setstate__(this: &Bound<'_, Self>, state: &Bound<'_, PyAny>) -> PyResult<()> {
        static RESTORE: Import = Import::new(c"sbpq._pickling", "restore");
        RESTORE.get(this.py())?.call1((this, state)).map(drop)
    }

    /// For `_pickling`: the entries as a pickle holds them.
    fn _pickled_entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.store
            .peek_many(py, u64::MAX, usize::MAX, Held::into_pickled)
    }
}

impl Queue {
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        let (len, priority_type) = (self.store.len(), self.store.priority_type);
        let capacity = match self.capacity() {
            Some(capacity) => text(py, format_args!(" capacity={capacity}"))?,
            None => text(py, "")?,
        };
        let (gap, name) = match priority_type {
            PriorityType::Mixed => ("", ""),
            other => (" ", other.name()),
        };
        let closed = if self.closed() { " closed" } else { "" };
        let best = self
            .store
            .peek_many(py, u64::MAX, SHOWN, Held::into_pair)?
            .repr()?;
        let best = best.call_method1(
            text(py, "encode")?,
            (text(py, "utf-8")?, text(py, "replace")?),
        )?;
        let best = String::from_utf8_lossy(best.cast::<PyBytes>()?.as_bytes());
        let capacity = capacity.to_str()?;
        let best = &best[..best.len() - 1];
        let more = if len > SHOWN { ", ..." } else { "" };
        text(
            py,
            format_args!("<sbpq.Queue len={len}{capacity}{gap}{name}{closed} {best}{more}]>"),
        )
    }
}
