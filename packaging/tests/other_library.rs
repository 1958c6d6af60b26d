//! A second Rust static library, which brings its own copy of Rust's runtime.

/// Unwinds and recovers, so it needs its own panic machinery to be the one linked.
#[unsafe(no_mangle)]
pub extern "C" fn other_library_catches_panics() -> bool {
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err()
}
