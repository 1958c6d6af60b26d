//! The items of `push_many`. Nothing is made for one until the queue may take it.

use pyo3::prelude::*;
use pyo3::types::{PyRange, PyRangeMethods, PyTuple};

use super::{CHUNK, chunks};
use crate::column::{Class, Column, objects_of};
use crate::number::{Kind, Number};
use crate::payload::Payload;

pub enum Items<'py> {
    Range { first: isize, step: isize },
    Ints(Column),
    Objects(Bound<'py, PyTuple>),
}

/// Whether the column holds only ints that fit a payload's word.
fn can_inline(column: &Column) -> bool {
    let fits = |number| matches!(number, Number::Int(int) if Payload::can_inline(int));
    let class = column.element.class();
    if class == Class::Float
        || column.moments.is_some()
        || column.strips().any(|it| it.1.has_gaps())
    {
        return false;
    }
    let mut wide = [0; CHUNK];
    column.element.bounds().into_iter().all(fits)
        || column.strips().all(|(_, strip)| {
            chunks(strip.len(), CHUNK).all(|chunk| {
                let wide = &mut wide[..chunk.len()];
                strip.widen(chunk.start, wide);
                // No int has a higher magnitude than the bits of all together.
                let magnitude = |it: u64| {
                    if class == Class::Signed {
                        it ^ (it as i64 >> 63) as u64
                    } else {
                        it
                    }
                };
                fits(Number::from(
                    wide.iter().fold(0, |all, &it| all | magnitude(it)),
                ))
            })
        })
}

impl<'py> Items<'py> {
    pub const POSITIONS: Self = Self::Range { first: 0, step: 1 };

    /// The items and how many there are.
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<(Self, usize)> {
        if let Ok(range) = object.cast::<PyRange>()
            && let (Ok(first), Ok(stop), Ok(step)) = (range.start(), range.stop(), range.step())
            && Payload::can_inline(first as i128)
            && Payload::can_inline(stop as i128)
        {
            return Ok((Self::Range { first, step }, range.len()?));
        }
        if let Some(column) = Column::new(object)?.filter(can_inline) {
            let len = column.len();
            return Ok((Self::Ints(column), len));
        }
        let listed = objects_of(object, "items", false)?;
        // A tuple of its own, which no callback can change.
        let tuple = object.py().get_type::<PyTuple>();
        let objects = tuple
            .call1((listed.as_ref().unwrap_or(object),))?
            .cast_into::<PyTuple>()?;
        let len = objects.len();
        Ok((Self::Objects(objects), len))
    }

    /// Dropping the result runs no Python code, since the tuple still holds its object.
    #[inline]
    pub fn payload(&self, index: usize, kind: Kind) -> Payload {
        match self {
            Self::Range { first, step } => Payload::inline(first + index as isize * step, kind),
            Self::Ints(column) => Payload::inline(column.wide(index) as isize, kind),
            Self::Objects(objects) => Payload::object(&objects.as_slice()[index], kind),
        }
    }
}
