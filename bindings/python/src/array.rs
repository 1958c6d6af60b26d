//! Reads the numbers of a NumPy array, or of any other buffer, without making objects of them.

use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{probe, raise};
use crate::number::{Kind, Number};
use crate::simd::vectorize;

/// A buffer of one dimension whose elements are ints or floats in the machine's byte order.
pub struct Array {
    buffer: PyUntypedBuffer,
    element: Element,
}

#[derive(Clone, Copy)]
enum Element {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Element {
    /// The number whose bits `Array::widen` gave.
    #[inline(always)]
    fn number(self, wide: u64) -> Number {
        match self {
            Self::F32 | Self::F64 => Number::Float(f64::from_bits(wide)),
            Self::U64 => Number::Int(wide.into()),
            _ => Number::Int((wide as i64).into()),
        }
    }
}

pub fn open_buffer(object: &Bound<'_, PyAny>) -> PyResult<PyUntypedBuffer> {
    probe::<pyo3::ffi::Py_buffer>()?;
    PyUntypedBuffer::get(object)
}

impl Array {
    /// `None` for anything else, which the caller can still iterate over.
    pub fn new(object: &Bound<'_, PyAny>) -> Option<Self> {
        let buffer = open_buffer(object).ok()?;
        let foreign: &[u8] = if cfg!(target_endian = "little") {
            b">!"
        } else {
            b"<"
        };
        // The last is a char, which is no number to Python.
        let unusual = buffer
            .format()
            .to_bytes()
            .iter()
            .any(|code| foreign.contains(code) || *code == b'c');
        if unusual || buffer.dimensions() != 1 || buffer.suboffsets().is_some() {
            return None;
        }
        let element = match (
            ElementType::from_format(buffer.format()),
            buffer.item_size(),
        ) {
            (ElementType::SignedInteger { .. }, 1) => Element::I8,
            (ElementType::SignedInteger { .. }, 2) => Element::I16,
            (ElementType::SignedInteger { .. }, 4) => Element::I32,
            (ElementType::SignedInteger { .. }, 8) => Element::I64,
            (ElementType::UnsignedInteger { .. }, 1) => Element::U8,
            (ElementType::UnsignedInteger { .. }, 2) => Element::U16,
            (ElementType::UnsignedInteger { .. }, 4) => Element::U32,
            (ElementType::UnsignedInteger { .. }, 8) => Element::U64,
            (ElementType::Float { .. }, 4) => Element::F32,
            (ElementType::Float { .. }, 8) => Element::F64,
            _ => return None,
        };
        Some(Self { buffer, element })
    }

    pub fn len(&self) -> usize {
        self.buffer.shape()[0]
    }

    pub fn kind(&self) -> Kind {
        if matches!(self.element, Element::F32 | Element::F64) {
            Kind::Float
        } else {
            Kind::Int
        }
    }

    /// The least and greatest numbers that the element type can hold; infinities for floats.
    pub fn bounds(&self) -> [Number; 2] {
        let span = 1_i128 << (8 * self.buffer.item_size());
        match self.element {
            Element::F32 | Element::F64 => [f64::NEG_INFINITY, f64::INFINITY].map(Number::Float),
            Element::I8 | Element::I16 | Element::I32 | Element::I64 => {
                [-span / 2, span / 2 - 1].map(Number::Int)
            }
            _ => [0, span - 1].map(Number::Int),
        }
    }

    pub fn get(&self, index: usize) -> Number {
        let mut wide = [0];
        self.widen(index, &mut wide);
        self.element.number(wide[0])
    }

    /// Fills `out` from the elements at `start` and after. False if `convert` gave `None` for any.
    #[inline(always)]
    pub fn convert(
        &self,
        start: usize,
        out: &mut [u64],
        convert: impl Fn(Number) -> Option<u64>,
    ) -> bool {
        #[inline(always)]
        fn each(
            out: &mut [u64],
            element: Element,
            convert: impl Fn(Number) -> Option<u64>,
        ) -> bool {
            let mut failures = 0;
            for slot in out {
                let converted = convert(element.number(*slot));
                failures |= u64::from(converted.is_none());
                *slot = converted.unwrap_or(0);
            }
            failures == 0
        }
        self.widen(start, out);
        // One loop for each wide type, with no choice left inside it.
        vectorize(
            #[inline(always)]
            || match self.element {
                Element::F32 | Element::F64 => each(out, Element::F64, convert),
                Element::U64 => each(out, Element::U64, convert),
                _ => each(out, Element::I64, convert),
            },
        )
    }

    /// Copies elements as the bits of an `i64`, a `u64` or an `f64`.
    fn widen(&self, start: usize, out: &mut [u64]) {
        match self.element {
            Element::I8 => self.read(start, out, |it: i8| it as u64),
            Element::I16 => self.read(start, out, |it: i16| it as u64),
            Element::I32 => self.read(start, out, |it: i32| it as u64),
            Element::U8 => self.read(start, out, |it: u8| it.into()),
            Element::U16 => self.read(start, out, |it: u16| it.into()),
            Element::U32 => self.read(start, out, |it: u32| it.into()),
            Element::F32 => self.read(start, out, |it: f32| f64::from(it).to_bits()),
            Element::I64 | Element::U64 | Element::F64 => self.read(start, out, |it: u64| it),
        }
    }

    /// `E` is a number type of the element's size.
    fn read<E>(&self, start: usize, out: &mut [u64], widen: impl Fn(E) -> u64) {
        assert!(start + out.len() <= self.len() && size_of::<E>() == self.buffer.item_size());
        let (first, stride) = (self.buffer.buf_ptr().cast::<E>(), self.buffer.strides()[0]);
        let mut copy = |stride: isize| {
            for (index, slot) in out.iter_mut().enumerate() {
                // SAFETY: the index is within the shape, the exporter keeps the memory while we hold
                // the buffer, and any bits are a valid `E`.
                *slot = widen(unsafe {
                    first
                        .byte_offset((start + index) as isize * stride)
                        .read_unaligned()
                });
            }
        };
        // A constant stride lets the loop be vectorized.
        let packed = size_of::<E>() as isize;
        if stride == packed {
            copy(packed)
        } else {
            copy(stride)
        }
    }
}

/// A caller's array of bytes or bools, to be written to.
pub struct Flags(PyUntypedBuffer);

impl Flags {
    pub fn new(object: &Bound<'_, PyAny>, len: usize) -> PyResult<Self> {
        let buffer = open_buffer(object)?;
        if buffer.readonly()
            || !buffer.is_c_contiguous()
            || buffer.item_size() != 1
            || buffer.len_bytes() != len
        {
            return Err(raise::<PyValueError>(format_args!(
                "admitted must be a bytearray({len}) or a writable, contiguous array of {len} bools"
            )));
        }
        Ok(Self(buffer))
    }

    pub fn write(&self, start: usize, flags: &[u8]) {
        assert!(start + flags.len() <= self.0.len_bytes());
        // SAFETY: the range lies in the buffer, which is writable and is not `flags`.
        unsafe {
            self.0
                .buf_ptr()
                .cast::<u8>()
                .add(start)
                .copy_from_nonoverlapping(flags.as_ptr(), flags.len())
        }
    }
}
