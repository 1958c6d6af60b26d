//! Tuples of ints, packed into one key with the first field in the highest bits that are in use.

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::errors::raise;
use crate::number::Number;
use crate::objects::{Import, Made, empty_list, text, tuple};

pub static FIELDS: Import = Import::new(c"sbpq._priorities", "Fields");

/// Has the highest bit of each field set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout(u64);

impl Layout {
    /// Of an `sbpq.Fields`.
    pub fn of(fields: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut tops = 0_u64;
        for width in fields.getattr(text(fields.py(), "widths")?)?.try_iter()? {
            let width: u32 = width?.extract()?;
            if width == 0 || width > tops.leading_zeros() {
                return Err(raise::<PyValueError>(
                    "the fields must have 1 to 64 bits in all",
                ));
            }
            tops = tops.unbounded_shl(width) | 1 << (width - 1);
        }
        Ok(Self(tops))
    }

    fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Each field's lowest bit and width, first field first.
    fn spans(self) -> impl Iterator<Item = (u32, u32)> {
        let end_of = |tops: u64| u64::BITS - tops.leading_zeros();
        let mut tops = self.0;
        std::iter::from_fn(move || {
            let top = tops.checked_ilog2()?;
            tops ^= 1 << top;
            Some((end_of(tops), top + 1 - end_of(tops)))
        })
    }

    pub fn to_object(self, py: Python<'_>) -> Made<'_> {
        let widths = ints(py, self.spans().map(|(_, width)| width.into()))?;
        FIELDS.get(py)?.call1(widths.cast_into::<PyTuple>()?)
    }

    /// Packs a plain tuple of plain ints in range, and runs no Python code.
    pub fn usual_bits(self, priority: &Bound<'_, PyAny>) -> Option<u64> {
        let fields = priority.cast_exact::<PyTuple>().ok()?.as_slice();
        let pack = |bits, (field, (shift, width))| match Number::from_usual(field)? {
            Number::Int(int) if int >> width == 0 => Some(bits | (int as u64) << shift),
            _ => None,
        };
        (fields.len() == self.len()).then(|| fields.iter().zip(self.spans()).try_fold(0, pack))?
    }

    pub fn bits(self, priority: &Bound<'_, PyAny>) -> PyResult<u64> {
        let (py, len) = (priority.py(), self.len());
        if !priority.is_instance_of::<PyTuple>() && !priority.is_instance_of::<PyList>() {
            return Err(raise::<PyTypeError>(format_args!(
                "a priority of {:?} must be a tuple of {len} ints, not {}",
                self.to_object(py)?,
                priority.get_type().name()?
            )));
        }
        if priority.len()? != len {
            return Err(raise::<PyValueError>(format_args!(
                "a priority of {:?} must have {len} fields, not {}",
                self.to_object(py)?,
                priority.len()?
            )));
        }
        let mut bits = 0;
        for (place, (field, (shift, width))) in priority.try_iter()?.zip(self.spans()).enumerate() {
            bits |= read_field(&field?, place, width)? << shift;
        }
        Ok(bits)
    }

    pub fn unpack(self, py: Python<'_>, bits: u64) -> Made<'_> {
        let field = |(shift, width)| bits >> shift & u64::MAX >> (u64::BITS - width);
        let mut fields = self.spans().map(field);
        let mut next = || Number::from(fields.next().unwrap_or(0)).to_object(py);
        match self.len() {
            2 => tuple(py, [next()?, next()?]),
            3 => tuple(py, [next()?, next()?, next()?]),
            _ => ints(py, fields),
        }
    }
}

fn read_field(field: &Bound<'_, PyAny>, place: usize, width: u32) -> PyResult<u64> {
    let py = field.py();
    match field.extract::<u64>() {
        Ok(int) if int.unbounded_shr(width) == 0 => Ok(int),
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            Err(raise::<PyTypeError>(format_args!(
                "field {place} of the priority must be an int, not {}",
                field.get_type().name()?
            )))
        }
        Err(error) if !error.is_instance_of::<PyOverflowError>(py) => Err(error),
        _ => Err(raise::<PyOverflowError>(format_args!(
            "field {place} of the priority has {width} bits, so it must be from 0 to {}, not {field}",
            u64::MAX >> (u64::BITS - width)
        ))),
    }
}

fn ints(py: Python<'_>, ints: impl Iterator<Item = u64>) -> Made<'_> {
    let list = empty_list(py)?;
    for int in ints {
        list.append(Number::from(int))?;
    }
    Ok(list.as_sequence().to_tuple()?.into_any())
}
