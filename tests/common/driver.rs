//! Gives each call to the library and to the model, and fails at the first difference.
//!
//! Callbacks come back here and may make calls of their own, so no borrow of the driver's state is
//! held while the library runs anything but a look.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::rc::Rc;

use sbpq::capi::*;

use super::audit::View;
use super::call::{call, sized};
use super::clock::{READINGS, SIMULATED};
use super::frame::{Books, Frame, Sight};
use super::heap::{Faults, Heap};
use super::model::Model;
use super::op::{Clock, Item, Op, Setup};

const DEEPEST_NESTING: usize = 3;

/// Picks the call, if any, that a callback makes, given how many callbacks like it are to come.
pub type Reaction = Box<dyn Fn(&Model, usize) -> Option<Op>>;

thread_local! {
    /// The driver whose call is running: a destructor is given no context.
    static RUNNING: Cell<*const Driver> = const { Cell::new(ptr::null()) };
    /// The number of the outermost call and the calls in progress, for the report of a failure.
    pub static POSITION: RefCell<(u64, Vec<Rc<Op>>)> = const { RefCell::new((0, Vec::new())) };
}

/// What a trace reached, so that a test can show that it was not idle.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub calls: u64,
    pub nested_calls: u64,
    /// Calls that were held to the promise of `sbpq_reserve`.
    pub reserved_calls: u64,
    pub failed_allocations: u64,
    pub peak_len: u64,
    pub statuses: BTreeSet<Status>,
    pub reasons: BTreeSet<DropReason>,
}

impl Reach {
    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.nested_calls += other.nested_calls;
        self.reserved_calls += other.reserved_calls;
        self.failed_allocations += other.failed_allocations;
        self.peak_len = self.peak_len.max(other.peak_len);
        self.statuses.extend(other.statuses);
        self.reasons.extend(other.reasons);
    }
}

pub struct Driver {
    pub heap: Heap,
    queue: Cell<*mut Handle>,
    books: RefCell<Books>,
    frames: RefCell<Vec<Frame>>,
    reaction: Reaction,
    reach: RefCell<Reach>,
    next_audit: Cell<u64>,
    logs: bool,
}

impl Driver {
    /// Creates the queue, trying again for as long as `faults` prevent it.
    pub fn new(setup: Setup, faults: Faults, reaction: Reaction) -> Rc<Self> {
        let driver = Rc::new(Self {
            heap: Heap::default(),
            queue: Cell::new(null_mut()),
            books: RefCell::new(Books {
                model: Model::new(setup),
                owned: Default::default(),
            }),
            frames: RefCell::default(),
            reaction,
            reach: RefCell::default(),
            next_audit: Cell::new(0),
            logs: std::env::var_os("SBPQ_LOG").is_some(),
        });
        POSITION.take();
        SIMULATED.set((setup.clock == Clock::Simulated).then_some(0));
        driver.heap.faults.set(faults);
        while let status @ ..0 = driver.create(setup) {
            assert_eq!(status, SBPQ_NO_MEMORY);
            assert_ne!(driver.heap.failures.get(), 0, "no allocation failed");
            assert_eq!(driver.heap.bytes.get(), 0, "a failed creation leaks");
            assert!(driver.queue.get().is_null(), "a failed creation wrote");
        }
        driver
    }

    fn create(&self, setup: Setup) -> Status {
        let mut options = sized!(Options,
            flags: setup.flags(),
            destructor: setup.destructor.then_some(destructor),
            on_drop: setup.on_drop.then_some(on_drop),
            on_ready: setup.on_ready.then_some(on_ready),
            context: self.context()
        );
        if setup.hooks {
            self.heap.serve(&mut options);
        } else if options.flags == 0 && !setup.on_drop && !setup.on_ready {
            // SAFETY: the destructor accepts any payload.
            (self.queue).set(unsafe { sbpq_new(setup.capacity, options.destructor) });
            return SBPQ_OK;
        }
        // SAFETY: the driver, which is the context and holds the heap, is pinned in its `Rc`.
        unsafe { sbpq_new_with(setup.capacity, &options, self.queue.as_ptr()) }
    }

