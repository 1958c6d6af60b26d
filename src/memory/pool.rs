//! Nodes of one type, cut from chunks and recycled through a free list.
//!
//! A node is zeroed when it is first handed out, so vector code may read all of it. Memory that was
//! never handed out is never touched.

use super::heap::{HUGE_PAGE, PADDING};
use super::{Block, Heap, NoMemory, prefetch};
use std::cell::Cell;
use std::ptr::NonNull;

/// Follows the nodes that it describes.
struct Chunk {
    next: Link<Chunk>,
    block: Block,
    nodes: u32,
    /// How many of the nodes, from the first, were ever handed out.
    touched: u32,
}

type Link<T> = Option<NonNull<T>>;

/// `T` must be plain data for which zeros are valid, with a pointer's size or more.
pub struct Pool<T> {
    heap: Heap,
    chunks: Cell<Link<Chunk>>,
    free: Cell<Link<T>>,
    capacity: Cell<usize>,
    in_use: Cell<usize>,
}

impl<T> Pool<T> {
    const OVERHEAD: usize = PADDING + size_of::<Chunk>();
    const PER_HUGE_PAGE: usize = (HUGE_PAGE - Self::OVERHEAD) / size_of::<T>();

    pub fn new(heap: Heap) -> Self {
        Self {
            heap,
            chunks: Cell::new(None),
            free: Cell::new(None),
            capacity: Cell::new(0),
            in_use: Cell::new(0),
        }
    }

    pub fn in_use(&self) -> usize {
        self.in_use.get()
    }

    /// How many times `take` can be called.
    #[inline]
    pub fn spare(&self) -> usize {
        self.capacity.get() - self.in_use.get()
    }

    /// Makes sure that `take` can be called this many times.
    #[inline]
    pub fn ensure_spare(&self, nodes: usize) -> Result<(), NoMemory> {
        if self.spare() >= nodes {
            return Ok(());
        }
        self.grow(nodes)
    }

    /// Small pools grow by half, to call the allocator seldom. Large ones grow by whole huge pages,
    /// about 3% at a time, to leave little unused.
    #[cold]
    fn grow(&self, at_least: usize) -> Result<(), NoMemory> {
        let capacity = self.capacity.get();
        let pages = capacity / Self::PER_HUGE_PAGE;
        let size_for = |nodes| nodes * size_of::<T>() + Self::OVERHEAD;
        let step = match pages {
            0 => size_for(capacity / 2),
            _ => (pages / 32).clamp(1, 512) * HUGE_PAGE,
        };
        self.add_chunk(step.max(size_for(at_least)))
    }

    /// Grows to hold this many nodes in all, and calls `then`, which must take none. If either
    /// fails, the pool is left as it was.
    pub fn reserve(
        &self,
        nodes: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let (chunks, capacity) = (self.chunks.get(), self.capacity.get());
        self.grow_to(nodes).and_then(|()| then()).inspect_err(|_| {
            self.capacity.set(capacity);
            let added = chain(self.chunks.replace(chunks));
            for chunk in added.take_while(|&chunk| Some(chunk) != chunks) {
                // SAFETY: no node was taken from it, and `chain` has already read the next link.
                unsafe { self.heap.deallocate(chunk.as_ref().block) };
            }
        })
    }

    /// Adds chunks of falling size, so that `shrink` can keep a small one. The largest comes first,
    /// so that an absurd number fails at once.
    fn grow_to(&self, nodes: usize) -> Result<(), NoMemory> {
        while self.capacity.get() < nodes {
            let missing = nodes - self.capacity.get();
            let step = (missing - missing / 8).min(u32::MAX as usize);
            let bytes = step.checked_mul(size_of::<T>()).ok_or(NoMemory)?;
            self.add_chunk(bytes.checked_add(Self::OVERHEAD).ok_or(NoMemory)?)?;
        }
        Ok(())
    }

    fn add_chunk(&self, size: usize) -> Result<(), NoMemory> {
        let block = self.heap.allocate(size - PADDING)?;
        let nodes = (size - Self::OVERHEAD) / size_of::<T>();
        // SAFETY: the block has room for the nodes and then a header.
        unsafe {
            let chunk = block.start::<T>().add(nodes).cast::<Chunk>();
            chunk.write(Chunk {
                next: self.chunks.replace(Some(chunk)),
                block,
                nodes: nodes as u32,
                touched: 0,
            });
        }
        self.capacity.set(self.capacity.get() + nodes);
        Ok(())
    }

