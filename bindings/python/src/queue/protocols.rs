//! What makes the queue a Python container: length, iteration, `repr`, size and pickling.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use super::Queue;
use crate::priority::PriorityType;
use crate::records::{self, Held};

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

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        // SAFETY: attached, and `this` is alive.
        match unsafe { ffi::Py_ReprEnter(this.as_ptr()) } {
            0 => {}
            1.. => return Ok("<sbpq.Queue ...>".into()),
            _ => return Err(PyErr::fetch(this.py())),
        }
        let description = this.get().describe(this.py());
        // SAFETY: as above; it pairs with the successful `Py_ReprEnter`.
        unsafe { ffi::Py_ReprLeave(this.as_ptr()) };
        description
    }

    fn __sizeof__(&self) -> u64 {
        size_of::<Self>() as u64 + self.store.stats().memory_bytes
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py()
            .import("sbpq._pickling")?
            .call_method1("reduce", (this,))
    }

    fn __setstate__(this: &Bound<'_, Self>, state: &Bound<'_, PyAny>) -> PyResult<()> {
        this.py()
            .import("sbpq._pickling")?
            .call_method1("restore", (this, state))
            .map(drop)
    }
}

impl Queue {
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        let len = self.store.len();
        let mut text = format!("<sbpq.Queue len={len}");
        if let Some(capacity) = self.capacity() {
            text += &format!(" capacity={capacity}");
        }
        if self.store.priority_type != PriorityType::Mixed {
            text += &format!(" {}", self.priority_type());
        }
        if self.closed() {
            text += " closed";
        }
        let best: Bound<'_, PyList> =
            records::list(py, self.store.snapshot(py, SHOWN)?, Held::into_pair)?;
        let mut shown = best.repr()?.to_string();
        if len > SHOWN {
            shown.insert_str(shown.len() - 1, ", ...");
        }
        Ok(format!("{text} {shown}>"))
    }
}
