//! The methods that put one entry in, or move one.

use pyo3::prelude::*;
use sbpq::{Departures, DropReason, Id, Move, Refusal};

use super::Queue;
use crate::clock::Seconds;
use crate::errors::{exception, sequence_taken};
use crate::keys::{Core, Name};
use crate::number::{Kind, Number};
use crate::objects::{Made, none, tuple};
use crate::payload::Payload;
use crate::priority::Key;
use crate::records::{Owned, Shape};
use crate::request::{Keywords, Replace};

/// What the core said to a push.
pub type Verdict = Result<Option<Id>, Refusal>;

/// Whether a push was admitted. A refusal of the entry is an ordinary answer.
#[inline]
pub fn admitted<T>(verdict: Result<T, Refusal>) -> PyResult<bool> {
    use Refusal::{Duplicate, Expired, Full, NotFound, OverQuota};
    match verdict {
        Ok(_) => Ok(true),
        Err(Full | OverQuota | Expired | Duplicate | NotFound) => Ok(false),
        Err(refusal) => Err(exception(refusal)),
    }
}

#[pymethods]
impl Queue {
    /// Queues the item, evicting worse entries if need be. False if it is refused.
    ///
    /// The entry expires after `ttl` seconds. With a `key` that is queued already, it is refused
    /// unless `replace` is True, or is "if_better" and so is the priority. `replaces` names the
    /// entry to replace by its id, and `keep_sequence` takes over that entry's place among equals.
    /// `sequence` puts a popped entry back in its place, or breaks ties by a number of your own.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None, ttl=None, key=None,
                        replace=Replace::Never, replaces=None, keep_sequence=false))]
    #[pyo3(
        text_signature = "($self, priority, item, *, tenant=0, weight=1, sequence=None, \
                              ttl=None, key=None, replace=False, replaces=None, \
                              keep_sequence=False)"
    )]
    #[inline(always)]
    fn push(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        ttl: Option<Seconds>,
        key: Option<&Bound<'_, PyAny>>,
        replace: Replace,
        replaces: Option<u64>,
        keep_sequence: bool,
    ) -> PyResult<bool> {
        let keywords = Keywords {
            tenant,
            weight,
            sequence,
            ttl,
            replace,
            replaces,
            keep_sequence,
            ..Keywords::NONE
        };
        match key.is_none() && keywords.are_defaults() {
            true => self.push_plain(priority, item),
            // A copy, so that only this arm needs them in memory.
            false => admitted(self.push_with(priority, item, key, &mut { keywords })?),
        }
    }

    /// As `push`, but returns an id for `get`, `cancel` and `reprioritize`, and raises a subclass
    /// of `Refused` if the entry is refused.
    #[pyo3(signature = (priority, item, *, tenant=0, weight=1, sequence=None, ttl=None, key=None,
                        replace=Replace::Never, replaces=None, keep_sequence=false))]
    #[pyo3(
        text_signature = "($self, priority, item, *, tenant=0, weight=1, sequence=None, \
                              ttl=None, key=None, replace=False, replaces=None, \
                              keep_sequence=False)"
    )]
    fn push_with_id<'py>(
        &self,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        tenant: u64,
        weight: u64,
        sequence: Option<u64>,
        ttl: Option<Seconds>,
        key: Option<&Bound<'py, PyAny>>,
        replace: Replace,
        replaces: Option<u64>,
        keep_sequence: bool,
    ) -> Made<'py> {
        let mut keywords = Keywords {
            tenant,
            weight,
            sequence,
            ttl,
            replace,
            replaces,
            keep_sequence,
            with_id: true,
            ..Keywords::NONE
        };
        let verdict = self.push_with(priority, item, key, &mut keywords)?;
        self.id_object(item.py(), verdict.map_err(exception)?)
    }

    /// Pushes, and returns the `(priority, item)` that is left out: the evicted one, the new one if
    /// it is refused, or None. `on_drop` does not hear of that one.
    fn push_displace<'py>(
        &self,
        priority: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
    ) -> Made<'py> {
        let py = item.py();
        let key = self.key(priority)?;
        let payload = self.payload(item, self.claimed(key)?);
        let verdict = self.change_now(py, |core, departures| {
            let pushed = core.deferring(departures).push_displace(key.bits, payload);
            pushed.map_err(|refused| refused.reason)
        })?;
        match verdict {
            Ok(None) => Ok(none(py)),
            Ok(Some(evicted)) => Shape::Pair.make(py, self.scale, &evicted).inspect_err(|_| {
                let first = Some((evicted, DropReason::Evicted));
                self.report(py, first, &mut Departures::new(), &mut None);
            }),
            refused => {
                admitted(refused)?;
                tuple(py, [self.scale.object(py, key)?, item.clone()])
            }
        }
    }

    /// Gives the entry a new priority, behind its new equals unless `keep_sequence` is set. With
    /// `if_better`, only a better priority moves it. False if it is no longer queued.
    #[pyo3(signature = (id, priority, *, if_better=false, keep_sequence=false))]
    fn reprioritize(
        &self,
        id: u64,
        priority: &Bound<'_, PyAny>,
        if_better: bool,
        keep_sequence: bool,
    ) -> PyResult<bool> {
        let key = self.key(priority)?;
        let kind = self.claimed(key)?;
        let how = match keep_sequence {
            true => Move::new().keep_sequence(),
            false => Move::new(),
        };
        let move_entry = |core: &mut Core| {
            let id = Id::new(id).ok_or(Refusal::NotFound)?;
            // Not `Move::if_better`, which would not say whether the kind is to change.
            if if_better && core.get(id).is_some_and(|it| it.priority <= key.bits) {
                return Ok(());
            }
            core.reprioritize_with(id, key.bits, how)?;
            core.get_mut(id).ok_or(Refusal::NotFound)?.set_kind(kind);
            Ok(())
        };
        let moved = move_entry(&mut self.core.borrow_mut());
        self.settle(priority.py())?;
        match moved {
            Err(Refusal::Duplicate) => Err(sequence_taken()),
            moved => admitted(moved),
        }
    }
}

