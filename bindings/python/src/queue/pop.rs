//! The methods that take entries out.
//!
//! A result is made before its entries leave, with no Python code in between. If it cannot be made,
//! they stay.

use std::collections::HashSet;

use pyo3::prelude::*;
use pyo3::types::PyList;
use sbpq::{Id, Refusal};

use super::Queue;
use crate::callbacks::{check_callback, check_result};
use crate::errors::{exception, no_memory};
use crate::keys::{Core, Name};
use crate::number::{Limit, Number};
use crate::objects::{BlankPair, CollectorPause, Made, empty_list};
use crate::records::{Owned, Queued, Shape, key_of};

/// Which entry a pop takes.
#[derive(Clone, Copy)]
pub enum Choice {
    Next,
    Worst,
    /// The best by priority, if its bits are at most these.
    UpTo(u64),
    Id(u64),
}

impl Choice {
    #[inline(always)]
    fn peek(self, core: &Core) -> Option<Queued<'_>> {
        match self {
            Self::Next => core.peek(),
            Self::Worst => core.peek_worst(),
            Self::UpTo(limit) => core.peek_best().filter(|best| best.priority <= limit),
            Self::Id(id) => core.get(Id::new(id)?),
        }
    }

    #[inline(always)]
    fn remove(self, core: &mut Core) -> Option<Owned> {
        match self {
            Self::Next => core.pop(),
            Self::Worst => core.pop_worst(),
            Self::UpTo(limit) => {
                let mut taken = None;
                core.pop_up_to(limit, 1, |entry| taken = Some(entry));
                taken
            }
            Self::Id(id) => core.cancel(Id::new(id)?),
        }
    }
}

/// A pop's result, and its entry, which is to be dropped once the core is no longer borrowed.
pub type Taken<'py> = PyResult<Option<(Bound<'py, PyAny>, Option<Owned>)>>;

#[pymethods]
impl Queue {
    /// Removes and returns the best `(priority, item)`, or with `fair_pops` the best of the tenant
    /// whose turn it is. Raises IndexError if the queue is empty.
    #[inline(always)]
    fn pop<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.pop_pair(py, Choice::Next)
    }

    /// As `pop`, for the worst entry: the newest of those with the worst priority.
    fn pop_worst<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.pop_pair(py, Choice::Worst)
    }

    /// As `pop` or `pop_worst`, but returns the whole `Entry`.
    #[pyo3(signature = (*, worst=false))]
    fn pop_entry<'py>(&self, py: Python<'py>, worst: bool) -> Made<'py> {
        let choice = if worst { Choice::Worst } else { Choice::Next };
        self.pop_shaped(py, choice, Shape::Entry)
    }

    /// Pops `count` entries, or all, and returns them as `(priority, item)` in order.
    ///
    /// It stops before the entry that would take their weight past `max_weight`, and raises
    /// `TooHeavy` if that is the first.
    #[pyo3(signature = (count=None, *, max_weight=None))]
    fn pop_many<'py>(
        &self,
        py: Python<'py>,
        count: Option<Limit>,
        max_weight: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        let count = Limit::count(count);
        if !self.fair_pops && max_weight.is_none() {
            return self.pop_listed(py, u64::MAX, count);
        }
        let (pairs, mut keys) = (empty_list(py)?, Vec::new());
        let budget = Limit::weight(max_weight);
        let outcome = self.change_now(py, |core, _| {
            self.pop_one_by_one(core, count, budget, &pairs, &mut keys)
        })?;
        match outcome {
            Err(error) if pairs.is_empty() => Err(error),
            _ => Ok(pairs),
        }
    }

    /// As `pop_many`, by priority, for the entries that are no worse than `limit`.
    #[pyo3(signature = (limit, count=None))]
    fn pop_up_to<'py>(
        &self,
        limit: &Bound<'py, PyAny>,
        count: Option<Limit>,
    ) -> PyResult<Bound<'py, PyList>> {
        match self.limit(limit)? {
            Some(bits) => self.pop_listed(limit.py(), bits, Limit::count(count)),
            None => self.pop_listed(limit.py(), 0, 0),
        }
    }

    /// Removes and returns the `Entry` with this id, or None if it is no longer queued.
    fn cancel<'py>(&self, py: Python<'py>, id: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let taken = self.take(
            py,
            &mut self.core.borrow_mut(),
            Choice::Id(id),
            Shape::Entry,
        );
        self.settle(py)?;
        Ok(taken?.map(|(entry, _)| entry))
    }

    /// Removes and returns the `Entry` with this key, or None.
    fn discard<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let name = Name::resolve(key, &self.core)?;
        let id = self.core.borrow().find(&name).and_then(|entry| entry.id);
        self.cancel(key.py(), id.map_or(0, Id::get))
    }

    /// Drops each entry for which `predicate(entry)` is true, and returns how many.
    ///
    /// The predicate sees a snapshot and may use the queue. If it raises, nothing is removed.
    fn remove_if(&self, predicate: &Bound<'_, PyAny>) -> PyResult<Number> {
        let py = predicate.py();
        check_callback("the predicate", predicate)?;
        // The snapshot outlasts the removal, so no other item can take a chosen one's address.
        let (snapshot, mut chosen) = (self.snapshot()?, HashSet::new());
        for (entry, _) in &snapshot {
            let answer = predicate.call1((Shape::Entry.make(py, self.scale, entry)?,))?;
            if check_result("the predicate", answer)?.is_truthy()? {
                chosen.try_reserve(1).map_err(no_memory)?;
                chosen.insert((entry.priority, entry.sequence, entry.value.identity()));
            }
        }
        let count = self.change(py, |core, departures| {
            core.deferring(departures).remove_if(|entry| {
                chosen.contains(&(entry.priority, entry.sequence, entry.value.identity()))
            })
        })?;
        Ok(Number::from(count.map_err(exception)? as u64))
    }

    /// Drops the tenant's entries, and returns how many.
    fn remove_tenant(&self, py: Python<'_>, tenant: u64) -> PyResult<Number> {
        let count = self.change(py, |core, gone| core.deferring(gone).remove_tenant(tenant))?;
        Ok(Number::from(count.map_err(exception)? as u64))
    }

    /// Drops every entry, best first.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        self.change(py, |core, departures| core.deferring(departures).clear())
    }
}

