//! What the module must know of its process: which interpreter it serves, and when it has forked.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyImportError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

static FORKS: AtomicU64 = AtomicU64::new(0);

/// The module keeps Python objects in statics, and they belong to the interpreter that made them.
pub fn claim_interpreter(_attached: Python<'_>) -> PyResult<()> {
    static FIRST: OnceLock<i64> = OnceLock::new();
    // SAFETY: attached, so there is a current interpreter.
    let current = unsafe { ffi::PyInterpreterState_GetID(ffi::PyInterpreterState_Get()) };
    match *FIRST.get_or_init(|| current) == current {
        true => Ok(()),
        false => Err(PyImportError::new_err(
            "sbpq can be imported by only one interpreter in a process",
        )),
    }
}

/// How many forks lie between this process and the one that imported the module.
pub fn forks() -> u64 {
    FORKS.load(Relaxed)
}

pub fn count_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    #[pyfunction]
    fn note_fork() {
        FORKS.fetch_add(1, Relaxed);
    }
    if cfg!(unix) {
        let py = module.py();
        let hooks = [("after_in_child", wrap_pyfunction!(note_fork, module)?)].into_py_dict(py)?;
        py.import("os")?
            .call_method("register_at_fork", (), Some(&hooks))?;
    }
    Ok(())
}
