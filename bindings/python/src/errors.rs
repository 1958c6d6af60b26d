//! The package's exceptions, and the one that each status of the library becomes.

use std::collections::TryReserveError;
use std::fmt::Display;
use std::hint::black_box;

use pyo3::exceptions::{PyException, PyIndexError, PySystemError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, create_exception, ffi};
use sbpq::Status;

use crate::objects::{memory_error, text};

create_exception!(sbpq, Closed, PyException, "The queue is closed.");
create_exception!(
    sbpq,
    Refused,
    PyException,
    "The queue did not admit the entry."
);
create_exception!(sbpq, Full, Refused, "The queue has no room for the entry.");
create_exception!(
    sbpq,
    OverQuota,
    Refused,
    "The entry's tenant is at its quota."
);

/// `Ok` for `SBPQ_OK`, and the matching exception for any other status.
#[inline]
pub fn check(status: Status) -> PyResult<()> {
    if status == sbpq::SBPQ_OK {
        Ok(())
    } else {
        Err(exception(status))
    }
}

/// Whether a push was admitted. Only refusals for room or quota are ordinary answers.
#[inline]
pub fn admitted(status: Status) -> PyResult<bool> {
    match status {
        sbpq::SBPQ_FULL | sbpq::SBPQ_OVER_QUOTA => Ok(false),
        _ => check(status).map(|()| true),
    }
}

fn attached<'py>() -> Python<'py> {
    // SAFETY: the only code of this crate that runs detached is the sleep in `handoff`, which makes
    // no errors. `Python::attach` would refuse while the interpreter exits.
    unsafe { Python::assume_attached() }
}

/// A `T`, or a MemoryError in its place. PyO3's lazy errors would abort the process instead.
#[cold]
pub fn raise<T: PyTypeInfo>(message: impl Display) -> PyErr {
    let py = attached();
    match text(py, message) {
        Ok(message) => {
            // SAFETY: attached, and both objects are alive.
            unsafe { ffi::PyErr_SetObject(T::type_object(py).as_ptr(), message.as_ptr()) };
            PyErr::fetch(py)
        }
        Err(error) => error,
    }
}

#[cold]
pub fn empty() -> PyErr {
    raise::<PyIndexError>("the queue is empty")
}

/// Allocates and frees a `T`, so that the allocator has a block at hand for code that is about to box
/// one and could only abort.
pub fn probe<T>() -> PyResult<()> {
    let mut block = Vec::<T>::new();
    block.try_reserve_exact(1).map_err(no_memory)?;
    black_box(block);
    Ok(())
}

pub fn no_memory(_: TryReserveError) -> PyErr {
    exception(sbpq::SBPQ_NO_MEMORY)
}

#[cold]
fn exception(status: Status) -> PyErr {
    match status {
        sbpq::SBPQ_FULL => raise::<Full>("the queue has no room for the entry"),
        sbpq::SBPQ_OVER_QUOTA => raise::<OverQuota>("the tenant is at its quota"),
        sbpq::SBPQ_CLOSED => raise::<Closed>("the queue is closed"),
        sbpq::SBPQ_TIMEOUT => raise::<PyTimeoutError>("timed out waiting for the queue"),
        sbpq::SBPQ_NO_MEMORY => memory_error(attached()),
        sbpq::SBPQ_DUPLICATE => {
            raise::<PyValueError>("an entry with this priority and sequence is already queued")
        }
        // The sequence is the only argument that reaches the library unchecked.
        sbpq::SBPQ_INVALID_ARGUMENT => raise::<PyValueError>("a sequence must be below 2**62"),
        _ => raise::<PySystemError>(format_args!("unexpected status {status} from libsbpq")),
    }
}
