//! Nodes of one type, cut from chunks and recycled through a free list.
//!
//! A node is zeroed when it is first handed out, so vector code may read all of it. Memory that was
//! never handed out is never touched.

use super::heap::PADDING;
use super::{Block, HUGE_PAGE, Heap, NoMemory, prefetch};
use std::ptr::NonNull;

/// A pool of this many bytes grows by huge pages.
const LARGE: usize = HUGE_PAGE / 8 * 5;

/// Follows the nodes that it describes.
struct Chunk {
    next: Link<Chunk>,
    block: Block,
    nodes: u32,
    /// How many of the nodes, from the first, were ever handed out.
    touched: u32,
}

type Link<T> = Option<NonNull<T>>;

/// Gives a node's address after a `shrink`.
pub type Relocate<'a, T> = &'a mut dyn FnMut(NonNull<T>) -> NonNull<T>;

pub struct Pool<T> {
    heap: Heap,
    chunks: Link<Chunk>,
    free: Link<T>,
    capacity: u32,
    in_use: u32,
    bytes: usize,
}

// SAFETY: the pool owns its chunks, and changes only through `&mut`.
unsafe impl<T> Send for Pool<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Pool<T> {}

impl<T> Pool<T> {
    const OVERHEAD: usize = PADDING + size_of::<Chunk>();

    pub fn new(heap: Heap) -> Self {
        const { assert!(size_of::<T>() > 0 && size_of::<T>().is_multiple_of(size_of::<u64>())) };
        Self {
            heap,
            chunks: None,
            free: None,
            capacity: 0,
            in_use: 0,
            bytes: 0,
        }
    }

