//! The package's exceptions, and the one that each status of the library becomes.

use std::collections::TryReserveError;

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyMemoryError, PySystemError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use sbpq::Status;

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

pub fn no_memory(_: TryReserveError) -> PyErr {
    exception(sbpq::SBPQ_NO_MEMORY)
}

#[cold]
fn exception(status: Status) -> PyErr {
    match status {
        sbpq::SBPQ_FULL => Full::new_err("the queue has no room for the entry"),
        sbpq::SBPQ_OVER_QUOTA => OverQuota::new_err("the tenant is at its quota"),
        sbpq::SBPQ_CLOSED => Closed::new_err("the queue is closed"),
        sbpq::SBPQ_TIMEOUT => PyTimeoutError::new_err("timed out waiting for the queue"),
        sbpq::SBPQ_NO_MEMORY => PyMemoryError::new_err(()),
        sbpq::SBPQ_DUPLICATE => {
            PyValueError::new_err("an entry with this priority and sequence is already queued")
        }
        // The sequence is the only argument that reaches the library unchecked.
        sbpq::SBPQ_INVALID_ARGUMENT => PyValueError::new_err("a sequence must be below 2**62"),
        _ => PySystemError::new_err(format!("unexpected status {status} from libsbpq")),
    }
}
