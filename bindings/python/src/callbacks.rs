//! The caller's functions: which will do, and what becomes of their errors.

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;

use crate::errors::raise;
use crate::objects::{Import, Made, text};

/// Refuses what a call would not run: an `async def`, or a generator function.
pub fn check_callback(name: &str, callback: &Bound<'_, PyAny>) -> PyResult<()> {
    static IS_DEFERRED: Import = Import::new(c"sbpq._callbacks", "is_deferred");
    if !callback.is_callable() {
        return Err(raise::<PyTypeError>(format_args!(
            "{name} must be callable"
        )));
    }
    match IS_DEFERRED
        .get(callback.py())?
        .call1((callback,))?
        .is_truthy()?
    {
        true => Err(never_run(name)),
        false => Ok(()),
    }
}

/// Catches what `check_callback` cannot see, such as a lambda around an `async def`.
#[inline]
pub fn check_result<'py>(name: &str, result: Bound<'py, PyAny>) -> Made<'py> {
    static COROUTINE: Import = Import::new(c"types", "CoroutineType");
    let py = result.py();
    if result.is_none() || !result.is_exact_instance(COROUTINE.get(py)?) {
        return Ok(result);
    }
    result.call_method0(text(py, "close")?)?;
    Err(never_run(name))
}

fn never_run(name: &str) -> PyErr {
    raise::<PyTypeError>(format_args!(
        "{name} is called, and never awaited or iterated, so it must be a plain function; \
         it may start a task with asyncio.create_task"
    ))
}

/// Sends a handler's error to `sys.unraisablehook`, since the call that caused it has succeeded and
/// must say so. `KeyboardInterrupt` and `SystemExit` go on to the caller.
pub fn contain(handler: &Bound<'_, PyAny>, error: PyErr, interrupt: &mut Option<PyErr>) {
    if error.is_instance_of::<PyException>(handler.py()) {
        error.write_unraisable(handler.py(), Some(handler));
    } else {
        interrupt.get_or_insert(error);
    }
}
