//! What the queue carries for each entry: one word with the item and the priority's `Kind`.
//!
//! The word is an object's address or a small int, with two tag bits, so it lies in the queue's
//! row. It owns one reference to its object. It is neither `Send` nor `Sync`, so it is only ever
//! touched with the GIL held. Dropping the last reference runs Python code.

use std::ptr;

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::number::{Kind, Number};
use crate::objects::Made;

const FLOAT: usize = 1;
const INLINE: usize = 2;
const TAG_BITS: u32 = 2;
const _: () = assert!(align_of::<ffi::PyObject>() >= 1 << TAG_BITS);

pub struct Payload(*mut ffi::PyObject);

impl Payload {
    #[inline]
    pub fn object(item: &Bound<'_, PyAny>, kind: Kind) -> Self {
        let address = item.clone().into_ptr();
        Self(address.map_addr(|address| address | kind as usize))
    }

    #[inline]
    pub fn can_inline(int: i128) -> bool {
        ((isize::MIN >> TAG_BITS) as i128..=(isize::MAX >> TAG_BITS) as i128).contains(&int)
    }

    /// An int for which `can_inline` holds. It becomes an object only if it is read.
    #[inline]
    pub fn inline(int: isize, kind: Kind) -> Self {
        let word = (int << TAG_BITS) as usize | INLINE | kind as usize;
        Self(ptr::without_provenance_mut(word))
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        match self.0.addr() & FLOAT {
            0 => Kind::Int,
            _ => Kind::Float,
        }
    }

    pub fn set_kind(&mut self, kind: Kind) {
        self.0 = self.0.map_addr(|word| word & !FLOAT | kind as usize);
    }

    /// Equal for the same object or the same inline int.
    pub fn identity(&self) -> usize {
        self.0.addr() & !FLOAT
    }

    #[inline]
    fn pointer(&self) -> Option<*mut ffi::PyObject> {
        (self.0.addr() & INLINE == 0).then(|| self.0.map_addr(|word| word & !FLOAT))
    }

    /// `None` for an inline int.
    #[inline]
    pub fn as_object<'py>(&self, py: Python<'py>) -> Option<Borrowed<'_, 'py, PyAny>> {
        // SAFETY: `self` owns a reference to the object, and outlives the result.
        Some(unsafe { Borrowed::from_ptr(py, self.pointer()?) })
    }

    /// Runs no Python code.
    #[inline]
    pub fn to_object<'py>(&self, py: Python<'py>) -> Made<'py> {
        match self.as_object(py) {
            Some(object) => Ok(object.to_owned()),
            None => Number::Int((self.0.addr() as isize >> TAG_BITS) as i128).to_object(py),
        }
    }

    /// Whether the item could be part of a reference cycle.
    #[inline]
    pub fn is_container(&self) -> bool {
        // SAFETY: the object is alive, and so is its type.
        let is_container = |object| unsafe { ffi::PyType_IS_GC(ffi::Py_TYPE(object)) != 0 };
        self.pointer().is_some_and(is_container)
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.pointer().map_or(Ok(()), |object| {
            // SAFETY: `Py` is a transparent non-null pointer. A borrowed one changes no count.
            visit.call(unsafe { &*(&raw const object).cast::<Py<PyAny>>() })
        })
    }
}

impl Clone for Payload {
    #[inline]
    fn clone(&self) -> Self {
        if let Some(object) = self.pointer() {
            // SAFETY: the GIL is held, and the object is alive.
            unsafe { ffi::Py_INCREF(object) };
        }
        Self(self.0)
    }
}

impl Drop for Payload {
    #[inline]
    fn drop(&mut self) {
        if let Some(object) = self.pointer() {
            // SAFETY: the GIL is held, and this reference is ours.
            unsafe { ffi::Py_DECREF(object) };
        }
    }
}
