//! Columns in Arrow's C data interface, which PyArrow, Polars and others export through capsules.
//!
//! The structs are laid out as that interface prescribes. Whoever holds one calls its `release` once.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use pyo3::exceptions::PyOSError;
use pyo3::ffi;
use pyo3::prelude::*;

use super::strip::{Class, Element, Gaps, Strip};
use super::{Column, Moments, Owner};
use crate::errors::raise;
use crate::number::Kind;
use crate::objects::text;

#[repr(C)]
struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    child_count: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    buffer_count: i64,
    child_count: i64,
    buffers: *const *const u8,
    children: *mut *mut Array,
    dictionary: *mut Array,
    release: Option<unsafe extern "C" fn(*mut Array)>,
    private_data: *mut c_void,
}

type Getter<T> = Option<unsafe extern "C" fn(*mut Stream, *mut T) -> c_int>;

#[repr(C)]
struct Stream {
    get_schema: Getter<Schema>,
    get_next: Getter<Array>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

/// # Safety
/// A capsule named `CAPSULE` holds one of these, and all zeros are one that has been released.
unsafe trait Exported: Sized {
    const CAPSULE: &CStr;

    fn is_released(&self) -> bool;

    /// Moves it out of its capsule.
    fn take(capsule: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        // SAFETY: attached. The call checks the type and the name, so what it gives is a `Self`.
        let taken = unsafe {
            let place =
                ffi::PyCapsule_GetPointer(capsule.as_ptr(), Self::CAPSULE.as_ptr()).cast::<Self>();
            (!place.is_null()).then(|| place.replace(std::mem::zeroed()))
        };
        let taken = taken.ok_or_else(|| PyErr::fetch(capsule.py()))?;
        Ok((!taken.is_released()).then_some(taken))
    }
}

macro_rules! exported {
    ($($type:ty: $capsule:literal),*) => {$(
        // SAFETY: the interface says so, and the fields are integers, pointers and optional functions.
        unsafe impl Exported for $type {
            const CAPSULE: &CStr = $capsule;

            fn is_released(&self) -> bool {
                self.release.is_none()
            }
        }

        impl Drop for $type {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: it is ours, and has not been released.
                    unsafe { release(self) }
                }
            }
        }
    )*};
}
exported!(Schema: c"arrow_schema", Array: c"arrow_array", Stream: c"arrow_array_stream");

impl Stream {
    /// `None` at the end.
    fn get<T: Exported>(&mut self, getter: Getter<T>) -> PyResult<Option<T>> {
        let Some(getter) = getter else {
            return Ok(None);
        };
        let mut got = MaybeUninit::<T>::zeroed();
        // SAFETY: the stream has not been released, and the getter is its own. It fills `got` or leaves
        // it zeroed, and an error's text lasts until the next call.
        unsafe {
            if getter(self, got.as_mut_ptr()) == 0 {
                return Ok(Some(got.assume_init()).filter(|got| !got.is_released()));
            }
            let cause = self
                .get_last_error
                .map(|get| get(self))
                .filter(|text| !text.is_null());
            let cause = cause
                .map_or(c"", |text| CStr::from_ptr(text))
                .to_str()
                .unwrap_or_default();
            Err(raise::<PyOSError>(format_args!(
                "the Arrow column could not be read: {cause}"
            )))
        }
    }
}

impl Schema {
    /// An empty column of this type, if it is one of numbers or of moments.
    fn column(&self) -> Option<Column> {
        const MILLISECOND: i64 = 1_000_000;
        // SAFETY: a schema that has not been released has a format, which is a C string.
        let format = unsafe { CStr::from_ptr(self.format) }.to_bytes();
        let moments = |tick, zone: &[u8]| {
            Some(Moments {
                tick,
                kind: if zone.is_empty() {
                    Kind::NAIVE
                } else {
                    Kind::AWARE
                },
            })
        };
        let power_in =
            |codes: &[u8], code| codes.iter().position(|it| it == code).map(|it| it as u32);
        let (class, size, moments) = match format {
            [code @ (b'e' | b'f' | b'g')] => (Class::Float, 2 << power_in(b"efg", code)?, None),
            [code @ b'a'..=b'z'] => (Class::Signed, 1 << power_in(b"csil", code)?, None),
            [code] => (Class::Unsigned, 1 << power_in(b"CSIL", code)?, None),
            b"tdD" => (Class::Signed, 4, moments(86_400_000 * MILLISECOND, b"")),
            b"tdm" => (Class::Signed, 8, moments(MILLISECOND, b"")),
            [b't', b's', unit, b':', zone @ ..] => (
                Class::Signed,
                8,
                moments(1000_i64.pow(power_in(b"nums", unit)?), zone),
            ),
            _ => return None,
        };
        // With a dictionary, the format is that of the indexes into it.
        let element = Element::new(class, size, false).filter(|_| self.dictionary.is_null())?;
        Some(Column {
            moments,
            ..Column::empty(element)
        })
    }
}

impl Array {
    /// The array must have the column's schema.
    fn add_to(self, column: &mut Column) -> PyResult<()> {
        let (Ok(len), Ok(offset), 2) = (
            usize::try_from(self.length),
            usize::try_from(self.offset),
            self.buffer_count,
        ) else {
            return Err(raise::<PyOSError>(
                "the Arrow column does not match its schema",
            ));
        };
        let size = column.element.size();
        // SAFETY: an array of numbers has a bitmap, which may be null, and then its values. Both reach
        // from `offset` for `length`, and last until the array, which the column keeps, is released.
        let strip = unsafe {
            let [bytes, values] = self.buffers.cast::<[*const u8; 2]>().read();
            let gaps = match self.null_count == 0 || bytes.is_null() {
                true => Gaps::None,
                false => Gaps::Bits { bytes, offset },
            };
            Strip::new(
                column.element,
                values.wrapping_add(offset * size),
                size as isize,
                len,
                gaps,
            )
        };
        column.add(strip, Owner::Arrow(self))
    }
}

/// `None` unless the object exports a column of numbers or of moments.
pub fn column(object: &Bound<'_, PyAny>) -> PyResult<Option<Column>> {
    let method = |name| object.getattr_opt(text(object.py(), name)?);
    if let Some(export) = method("__arrow_c_array__")? {
        let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = export.call0()?.extract()?;
        let column = Schema::take(&schema)?.and_then(|schema| schema.column());
        let (Some(mut column), Some(array)) = (column, Array::take(&array)?) else {
            return Ok(None);
        };
        return array.add_to(&mut column).map(|()| Some(column));
    }
    let Some(export) = method("__arrow_c_stream__")? else {
        return Ok(None);
    };
    let Some(mut stream) = Stream::take(&export.call0()?)? else {
        return Ok(None);
    };
    let Some(mut column) = stream
        .get(stream.get_schema)?
        .and_then(|schema| schema.column())
    else {
        return Ok(None);
    };
    while let Some(array) = stream.get(stream.get_next)? {
        array.add_to(&mut column)?;
    }
    Ok(Some(column))
}
