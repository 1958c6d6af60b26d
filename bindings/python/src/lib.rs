//! The `sbpq._native` extension module: `sbpq::Queue` as a Python class.
//!
//! The rules of the queue are the core's. This crate converts values, sleeps in Python's ways, and
//! keeps Python code from running in the middle of a call. `objects` and `errors` make Python's
//! objects without aborting when memory runs out. `number`, `priority`, `payload`, `keys`, `clock`
//! and `request` turn arguments into the core's, and `records` turns entries back. `batch` reads
//! what `push_many` is given. `lists`, `waiters` and `handoff` serve the waits. `queue` is the class.

#![expect(clippy::too_many_arguments, reason = "they are Python's keywords")]

mod batch;
mod callbacks;
mod clock;
mod column;
mod errors;
mod handoff;
mod keys;
mod lists;
mod number;
mod objects;
mod payload;
mod priority;
mod process;
mod queue;
mod records;
mod request;
mod simd;
mod waiters;

use pyo3::prelude::*;

// The GIL is the queue's only lock, so a free-threaded interpreter must turn it on.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;
    use pyo3::types::{PyRange, PyRangeMethods, PyString};

    #[pymodule_export]
    use crate::errors::{Closed, Duplicate, Expired, Full, NotFound, OverQuota, Refused, TooHeavy};
    #[pymodule_export]
    use crate::queue::{Queue, TaskWait};

    /// The vector code path in use, such as "avx2". SBPQ_SIMD can choose a lower one.
    #[pyfunction]
    fn simd(py: Python<'_>) -> PyResult<Bound<'_, PyString>> {
        crate::objects::text(py, sbpq::simd())
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let py = module.py();
        crate::process::claim_interpreter(py)?;
        crate::process::count_forks(module)?;
        // What is made on first use is made now: PyO3 would panic if memory had run out by then.
        py.get_type::<pyo3::panic::PanicException>();
        let range = PyRange::new(py, 0, 0)?;
        range.start().and(range.stop()).and(range.step())?;
        crate::records::prepare(py)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
