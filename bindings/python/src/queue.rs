//! `sbpq.Queue`: its making, its end, and the Python code that follows each change.
//!
//! A method reads its arguments, makes its call on the store, and then calls `settle`. Only the
//! first and last steps run Python code, so the GIL makes the middle one atomic. The doc comments
//! here and in the submodules are the docstrings.

use std::cell::{Cell, RefCell};

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit, intern};
use sbpq::DropReason;

use crate::errors::raise;
use crate::handoff::Handoff;
use crate::number::Limit;
use crate::objects::{text, tuple};
use crate::priority::PriorityType;
use crate::records::Item;
use crate::store::Store;
use crate::waiters::{Waiters, Waker};

mod limits;
mod pop;
mod protocols;
mod push;
mod wait;

/// A stable bounded priority queue: lowest priority first, and first in, first out among equals.
///
/// A push to a full queue evicts the worst entry if the new one is better, and is refused if not.
/// A limit of None is no limit. `on_drop(entry, reason)` hears of each entry that is evicted,
/// removed or cleared. Items are never compared. Any thread may use the queue.
#[pyclass(module = "sbpq", frozen, generic, weakref, immutable_type)]
pub struct Queue {
    store: Store,
    waiters: Waiters,
    handoff: Handoff,
    on_drop: RefCell<Option<Py<PyAny>>>,
    /// The library has no call to read these two back.
    default_quota: Cell<usize>,
    /// Whether a tenant at its quota may replace its own worst entry.
    #[pyo3(get)]
    quota_evicts: bool,
}

// SAFETY: the fields are used only with the GIL held, which the module insists on, and none is tied
// to a thread. The store's `Rc` is never cloned.
unsafe impl Send for Queue {}
// SAFETY: as above, and no borrow of a field lasts while Python code runs or the GIL is released.
unsafe impl Sync for Queue {}

#[pymethods]
impl Queue {
    #[new]
    #[pyo3(signature = (capacity=None, *, priority_type="mixed", max_weight=None,
                        default_quota=None, quota_evicts=false, on_drop=None))]
    fn new(
        capacity: Option<Limit>,
        priority_type: &str,
        max_weight: Option<Limit>,
        default_quota: Option<Limit>,
        quota_evicts: bool,
        on_drop: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let priority_type = PriorityType::parse(priority_type)?;
        let queue = Self {
            store: Store::new(Limit::count(capacity), priority_type, quota_evicts)?,
            waiters: Waiters::default(),
            handoff: Handoff::default(),
            on_drop: RefCell::default(),
            default_quota: Cell::new(Limit::count(default_quota)),
            quota_evicts,
        };
        queue.store.set_max_weight(Limit::weight(max_weight))?;
        queue.store.set_default_quota(queue.default_quota.get())?;
        queue.set_on_drop(on_drop)?;
        Ok(queue)
    }

    /// "mixed" (ints and floats), "int64" or "uint64".
    #[getter]
    fn priority_type<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        text(py, self.store.priority_type.name())
    }

    /// Called as `on_drop(entry, reason)` for each entry that is evicted, removed or cleared.
    #[getter]
    fn on_drop<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.on_drop
            .borrow()
            .as_ref()
            .map(|handler| handler.bind(py).clone())
    }

    #[setter]
    fn set_on_drop(&self, handler: Option<Bound<'_, PyAny>>) -> PyResult<()> {
        if handler
            .as_ref()
            .is_some_and(|handler| !handler.is_callable())
        {
            return Err(raise::<PyTypeError>("on_drop must be callable or None"));
        }
        self.on_drop.replace(handler.map(Bound::unbind));
        Ok(())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.on_drop.borrow())?;
        self.waiters.traverse(visit)?;
        self.store.traverse(visit)
    }

    /// Lets go of everything, allocating as good as nothing. The handler is not told, since the
    /// collector may have taken it apart already.
    fn __clear__(&self, py: Python<'_>) {
        self.on_drop.take();
        self.waiters.clear();
        while let Some(entry) = self.store.take_any(py) {
            if let Item::Object(item) = entry.item
                && item.is_exact_instance_of::<Self>()
            {
                // A tuple defers its deallocation when the stack is deep, which PyO3's classes do
                // not. Without this, a long chain of queues would overflow the stack.
                let pending = PyErr::take(py);
                drop(tuple(py, [item]));
                if let Some(pending) = pending {
                    pending.restore(py);
                }
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: a queue is dropped only by its constructor or its deallocator, both attached.
        // `Python::attach` would refuse while the interpreter exits.
        self.__clear__(unsafe { Python::assume_attached() });
    }
}

impl Queue {
    /// Ends every call that may have changed the queue: wakes waiters and releases what was dropped.
    #[inline(always)]
    fn settle(&self, py: Python<'_>) -> PyResult<()> {
        if self.store.has_dropped() || self.waiters.any() {
            let mut interrupt = None;
            self.notify(py, &mut interrupt);
            if let Some(interrupt) = interrupt {
                return Err(interrupt);
            }
        }
        Ok(())
    }

    /// Settles after a failure too, since the caller may hold a wake-up that it must pass on.
    #[inline(always)]
    fn settled<T>(&self, py: Python<'_>, result: PyResult<T>) -> PyResult<T> {
        self.settle(py)?;
        result
    }

    /// Goes on to the end whatever is raised, and keeps the first interrupt.
    #[inline(never)]
    fn notify(&self, py: Python<'_>, interrupt: &mut Option<PyErr>) {
        let dropped = self.store.assign_dropped();
        if self.waiters.any() {
            for waker in self.waiters.take_ready(&self.store) {
                match waker {
                    Waker::Thread(thread) => thread.unpark(),
                    Waker::Task(wake) => contain(wake.bind(py), wake.bind(py).call0(), interrupt),
                }
            }
        }
        self.store.report_dropped(
            py,
            dropped,
            || self.on_drop(py),
            |handler, entry, reason| {
                let result = handler.call1((entry, reason_name(py, reason)));
                contain(&handler, result, interrupt);
            },
        );
    }
}

/// Sends a callback's error to `sys.unraisablehook`, since the call that caused it has succeeded and
/// must say so. `KeyboardInterrupt` and `SystemExit` go on to the caller.
fn contain(
    callback: &Bound<'_, PyAny>,
    result: PyResult<Bound<'_, PyAny>>,
    interrupt: &mut Option<PyErr>,
) {
    let Err(error) = result else { return };
    if error.is_instance_of::<PyException>(callback.py()) {
        error.write_unraisable(callback.py(), Some(callback));
    } else {
        interrupt.get_or_insert(error);
    }
}

pub fn reason_name(py: Python<'_>, reason: DropReason) -> &Bound<'_, PyString> {
    // All three are made by the first call, which is at import.
    let [removed, cleared, evicted] = [
        intern!(py, "removed"),
        intern!(py, "cleared"),
        intern!(py, "evicted"),
    ];
    match reason {
        sbpq::SBPQ_DROP_REMOVED => removed,
        sbpq::SBPQ_DROP_CLEARED => cleared,
        _ => evicted,
    }
}
