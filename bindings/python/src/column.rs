//! Reads NumPy's, pandas', Polars' and Arrow's columns in place, without making objects of their
//! numbers and without importing those packages.

mod arrow;
mod buffer;
mod digits;
mod sequence;
mod strip;

pub use buffer::Flags;
pub use strip::{Class, Element, Native, Strip};

use pyo3::buffer::PyUntypedBuffer;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyList, PyTuple};

use crate::errors::no_memory;
use crate::number::Kind;
use crate::objects::{Import, text, tuple};

static TAKE_APART: Import = Import::new(c"sbpq._columns", "take_apart");
static OBJECTS_OF: Import = Import::new(c"sbpq._columns", "objects_of");

/// How a column's ints stand for moments.
#[derive(Clone, Copy)]
pub struct Moments {
    /// The nanoseconds in one unit, at least 1.
    pub tick: i64,
    pub kind: Kind,
}

/// Keeps a strip's memory.
#[expect(dead_code, reason = "held only to be dropped")]
enum Owner {
    Buffers(PyUntypedBuffer, Option<PyUntypedBuffer>),
    Arrow(arrow::Array),
    Copy(Vec<u64>),
}

pub struct Column {
    pub element: Element,
    pub moments: Option<Moments>,
    /// Each with the index of its first number.
    strips: Vec<(usize, Strip, Owner)>,
    len: usize,
}

impl Column {
    fn empty(element: Element) -> Self {
        Self {
            element,
            moments: None,
            strips: Vec::new(),
            len: 0,
        }
    }

    fn add(&mut self, strip: Strip, owner: Owner) -> PyResult<()> {
        self.strips.try_reserve(1).map_err(no_memory)?;
        let start = self.len;
        self.len += strip.len();
        self.strips.push((start, strip, owner));
        Ok(())
    }

    /// `None` for anything but a column of numbers or of moments.
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let py = object.py();
        // Most buffers are all that they seem, and need no call into Python.
        if let Some(values) = buffer::open(object)?
            && !may_be_masked(object)?
        {
            return buffer::column(values, None);
        }
        if is_plain_sequence(object) || object.get_type().hasattr(text(py, "columns")?)? {
            return Ok(None);
        }
        let parts = TAKE_APART.get(py)?.call1((object,))?;
        let (values, gaps, tick, is_aware): (Bound<'_, PyAny>, Bound<'_, PyAny>, i64, bool) =
            parts.extract()?;
        let Some(buffer) = buffer::open(&values)? else {
            return arrow::column(&values);
        };
        let kind = if is_aware { Kind::AWARE } else { Kind::NAIVE };
        let moments = (tick > 0).then_some(Moments { tick, kind });
        Ok(buffer::column(buffer, buffer::open(&gaps)?)?.map(|column| Self { moments, ..column }))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Each with the index of its first number.
    pub fn strips(&self) -> impl Iterator<Item = (usize, &Strip)> {
        self.strips.iter().map(|(start, strip, _)| (*start, strip))
    }

    /// One number, as `Strip::widen` gives it.
    pub fn wide(&self, index: usize) -> u64 {
        let (start, strip, _) = &self.strips[self.strips.partition_point(|it| it.0 <= index) - 1];
        let mut wide = [0];
        strip.widen(index - start, &mut wide);
        wide[0]
    }
}

fn is_plain_sequence(object: &Bound<'_, PyAny>) -> bool {
    object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>()
}

fn may_be_masked(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    // SAFETY: the type is alive while its object is.
    let is_class =
        unsafe { ffi::PyType_HasFeature(object.get_type_ptr(), ffi::Py_TPFLAGS_HEAPTYPE) };
    Ok(is_class != 0 && object.get_type().hasattr(text(object.py(), "mask")?)?)
}

/// Whether the object is an array of more than one dimension.
pub fn has_rows(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(buffer::open(object)?.is_some_and(|buffer| buffer.dimensions() > 1))
}

/// The values of a column that is not read in place, with `None` for each gap. `None` for an iterable
/// that has no notion of gaps. `name` is the argument's. With `wants_rows`, a table gives its rows.
pub fn objects_of<'py>(
    object: &Bound<'py, PyAny>,
    name: &str,
    wants_rows: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = object.py();
    if is_plain_sequence(object) {
        return Ok(None);
    }
    let wants_rows = PyBool::new(py, wants_rows).to_owned().into_any();
    let arguments = tuple(py, [object.clone(), text(py, name)?.into_any(), wants_rows])?;
    let objects = OBJECTS_OF
        .get(py)?
        .call1(arguments.cast_into::<PyTuple>()?)?;
    Ok((!objects.is_none()).then_some(objects))
}
