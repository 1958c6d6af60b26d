//! What the library carries for each entry: one word with the item and the priority's `Kind`.
//!
//! The word is an object's address or a small int, with two tag bits. An entry with an id can change
//! its kind, and a payload cannot change, so its payload points to a boxed word instead.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use pyo3::ffi;
use pyo3::prelude::*;
use sbpq::Entry;

use crate::number::Kind;

const FLOAT: usize = Kind::Float as usize;
const INLINE: usize = 2;
const TAG_BITS: u32 = 2;
const _: () = assert!(align_of::<ffi::PyObject>() >= 1 << TAG_BITS);

/// Owns nothing by itself: `Store` counts the references.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Word(*mut c_void);

pub enum Item {
    Object(*mut ffi::PyObject),
    Inline(isize),
}

impl Word {
    #[inline]
    pub fn object(item: &Bound<'_, PyAny>) -> Self {
        Self(item.as_ptr().cast())
    }

    #[inline]
    pub fn can_inline(int: i128) -> bool {
        ((isize::MIN >> TAG_BITS) as i128..=(isize::MAX >> TAG_BITS) as i128).contains(&int)
    }

    /// An int for which `can_inline` holds. It becomes an object only if it is read.
    #[inline]
    pub fn inline(int: isize) -> Self {
        Self(ptr::without_provenance_mut(
            (int << TAG_BITS) as usize | INLINE,
        ))
    }

    #[inline]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0.map_addr(|word| word & !FLOAT | kind as usize))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        if self.0.addr() & FLOAT == 0 {
            Kind::Int
        } else {
            Kind::Float
        }
    }

    #[inline]
    pub fn item(self) -> Item {
        if self.0.addr() & INLINE == 0 {
            Item::Object(self.with_kind(Kind::Int).0.cast())
        } else {
            Item::Inline(self.0.addr() as isize >> TAG_BITS)
        }
    }

    /// The payload for a push, or `None` when memory has run out. With an id, `free_box` must follow
    /// its refusal or its leaving.
    #[inline]
    pub fn into_payload(self, _attached: Python<'_>, with_id: bool) -> Option<*mut c_void> {
        if !with_id {
            return Some(self.0);
        }
        // SAFETY: attached, and the block is large and aligned enough. `Box::new` could only abort.
        unsafe {
            let boxed = NonNull::new(ffi::PyMem_Malloc(size_of::<Self>()))?;
            boxed.cast().write(self);
            Some(boxed.as_ptr())
        }
    }

    /// # Safety
    /// `entry` has a payload from `into_payload` whose box, if any, has not been freed.
    #[inline]
    pub unsafe fn of(entry: &Entry) -> Self {
        if entry.id == 0 {
            Self(entry.payload)
        } else {
            // SAFETY: exactly the entries with ids have boxes.
            unsafe { *entry.payload.cast() }
        }
    }

    /// # Safety
    /// As for `of`, and `entry` has an id.
    pub unsafe fn set_kind(entry: &Entry, kind: Kind) {
        // SAFETY: the payload is a live box, and nothing else refers into it.
        unsafe { *entry.payload.cast() = Self::of(entry).with_kind(kind) }
    }

    /// # Safety
    /// Attached, and `payload` came from `into_payload` with an id and is not used again.
    pub unsafe fn free_box(payload: *mut c_void) {
        // SAFETY: `into_payload` made this box.
        unsafe { ffi::PyMem_Free(payload) }
    }
}

impl Default for Word {
    fn default() -> Self {
        Self::inline(0)
    }
}
