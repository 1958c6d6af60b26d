//! Runs each trial in a process of its own, so that none inherits the heap that another left.

use std::io::{Read, Write};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, ensure};

/// Stops `malloc` from adapting to the run's history and from giving pages back in mid-trial,
/// which would charge the node-based rivals for page faults.
pub fn steady_malloc() {
    // SAFETY: these only set tuning parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

/// `T` must hold no pointer and no padding. The calling process must have one thread.
pub fn isolated<T: Copy>(work: impl FnOnce() -> T) -> Result<T> {
    let (mut reader, mut writer) = std::io::pipe()?;
    let mut result = MaybeUninit::<T>::zeroed();
    // SAFETY: with one thread the child may do anything. It sends the bytes of a whole `T`.
    unsafe {
        libc::malloc_trim(0);
        let child = libc::fork();
        ensure!(
            child >= 0,
            "cannot fork: {}",
            std::io::Error::last_os_error()
        );
        if child == 0 {
            if let Ok(value) = catch_unwind(AssertUnwindSafe(work)) {
                _ = writer.write_all(std::slice::from_raw_parts(
                    (&raw const value).cast(),
                    size_of::<T>(),
                ));
            }
            libc::_exit(0);
        }
        drop(writer);
        let bytes = std::slice::from_raw_parts_mut(result.as_mut_ptr().cast(), size_of::<T>());
        let received = reader.read_exact(bytes);
        libc::waitpid(child, std::ptr::null_mut(), 0);
        received.context("the trial crashed")?;
        Ok(result.assume_init())
    }
}
