//! Cache-line-aligned blocks, from the caller's hooks or from the system.

use super::{CACHE_LINE, NoMemory};
use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr::NonNull;

/// The least alignment that any platform's malloc gives.
const MALLOC_ALIGN: usize = 8;
/// Blocks of this size are mapped directly, since malloc may keep them resident after a trim.
#[cfg(unix)]
const MAPPED: usize = 128 << 10;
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
        const { assert!(align_of::<T>() <= CACHE_LINE) };
        let aligned = |address: std::num::NonZeroUsize| {
            address.saturating_add(address.get().wrapping_neg() % CACHE_LINE)
        };
        self.memory.map_addr(aligned).cast()
    }

    /// What the allocator was asked for.
    pub fn size(self) -> usize {
        self.size
    }
}

/// For a block of one `T`, which one byte can then stand for.
#[cfg(feature = "capi")]
impl Block {
    /// How far in its start lies.
    pub fn offset(self) -> u8 {
        (self.start::<u8>().addr().get() - self.memory.addr().get()) as u8
    }

    /// # Safety
    /// These must be the start and the offset of a block that was allocated for one `T`.
    pub unsafe fn around<T>(start: NonNull<T>, offset: u8) -> Self {
        Self {
            // SAFETY: promised by the caller.
            memory: unsafe { start.cast::<u8>().sub(offset.into()) },
            size: size_of::<T>() + PADDING,
        }
    }
}

/// Where blocks come from.
#[derive(Clone, Copy)]
pub struct Heap(Option<NonNull<Hooks>>);

// SAFETY: `with_hooks` was promised hooks that suit the threads that use the heap.
unsafe impl Send for Heap {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

impl Heap {
    /// Rust's global allocator, and mappings for large blocks.
    pub const SYSTEM: Self = Self(None);

    /// # Safety
    /// Until every copy of the result is gone, the hooks must stay in place, and must behave as malloc
    /// and free do on each thread that uses one.
    pub unsafe fn with_hooks(hooks: NonNull<Hooks>) -> Self {
        Self(Some(hooks))
    }

    pub fn allocate(self, bytes: usize) -> Result<Block, NoMemory> {
        let size = bytes.checked_add(PADDING).ok_or(NoMemory)?;
        let layout = Layout::from_size_align(size, MALLOC_ALIGN).map_err(|_| NoMemory)?;
        // SAFETY: `with_hooks` was promised working hooks, and the size is not 0.
        let memory = unsafe {
            match self.0.map(|hooks| hooks.read()) {
                Some(hooks) => (hooks.allocate)(hooks.context, size).cast(),
                #[cfg(unix)]
                None if size >= MAPPED => super::mapping::map(size),
                None => std::alloc::alloc(layout),
            }
        };
        let memory = NonNull::new(memory).ok_or(NoMemory)?;
        Ok(Block { memory, size })
    }

    /// Says that all of a new block will soon be written.
    pub fn expect_use(self, _block: Block) {
        #[cfg(unix)]
        if self.0.is_none() && (64 << 10..super::HUGE_PAGE).contains(&_block.size) {
            super::mapping::populate(_block.memory.as_ptr(), _block.size);
        }
    }

    /// # Safety
    /// The block must come from this heap, and must not be used again.
    pub unsafe fn deallocate(self, Block { memory, size }: Block) {
        let memory = memory.as_ptr();
        // SAFETY: the block goes back to where it came from, with the size and layout it had.
        unsafe {
            match self.0.map(|hooks| hooks.read()) {
                Some(hooks) => (hooks.deallocate)(hooks.context, memory.cast(), size),
                #[cfg(unix)]
                None if size >= MAPPED => super::mapping::unmap(memory, size),
                None => {
                    let layout = Layout::from_size_align_unchecked(size, MALLOC_ALIGN);
                    std::alloc::dealloc(memory, layout);
                }
            }
        }
    }
}
