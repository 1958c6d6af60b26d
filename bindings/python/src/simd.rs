//! The vector instructions that the library has chosen, for this crate's own loops too.

/// Runs `body`, which must be inlined, with those instructions enabled. NEON always is.
#[inline(always)]
pub fn vectorize<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{Level, Simd};

        let cpu = Level::new();
        match (sbpq::simd(), cpu.as_avx512(), cpu.as_avx2()) {
            ("avx512", Some(simd), _) => return simd.vectorize(body),
            ("avx2", _, Some(simd)) => return simd.vectorize(body),
            _ => {}
        }
    }
    body()
}
