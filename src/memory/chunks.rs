//! Nodes of one size, cut from chunks and recycled through a free list: a [`super::Pool`] without its
//! type, so that this code is compiled once.
//!
//! Each `unsafe fn` that takes a `size` must always be given the same, a multiple of 8 above 0.

use super::heap::PADDING;
use super::{Block, HUGE_PAGE, Heap, NoMemory, Then, prefetch};
use std::ptr::NonNull;

/// From this many bytes on, growth is by huge pages.
const LARGE: usize = HUGE_PAGE;
const OVERHEAD: usize = PADDING + size_of::<Chunk>();

/// Follows the nodes that it describes.
struct Chunk {
    next: Link<Chunk>,
    block: Block,
    nodes: u32,
    /// How many of the nodes, from the first, were ever handed out.
    touched: u32,
}

type Link<T> = Option<NonNull<T>>;
type Node = NonNull<u8>;

pub struct Chunks {
    heap: Heap,
    chunks: Link<Chunk>,
    free: Link<u8>,
    capacity: u32,
    in_use: u32,
    bytes: usize,
}

// SAFETY: it owns its chunks, and changes only through `&mut`.
unsafe impl Send for Chunks {}
// SAFETY: as above.
unsafe impl Sync for Chunks {}

fn bytes_for(nodes: usize, size: usize) -> Result<usize, NoMemory> {
    let bytes = nodes.checked_mul(size).ok_or(NoMemory)?;
    bytes.checked_add(OVERHEAD).ok_or(NoMemory)
}

impl Chunks {
    #[inline]
    pub fn new(heap: Heap) -> Self {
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

    #[inline]
    pub unsafe fn ensure_spare(&mut self, size: usize, nodes: usize) -> Result<(), NoMemory> {
        match nodes.saturating_sub((self.capacity - self.in_use) as usize) {
            0 => Ok(()),
            // SAFETY: promised by the caller.
            missing => unsafe { self.grow(size, missing) },
        }
    }

    /// To leave little unused, small pools grow by an eighth, and large ones of many nodes by whole huge
    /// pages, about 3% at a time.
    #[inline(never)]
    unsafe fn grow(&mut self, size: usize, at_least: usize) -> Result<(), NoMemory> {
        let step = match self.bytes {
            bytes @ LARGE.. if self.capacity >= 512 => {
                (bytes / HUGE_PAGE / 32).clamp(1, 512) * HUGE_PAGE
            }
            _ => bytes_for(self.capacity as usize / 8, size)?,
        };
        // SAFETY: promised by the caller.
        let block = unsafe { self.add_chunk(size, step.max(bytes_for(at_least, size)?))? };
        self.heap.expect_use(block);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    pub unsafe fn reserve(
        &mut self,
        size: usize,
        nodes: usize,
        then: Then,
    ) -> Result<(), NoMemory> {
        let before = self.chunks;
        // SAFETY: the size is promised by the caller. No node was taken from the added chunks.
        unsafe {
            let grown = self.grow_to(size, nodes).and_then(|()| then());
            grown.inspect_err(|_| {
                let added = chain(std::mem::replace(&mut self.chunks, before));
                for chunk in added.take_while(|&chunk| Some(chunk) != before) {
                    self.capacity -= chunk.as_ref().nodes;
                    self.deallocate(chunk);
                }
            })
        }
    }

    /// Adds chunks of falling size, so that `shrink` can keep a small one. The largest comes first,
    /// so that an absurd number fails at once.
    unsafe fn grow_to(&mut self, size: usize, nodes: usize) -> Result<(), NoMemory> {
        while let missing @ 1.. = nodes.saturating_sub(self.capacity as usize) {
            // SAFETY: promised by the caller.
            unsafe { self.add_chunk(size, bytes_for(missing - missing / 8, size)?)? };
        }
        Ok(())
    }

    unsafe fn add_chunk(&mut self, size: usize, bytes: usize) -> Result<Block, NoMemory> {
        let nodes = u32::try_from((bytes - OVERHEAD) / size).map_err(|_| NoMemory)?;
        let capacity = self.capacity.checked_add(nodes).ok_or(NoMemory)?;
        let block = self.heap.allocate(bytes - PADDING)?;
        // SAFETY: the block has room for the nodes and then a header, which their size aligns.
        unsafe {
            let chunk = block
                .start::<u8>()
                .add(nodes as usize * size)
                .cast::<Chunk>();
            let (next, touched) = (self.chunks.replace(chunk), 0);
            chunk.write(Chunk {
                next,
                block,
                nodes,
                touched,
            });
        }
        (self.capacity, self.bytes) = (capacity, self.bytes + bytes);
        Ok(block)
    }

    #[inline]
    pub unsafe fn take(&mut self, size: usize) -> Node {
        // SAFETY: a free node starts with the link to the next. The size is promised by the caller.
        let node = unsafe {
            match self.free {
                Some(node) => {
                    self.free = node.cast().read();
                    (self.free).inspect(|next| prefetch(next.as_ptr(), size.min(2048)));
                    node
                }
                None => self.take_untouched(size),
            }
        };
        self.in_use += 1;
        node
    }

    #[inline(never)]
    unsafe fn take_untouched(&mut self, size: usize) -> Node {
        // SAFETY: headers belong to the pool alone, and the node lies inside its chunk.
        unsafe {
            for mut chunk in chain(self.chunks) {
                let chunk = chunk.as_mut();
                if chunk.touched < chunk.nodes {
                    let node = chunk.block.start::<u8>().add(chunk.touched as usize * size);
                    chunk.touched += 1;
                    node.write_bytes(0, size);
                    return node;
                }
            }
        }
        panic!("sbpq: a node was taken from a pool that has none to spare");
    }

    /// # Safety
    /// The node must come from here, and must not be used again.
    #[inline]
    pub unsafe fn give_back(&mut self, node: Node) {
        // SAFETY: the node is the pool's again.
        unsafe { node.cast().write(self.free.replace(node)) };
        self.in_use -= 1;
    }

    /// # Safety
    /// `relocate_all` must replace each node in use with what its argument gives for that node.
    #[cold]
    #[inline(never)]
    pub unsafe fn shrink(
        &mut self,
        size: usize,
        relocate_all: &mut dyn FnMut(super::Relocate<u8>),
    ) {
        let doomed = self.unlink_spare_chunks();
        if doomed.is_none() {
            return;
        }
        // SAFETY: the doomed chunks live until the end of this function.
        let is_doomed = |node: Node| unsafe {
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
                let moved = self.take(size);
                moved.copy_from_nonoverlapping(node, size);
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

impl Drop for Chunks {
    fn drop(&mut self) {
        // SAFETY: whoever reads through a node has promised that the pool is still there.
        unsafe { chain(self.chunks).for_each(|chunk| self.deallocate(chunk)) };
    }
}
