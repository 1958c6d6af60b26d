//! How an asyncio task sleeps: the wait is itself the future that the task waits for.
//!
//! A real future loses its wake-up if a signal handler raises inside `set_result`, and takes two
//! turns of the loop to pass one on from another thread. Here a wake-up only schedules a call that
//! resumes the task if it is still suspended, so any thread may send one, and send it again.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::Queue;
use super::attempt::{Goal, Sleeper, Step, Wait};
use crate::number::Number;
use crate::objects::{Import, Made, none, text};
use crate::waiters::Waker;

const HELPERS: &std::ffi::CStr = c"sbpq._asyncio";
static FINISH: Import = Import::new(HELPERS, "finish");
static SCHEDULE: Import = Import::new(HELPERS, "schedule");
static RUNNING_LOOP: Import = Import::new(c"asyncio", "get_running_loop");
static CURRENT_TASK: Import = Import::new(c"asyncio", "current_task");

/// A reference that changes, and is never borrowed while Python code runs.
#[derive(Default)]
struct Slot(RefCell<Option<Py<PyAny>>>);

impl Slot {
    fn get<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.0.borrow().as_ref().map(|it| it.bind(py).clone())
    }

    fn set(&self, object: Bound<'_, PyAny>) {
        self.0.replace(Some(object.unbind()));
    }
}

/// One wait of a task. Await it once, and then read its `outcome`.
#[pyclass(module = "sbpq._native", name = "Wait", frozen)]
pub struct TaskWait {
    queue: Py<Queue>,
    wait: Wait,
    event_loop: Slot,
    /// What resumes the task, while it is suspended, and the context for that.
    callback: Slot,
    context: Slot,
    /// The longest that the next sleep may take, and the loop's timer for that.
    alarm: Cell<Option<Duration>>,
    timer: Slot,
    /// Part of the protocol of futures: it has been yielded to its task, which has yet to see it.
    is_blocking: Cell<bool>,
    /// Whether the caller has just tried in vain, so that the first step need not.
    was_tried: bool,
    outcome: Slot,
}

// SAFETY: the fields are used only with the GIL held, which the module insists on.
unsafe impl Sync for TaskWait {}

#[pymethods]
impl TaskWait {
    /// The result, once the wait has been awaited. `await` itself would need memory to return it.
    #[getter]
    fn outcome<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.outcome.get(py)
    }

    fn __await__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
        Self::step(this).or_else(|error| this.get().close(this.py()).and(Err(error)))
    }

    /// How a cancellation arrives.
    #[pyo3(signature = (kind, value=None, _traceback=None, /))]
    fn throw<'py>(
        &self,
        kind: Bound<'py, PyAny>,
        value: Option<Bound<'py, PyAny>>,
        _traceback: Option<Bound<'py, PyAny>>,
    ) -> PyResult<()> {
        self.close(kind.py())?;
        let instance = value.filter(|it| it.is_instance_of::<PyBaseException>());
        Err(PyErr::from_value(instance.unwrap_or(kind)))
    }

    /// Ends a wait that has no result.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.wait.leave(py, self.queue.get())?;
        self.cancel_timer(py)
    }

    #[getter(_asyncio_future_blocking)]
    fn is_blocking(&self) -> bool {
        self.is_blocking.get()
    }

    #[setter(_asyncio_future_blocking)]
    fn set_is_blocking(&self, is_blocking: bool) {
        self.is_blocking.set(is_blocking);
    }

    fn get_loop<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.event_loop.get(py)
    }

    #[pyo3(signature = (callback, *, context))]
    fn add_done_callback<'py>(
        this: &Bound<'py, Self>,
        callback: Bound<'py, PyAny>,
        context: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let own = this.get();
        own.context.set(context);
        own.callback.set(callback);
        if let Some(alarm) = own.alarm.get() {
            own.timer.set(Self::schedule(this, Some(alarm))?);
        }
        Ok(())
    }

    /// Resumes the task.
    fn __call__(this: &Bound<'_, Self>) -> PyResult<()> {
        match this.get().callback.0.take() {
            Some(callback) => callback.bind(this.py()).call1((this,)).map(drop),
            None => Ok(()),
        }
    }

    fn result(&self) {}

    /// Declines, so that the task raises CancelledError itself, once this has woken it.
    #[pyo3(signature = (msg=None))]
    fn cancel(this: &Bound<'_, Self>, msg: Option<Py<PyAny>>) -> PyResult<bool> {
        drop(msg);
        Self::wake(this).map(|_| false)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.queue)?;
        for slot in self.slots() {
            visit.call(&*slot.0.borrow())?;
        }
        self.wait.traverse(&visit)
    }

    fn __clear__(&self) {
        self.slots()
            .into_iter()
            .for_each(|slot| drop(slot.0.take()));
    }
}

