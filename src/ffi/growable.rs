//! Structs that begin with `struct_size`. The caller's may be older and shorter than ours, or newer and
//! longer. Nothing past its size is read or written.

use super::arguments::require;
use crate::rules::{Outcome, Refusal};
use crate::types::*;
use std::mem::offset_of;
use std::ptr;

/// The largest `struct_size` that is taken for a later version's, not for garbage.
const MAX_SIZE: usize = 4096;

/// # Safety
/// The type must begin with a `u32`, have no padding, and be valid with any bytes that C gives it or
/// that are zero. `FIRST_SIZE` must lie between 4 and its size.
pub unsafe trait Growable: Copy + Default {
    /// Its size in the version that introduced it.
    const FIRST_SIZE: usize = size_of::<Self>();
}

// SAFETY: for each of these, the fields are integers, pointers and optional functions, with no gaps.
unsafe impl Growable for Options {}
// SAFETY: as above.
unsafe impl Growable for PopOptions {}
// SAFETY: as above. On a 32-bit target it may end in padding, which is only ever copied.
unsafe impl Growable for Batch {}
// SAFETY: as above.
unsafe impl Growable for PushOptions {
    const FIRST_SIZE: usize = offset_of!(Self, expires);
}
// SAFETY: as above.
unsafe impl Growable for Stats {
    const FIRST_SIZE: usize = offset_of!(Self, expired);
}
// SAFETY: as above.
unsafe impl Growable for TenantStats {
    const FIRST_SIZE: usize = offset_of!(Self, expired);
}

fn check_size<T: Growable>(size: usize) -> Outcome {
    require((T::FIRST_SIZE..=MAX_SIZE).contains(&size))
}

/// NULL, and the fields that the caller's struct lacks, read as zeros.
///
/// # Safety
/// The pointer must be NULL or point to as many bytes as its `struct_size` says.
#[inline(always)] // The fields stay in registers.
pub unsafe fn read<T: Growable>(pointer: *const T) -> Outcome<T> {
    if pointer.is_null() {
        return Ok(T::default());
    }
    // SAFETY: promised by the caller.
    unsafe {
        match pointer.cast::<u32>().read() as usize {
            size if size == size_of::<T>() => Ok(pointer.read()),
            size if size == T::FIRST_SIZE => Ok(read_start(pointer, T::FIRST_SIZE)),
            size => read_other_size(pointer, size),
        }
    }
}

/// # Safety
/// `size` bytes must be readable, and be no more than a `T` has.
#[inline]
unsafe fn read_start<T: Growable>(pointer: *const T, size: usize) -> T {
    let mut value = T::default();
    // SAFETY: promised by the caller.
    unsafe { ptr::copy_nonoverlapping(pointer.cast::<u8>(), (&raw mut value).cast(), size) };
    value
}

/// # Safety
/// `size` bytes must be readable, if that is a valid size.
#[cold]
unsafe fn read_other_size<T: Growable>(pointer: *const T, size: usize) -> Outcome<T> {
    check_size::<T>(size)?;
    let known = size.min(size_of::<T>());
    // SAFETY: promised by the caller.
    unsafe {
        let unknown = std::slice::from_raw_parts(pointer.cast::<u8>().add(known), size - known);
        require(unknown.iter().all(|&byte| byte == 0))?;
        Ok(read_start(pointer, known))
    }
}

/// Fills the struct, all but `struct_size`, with what `make` gives and then with zeros.
///
/// # Safety
/// The pointer must be NULL or point to as many writable bytes as its `struct_size` says.
pub unsafe fn write<T: Growable>(pointer: *mut T, make: impl FnOnce() -> Outcome<T>) -> Outcome {
    if pointer.is_null() {
        return Err(Refusal::InvalidArgument);
    }
    // SAFETY: promised by the caller; the size is checked before anything is written.
    unsafe {
        let size = pointer.cast::<u32>().read() as usize;
        check_size::<T>(size)?;
        let (value, known) = (make()?, size.min(size_of::<T>()));
        let (from, to) = ((&raw const value).cast::<u8>(), pointer.cast::<u8>());
        const SKIPPED: usize = size_of::<u32>();
        ptr::copy_nonoverlapping(from.add(SKIPPED), to.add(SKIPPED), known - SKIPPED);
        to.add(known).write_bytes(0, size - known);
    }
    Ok(())
}
