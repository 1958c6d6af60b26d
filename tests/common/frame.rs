//! One call in progress, and what the model says that it still owes.
//!
//! Only the library knows whether it has the memory for a call and how far a batch has got. So the
//! model moves when the library shows its hand: at a callback, or when the call returns.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::rc::Rc;

use sbpq::capi::*;

use super::audit::View;
use super::call::Outputs;
use super::model::{Dropped, Model, Outcome, STAND_IN, Traffic};
use super::op::{Item, Op, Place, Push};

/// The model, and the payloads that the queue owns, including those waiting to be dropped.
pub struct Books {
    pub model: Model,
    pub owned: HashSet<usize>,
}

impl Books {
    fn release(&mut self, payload: usize) {
        assert!(self.owned.remove(&payload), "{payload:#x} leaves twice");
    }
}

/// What can be seen of the library at one moment of a call.
#[derive(Clone, Copy)]
pub struct Sight {
    pub view: View,
    /// Whether an allocation has failed since the call began.
    pub starved: bool,
    /// What the call gave, once it has returned.
    pub status: Option<Status>,
}

pub struct Frame {
    pub op: Rc<Op>,
    pub outputs: Rc<Outputs>,
    /// The allocations that had failed when the call began.
    pub earlier_failures: u64,
    /// Set once the model has made the call's first step: how many entries that took out.
    expired: Option<usize>,
    /// Set once the model has applied the call.
    status: Option<Status>,
    /// The items of a batch that the model has applied.
    batch_done: usize,
    drops_due: VecDeque<Dropped>,
    /// The payload that `on_drop` has seen and the destructor has not.
    half_dropped: Option<usize>,
    ready_due: bool,
    /// Whether a callback has made a call of its own.
    pub was_interrupted: bool,
    asked: BTreeSet<Place>,
    sequence_floor: u64,
    /// The tenants whose counters may have changed.
    pub tenants: Vec<u64>,
    /// The most payloads that the queue has owned during the call.
    pub most_owned: usize,
}

impl Frame {
    pub fn new(op: Op, books: &Books, earlier_failures: u64) -> Self {
        Self {
            tenants: vec![op.tenant()],
            outputs: Rc::new(Outputs::new(&op)),
            op: Rc::new(op),
            earlier_failures,
            expired: None,
            status: None,
            batch_done: 0,
            drops_due: VecDeque::new(),
            half_dropped: None,
            ready_due: false,
            was_interrupted: false,
            asked: BTreeSet::new(),
            sequence_floor: books.model.sequence_floor,
            most_owned: books.owned.len(),
        }
    }

    pub fn drops_left(&self) -> usize {
        self.drops_due.len()
    }

    /// Brings the model level with a library that has made its change.
    pub fn catch_up(&mut self, books: &mut Books, sight: Sight) {
        let op = Rc::clone(&self.op);
        if self.expired.is_none() {
            let expired = books.model.begin(&op);
            self.expired = Some(expired.len());
            self.book_drops(books, expired);
        }
        let is_yet_to_sleep = sight.status.is_none() && books.model.would_sleep(&op);
        if self.is_batch(&books.model) {
            self.catch_up_batch(books, sight.view);
        } else if self.status.is_none() && !is_yet_to_sleep {
            let outcome = match self.lacked_memory(&books.model, sight) {
                true => Outcome::of(SBPQ_NO_MEMORY),
                false => self.apply(&mut books.model, sight),
            };
            self.outputs.check(&op, &outcome, self.expired.unwrap());
            self.status = Some(outcome.status);
            self.book(books, &op, outcome);
        }
    }

    fn lacked_memory(&self, model: &Model, sight: Sight) -> bool {
        let says_so = || match (sight.status, &*self.op) {
            (Some(status), _) => status == SBPQ_NO_MEMORY,
            // It has dropped what had expired, and may have got no further.
            (None, Op::Push(_)) => sight.view.stats().admitted == model.counters.traffic.admitted,
            (None, _) => false,
        };
        sight.starved && says_so() && model.may_need_memory(&self.op)
    }

