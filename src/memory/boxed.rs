//! A box on a [`Heap`], one word wide, for the parts that most queues never use.

use super::heap::PADDING;
use super::{Block, Heap, NoMemory};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

#[repr(C)]
struct Contents<T> {
    value: T,
    heap: Heap,
    block: Block,
}

pub struct Boxed<T>(NonNull<Contents<T>>);

// SAFETY: the box owns its value, and shares nothing.
unsafe impl<T: Send> Send for Boxed<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Boxed<T> {}

impl<T> Boxed<T> {
    /// What one takes from its heap.
    pub const BYTES: usize = size_of::<Contents<T>>() + PADDING;

    pub fn new(heap: Heap, value: T) -> Result<Self, NoMemory> {
        let block = heap.allocate(size_of::<Contents<T>>())?;
        let contents = block.start();
        // SAFETY: the block has room for the contents.
        unsafe { contents.write(Contents { value, heap, block }) };
        Ok(Self(contents))
    }
}

impl<T> Deref for Boxed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the contents are the box's alone.
        unsafe { &self.0.as_ref().value }
    }
}

impl<T> DerefMut for Boxed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the contents are the box's alone.
        unsafe { &mut self.0.as_mut().value }
    }
}

impl<T> Drop for Boxed<T> {
    fn drop(&mut self) {
        // SAFETY: the contents move out before their block goes back to its heap.
        unsafe {
            let contents = self.0.read();
            contents.heap.deallocate(contents.block);
        }
    }
}
