//! Makes Python objects, and raises MemoryError where PyO3's own constructors would panic.

use std::ffi::CStr;
use std::fmt::{self, Display, Write};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString};

pub type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// Needs no memory itself: the interpreter keeps some of these ready.
#[cold]
pub fn memory_error(py: Python<'_>) -> PyErr {
    // SAFETY: attached.
    unsafe { ffi::PyErr_NoMemory() };
    PyErr::fetch(py)
}

pub fn text(py: Python<'_>, content: impl Display) -> PyResult<Bound<'_, PyString>> {
    struct Buffer(String);
    impl Write for Buffer {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            self.0.try_reserve(part.len()).map_err(|_| fmt::Error)?;
            self.0.write_str(part)
        }
    }
    let mut buffer = Buffer(String::new());
    write!(buffer, "{content}").map_err(|_| memory_error(py))?;
    PyString::from_bytes(py, buffer.0.as_bytes())
}

#[inline(always)]
pub fn tuple<'py, const N: usize>(py: Python<'py>, items: [Bound<'py, PyAny>; N]) -> Made<'py> {
    // SAFETY: attached. The new tuple has `N` empty slots, and each takes over one reference.
    unsafe {
        let tuple = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(N as isize))?;
        for (place, item) in items.into_iter().enumerate() {
            ffi::PyTuple_SET_ITEM(tuple.as_ptr(), place as isize, item.into_ptr());
        }
        Ok(tuple)
    }
}

/// A tuple whose two slots are still empty, and that no Python code must see. Making one may start
/// a collection, and filling it cannot, so a pop that makes it first need not pause the collector.
pub struct BlankPair<'py>(Bound<'py, PyAny>);

impl<'py> BlankPair<'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Option<Self> {
        // SAFETY: attached, and the call returns a new reference, or NULL with an exception set.
        let pair = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(2)) };
        pair.ok().map(Self)
    }

    #[inline(always)]
    pub fn fill(self, first: Bound<'py, PyAny>, second: Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        // SAFETY: both slots are empty, and each takes over one reference.
        unsafe {
            ffi::PyTuple_SET_ITEM(self.0.as_ptr(), 0, first.into_ptr());
            ffi::PyTuple_SET_ITEM(self.0.as_ptr(), 1, second.into_ptr());
        }
        self.0
    }
}

pub fn none(py: Python<'_>) -> Bound<'_, PyAny> {
    py.None().into_bound(py)
}

/// An instance of a named tuple. Its own constructor is Python code, and several times slower.
pub fn record<'py, const N: usize>(
    class: &Bound<'py, PyAny>,
    fields: [Bound<'py, PyAny>; N],
) -> Made<'py> {
    let py = class.py();
    let arguments = tuple(py, [tuple(py, fields)?])?;
    // SAFETY: attached, and this is `tuple.__new__(class, fields)` for a subclass of tuple.
    unsafe {
        let new = ffi::PyTuple_Type.tp_new.expect("tuple has a constructor");
        let record = new(
            class.as_ptr().cast(),
            arguments.as_ptr(),
            std::ptr::null_mut(),
        );
        Bound::from_owned_ptr_or_err(py, record)
    }
}

pub fn empty_list(py: Python<'_>) -> PyResult<Bound<'_, PyList>> {
    // SAFETY: attached, and the call returns a new list, or NULL with an exception set.
    unsafe { Ok(Bound::from_owned_ptr_or_err(py, ffi::PyList_New(0))?.cast_into_unchecked()) }
}

/// A module's attribute, imported on first use.
pub struct Import {
    module: &'static CStr,
    name: &'static str,
    found: PyOnceLock<Py<PyAny>>,
}

impl Import {
    pub const fn new(module: &'static CStr, name: &'static str) -> Self {
        let found = PyOnceLock::new();
        Self {
            module,
            name,
            found,
        }
    }

    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        let found = self.found.get_or_try_init(py, || {
            // SAFETY: attached, and the call returns a new reference, or NULL with an exception set.
            let module = unsafe {
                Bound::from_owned_ptr_or_err(py, ffi::PyImport_ImportModule(self.module.as_ptr()))
            };
            module?.getattr(text(py, self.name)?).map(Bound::unbind)
        })?;
        Ok(found.bind(py))
    }
}

/// While this lives, making a tuple or a list starts no collection, and so runs no Python code.
pub struct CollectorPause<'py> {
    was_enabled: bool,
    _attached: Python<'py>,
}

impl<'py> CollectorPause<'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Self {
        Self {
            // SAFETY: attached.
            was_enabled: unsafe { ffi::PyGC_Disable() } != 0,
            _attached: py,
        }
    }
}

impl Drop for CollectorPause<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.was_enabled {
            // SAFETY: attached.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}