    /// Applies the call, and learns the choices that the contract leaves to the queue.
    fn apply(&self, model: &mut Model, sight: Sight) -> Outcome {
        if let Op::RemoveIf(_) = *self.op {
            assert_eq!(self.asked.len(), model.entries.len(), "entries asked");
        }
        let tenant = self.op.tenant();
        let was_known = model.tenants.known.contains_key(&tenant);
        let was_in_doubt = model.tenants.may_be_forgotten(tenant);
        let before = model.tenants.get(tenant).traffic;

        let mut outcome = model.apply(&self.op);
        let newest = sight.view.teach(model);
        if let (Op::Push(Push { wants_id: true, .. }), Some(item)) = (&*self.op, newest) {
            outcome.id = item.id;
        }

        let may_be_unknown = was_in_doubt || (sight.starved && !was_known);
        if may_be_unknown && model.tenants.known.contains_key(&tenant) {
            let (real, own) = (sight.view.traffic_of(tenant), model.tenants.get(tenant));
            if real == Traffic::default() && own.is_idle() {
                if sight.starved && own.traffic != before && !was_known {
                    model.tenants.forget(tenant);
                } else {
                    model.start_afresh(tenant, own.traffic);
                }
            } else if real == own.traffic.since(before) {
                model.start_afresh(tenant, before);
            }
        }
        outcome
    }

    fn is_batch(&self, model: &Model) -> bool {
        matches!(*self.op, Op::PushMany { .. }) && !model.is_invalid(&self.op)
    }

    fn next_of_batch(&self) -> Option<Op> {
        let Op::PushMany {
            priorities,
            payloads,
            ..
        } = &*self.op
        else {
            return None;
        };
        let priority = *priorities.get(self.batch_done)?;
        Some(Op::Push(Push::plain(priority, payloads[self.batch_done])))
    }

    /// Each item moves one of three counters, which therefore tell how far the batch has got.
    fn catch_up_batch(&mut self, books: &mut Books, view: View) {
        let (real, own) = (view.stats(), books.model.counters.traffic);
        let decided = real.admitted + real.rejected_full + real.rejected_quota;
        let items = own.admitted + own.rejected_full + own.rejected_quota..decided;
        // A callback may have let time pass.
        if !items.is_empty() || real.expired > own.expired {
            let expired = books.model.expire();
            self.book_drops(books, expired);
        }
        for _ in items {
            let push = self.next_of_batch().expect("more items counted than given");
            let outcome = books.model.apply(&push);
            assert_ne!(outcome.status, SBPQ_CLOSED, "a batch went on after close");
            (self.outputs).check_admitted(self.batch_done, outcome.status == SBPQ_OK);
            self.batch_done += 1;
            self.book(books, &push, outcome);
        }
        view.teach(&mut books.model);
    }

    /// Records who owns what after `op`, and the callbacks that are now due.
    fn book(&mut self, books: &mut Books, op: &Op, outcome: Outcome) {
        if !matches!(op, Op::Peek(_) | Op::Get(_) | Op::Find(_) | Op::List { .. }) {
            for item in &outcome.written {
                books.release(item.payload);
            }
        }
        if let (Op::Push(push), SBPQ_OK) = (op, outcome.status) {
            let is_new = books.owned.insert(push.payload);
            assert!(is_new, "the trace reused a payload");
        }
        self.most_owned = self.most_owned.max(books.owned.len());
        self.note_tenants(outcome.written.iter());
        self.ready_due |= outcome.ready && books.model.setup.on_ready;
        self.book_drops(books, outcome.dropped);
    }

    fn book_drops(&mut self, books: &mut Books, dropped: Vec<Dropped>) {
        self.note_tenants(dropped.iter().map(|dropped| &dropped.item));
        if books.model.setup.hears_drops() {
            self.drops_due.extend(dropped);
        } else {
            for dropped in dropped {
                books.release(dropped.item.payload);
            }
        }
    }

