//! Nodes of one type.
//!
//! A node is zeroed when it is first handed out, so vector code may read all of it. Memory that was
//! never handed out is never touched.

use super::chunks::Chunks;
use super::{Heap, NoMemory, once};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Gives a node's address after a `shrink`.
pub type Relocate<'a, T> = &'a mut dyn FnMut(NonNull<T>) -> NonNull<T>;

/// The chunks are only ever given `SIZE`, on which each `unsafe` block here rests.
pub struct Pool<T>(Chunks, PhantomData<fn() -> T>);

impl<T> Pool<T> {
    const SIZE: usize = {
        assert!(size_of::<T>() > 0 && size_of::<T>().is_multiple_of(size_of::<u64>()));
        assert!(align_of::<T>() <= super::CACHE_LINE);
        size_of::<T>()
    };

    #[inline]
    pub fn new(heap: Heap) -> Self {
        Self(Chunks::new(heap), PhantomData)
    }

    pub fn heap(&self) -> Heap {
        self.0.heap()
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    pub fn in_use(&self) -> usize {
        self.0.in_use()
    }

    /// Makes sure that `take` can be called this many times.
    #[inline]
    pub fn ensure_spare(&mut self, nodes: usize) -> Result<(), NoMemory> {
        // SAFETY: the size is the pool's.
        unsafe { self.0.ensure_spare(Self::SIZE, nodes) }
    }

    /// Grows to hold this many nodes in all, and calls `then`. If either fails, the pool is left as it
    /// was.
    pub fn reserve(
        &mut self,
        nodes: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        // SAFETY: the size is the pool's.
        unsafe { self.0.reserve(Self::SIZE, nodes, &mut once(then)) }
    }

    /// A spare node, with zeros or with stale contents and a link in its first word.
    #[inline]
    pub fn take(&mut self) -> NonNull<T> {
        // SAFETY: the size is the pool's.
        unsafe { self.0.take(Self::SIZE).cast() }
    }

    /// # Safety
    /// The node must come from this pool, and must not be used again.
    #[inline]
    pub unsafe fn give_back(&mut self, node: NonNull<T>) {
        // SAFETY: promised by the caller.
        unsafe { self.0.give_back(node.cast()) }
    }

    /// Frees the chunks that the nodes in use can do without. Allocates nothing.
    ///
    /// # Safety
    /// `relocate_all` must replace each node in use with what its argument gives for that node.
    pub unsafe fn shrink(&mut self, mut relocate_all: impl FnMut(Relocate<T>)) {
        // SAFETY: the size is the pool's, and the rest is promised by the caller.
        unsafe {
            self.0.shrink(Self::SIZE, &mut |relocate| {
                relocate_all(&mut |node| relocate(node.cast()).cast())
            });
        }
    }
}