    /// A spare node, with zeros or with stale contents.
    #[inline]
    pub fn take(&self) -> NonNull<T> {
        self.in_use.set(self.in_use.get() + 1);
        let Some(node) = self.free.get() else {
            return self.take_untouched();
        };
        // SAFETY: a free node starts with the link to the next.
        let next: Link<T> = unsafe { node.cast().read() };
        self.free.set(next);
        next.inspect(|next| prefetch(next.as_ptr(), size_of::<T>()));
        node
    }

    fn take_untouched(&self) -> NonNull<T> {
        for mut chunk in chain(self.chunks.get()) {
            // SAFETY: headers belong to the pool alone, and the node lies inside its chunk.
            unsafe {
                let chunk = chunk.as_mut();
                if chunk.touched < chunk.nodes {
                    let node = chunk.block.start::<T>().add(chunk.touched as usize);
                    chunk.touched += 1;
                    node.write_bytes(0, 1);
                    return node;
                }
            }
        }
        panic!("sbpq: a node was taken from a pool that has none to spare");
    }

    /// # Safety
    /// The node must come from this pool, and must not be used again.
    #[inline]
    pub unsafe fn give_back(&self, node: NonNull<T>) {
        // SAFETY: the node is the pool's again.
        unsafe { node.cast().write(self.free.replace(Some(node))) };
        self.in_use.set(self.in_use.get() - 1);
    }

    /// Frees the chunks that the nodes in use can do without. Allocates nothing.
    ///
    /// # Safety
    /// `relocate_all` must replace each node in use with what its argument gives for that node.
    pub unsafe fn shrink(&self, relocate_all: impl FnOnce(&dyn Fn(NonNull<T>) -> NonNull<T>)) {
        let doomed = self.unlink_spare_chunks();
        if doomed.is_none() {
            return;
        }
        let is_doomed = |node: NonNull<T>| {
            chain(doomed).any(|chunk| {
                // SAFETY: the doomed chunks live until the end of this function.
                let start = unsafe { chunk.as_ref() }.block.start();
                (start..chunk.cast()).contains(&node)
            })
        };
        let in_use = self.in_use.get();
        let mut free = self.free.take();
        // SAFETY: free nodes hold their links; a node that moves is copied to a spare one, of which
        // enough are left; after that nothing points into the doomed chunks.
        unsafe {
            while let Some(node) = free {
                free = node.cast().read();
                if !is_doomed(node) {
                    node.cast().write(self.free.replace(Some(node)));
                }
            }
            relocate_all(&|node| {
                if !is_doomed(node) {
                    return node;
                }
                let moved = self.take();
                moved.copy_from_nonoverlapping(node, 1);
                moved
            });
            self.deallocate(doomed);
        }
        self.in_use.set(in_use);
    }

    /// Unlinks chunks, the largest first, while the rest can hold the nodes in use.
    fn unlink_spare_chunks(&self) -> Link<Chunk> {
        let mut spare = None;
        for size_class in (0..self.capacity.get().checked_ilog2()? + 1).rev() {
            let mut link = self.chunks.as_ptr();
            // SAFETY: `link` is the list's head or a header's `next`, which nothing else borrows.
            unsafe {
                while let Some(chunk) = *link {
                    let (nodes, next) = (chunk.as_ref().nodes, &raw mut (*chunk.as_ptr()).next);
                    let rest = self.capacity.get() - nodes as usize;
                    if nodes.ilog2() == size_class && rest >= self.in_use.get() {
                        self.capacity.set(rest);
                        *link = next.replace(spare.replace(chunk));
                    } else {
                        link = next;
                    }
                }
            }
        }
        spare
    }

    /// # Safety
    /// Nothing may use these chunks or their nodes again.
    unsafe fn deallocate(&self, chunks: Link<Chunk>) {
        for chunk in chain(chunks) {
            // SAFETY: the block is this heap's, and `chain` has already read the next link.
            unsafe { self.heap.deallocate(chunk.as_ref().block) };
        }
    }
}

fn chain(first: Link<Chunk>) -> impl Iterator<Item = NonNull<Chunk>> {
    // SAFETY: a linked chunk is live. `successors` reads each link before it yields the chunk.
    std::iter::successors(first, |chunk| unsafe { chunk.as_ref() }.next)
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        // SAFETY: the nodes' owner is dropped with its pool.
        unsafe { self.deallocate(self.chunks.get()) };
    }
}