    fn note_tenants<'a>(&mut self, items: impl Iterator<Item = &'a Item>) {
        self.tenants.extend(items.map(|item| item.tenant).take(4));
        self.tenants.dedup();
    }

    /// Takes the drop of `payload`, which must be due now.
    fn next_drop(&mut self, payload: usize) -> Dropped {
        let due = &mut self.drops_due;
        let (first, len) = (*due.front().expect("a drop too many"), due.len());
        if first.item.payload != payload && first.tie.is_some() {
            // Searching from both ends keeps the usual orders quick.
            let mut indexes = (0..len).flat_map(|index| [index, len - 1 - index]);
            let found = indexes.find(|&index| due[index].item.payload == payload);
            let found = found.and_then(|index| due.remove(index));
            let is_tied = |found: &Dropped| (found.reason, found.tie) == (first.reason, first.tie);
            return (found.filter(is_tied))
                .unwrap_or_else(|| panic!("dropped {payload} ({found:?}) while {first:?} is due"));
        }
        assert_eq!(
            payload, first.item.payload,
            "dropped, while {first:?} is due"
        );
        due.pop_front().unwrap()
    }

    pub fn on_drop(&mut self, books: &mut Books, item: Item, reason: DropReason) {
        assert_eq!(self.half_dropped, None, "the destructor was skipped");
        let mut due = self.next_drop(item.payload);
        if due.item.sequence >= STAND_IN {
            // It came and went within one batch, before the model could learn its sequence.
            assert!((self.sequence_floor..books.model.sequence_floor).contains(&item.sequence));
            due.item.sequence = item.sequence;
        }
        assert_eq!((item, reason), (due.item, due.reason), "on_drop");
        match books.model.setup.destructor {
            true => self.half_dropped = Some(item.payload),
            false => books.release(item.payload),
        }
    }

    pub fn destructor(&mut self, books: &mut Books, payload: usize) {
        if books.model.setup.on_drop {
            assert_eq!(Some(payload), self.half_dropped.take(), "the destructor");
        } else {
            self.next_drop(payload);
        }
        books.release(payload);
    }

    pub fn on_ready(&mut self) {
        let may_signal = matches!(
            *self.op,
            Op::Push(_) | Op::PushMany { .. } | Op::Reprioritize(..) | Op::Close
        );
        assert!(may_signal, "on_ready from a call that makes nothing ready");
        self.ready_due = false;
    }

    /// The predicate's answer about `item`.
    pub fn ask(&mut self, model: &Model, item: Item) -> bool {
        let Op::RemoveIf(filter) = *self.op else {
            panic!("the predicate was called by another call");
        };
        assert_eq!(Some(&item), model.entries.get(&item.place()), "asked about");
        assert!(self.asked.insert(item.place()), "asked twice: {item:?}");
        filter.matches(&item)
    }

    /// Checks the status that the call returned, and that it owes nothing more.
    pub fn finish(&mut self, books: &mut Books, sight: Sight) {
        self.catch_up(books, sight);
        if self.is_batch(&books.model) {
            let no_memory = sight.status == Some(SBPQ_NO_MEMORY) && sight.starved;
            self.status = Some(self.batch_status(&books.model, no_memory));
        }
        assert_eq!(sight.status, self.status, "the status");
        assert_eq!(self.drops_due.front(), None, "never dropped");
        assert_eq!(self.half_dropped, None, "the destructor was skipped");
        assert!(!self.ready_due, "on_ready was not called");
    }

    fn batch_status(&mut self, model: &Model, no_memory: bool) -> Status {
        let status = match self.next_of_batch() {
            None => SBPQ_OK,
            // Callbacks that ran after it stopped may have changed what the item would meet.
            Some(_) if no_memory && self.was_interrupted => SBPQ_NO_MEMORY,
            Some(_) if model.closed => SBPQ_CLOSED,
            Some(push) if no_memory && model.may_need_memory(&push) => SBPQ_NO_MEMORY,
            Some(_) => panic!("the batch was counted only up to item {}", self.batch_done),
        };
        self.check_rest_refused();
        status
    }

    fn check_rest_refused(&mut self) {
        while self.next_of_batch().is_some() {
            self.outputs.check_admitted(self.batch_done, false);
            self.batch_done += 1;
        }
    }

    /// Checks a call that was made from inside a predicate.
    pub fn finish_busy(&mut self, model: &Model, status: Status) {
        if !(status == SBPQ_INVALID_ARGUMENT && model.is_invalid(&self.op)) {
            assert_eq!(status, SBPQ_BUSY, "{:?} in a predicate", self.op);
            self.check_rest_refused();
        }
        self.outputs.check(&self.op, &Outcome::of(status), 0);
    }
}