impl Queue {
    /// May run Python code, though not for the usual priorities.
    #[inline(always)]
    pub(super) fn key(&self, priority: &Bound<'_, PyAny>) -> PyResult<Key> {
        match self.scale.usual_key(priority) {
            Some(key) => Ok(key),
            None => self.scale.key(priority),
        }
    }

    /// The kind of an entry that is to be queued before any Python code runs.
    #[inline(always)]
    pub(super) fn claimed(&self, key: Key) -> PyResult<Kind> {
        match !self.scale.is_exclusive(key.bits) || self.claim(key.kind) {
            true => Ok(key.kind),
            false => Err(self.scale.clash()),
        }
    }

    /// Gives the scale's exclusive ranges to `kind`, unless entries of the other kind lie there.
    #[inline]
    pub(super) fn claim(&self, kind: Kind) -> bool {
        if self.exclusive_kind.get() != kind && !self.holds_exclusive_priorities() {
            self.exclusive_kind.set(kind);
        }
        self.exclusive_kind.get() == kind
    }

    #[cold]
    fn holds_exclusive_priorities(&self) -> bool {
        let core = self.core.borrow();
        self.scale.exclusive_ranges().into_iter().any(|range| {
            let first = match range.start.checked_sub(1) {
                Some(before) => core.iter_after(before, u64::MAX).next(),
                None => core.iter().next(),
            };
            first.is_some_and(|entry| range.contains(&entry.priority))
        })
    }

    #[inline(always)]
    pub(super) fn payload(&self, item: &Bound<'_, PyAny>, kind: Kind) -> Payload {
        let payload = Payload::object(item, kind);
        self.note(&payload);
        payload
    }

    /// Tells the collector's walk of an item or a key that is about to be queued.
    #[inline(always)]
    pub(super) fn note(&self, payload: &Payload) {
        if payload.is_container() {
            self.has_containers.set(true);
        }
    }

