//! The clock of a queue that has no manual one, and of every timeout.

/// Nanoseconds on `CLOCK_MONOTONIC`. `Instant` would hide the number, which C callers share.
#[cfg(all(unix, not(loom)))]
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

/// Nanoseconds since an hour before the first reading, so that callers can name times in the past.
#[cfg(not(any(unix, loom)))]
pub fn monotonic() -> u64 {
    use std::{sync::LazyLock, time::Instant};
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    3_600_000_000_000 + FIRST.elapsed().as_nanos() as u64
}

#[cfg(loom)]
pub use simulated::*;

/// Loom runs a model's threads in turn on one real thread, so each model has its own time.
#[cfg(loom)]
mod simulated {
    thread_local!(static NOW: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

    pub fn monotonic() -> u64 {
        NOW.get()
    }

    pub fn advance(nanoseconds: u64) {
        NOW.set(NOW.get() + nanoseconds);
    }

    #[cfg(test)]
    pub fn reset() {
        NOW.set(0);
    }
}
