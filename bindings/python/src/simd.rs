//! The vector instructions that the library has chosen, for this crate's own loops too.

use std::ffi::CStr;

pub fn level() -> &'static CStr {
    // SAFETY: the library returns a static C string.
    unsafe { CStr::from_ptr(sbpq::sbpq_simd()) }
}

/// Runs `body`, which must be inlined, with those instructions enabled. NEON always is.
#[inline(always)]
pub fn vectorize<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{Level, Simd};

        let cpu = Level::new();
        match (level().to_bytes(), cpu.as_avx512(), cpu.as_avx2()) {
            (b"avx512", Some(simd), _) => return simd.vectorize(body),
            (b"avx2", _, Some(simd)) => return simd.vectorize(body),
            _ => {}
        }
    }
    body()
}
