//! How a call gets at the queue, and the misuse that shows on the way.
//!
//! The shortcuts only read the mode. Every other changing call on a queue without a lock marks it
//! `InCall` while it runs, so threads that share such a queue by mistake soon meet the mark.

#![forbid(unsafe_code)]

use std::io::Write;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The values are unlike the fill patterns of allocators.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    /// There is no lock, and the queue is free to use.
    Direct = 0x71,
    /// There is no lock, and a call is changing the queue.
    InCall = 0x72,
    /// Calls take the lock.
    Shared = 0x73,
    /// The same, while a predicate runs under it.
    SharedSweep = 0x74,
    Freed = 0x75,
}

/// Atomic only so that the marks are really written and read. It orders nothing.
pub struct ModeCell(AtomicU8);

impl ModeCell {
    pub fn new(mode: Mode) -> Self {
        Self(AtomicU8::new(mode as u8))
    }

    #[inline]
    pub fn is(&self, mode: Mode) -> bool {
        self.0.load(Relaxed) == mode as u8
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        let mode = self.0.load(Relaxed);
        mode == Mode::Shared as u8 || mode == Mode::SharedSweep as u8
    }

    #[inline]
    pub fn set(&self, mode: Mode) {
        self.0.store(mode as u8, Relaxed);
    }

    /// For a call that has found the queue neither `Direct` nor shared.
    #[cold]
    pub fn abort_for_misuse(&self) -> ! {
        // The other thread may have finished its call by now.
        if self.is(Mode::InCall) || self.is(Mode::Direct) {
            abort(
                "two calls overlap on one queue. To share it between threads, make it with \
                SBPQ_THREAD_SAFE; and do not call it from an allocator hook or a signal handler",
            );
        }
        abort("a call on a freed queue: it was passed to sbpq_free, or the pointer is not a queue");
    }
}

#[cold]
pub fn abort(message: &str) -> ! {
    _ = writeln!(std::io::stderr(), "sbpq: {message}");
    std::process::abort()
}
