//! Cache-line-aligned blocks from the caller's hooks or from the system, with a count of the bytes
//! held.

use super::{CACHE_LINE, NoMemory};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

/// System blocks of this size or more are laid on huge pages, to spare large queues TLB misses.
pub const HUGE_PAGE: usize = 2 << 20;
/// The least alignment that any platform's malloc gives.
const MALLOC_ALIGN: usize = 8;
/// What a block may lose to alignment.
pub const PADDING: usize = CACHE_LINE - MALLOC_ALIGN;

#[derive(Clone, Copy)]
pub struct Hooks {
    pub allocate: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    pub deallocate: unsafe extern "C" fn(*mut c_void, *mut c_void, usize),
    pub context: *mut c_void,
}

/// Memory as the allocator gave it.
#[derive(Clone, Copy)]
pub struct Block {
    memory: NonNull<u8>,
    size: usize,
}

impl Block {
    /// The first aligned byte. All the bytes that were asked for follow it.
    pub fn start<T>(self) -> NonNull<T> {
        let padding = self.memory.addr().get().wrapping_neg() % CACHE_LINE;
        // SAFETY: `allocate` added PADDING to the size.
        unsafe { self.memory.add(padding).cast() }
    }
}

pub struct Allocator {
    hooks: Option<Hooks>,
    held: Cell<usize>,
}

impl Allocator {
    /// # Safety
    /// The hooks must behave as malloc and free do for as long as the allocator lives.
    pub unsafe fn new(hooks: Option<Hooks>) -> Self {
        let held = Cell::new(0);
        Self { hooks, held }
    }

    pub fn held(&self) -> usize {
        self.held.get()
    }

    pub fn allocate(&self, bytes: usize) -> Result<Block, NoMemory> {
        let size = bytes.checked_add(PADDING).ok_or(NoMemory)?;
        let layout = system_layout(size)?;
        let memory = match self.hooks {
            // SAFETY: `new` was promised working hooks, and the size is not 0.
            Some(hooks) => unsafe { (hooks.allocate)(hooks.context, size).cast() },
            None => allocate_from_system(layout),
        };
        let memory = NonNull::new(memory).ok_or(NoMemory)?;
        self.held.set(self.held.get() + size);
        Ok(Block { memory, size })
    }

    /// # Safety
    /// The block must come from this allocator, and must not be used again.
    pub unsafe fn deallocate(&self, Block { memory, size }: Block) {
        self.held.set(self.held.get() - size);
        let layout = system_layout(size).expect("the block was allocated with this layout");
        // SAFETY: the block goes back to where it came from, with the size it had.
        unsafe {
            match self.hooks {
                Some(hooks) => (hooks.deallocate)(hooks.context, memory.as_ptr().cast(), size),
                None => System.dealloc(memory.as_ptr(), layout),
            }
        }
    }
}

fn system_layout(size: usize) -> Result<Layout, NoMemory> {
    let huge = cfg!(target_os = "linux") && size >= HUGE_PAGE;
    let align = if huge { HUGE_PAGE } else { MALLOC_ALIGN };
    Layout::from_size_align(size, align).map_err(|_| NoMemory)
}

fn allocate_from_system(layout: Layout) -> *mut u8 {
    // SAFETY: the size is at least PADDING.
    let memory = unsafe { System.alloc(layout) };
    #[cfg(target_os = "linux")]
    if layout.align() == HUGE_PAGE && !memory.is_null() {
        // SAFETY: advice on memory that is ours. If the kernel declines, small pages serve.
        unsafe { libc::madvise(memory.cast(), layout.size(), libc::MADV_HUGEPAGE) };
    }
    memory
}

/// The one allocator of a queue, shared by its pools and slabs.
#[derive(Clone, Copy)]
pub struct Heap(NonNull<Allocator>);

impl Heap {
    /// # Safety
    /// The allocator must stay in place until every copy of the result is gone.
    pub unsafe fn new(allocator: NonNull<Allocator>) -> Self {
        Self(allocator)
    }
}

impl std::ops::Deref for Heap {
    type Target = Allocator;

    fn deref(&self) -> &Allocator {
        // SAFETY: promised to `new`.
        unsafe { self.0.as_ref() }
    }
}
