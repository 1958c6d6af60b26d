//! A monotonic clock that a trace can move. On Linux this program has a `clock_gettime` of its own,
//! which the library's calls reach in place of the C library's.

use std::cell::Cell;

thread_local! {
    /// The time of this thread, or `None` for the true one.
    pub static SIMULATED: Cell<Option<u64>> = const { Cell::new(None) };
    /// How often the simulated clock was read.
    pub static READINGS: Cell<u64> = const { Cell::new(0) };
}

#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> i32 {
    const SECOND: u64 = 1_000_000_000;
    let Some(now) = SIMULATED.get().filter(|_| clock == libc::CLOCK_MONOTONIC) else {
        // SAFETY: the caller's promises are the same.
        return unsafe { libc::syscall(libc::SYS_clock_gettime, clock, time) as i32 };
    };
    READINGS.set(READINGS.get() + 1);
    // SAFETY: the caller gives a place for the time.
    unsafe { ((*time).tv_sec, (*time).tv_nsec) = ((now / SECOND) as _, (now % SECOND) as _) };
    0
}