    #[inline(always)]
    pub(super) fn push_plain(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let key = self.key(priority)?;
        let payload = self.payload(item, self.claimed(key)?);
        if self.quota_evicts || self.needs_time.get() || self.on_drop.borrow().is_some() {
            return self.push_payload(item.py(), key.bits, payload);
        }
        // Now one entry at most can leave, and nobody is to hear of it.
        let mut evicted = None;
        let keep = |entry: Owned, _| evicted = Some((entry.value, entry.key));
        let pushed = self
            .core
            .borrow_mut()
            .reporting(keep)
            .push(key.bits, payload);
        let verdict = pushed.map_err(|refused| refused.reason);
        self.settle(item.py())?;
        admitted(verdict)
    }

    #[inline(never)]
    fn push_payload(&self, py: Python<'_>, bits: u64, payload: Payload) -> PyResult<bool> {
        admitted(self.change_now(py, |core, departures| {
            let pushed = core.deferring(departures).push(bits, payload);
            pushed.map_err(|refused| refused.reason)
        })?)
    }

    #[inline(never)]
    pub(super) fn push_with(
        &self,
        priority: &Bound<'_, PyAny>,
        item: &Bound<'_, PyAny>,
        name: Option<&Bound<'_, PyAny>>,
        keywords: &mut Keywords,
    ) -> PyResult<Verdict> {
        let key = self.key(priority)?;
        keywords.begin(name.is_some(), &self.clock)?;
        self.push_begun(key, item, name, keywords)
    }

    #[inline(always)] // A second call would copy the verdict.
    pub(super) fn push_begun(
        &self,
        key: Key,
        item: &Bound<'_, PyAny>,
        name: Option<&Bound<'_, PyAny>>,
        keywords: &Keywords,
    ) -> PyResult<Verdict> {
        self.offer(
            key,
            item,
            name,
            keywords,
            #[inline(always)]
            |core, departures, payload, push| {
                let pushed = core
                    .deferring(departures)
                    .push_with(key.bits, payload, push);
                pushed.map_err(|refused| refused.reason)
            },
        )
    }

    /// Makes the core's arguments for a push of any kind, and lets `call` make it.
    #[inline(always)] // The arguments are then not copied.
    pub(super) fn offer(
        &self,
        key: Key,
        item: &Bound<'_, PyAny>,
        name: Option<&Bound<'_, PyAny>>,
        keywords: &Keywords,
        call: impl FnOnce(&mut Core, &mut Departures, Payload, sbpq::Push<Name>) -> Verdict,
    ) -> PyResult<Verdict> {
        // This reference outlasts the call, so that the core never drops the last one.
        let name = name.map(|it| self.name(it)).transpose()?;
        let payload = self.payload(item, self.claimed(key)?);
        if keywords.expires.is_some() {
            self.needs_time.set(true);
        }
        let mut is_sequence_taken = false;
        let verdict = self.change_now(
            item.py(),
            #[inline(always)]
            |core, departures| {
                let verdict = call(core, departures, payload, keywords.to_push(name.clone()));
                is_sequence_taken = verdict == Err(Refusal::Duplicate)
                    && !keywords.is_kept_out_by_predecessor(core, key.bits, name.as_ref());
                verdict
            },
        )?;
        match is_sequence_taken {
            true => Err(sequence_taken()),
            false => Ok(verdict),
        }
    }

    pub(super) fn name(&self, key: &Bound<'_, PyAny>) -> PyResult<Name> {
        let name = Name::resolve(key, &self.core)?;
        self.note(&name.object);
        Ok(name)
    }

    /// An entry whose id cannot be returned does not stay.
    pub(super) fn id_object<'py>(&self, py: Python<'py>, id: Option<Id>) -> Made<'py> {
        let Some(id) = id else { return Ok(none(py)) };
        Number::from(id.get()).to_object(py).or_else(|error| {
            let cancelled = self.core.borrow_mut().cancel(id);
            drop(cancelled);
            self.settle(py).and(Err(error))
        })
    }
}
