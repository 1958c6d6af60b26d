//! Large blocks, mapped directly. Through malloc their alignment would leave holes in its heap, which
//! it does not give back, and their advice would outlive them.

use super::HUGE_PAGE;
use std::ptr::null_mut;

/// Null if there is no memory.
pub fn map(size: usize) -> *mut u8 {
    if size < HUGE_PAGE {
        return map_anywhere(size).unwrap_or(null_mut());
    }
    let memory = map_on_huge_page(size).or_else(|| map_anywhere(size));
    #[cfg(target_os = "linux")]
    if let Some(memory) = memory {
        // SAFETY: advice on memory that is ours. If the kernel declines, small pages serve.
        unsafe { libc::madvise(memory.cast(), size, libc::MADV_HUGEPAGE) };
    }
    memory.unwrap_or(null_mut())
}

fn map_on_huge_page(size: usize) -> Option<*mut u8> {
    // SAFETY: sysconf only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let size = size.checked_next_multiple_of(page)?;
    let memory = map_anywhere(size.checked_add(HUGE_PAGE)?)?;
    let before = memory.addr().wrapping_neg() % HUGE_PAGE;
    // SAFETY: both margins are whole pages of the new mapping.
    unsafe {
        unmap(memory, before);
        unmap(memory.add(before + size), HUGE_PAGE - before);
        Some(memory.add(before))
    }
}

fn map_anywhere(size: usize) -> Option<*mut u8> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the kernel picks an address that is not in use.
    let memory = unsafe { libc::mmap(null_mut(), size, access, kind, -1, 0) };
    (memory != libc::MAP_FAILED).then_some(memory.cast())
}

/// # Safety
/// The memory must have been mapped here, and must not be used again.
pub unsafe fn unmap(memory: *mut u8, size: usize) {
    if size > 0 {
        // SAFETY: promised by the caller.
        unsafe { libc::munmap(memory.cast(), size) };
    }
}

/// Has the kernel back these bytes in one go, which costs a fraction of a fault for each page. Only a hint.
pub fn populate(_start: *mut u8, _bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 4096;
        let skipped = _start.addr().wrapping_neg() % PAGE;
        let (start, bytes) = (_start.wrapping_add(skipped), _bytes.saturating_sub(skipped));
        // SAFETY: this advice changes no contents, and a bad range only makes it fail.
        unsafe { libc::madvise(start.cast(), bytes / PAGE * PAGE, libc::MADV_POPULATE_WRITE) };
    }
}
