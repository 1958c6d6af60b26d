//! Turns C's pointers into things that safe code can use.

use crate::handle::Handle;
use crate::queue::{Outcome, Refusal};
use crate::types::{SBPQ_OK, Status};
use std::ptr::NonNull;

const INVALID: Refusal = Refusal::InvalidArgument;
/// The largest `struct_size` that is taken for a later version's, not for garbage.
const MAX_STRUCT_SIZE: usize = 4096;

#[inline(always)]
pub fn status(call: impl FnOnce() -> Outcome) -> Status {
    match call() {
        Ok(()) => SBPQ_OK,
        Err(refusal) => refusal as Status,
    }
}

#[inline(always)]
pub fn require(condition: bool) -> Outcome {
    condition.then_some(()).ok_or(INVALID)
}

/// # Safety
/// The queue must be NULL or live.
#[inline(always)]
pub unsafe fn handle<'a>(queue: *const Handle) -> Outcome<&'a Handle> {
    // SAFETY: promised by the caller.
    unsafe { queue.as_ref() }.ok_or(INVALID)
}

/// Where a result goes. It is not a reference, since the memory may be uninitialized, may overlap an
/// input, or may be freed by a callback once it is written.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// The pointer must be NULL or valid to write whenever `set` is called.
    #[inline(always)]
    pub unsafe fn optional(pointer: *mut T) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    /// # Safety
    /// As for `optional`.
    #[inline(always)]
    pub unsafe fn new(pointer: *mut T) -> Outcome<Self> {
        NonNull::new(pointer).map(Self).ok_or(INVALID)
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        // SAFETY: promised when this was made.
        unsafe { self.0.write(value) };
    }
}

#[derive(Clone, Copy)]
pub struct OutArray<T> {
    start: *mut T,
    len: usize,
}

impl<T> OutArray<T> {
    /// # Safety
    /// The pointer must be NULL or valid to write, as far as it is written.
    #[inline(always)]
    pub unsafe fn new(start: *mut T, len: usize) -> Outcome<Self> {
        require(len == 0 || !start.is_null())?;
        Ok(Self { start, len })
    }

    #[inline(always)]
    pub fn set(&self, index: usize, value: T) {
        assert!(index < self.len);
        // SAFETY: promised to `new`.
        unsafe { self.start.add(index).write(value) };
    }
}

impl OutArray<u8> {
    pub fn zero(&self) {
        // SAFETY: promised to `new`. Writing no bytes is valid for NULL.
        unsafe { self.start.write_bytes(0, self.len) };
    }
}

/// # Safety
/// The pointer must be NULL or point to `len` values that do not change during the call.
#[inline(always)]
pub unsafe fn array<'a, T>(start: *const T, len: usize) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    require(!start.is_null() && len <= isize::MAX as usize / size_of::<T>())?;
    // SAFETY: promised by the caller.
    Ok(unsafe { std::slice::from_raw_parts(start, len) })
}

/// How many bytes a struct has past the fields that this version knows.
///
/// # Safety
/// `T` must begin with its `struct_size`, and that must be readable.
#[inline(always)]
unsafe fn unknown_bytes<T>(pointer: NonNull<T>) -> Outcome<usize> {
    // SAFETY: promised by the caller.
    let size = unsafe { pointer.cast::<u32>().read() } as usize;
    require((size_of::<T>()..=MAX_STRUCT_SIZE).contains(&size))?;
    Ok(size - size_of::<T>())
}

/// Reads a struct that begins with `struct_size`. NULL reads as zeros.
///
/// # Safety
/// The pointer must be NULL or point to as many bytes as its `struct_size` says.
#[inline(always)]
pub unsafe fn read_growable<T: Default>(pointer: *const T) -> Outcome<T> {
    let Some(pointer) = NonNull::new(pointer.cast_mut()) else {
        return Ok(T::default());
    };
    // SAFETY: promised by the caller; the size is checked before anything past it is read.
    unsafe {
        let len = unknown_bytes(pointer)?;
        require(
            len == 0
                || is_zero(std::slice::from_raw_parts(
                    pointer.add(1).cast().as_ptr(),
                    len,
                )),
        )?;
        Ok(pointer.read())
    }
}

#[cold]
fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// Fills a struct that begins with `struct_size`, all but that field, with what `make` gives.
///
/// # Safety
/// The pointer must be NULL or point to as many writable bytes as its `struct_size` says.
pub unsafe fn write_growable<T>(pointer: *mut T, make: impl FnOnce() -> Outcome<T>) -> Outcome {
    let pointer = NonNull::new(pointer).ok_or(INVALID)?;
    // SAFETY: promised by the caller; the size is checked before anything is written.
    unsafe {
        let len = unknown_bytes(pointer)?;
        pointer.write(make()?);
        pointer.cast::<u32>().write((size_of::<T>() + len) as u32);
        pointer.add(1).cast::<u8>().write_bytes(0, len);
    }
    Ok(())
}
