//! Where results go. These are not references, since the memory may be uninitialized, may overlap an
//! input, or may be freed by a callback once it is written.

use crate::rules::{self, Outcome, Refusal};
use crate::types::Entry;
use std::mem::offset_of;
use std::ptr::NonNull;

// The rules' entries are handed to C as they are.
const _: () = assert!(
    size_of::<Entry>() == size_of::<rules::Entry>()
        && offset_of!(Entry, priority) == offset_of!(rules::Entry, priority)
        && offset_of!(Entry, sequence) == offset_of!(rules::Entry, sequence)
        && offset_of!(Entry, payload) == offset_of!(rules::Entry, payload)
        && offset_of!(Entry, id) == offset_of!(rules::Entry, id)
        && offset_of!(Entry, tenant) == offset_of!(rules::Entry, tenant)
        && offset_of!(Entry, weight) == offset_of!(rules::Entry, weight)
);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(NonNull<T>);

// SAFETY: any thread may write it, as promised to `optional`.
unsafe impl<T: Send> Send for Out<T> {}

impl<T> Out<T> {
    /// # Safety
    /// The pointer must be NULL, or valid to write whenever and wherever `set` is called.
    #[inline]
    pub unsafe fn optional(pointer: *mut T) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    /// # Safety
    /// As for `optional`.
    #[inline]
    pub unsafe fn new(pointer: *mut T) -> Outcome<Self> {
        NonNull::new(pointer)
            .map(Self)
            .ok_or(Refusal::InvalidArgument)
    }

    #[inline]
    pub fn set(self, value: T) {
        // SAFETY: promised when this was made.
        unsafe { self.0.write(value) };
    }

    #[inline]
    pub fn set_if_wanted(out: Option<Self>, value: T) {
        if let Some(out) = out {
            out.set(value);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct OutArray<T> {
    start: *mut T,
    len: usize,
}

impl<T> OutArray<T> {
    /// # Safety
    /// The pointer must be NULL or valid to write, as far as it is written.
    #[inline]
    pub unsafe fn new(start: *mut T, len: usize) -> Outcome<Self> {
        match len == 0 || !start.is_null() {
            true => Ok(Self { start, len }),
            false => Err(Refusal::InvalidArgument),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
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
