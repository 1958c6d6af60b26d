//! One call in progress, and what the model says that it still owes.
//!
//! Only the library knows whether it has the memory for a call and how far a batch has got. So the
//! model moves when the library shows its hand: at a callback, or when the call returns.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::rc::Rc;

use sbpq::*;

use super::audit::View;
use super::call::Outputs;
use super::model::{Model, Outcome, STAND_IN};
use super::op::{Item, Key, Op, Push, Via};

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

pub struct Frame {
    pub op: Rc<Op>,
    pub outputs: Rc<Outputs>,
    /// Set once the model has applied the call.
    status: Option<Status>,
    /// The items of a batch that the model has applied.
    batch_done: usize,
    drops_due: VecDeque<(Item, DropReason)>,
    /// The payload that `on_drop` has seen and the destructor has not.
    half_dropped: Option<usize>,
    ready_due: bool,
    asked: BTreeSet<Key>,
    sequence_floor: u64,
    /// The tenants whose counters may have changed.
    pub tenants: Vec<u64>,
    /// The most payloads that the queue has owned during the call.
    pub most_owned: usize,
}

impl Frame {
    pub fn new(op: Op, books: &Books) -> Self {
        Self {
            tenants: match op {
                Op::Push(Push { tenant, .. }) | Op::SetQuota(tenant, _) => vec![tenant],
                Op::UnsetQuota(tenant) => vec![tenant],
                _ => vec![0],
            },
            outputs: Rc::new(Outputs::new(&op)),
            op: Rc::new(op),
            status: None,
            batch_done: 0,
            drops_due: VecDeque::new(),
            half_dropped: None,
            ready_due: false,
            asked: BTreeSet::new(),
            sequence_floor: books.model.sequence_floor,
            most_owned: books.owned.len(),
        }
    }

    pub fn drops_left(&self) -> usize {
        self.drops_due.len()
    }

    /// Brings the model level with a library that has made its change.
    pub fn catch_up(&mut self, books: &mut Books, view: View) {
        let op = Rc::clone(&self.op);
        if self.is_batch(&books.model) {
            return self.catch_up_batch(books, view);
        } else if self.status.is_some() {
            return;
        } else if let Op::RemoveIf(_) = *op {
            assert_eq!(self.asked.len(), books.model.entries.len(), "entries asked");
        }
        let outcome = books.model.apply(&op);
        let newest = view.teach(&mut books.model);
        let (count, id) = match *op {
            Op::RemoveIf(_) => (outcome.dropped.len(), 0),
            Op::Push(_) => (outcome.written.len(), newest.map_or(0, |item| item.id)),
            _ => (outcome.written.len(), 0),
        };
        (self.outputs).check(&op, outcome.status, &outcome.written, count, id);
        self.status = Some(outcome.status);
        self.book(books, &op, outcome);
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
        for _ in own.admitted + own.rejected_full + own.rejected_quota..decided {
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
        if !matches!(op, Op::Peek(_) | Op::Get(_) | Op::List { .. }) {
            for item in &outcome.written {
                books.release(item.payload);
            }
        }
        if let (Op::Push(push), SBPQ_OK) = (op, outcome.status) {
            assert!(
                books.owned.insert(push.payload),
                "the trace reused a payload"
            );
            assert!(push.via != Via::Displace || outcome.written.len() <= 1);
        }
        self.most_owned = self.most_owned.max(books.owned.len());
        let leavers = outcome.dropped.iter().map(|(item, _)| item);
        let tenants = leavers.chain(&outcome.written).map(|item| item.tenant);
        self.tenants.extend(tenants.take(4));
        self.tenants.dedup();
        self.ready_due |= outcome.ready && books.model.setup.on_ready;
        if books.model.setup.hears_drops() {
            self.drops_due.extend(outcome.dropped);
        } else {
            for (item, _) in outcome.dropped {
                books.release(item.payload);
            }
        }
    }

    /// Takes the drop that is due, which must be that of `payload`.
    fn next_drop(&mut self, payload: usize) -> (Item, DropReason) {
        if let Op::RemoveIf(_) = *self.op {
            // In no set order. Searching from both ends keeps the usual orders quick.
            let (due, len) = (&self.drops_due, self.drops_due.len());
            let mut indexes = (0..len).flat_map(|index| [index, len - 1 - index]);
            let found = indexes.find(|&index| due[index].0.payload == payload);
            let found = found.and_then(|index| self.drops_due.remove(index));
            return found.expect("dropped an entry that the predicate kept");
        }
        let due = self.drops_due.pop_front().expect("a drop too many");
        assert_eq!(
            payload, due.0.payload,
            "the payload dropped: {due:?} is due"
        );
        due
    }

    pub fn on_drop(&mut self, books: &mut Books, item: Item, reason: DropReason) {
        assert_eq!(self.half_dropped, None, "the destructor was skipped");
        let (mut expected, expected_reason) = self.next_drop(item.payload);
        if expected.sequence >= STAND_IN {
            // It came and went within one batch, before the model could learn its sequence.
            assert!((self.sequence_floor..books.model.sequence_floor).contains(&item.sequence));
            expected.sequence = item.sequence;
        }
        assert_eq!((item, reason), (expected, expected_reason), "on_drop");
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
        assert_eq!(Some(&item), model.entries.get(&item.key()), "asked about");
        assert!(self.asked.insert(item.key()), "asked twice about {item:?}");
        filter.matches(&item)
    }

    /// Checks the status that the call returned, and that it owes nothing more.
    pub fn finish(&mut self, books: &mut Books, view: View, status: Status, starved: bool) {
        let no_memory = status == SBPQ_NO_MEMORY && starved;
        let expected = if self.is_batch(&books.model) {
            self.catch_up_batch(books, view);
            self.batch_status(&books.model, no_memory)
        } else if no_memory && self.status.is_none() && books.model.may_need_memory(&self.op) {
            self.outputs.check(&self.op, status, &[], 0, 0);
            SBPQ_NO_MEMORY
        } else {
            self.catch_up(books, view);
            self.status.unwrap()
        };
        assert_eq!(status, expected, "the status");
        assert_eq!(self.drops_due.front(), None, "never dropped");
        assert_eq!(self.half_dropped, None, "the destructor was skipped");
        assert!(!self.ready_due, "on_ready was not called");
    }

    fn batch_status(&mut self, model: &Model, no_memory: bool) -> Status {
        let status = match self.next_of_batch() {
            None => SBPQ_OK,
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
        self.outputs.check(&self.op, status, &[], 0, 0);
    }
}