    pub fn heap(&self) -> Heap {
        self.heap
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn in_use(&self) -> usize {
        self.in_use as usize
    }

    /// Makes sure that `take` can be called this many times.
    #[inline]
    pub fn ensure_spare(&mut self, nodes: usize) -> Result<(), NoMemory> {
        match nodes.saturating_sub((self.capacity - self.in_use) as usize) {
            0 => Ok(()),
            missing => self.grow(missing),
        }
    }

    /// Small pools grow by half, to call the allocator seldom, or by an eighth if their nodes are large.
    /// Large pools of many nodes grow by whole huge pages, about 3% at a time, to leave little unused.
    #[cold]
    fn grow(&mut self, at_least: usize) -> Result<(), NoMemory> {
        let divisor = if size_of::<T>() < 4096 { 2 } else { 8 };
        let step = match self.bytes {
            bytes @ LARGE.. if self.capacity >= 256 => {
                (bytes / HUGE_PAGE / 32).clamp(1, 512) * HUGE_PAGE
            }
            _ => Self::size_for(self.capacity as usize / divisor)?,
        };
        let block = self.add_chunk(step.max(Self::size_for(at_least)?))?;
        self.heap.expect_use(block);
        Ok(())
    }

    fn size_for(nodes: usize) -> Result<usize, NoMemory> {
        let bytes = nodes.checked_mul(size_of::<T>()).ok_or(NoMemory)?;
        bytes.checked_add(Self::OVERHEAD).ok_or(NoMemory)
    }

    /// Grows to hold this many nodes in all, and calls `then`. If either fails, the pool is left as it
    /// was.
    pub fn reserve(
        &mut self,
        nodes: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let before = self.chunks;
        self.grow_to(nodes).and_then(|()| then()).inspect_err(|_| {
            // SAFETY: no node was taken from the added chunks.
            unsafe {
                let added = chain(std::mem::replace(&mut self.chunks, before));
                for chunk in added.take_while(|&chunk| Some(chunk) != before) {
                    self.capacity -= chunk.as_ref().nodes;
                    self.deallocate(chunk);
                }
            }
        })
    }

    /// Adds chunks of falling size, so that `shrink` can keep a small one. The largest comes first,
    /// so that an absurd number fails at once.
    fn grow_to(&mut self, nodes: usize) -> Result<(), NoMemory> {
        while let missing @ 1.. = nodes.saturating_sub(self.capacity as usize) {
            self.add_chunk(Self::size_for(missing - missing / 8)?)?;
        }
        Ok(())
    }

    fn add_chunk(&mut self, size: usize) -> Result<Block, NoMemory> {
        let nodes = (size - Self::OVERHEAD) / size_of::<T>();
        let nodes = u32::try_from(nodes).map_err(|_| NoMemory)?;
        let capacity = self.capacity.checked_add(nodes).ok_or(NoMemory)?;
        let block = self.heap.allocate(size - PADDING)?;
        // SAFETY: the block has room for the nodes and then a header, which their size aligns.
        unsafe {
            let chunk = block.start::<T>().add(nodes as usize).cast::<Chunk>();
            let (next, touched) = (self.chunks.replace(chunk), 0);
            chunk.write(Chunk {
                next,
                block,
                nodes,
                touched,
            });
        }
        (self.capacity, self.bytes) = (capacity, self.bytes + size);
        Ok(block)
    }

    /// A spare node, with zeros or with stale contents and a link in its first word.
    #[inline]
    pub fn take(&mut self) -> NonNull<T> {
        let node = match self.free {
            Some(node) => {
                // SAFETY: a free node starts with the link to the next.
                self.free = unsafe { node.cast().read() };
                (self.free).inspect(|next| prefetch(next.as_ptr(), size_of::<T>().min(2048)));
                node
            }
            None => self.take_untouched(),
        };
        self.in_use += 1;
        node
    }

    fn take_untouched(&mut self) -> NonNull<T> {
        // SAFETY: headers belong to the pool alone, and the node lies inside its chunk.
        unsafe {
            for mut chunk in chain(self.chunks) {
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
    pub unsafe fn give_back(&mut self, node: NonNull<T>) {
        // SAFETY: the node is the pool's again.
        unsafe { node.cast().write(self.free.replace(node)) };
        self.in_use -= 1;
    }

    /// Frees the chunks that the nodes in use can do without. Allocates nothing.
    ///
    /// # Safety
    /// `relocate_all` must replace each node in use with what its argument gives for that node.
    pub unsafe fn shrink(&mut self, relocate_all: impl FnOnce(Relocate<T>)) {
        let doomed = self.unlink_spare_chunks();
        if doomed.is_none() {
            return;
        }
        // SAFETY: the doomed chunks live until the end of this function.
        let is_doomed = |node: NonNull<T>| unsafe {
            chain(doomed).any(|chunk| (chunk.as_ref().block.start()..chunk.cast()).contains(&node))
        };
        let in_use = self.in_use;
        let mut free = self.free.take();
        // SAFETY: free nodes hold their links; a node that moves is copied to a spare one, of which
        // enough are left; after that nothing points into the doomed chunks.
        unsafe {
            while let Some(node) = free {
                free = node.cast().read();
                if !is_doomed(node) {
                    node.cast().write(self.free.replace(node));
                }
            }
            relocate_all(&mut |node| {
                if !is_doomed(node) {
                    return node;
                }
                let moved = self.take();
                moved.copy_from_nonoverlapping(node, 1);
                moved
            });
            chain(doomed).for_each(|chunk| self.deallocate(chunk));
        }
        self.in_use = in_use;
    }

    /// Unlinks chunks, the largest first, while the rest can hold the nodes in use.
    fn unlink_spare_chunks(&mut self) -> Link<Chunk> {
        let mut spare = None;
        for size_class in (0..self.capacity.checked_ilog2()? + 1).rev() {
            let mut link = &raw mut self.chunks;
            // SAFETY: `link` is the list's head or a header's `next`, which nothing else borrows.
            unsafe {
                while let Some(chunk) = *link {
                    let (nodes, next) = (chunk.as_ref().nodes, &raw mut (*chunk.as_ptr()).next);
                    if nodes.ilog2() == size_class && self.capacity - nodes >= self.in_use {
                        self.capacity -= nodes;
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
    /// The chunk must be this pool's, and nothing may use it or its nodes again.
    unsafe fn deallocate(&mut self, chunk: NonNull<Chunk>) {
        // SAFETY: promised by the caller.
        unsafe {
            let block = chunk.as_ref().block;
            self.bytes -= block.size();
            self.heap.deallocate(block);
        }
    }
}

/// # Safety
/// Each chunk of the list must be live until it has been yielded.
unsafe fn chain(first: Link<Chunk>) -> impl Iterator<Item = NonNull<Chunk>> {
    // SAFETY: promised by the caller. `successors` reads each link before it yields the chunk.
    std::iter::successors(first, |chunk| unsafe { chunk.as_ref() }.next)
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        // SAFETY: whoever reads through a node has promised that the pool is still there.
        unsafe { chain(self.chunks).for_each(|chunk| self.deallocate(chunk)) };
    }
}
