//! Columns in Python's buffer protocol: NumPy's arrays, `array`, `memoryview` and others.

use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;

use super::strip::{Class, Element, Gaps, Strip};
use super::{Column, Owner};
use crate::errors::raise;

/// `None` if the object has no buffer to give.
pub fn open(object: &Bound<'_, PyAny>) -> PyResult<Option<PyUntypedBuffer>> {
    // SAFETY: attached, and the object is alive.
    if unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) } == 0 {
        return Ok(None);
    }
    match PyUntypedBuffer::get(object) {
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyMemoryError>(object.py()) => {
            Err(error)
        }
        opened => Ok(opened.ok()),
    }
}

fn element_of(buffer: &PyUntypedBuffer) -> Option<Element> {
    let format = buffer.format().to_bytes();
    let foreign: &[u8] = if cfg!(target_endian = "little") {
        b">!"
    } else {
        b"<"
    };
    let class = match (format.last()?, ElementType::from_format(buffer.format())) {
        // A char is no number to Python.
        (b'c', _) => return None,
        (_, ElementType::SignedInteger { .. }) => Class::Signed,
        (_, ElementType::UnsignedInteger { .. }) => Class::Unsigned,
        (_, ElementType::Float { .. }) => Class::Float,
        _ => return None,
    };
    Element::new(class, buffer.item_size(), foreign.contains(&format[0]))
}

fn is_flat(buffer: &PyUntypedBuffer) -> bool {
    buffer.dimensions() == 1 && buffer.suboffsets().is_none()
}

/// `None` unless `values` has one dimension and holds numbers, and `gaps` has a byte for each.
pub fn column(values: PyUntypedBuffer, gaps: Option<PyUntypedBuffer>) -> PyResult<Option<Column>> {
    let Some(element) = element_of(&values).filter(|_| is_flat(&values)) else {
        return Ok(None);
    };
    let marks = match &gaps {
        None => Gaps::None,
        Some(gaps) if is_flat(gaps) && gaps.item_size() == 1 && gaps.shape() == values.shape() => {
            Gaps::Bytes {
                first: gaps.buf_ptr().cast(),
                stride: gaps.strides()[0],
            }
        }
        Some(_) => return Ok(None),
    };
    let (first, stride, len) = (
        values.buf_ptr().cast(),
        values.strides()[0],
        values.shape()[0],
    );
    // SAFETY: the exporters keep that memory while the buffers are held, which the column does.
    let strip = unsafe { Strip::new(element, first, stride, len, marks) };
    let mut column = Column::empty(element);
    column.add(strip, Owner::Buffers(values, gaps))?;
    Ok(Some(column))
}

/// A caller's array of bytes or bools, to be written to.
pub struct Flags(PyUntypedBuffer);

impl Flags {
    pub fn new(object: &Bound<'_, PyAny>, len: usize) -> PyResult<Self> {
        let fits = |it: &PyUntypedBuffer| {
            !it.readonly() && it.is_c_contiguous() && it.item_size() == 1 && it.len_bytes() == len
        };
        open(object)?.filter(fits).map(Self).ok_or_else(|| {
            raise::<PyValueError>(format_args!(
                "admitted must be a bytearray({len}) or a writable, contiguous array of {len} bools"
            ))
        })
    }

    pub fn clear(&self) {
        // SAFETY: the buffer is writable and contiguous.
        unsafe {
            self.0
                .buf_ptr()
                .cast::<u8>()
                .write_bytes(0, self.0.len_bytes())
        }
    }

    #[inline]
    pub fn set(&self, index: usize) {
        assert!(index < self.0.len_bytes());
        // SAFETY: the byte lies in the buffer, which is writable.
        unsafe { self.0.buf_ptr().cast::<u8>().add(index).write(1) }
    }
}
