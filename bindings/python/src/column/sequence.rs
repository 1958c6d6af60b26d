//! Lists and tuples that hold only plain floats, or only plain ints of 64 bits.

use pyo3::ffi;
use pyo3::prelude::*;

use super::digits::Digits;
use super::strip::{Class, Element, Gaps, Strip};
use super::{Column, Owner, is_plain_sequence};
use crate::errors::no_memory;
use crate::number::Number;

impl Column {
    /// A copy of such a sequence's numbers, or `None` for anything else. It counts no references,
    /// which would write to each number and double the time.
    pub fn of_sequence(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        if !is_plain_sequence(object) || object.is_empty()? {
            return Ok(None);
        }
        let py = object.py();
        // SAFETY: a list or a tuple that is not empty has this array of live objects, and nothing can
        // change it: no Python code runs while it is read.
        let items = unsafe {
            let len = ffi::PySequence_Fast_GET_SIZE(object.as_ptr()) as usize;
            std::slice::from_raw_parts(ffi::PySequence_Fast_ITEMS(object.as_ptr()), len)
        };
        // SAFETY: the sequence keeps the item.
        let borrow = |&item: &*mut _| unsafe { Borrowed::from_ptr(py, item) };
        let number = |item| Number::from_usual(&borrow(item));
        let (class, copied) = match number(&items[0]) {
            Some(Number::Float(_)) => (
                Class::Float,
                copy(items, |item| match number(item)? {
                    Number::Float(float) => Some(float.to_bits()),
                    Number::Int(_) => None,
                })?,
            ),
            Some(Number::Int(_)) => {
                let digits = Digits::known(py);
                let read = |item| match digits.and_then(|digits| digits.read(&borrow(item))) {
                    Some(int) => Some(int as u64),
                    None => match number(item)? {
                        Number::Int(int) => Some(int as u64),
                        Number::Float(_) => None,
                    },
                };
                (Class::Signed, copy(items, read)?)
            }
            None => return Ok(None),
        };
        const SIZE: usize = size_of::<u64>();
        let (Some(wide), Some(element)) = (copied, Element::new(class, SIZE, false)) else {
            return Ok(None);
        };
        // SAFETY: the column keeps the vector, whose memory does not move with it.
        let strip = unsafe {
            Strip::new(
                element,
                wide.as_ptr().cast(),
                SIZE as isize,
                wide.len(),
                Gaps::None,
            )
        };
        let mut column = Self::empty(element);
        column.add(strip, Owner::Copy(wide))?;
        Ok(Some(column))
    }
}

#[inline(never)]
fn copy<'a, I>(items: &'a [I], read: impl Fn(&'a I) -> Option<u64>) -> PyResult<Option<Vec<u64>>> {
    let mut wide = Vec::new();
    wide.try_reserve_exact(items.len()).map_err(no_memory)?;
    for (slot, item) in wide.spare_capacity_mut().iter_mut().zip(items) {
        let Some(bits) = read(item) else {
            return Ok(None);
        };
        slot.write(bits);
    }
    // SAFETY: the loop has written that many.
    unsafe { wide.set_len(items.len()) };
    Ok(Some(wide))
}
