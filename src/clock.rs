//! The clock of a queue that has no manual one.

/// Nanoseconds on `CLOCK_MONOTONIC`. `Instant` would hide the number, which C callers share.
#[inline]
pub fn monotonic() -> u64 {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for a write, and zeros are a timespec too.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