    /// Looks at the model.
    pub fn with_model<T>(&self, look: impl FnOnce(&Model) -> T) -> T {
        look(&self.books.borrow().model)
    }

    /// Makes one call and checks all that it does.
    pub fn apply(&self, op: Op) -> Status {
        if let Op::Tick(time) = op {
            return self.tick(time);
        }
        let was_reserved = self.is_covered_by_reserve(&op);
        let needs_time = op.needs_time() || self.with_model(|model| !model.expiring.is_empty());
        let (heap_calls, readings) = (self.heap.calls.get(), READINGS.get());

        let (mut frame, status) = self.call(op);
        let sight = self.sight(&frame, Some(status));
        let books = &mut *self.books.borrow_mut();
        let is_alone = !frame.was_interrupted;
        if is_alone && !needs_time {
            assert_eq!(READINGS.get(), readings, "a needless reading of the clock");
        }
        frame.finish(books, sight);

        let reach = &mut *self.reach.borrow_mut();
        if was_reserved && is_alone && frame.most_owned <= books.model.reserved {
            assert_eq!(self.heap.calls.get(), heap_calls, "reserved, yet allocates");
            reach.reserved_calls += 1;
        }
        if !matches!(*frame.op, Op::Free) {
            let model = &mut books.model;
            let bytes = model.setup.hooks.then(|| self.heap.bytes.get());
            self.view().check_counters(model, bytes);
            for tenant in frame.tenants {
                self.view().check_tenant(model, tenant);
            }
            // The O(n) audit comes as often as keeps its share of the time constant.
            if sight.starved || self.logs || reach.calls >= self.next_audit.get() {
                self.view().check_everything(model);
                let size = (model.entries.len() + model.tenants.known.len()) as u64;
                self.next_audit.set(reach.calls + 8 + size / 2);
            }
        }
        POSITION.with_borrow_mut(|(_, calls)| calls.pop());
        status
    }

    fn tick(&self, time: u64) -> Status {
        if self.logs {
            eprintln!("the time is {time}");
        }
        SIMULATED.set(Some(time));
        self.books.borrow_mut().model.now = time;
        SBPQ_OK
    }

    /// Frees the queue, and checks that every payload and every byte came back.
    pub fn free(self: Rc<Self>) -> Reach {
        self.view()
            .check_everything(&mut self.books.borrow_mut().model);
        self.apply(Op::Free);
        SIMULATED.set(None);
        assert_eq!(self.books.borrow().owned.len(), 0, "payloads never left");
        assert_eq!(self.heap.bytes.get(), 0, "bytes leaked");
        Reach {
            peak_len: self.with_model(|model| model.counters.peak_len),
            failed_allocations: self.heap.failures.get(),
            ..self.reach.take()
        }
    }

    fn is_covered_by_reserve(&self, op: &Op) -> bool {
        let is_covered = match op {
            Op::Push(push) => {
                (push.tenant, push.weight.max(1), push.key, push.expires) == (0, 1, None, 0)
            }
            Op::Pop(_) | Op::PopWait { .. } | Op::PopMany { .. } | Op::PopWith { .. } => true,
            Op::PushMany { .. } => true,
            _ => matches!(op, Op::Cancel { .. } | Op::Reprioritize(..) | Op::Clear),
        };
        is_covered
            && self.with_model(|model| model.setup.hooks && model.reserved > 0 && model.is_simple())
    }