impl TaskWait {
    pub(super) fn make<'py>(queue: &Bound<'py, Queue>, goal: Goal, was_tried: bool) -> Made<'py> {
        let wait = Self {
            queue: queue.clone().unbind(),
            wait: Wait::new(goal),
            event_loop: Slot::default(),
            callback: Slot::default(),
            context: Slot::default(),
            alarm: Cell::new(None),
            timer: Slot::default(),
            is_blocking: Cell::new(false),
            was_tried,
            outcome: Slot::default(),
        };
        Bound::new(queue.py(), wait).map(Bound::into_any)
    }

    pub(super) fn coroutine<'py>(queue: &Bound<'py, Queue>, goal: Goal) -> Made<'py> {
        FINISH
            .get(queue.py())?
            .call1((Self::make(queue, goal, false)?,))
    }

    /// Tries, and gives what to yield to the task unless that ended the wait.
    fn step<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, own) = (this.py(), this.get());
        let queue = own.queue.get();
        let finish = |result| {
            own.outcome.set(result);
            Ok(None)
        };
        own.cancel_timer(py)?;
        let is_first = own.event_loop.0.borrow().is_none();
        if is_first {
            if !own.was_tried
                && let Some(result) = own.wait.attempt(py, queue)?
            {
                return finish(result);
            }
            own.event_loop.set(RUNNING_LOOP.get(py)?.call0()?);
        }
        let event_loop = own.event_loop.get(py).unwrap_or_else(|| none(py));
        let sleeper = Sleeper {
            runner: event_loop.as_ptr().addr(),
            caller: &|| Ok(CURRENT_TASK.get(py)?.call1((&event_loop,))?.as_ptr().addr()),
            waker: Waker::Task(this.clone().into_any().unbind()),
        };
        // From here on, a wake-up that comes before the task is suspended shortens the alarm.
        own.alarm.set(None);
        match own.wait.step(py, queue, &sleeper)? {
            Step::Done(result) => return finish(result),
            Step::Sleep(alarm) => own.alarm.set(own.alarm.get().or(alarm)),
        }
        // Going straight behind the task that will end this wait saves a turn of the loop.
        if is_first && own.wait.is_served_next(queue) {
            return Ok(Some(none(py)));
        }
        own.is_blocking.set(true);
        Ok(Some(this.clone().into_any()))
    }

    /// False if the loop is closed, so that nobody is left to wake.
    pub(super) fn wake(this: &Bound<'_, Self>) -> PyResult<bool> {
        if this.get().callback.0.borrow().is_none() {
            this.get().alarm.set(Some(Duration::ZERO));
            return Ok(true);
        }
        Self::schedule(this, None).map(|handle| !handle.is_none())
    }

    /// The loop's handle, or None if it is closed.
    fn schedule<'py>(this: &Bound<'py, Self>, delay: Option<Duration>) -> Made<'py> {
        let (py, own) = (this.py(), this.get());
        let delay = delay.map(|it| Number::Float(it.as_secs_f64()));
        SCHEDULE
            .get(py)?
            .call1((own.event_loop.get(py), this, own.context.get(py), delay))
    }

    fn cancel_timer(&self, py: Python<'_>) -> PyResult<()> {
        match self.timer.0.take() {
            Some(timer) => timer.bind(py).call_method0(text(py, "cancel")?).map(drop),
            None => Ok(()),
        }
    }

    fn slots(&self) -> [&Slot; 5] {
        [
            &self.event_loop,
            &self.callback,
            &self.context,
            &self.timer,
            &self.outcome,
        ]
    }
}
