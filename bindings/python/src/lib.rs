//! The `sbpq._native` extension module: the library's C functions as one Python class.
//!
//! Each module knows only those before it: `objects` and `errors` make Python's objects without
//! aborting when memory runs out, `number` and `priority` turn Python's numbers into keys,
//! `payload` packs an item into a word, `store` makes the C calls, `array` and `batch` serve
//! `push_many`, `waiters` and `handoff` serve the waits, and `queue` is the class.

mod array;
mod batch;
mod errors;
mod handoff;
mod number;
mod objects;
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
    use pyo3::types::{PyRange, PyRangeMethods, PyString};

    #[pymodule_export]
    use crate::errors::{Closed, Full, OverQuota, Refused};
    #[pymodule_export]
    use crate::queue::Queue;

    /// The vector code path in use, such as "avx2". SBPQ_SIMD can choose a lower one.
    #[pyfunction]
    fn simd(py: Python<'_>) -> PyResult<Bound<'_, PyString>> {
        crate::objects::text(py, crate::simd::level().to_string_lossy())
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // What is made on first use is made now: PyO3 would panic if memory had run out by then, and
        // an import would run Python code in the middle of a pop.
        let py = module.py();
        py.get_type::<pyo3::panic::PanicException>();
        let range = PyRange::new(py, 0, 0)?;
        range.start().and(range.stop()).and(range.step())?;
        crate::queue::reason_name(py, sbpq::SBPQ_DROP_EVICTED);
        crate::records::ENTRY.get(py)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
