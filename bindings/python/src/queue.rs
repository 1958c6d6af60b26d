//! `sbpq.Queue`: its making, its end, and what the collector sees of it.
//!
//! A method reads its arguments, makes its call on the core, and then wakes waiters and reports
//! drops. Only the first and last steps run Python code, so the GIL makes the middle one atomic,
//! and no borrow of a field ever meets another. The doc comments here and in the submodules are the
//! docstrings.

use std::cell::{Cell, RefCell};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::callbacks::check_callback;
use crate::clock::{Clock, FIRST_TICK};
use crate::errors::exception;
use crate::handoff::Handoff;
use crate::keys::{Boxed, Core};
use crate::number::{Kind, Limit};
use crate::objects::{Made, tuple};
use crate::payload::Payload;
use crate::priority::Scale;
use crate::records::Owned;
use crate::waiters::Waiters;

mod attempt;
mod change;
mod limits;
mod look;
mod pop;
mod protocols;
mod push;
mod push_many;
mod task;
mod time;
mod wait;

pub use task::TaskWait;

/// A stable bounded priority queue: lowest priority first, and first in, first out among equals.
///
/// A push to a full queue evicts the worst entry if the new one is better, and is refused if not.
/// A limit of None is no limit. `on_drop(entry, reason)` hears of each entry that leaves without
/// being returned. Items are never compared. Any thread may use the queue.
#[pyclass(module = "sbpq", frozen, generic, weakref, immutable_type)]
pub struct Queue {
    core: Boxed,
    scale: Scale,
    clock: Clock,
    /// Whether the next call must set the core's clock to the real one.
    needs_time: Cell<bool>,
    /// The kind of every queued entry whose priority lies in the scale's exclusive ranges.
    exclusive_kind: Cell<Kind>,
    /// Whether an item or a key was ever offered that could be part of a reference cycle.
    has_containers: Cell<bool>,
    on_drop: RefCell<Option<Py<PyAny>>>,
    backlog: RefCell<change::Backlog>,
    waiters: RefCell<Waiters>,
    handoff: Handoff,
    /// For the stand-ins' `task_done`, which then needs no lock.
    finished_tasks: Cell<u64>,
    /// Whether a tenant at its quota may replace its own worst entries.
    #[pyo3(get)]
    quota_evicts: bool,
    /// Whether tenants take turns in pops, by their shares.
    #[pyo3(get)]
    fair_pops: bool,
    /// Whether room is taken from the tenant that holds the most for its share.
    #[pyo3(get)]
    fair_evicts: bool,
}

const _: () = assert!(
    align_of::<Queue>() <= 8,
    "Python aligns its objects no further"
);

// SAFETY: the fields are used only with the GIL held, which the module insists on, and none is tied
// to a thread.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

