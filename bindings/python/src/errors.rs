//! The package's exceptions, and the one that each refusal becomes.

use std::collections::TryReserveError;
use std::fmt::Display;

use pyo3::exceptions::{PyException, PyIndexError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, create_exception, ffi};
use sbpq::Refusal;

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
create_exception!(
    sbpq,
    Expired,
    Refused,
    "The entry's time to live has run out."
);
create_exception!(
    sbpq,
    Duplicate,
    Refused,
    "The queued entry was not replaced."
);
create_exception!(sbpq, NotFound, Refused, "The entry to replace has left.");
create_exception!(
    sbpq,
    TooHeavy,
    PyException,
    "The next entry alone passes max_weight."
);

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

pub fn no_memory(_: TryReserveError) -> PyErr {
    memory_error(attached())
}

#[cold]
pub fn sequence_taken() -> PyErr {
    raise::<PyValueError>("an entry with this priority and sequence is already queued")
}

/// May start a collection, so the queue must not be borrowed.
#[cold]
pub fn exception(refusal: Refusal) -> PyErr {
    match refusal {
        Refusal::Full => raise::<Full>("the queue has no room for the entry"),
        Refusal::OverQuota => raise::<OverQuota>("the tenant is at its quota"),
        Refusal::Expired => raise::<Expired>("the entry's ttl has run out"),
        Refusal::Duplicate => raise::<Duplicate>("the queued entry stays: it was not replaced"),
        Refusal::NotFound => raise::<NotFound>("the entry to replace is no longer queued"),
        Refusal::TooHeavy => raise::<TooHeavy>("the next entry alone weighs more than max_weight"),
        Refusal::Closed => raise::<Closed>("the queue is closed"),
        Refusal::Empty => raise::<PyIndexError>("the queue is empty"),
        Refusal::Timeout => raise::<PyTimeoutError>("timed out waiting for the queue"),
        Refusal::NoMemory => memory_error(attached()),
        other => raise::<PyValueError>(other),
    }
}
