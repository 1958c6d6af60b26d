//! Reads an int of up to 60 bits straight from its digits, with no call and no branch on their number.
//! CPython's own call is several times slower on a list whose ints differ in length.
//!
//! The layout is that of `cpython/longintrepr.h`: the object's header, a word with the sign and the
//! number of digits, and at least one digit of 30 bits.

use std::hint::select_unpredictable;
use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::number::Number;

const DIGIT_BITS: u32 = 30;

#[repr(C)]
struct Int {
    header: ffi::PyObject,
    size: isize,
    first_digit: u32,
}

/// How this interpreter writes `size`.
#[derive(Clone, Copy)]
pub enum Digits {
    /// The number of digits, negated for a negative int: up to 3.11.
    Signed,
    /// That number times 8, plus 2 for a negative int: since 3.12.
    Tagged,
}

impl Digits {
    /// `None` for a later version than these were checked on, or one built with other digits.
    pub fn known(py: Python<'_>) -> Option<Self> {
        static KNOWN: OnceLock<Option<Digits>> = OnceLock::new();
        *KNOWN.get_or_init(|| {
            // SAFETY: a constant of the interpreter.
            let digits = match unsafe { ffi::Py_Version } >> 16 {
                0x030b => Self::Signed,
                0x030c..=0x030f => Self::Tagged,
                _ => return None,
            };
            // With digits of 15 bits this one has three, so none is read.
            let sample = -(5 << DIGIT_BITS | 7);
            let object = Number::Int(sample.into()).to_object(py).ok()?;
            (size_of::<usize>() == 8 && digits.read(&object) == Some(sample)).then_some(digits)
        })
    }

    /// `None` for anything but a plain int of at most two digits.
    #[inline(always)]
    pub fn read(self, object: &Bound<'_, PyAny>) -> Option<i64> {
        let int = object.cast_exact::<PyInt>().ok()?.as_ptr().cast::<Int>();
        // SAFETY: it is a live int, of a version that has this layout.
        let size = unsafe { (*int).size };
        let (len, is_negative) = match self {
            Self::Signed => (size.unsigned_abs(), size < 0),
            Self::Tagged => (size as usize >> 3, size & 2 != 0),
        };
        if len > 2 {
            return None;
        }
        // SAFETY: it has its first digit even if it is 0, and its second if `len` is 2.
        let [low, high] =
            [0, len / 2].map(|at| unsafe { (&raw const (*int).first_digit).add(at).read() });
        let both = i64::from(high) << DIGIT_BITS | i64::from(low);
        let magnitude = both & ((1 << (len as u32 * DIGIT_BITS)) - 1);
        Some(select_unpredictable(is_negative, -magnitude, magnitude))
    }
}