    /// Runs the library's side of a call. The caller takes it off `POSITION` once it is checked.
    fn call(&self, op: Op) -> (Frame, Status) {
        let frame = Frame::new(op, &self.books.borrow(), self.heap.failures.get());
        let (op, outputs) = (Rc::clone(&frame.op), Rc::clone(&frame.outputs));
        let depth = self.frames.borrow().len();
        POSITION.with_borrow_mut(|(step, calls)| {
            *step += u64::from(depth == 0);
            calls.push(Rc::clone(&op));
            if self.logs {
                eprintln!("{step}: {}{op:?}", "    ".repeat(depth));
            }
        });
        if let Some(outer) = self.frames.borrow_mut().last_mut() {
            outer.was_interrupted = true;
        }
        self.frames.borrow_mut().push(frame);
        RUNNING.set(self);
        // SAFETY: the queue lives until `free`, which is the last call.
        let status = unsafe { call(self.queue.get(), &op, &outputs, (predicate, self.context())) };
        let reach = &mut *self.reach.borrow_mut();
        reach.calls += 1;
        reach.nested_calls += u64::from(depth > 0);
        reach.statuses.insert(status);
        (self.frames.borrow_mut().pop().unwrap(), status)
    }

    /// Handles a callback that runs with the queue consistent, and perhaps calls the queue from it.
    fn called_back(&self, check: impl FnOnce(&mut Frame, &mut Books)) {
        let to_come = {
            let (books, frames) = (
                &mut *self.books.borrow_mut(),
                &mut *self.frames.borrow_mut(),
            );
            let frame = frames.last_mut().expect("a callback outside any call");
            frame.catch_up(books, self.sight(frame, None));
            check(frame, books);
            self.view().check_size(&books.model);
            frame.drops_left()
        };
        while let Some(op) = self.react(to_come) {
            self.apply(op);
        }
    }

    fn asked(&self, item: Item) -> bool {
        let answer = self.with_model(|model| {
            let frames = &mut *self.frames.borrow_mut();
            frames.last_mut().unwrap().ask(model, item)
        });
        let reaction = self.react(self.with_model(|model| model.entries.len()));
        if let Some(op) = reaction.filter(|op| !matches!(op, Op::Tick(_))) {
            let (mut frame, status) = self.call(op);
            self.with_model(|model| {
                frame.finish_busy(model, status);
                self.view().check_busy(model);
            });
            POSITION.with_borrow_mut(|(_, calls)| calls.pop());
        }
        answer
    }

    fn react(&self, to_come: usize) -> Option<Op> {
        let may_nest = self.frames.borrow().len() <= DEEPEST_NESTING;
        may_nest.then(|| self.with_model(|model| (self.reaction)(model, to_come)))?
    }

    fn sight(&self, frame: &Frame, status: Option<Status>) -> Sight {
        Sight {
            view: self.view(),
            starved: self.heap.failures.get() > frame.earlier_failures,
            status,
        }
    }

    fn view(&self) -> View {
        // SAFETY: no view is used once `sbpq_free` has returned.
        unsafe { View::new(self.queue.get()) }
    }

    fn context(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }
}

/// The driver whose call is running, which `context` must be, if there is one.
fn running<'a>(context: Option<*mut c_void>) -> &'a Driver {
    // SAFETY: callbacks run only inside `Driver::call`, which has set the pointer to itself.
    let driver = unsafe { &*RUNNING.get() };
    assert!(context.is_none_or(|context| context == driver.context()));
    driver
}

extern "C" fn destructor(payload: *mut c_void) {
    running(None).called_back(|frame, books| frame.destructor(books, payload as usize));
}

unsafe extern "C" fn on_drop(context: *mut c_void, entry: *const Entry, reason: DropReason) {
    // SAFETY: the library lends the entry for the whole callback.
    let read = || Item::from(unsafe { &*entry });
    let item = read();
    let driver = running(Some(context));
    driver.reach.borrow_mut().reasons.insert(reason);
    driver.called_back(|frame, books| frame.on_drop(books, item, reason));
    assert_eq!(read(), item, "a nested call changed the lent entry");
}

extern "C" fn on_ready(context: *mut c_void) {
    running(Some(context)).called_back(|frame, _| frame.on_ready());
}

unsafe extern "C" fn predicate(context: *mut c_void, entry: *const Entry) -> i32 {
    // SAFETY: the library lends the entry for the whole callback.
    let item = Item::from(unsafe { &*entry });
    // Any answer but 0 means yes.
    let yes = [1, -1, 256, i32::MIN][item.payload % 4];
    i32::from(running(Some(context)).asked(item)) * yes
}
