//! The `sbpq._native` extension module: the library's C functions as one Python class.
//!
//! Each module knows only those before it: `number` and `priority` turn Python's numbers into keys,
//! `payload` packs an item into a word, `store` makes the C calls, `array` and `batch` serve
//! `push_many`, `waiters` and `handoff` serve the waits, and `queue` is the class.

mod array;
mod batch;
mod errors;
mod handoff;
mod number;
mod payload;
mod priority;
mod queue;
mod records;
mod simd;
mod store;
mod waiters;

use pyo3::prelude::*;

// The GIL is the queue's only lock, so a free-threaded interpreter must turn it on.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::errors::{Closed, Full, OverQuota, Refused};
    #[pymodule_export]
    use crate::queue::Queue;

    /// The vector code path in use, such as "avx2". SBPQ_SIMD can choose a lower one.
    #[pyfunction]
    fn simd() -> String {
        crate::simd::level().to_string_lossy().into_owned()
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