#[pymethods]
impl Queue {
    #[new]
    #[pyo3(signature = (capacity=None, *, priority_type=None, reverse=false, max_weight=None,
                        default_quota=None, default_weight_quota=None, quota_evicts=false,
                        fair_pops=false, fair_evicts=false, manual_clock=false, on_drop=None))]
    #[pyo3(
        text_signature = "(capacity=None, *, priority_type='mixed', reverse=False, \
                              max_weight=None, default_quota=None, default_weight_quota=None, \
                              quota_evicts=False, fair_pops=False, fair_evicts=False, \
                              manual_clock=False, on_drop=None)"
    )]
    fn new(
        capacity: Option<Limit>,
        priority_type: Option<&Bound<'_, PyAny>>,
        reverse: bool,
        max_weight: Option<Limit>,
        default_quota: Option<Limit>,
        default_weight_quota: Option<Limit>,
        quota_evicts: bool,
        fair_pops: bool,
        fair_evicts: bool,
        manual_clock: bool,
        on_drop: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let options = sbpq::Options::new()
            .quota_evicts(quota_evicts)
            .fair_pops(fair_pops)
            .fair_evicts(fair_evicts)
            .manual_clock(true);
        let boxed = Boxed::new(|| Core::keyed_with_options(Limit::count(capacity), options))?;
        let mut core = boxed.borrow_mut();
        core.set_time(FIRST_TICK).map_err(exception)?;
        if max_weight
            .or(default_quota)
            .or(default_weight_quota)
            .is_some()
        {
            core.set_max_weight(Limit::weight(max_weight));
            core.set_default_quota(Limit::count(default_quota));
            core.set_default_weight_quota(Limit::weight(default_weight_quota));
        }
        drop(core);
        let queue = Self {
            core: boxed,
            scale: Scale::new(priority_type, reverse)?,
            clock: Clock::new(manual_clock),
            needs_time: Cell::new(false),
            exclusive_kind: Cell::new(Kind::Int),
            has_containers: Cell::new(false),
            on_drop: RefCell::default(),
            backlog: RefCell::default(),
            waiters: RefCell::default(),
            handoff: Handoff::default(),
            finished_tasks: Cell::new(0),
            quota_evicts,
            fair_pops,
            fair_evicts,
        };
        queue.set_on_drop(on_drop)?;
        Ok(queue)
    }

    /// "mixed" (ints and floats), "int64", "uint64", "datetime" or a `Fields`.
    #[getter]
    fn priority_type<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.scale.priority_type(py)
    }

    /// Whether the highest priority is the best.
    #[getter]
    fn reverse(&self) -> bool {
        self.scale.is_reversed()
    }

    /// Called as `on_drop(entry, reason)` for each entry that leaves without being returned.
    #[getter]
    fn on_drop<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        let handler = self.on_drop.borrow();
        handler.as_ref().map(|handler| handler.bind(py).clone())
    }

    #[setter]
    fn set_on_drop(&self, handler: Option<Bound<'_, PyAny>>) -> PyResult<()> {
        if let Some(handler) = &handler {
            check_callback("on_drop", handler)?;
        }
        self.on_drop.replace(handler.map(Bound::unbind));
        Ok(())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.on_drop.borrow())?;
        self.waiters.borrow().traverse(&visit)?;
        // The collector paces itself by the containers it knows, so a long walk over numbers and
        // strings would come far too often.
        if !self.has_containers.get() {
            return Ok(());
        }
        let mut outcome = Ok(());
        let mut report = |item: &Payload, key: Option<&Payload>| {
            for payload in [item].into_iter().chain(key) {
                if outcome.is_ok() {
                    outcome = payload.traverse(&visit);
                }
            }
        };
        for entry in self.backlog.borrow().first_entries() {
            report(&entry.value, entry.key.as_ref().map(|name| &name.object));
        }
        let core = self.core.borrow();
        core.for_each(|entry| report(entry.value, entry.key.map(|name| &name.object)));
        outcome
    }

    /// Lets go of everything, allocating as good as nothing. The handler is not told, since the
    /// collector may have taken it apart already.
    fn __clear__(&self, py: Python<'_>) {
        self.on_drop.take();
        self.core.borrow_mut().forget_waiters();
        self.waiters.take();
        self.report_backlog(py, &mut None);
        while !self.core.borrow().is_empty() {
            let Some(entry) = self.core.borrow_mut().pop_worst() else {
                return;
            };
            release(py, entry);
        }
    }
}

/// A tuple defers its deallocation when the stack is deep, which PyO3's classes do not. Without
/// one, a long chain of queues would overflow the stack.
fn release(py: Python<'_>, entry: Owned) {
    let key = entry.key.map(|name| name.object);
    for payload in [entry.value].into_iter().chain(key) {
        let object = payload.as_object(py);
        let Some(queue) = object.filter(|it| it.is_exact_instance_of::<Queue>()) else {
            continue;
        };
        let pending = PyErr::take(py);
        let holder = tuple(py, [queue.to_owned()]);
        drop(payload);
        drop(holder);
        if let Some(pending) = pending {
            pending.restore(py);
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
