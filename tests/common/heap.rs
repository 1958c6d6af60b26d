//! Allocator hooks that count, check sizes, scribble on what they hand out, and fail on demand.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use sbpq::capi::Options;

/// Each block follows a header that holds its size. 16 bytes keep malloc's alignment and no more.
const HEADER: usize = 16;
const CEILING: usize = 1 << 30;

/// Which allocations fail, by their number from 0.
#[derive(Clone, Copy, Debug, Default)]
pub enum Faults {
    #[default]
    None,
    Span {
        first: u64,
        count: u64,
    },
    /// Those whose number, modulo 64, is a set bit.
    Pattern(u64),
}

#[derive(Default)]
pub struct Heap {
    pub faults: Cell<Faults>,
    pub bytes: Cell<usize>,
    /// Calls of either hook.
    pub calls: Cell<u64>,
    pub failures: Cell<u64>,
    requests: Cell<u64>,
}

impl Heap {
    /// Makes `options` allocate from this heap, which must outlive the queue and not move.
    pub fn serve(&self, options: &mut Options) {
        options.allocate = Some(allocate);
        options.deallocate = Some(deallocate);
        options.allocator = ptr::from_ref(self).cast_mut().cast();
    }

    /// Lets `spared` more allocations succeed, and fails the `count` after those.
    pub fn fail_after(&self, spared: u64, count: u64) {
        let first = self.requests.get() + spared;
        self.faults.set(Faults::Span { first, count });
    }

    fn refuses(&self, size: usize) -> bool {
        let number = self.requests.replace(self.requests.get() + 1);
        size > CEILING - self.bytes.get()
            || match self.faults.get() {
                Faults::None => false,
                Faults::Span { first, count } => number >= first && number - first < count,
                Faults::Pattern(bits) => (bits >> (number % 64)) & 1 == 1,
            }
    }
}

unsafe extern "C" fn allocate(heap: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: `serve` set this pointer, to a heap that outlives the queue.
    let heap = unsafe { &*heap.cast::<Heap>() };
    assert_ne!(size, 0, "an empty allocation");
    heap.calls.update(|calls| calls + 1);
    if heap.refuses(size) {
        heap.failures.update(|failures| failures + 1);
        return ptr::null_mut();
    }
    heap.bytes.update(|bytes| bytes + size);
    // SAFETY: the writes stay within the new block.
    unsafe {
        let block = libc::malloc(HEADER + size);
        assert!(!block.is_null(), "the test itself is out of memory");
        block.write_bytes(0xA5, HEADER + size);
        block.cast::<usize>().write(size);
        block.add(HEADER)
    }
}

unsafe extern "C" fn deallocate(heap: *mut c_void, memory: *mut c_void, size: usize) {
    // SAFETY: the heap is as in `allocate`, and the contract says that `memory` came from there.
    unsafe {
        let heap = &*heap.cast::<Heap>();
        let block = memory.sub(HEADER);
        assert_eq!(size, block.cast::<usize>().read(), "a freed block's size");
        heap.calls.update(|calls| calls + 1);
        heap.bytes.update(|bytes| bytes - size);
        block.write_bytes(0xDD, HEADER + size);
        // Without `black_box`, the compiler leaves out a write to memory that is about to be freed.
        libc::free(std::hint::black_box(block));
    }
}