impl Queue {
    /// The worst bits that are no worse than this priority, which need not fit the scale.
    pub(super) fn limit(&self, limit: &Bound<'_, PyAny>) -> PyResult<Option<u64>> {
        self.scale
            .limit(limit, self.exclusive_kind.get(), |kind| self.claim(kind))
    }

    #[inline(always)]
    fn pop_pair<'py>(&self, py: Python<'py>, choice: Choice) -> Made<'py> {
        match self.usual_pop(py, choice) {
            Some(pair) => self.settle(py).map(|()| pair),
            None => self.pop_shaped(py, choice, Shape::Pair),
        }
    }

    /// A shortcut for a pair, to be followed by `settle`. `None` changes nothing.
    #[inline(always)]
    pub(super) fn usual_pop<'py>(
        &self,
        py: Python<'py>,
        choice: Choice,
    ) -> Option<Bound<'py, PyAny>> {
        let pair = BlankPair::new(py)?;
        if self.needs_time.get() || !self.scale.is_number() {
            return None;
        }
        let mut core = self.core.borrow_mut();
        // Dropping a key may run Python code.
        let entry = choice.peek(&core).filter(|entry| entry.key.is_none())?;
        let priority = self.scale.object(py, key_of(&entry)).ok()?;
        let item = entry.value.to_object(py).ok()?;
        if let Some(Owned { key, .. }) = choice.remove(&mut core) {
            // There is none, and reading the field to find that out would stall the processor.
            std::mem::forget(key);
        }
        Some(pair.fill(priority, item))
    }

    #[inline(never)]
    fn pop_shaped<'py>(&self, py: Python<'py>, choice: Choice, shape: Shape) -> Made<'py> {
        let taken = self.change_now(py, |core, _| self.take(py, core, choice, shape))??;
        Ok(taken.ok_or_else(|| exception(Refusal::Empty))?.0)
    }

    pub(super) fn take<'py>(
        &self,
        py: Python<'py>,
        core: &mut Core,
        choice: Choice,
        shape: Shape,
    ) -> Taken<'py> {
        let Some(entry) = choice.peek(core) else {
            return Ok(None);
        };
        let _pause = CollectorPause::new(py);
        let result = shape.make(py, self.scale, &entry)?;
        Ok(Some((result, choice.remove(core))))
    }

    /// Pops the best `count` entries up to `limit`, all or none.
    fn pop_listed<'py>(
        &self,
        py: Python<'py>,
        limit: u64,
        count: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        // Keys outlast the borrow here, and items in the pairs.
        let mut keys = Vec::new();
        self.change_now(
            py,
            #[inline(always)]
            |core, _| {
                let _pause = CollectorPause::new(py);
                let pairs = empty_list(py)?;
                if Choice::UpTo(limit).peek(core).is_none() {
                    return Ok(pairs);
                }
                // An adapter would copy the iterator, which is large.
                let mut entries = core.iter();
                while pairs.len() < count
                    && let Some(entry) = entries.next()
                    && entry.priority <= limit
                {
                    pairs.append(Shape::Pair.make(py, self.scale, &entry)?)?;
                    keep_key(&entry, &mut keys)?;
                }
                drop(entries);
                core.pop_up_to(limit, pairs.len(), drop);
                Ok(pairs)
            },
        )?
    }

    /// For the pops whose entries cannot be listed beforehand. An error keeps those taken so far.
    fn pop_one_by_one(
        &self,
        core: &mut Core,
        count: usize,
        mut budget: u64,
        pairs: &Bound<'_, PyList>,
        keys: &mut Vec<Name>,
    ) -> PyResult<()> {
        let _pause = CollectorPause::new(pairs.py());
        while pairs.len() < count
            && let Some(entry) = core.peek()
        {
            let Some(left) = budget.checked_sub(entry.weight) else {
                return match pairs.is_empty() {
                    true => Err(exception(Refusal::TooHeavy)),
                    false => Ok(()),
                };
            };
            keep_key(&entry, keys)?;
            pairs.append(Shape::Pair.make(pairs.py(), self.scale, &entry)?)?;
            core.pop();
            budget = left;
        }
        Ok(())
    }
}

#[inline(always)] // The entry then stays in registers.
fn keep_key(entry: &Queued<'_>, keys: &mut Vec<Name>) -> PyResult<()> {
    if let Some(name) = entry.key {
        keys.try_reserve(1).map_err(no_memory)?;
        keys.push(name.clone());
    }
    Ok(())
}
