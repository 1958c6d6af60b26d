//! Who gets in. A push decides first, then takes its memory, and only then changes anything, so a
//! refusal or a failure leaves every entry as it was.

use super::books::own_id;
use super::details::IdKind;
use super::eviction::Evictions;
use super::limits::Account;
use super::tenants::{SLOT_ZERO, Tally};
use super::{
    Admitted, Id, MAX_SEQUENCE, Move, Outcome, Predecessor, Queue, Reason, Refusal, Replace,
    Request, Sequence, Victims,
};
use crate::memory::{Index, NoMemory};
use crate::order::{Age, End, Key};

/// A push that only quota or room can still refuse, and what would be queued beside it.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub key: Key,
    pub weight: u64,
    pub predecessor: Option<Index>,
    /// These three leave out the predecessor, and the victims that have been chosen.
    pub tenant: Account,
    pub queue_len: usize,
    pub queue_weight: u64,
}

impl Candidate {
    #[inline]
    pub fn leave_out(&mut self, slot: Index, weight: u64) {
        self.queue_len -= 1;
        self.queue_weight -= weight;
        if self.tenant.slot == Some(slot) {
            self.tenant.len -= 1;
            self.tenant.weight -= weight;
        }
    }

    #[inline]
    pub fn is_within_quota(&self) -> bool {
        self.tenant.len < self.tenant.quota && self.tenant.has_weight_for(self.weight)
    }
}

impl Queue {
    #[inline(always)] // As `examine`.
    pub(super) fn validate(&self, request: &Request) -> Outcome {
        let has_no_predecessor = request.predecessor == Predecessor::None;
        let is_invalid = request.weight == 0
            || has_no_predecessor && request.replace != Replace::Never
            || match request.sequence {
                Sequence::Next => false,
                Sequence::At(own) => own > MAX_SEQUENCE && own >= self.next_sequence,
                Sequence::Keep => has_no_predecessor,
            };
        match is_invalid {
            true => Err(Refusal::InvalidArgument),
            false => Ok(()),
        }
    }

    #[inline(always)] // As `examine`.
    pub(super) fn predecessor_of(&self, request: &Request) -> Option<Index> {
        match request.predecessor {
            Predecessor::None => None,
            Predecessor::Key(key) => self.books.details.as_deref()?.keys.find(key),
            Predecessor::Id(id) => self.books.find(&self.order, id),
        }
    }

    /// The time, if the request needs it.
    pub(super) fn time_for(&self, request: &Request) -> u64 {
        if request.expires == 0 { 0 } else { self.now() }
    }

    /// Makes the checks of a valid push that come before quota and room.
    #[inline(always)] // Each kind of push has its own copy, with the candidate in registers.
    pub(super) fn examine(&self, request: &Request, now: u64) -> Outcome<Candidate> {
        if self.closed {
            return Err(Refusal::Closed);
        }
        if request.expires != 0 && request.expires <= now {
            return Err(Refusal::Expired);
        }
        let predecessor = self.predecessor_of(request);
        let is_named = matches!(request.predecessor, Predecessor::Id(_));
        let mut sequence = match request.sequence {
            Sequence::At(own) => own,
            Sequence::Next | Sequence::Keep => self.next_sequence,
        };
        if let Some(index) = predecessor {
            let old = self.order.record(index).key();
            match request.replace {
                Replace::Never if !is_named => return Err(Refusal::Duplicate),
                Replace::IfBetter if request.priority >= old.priority() => {
                    return Err(Refusal::Duplicate);
                }
                _ if request.sequence == Sequence::Keep => sequence = old.sequence(),
                _ => {}
            }
        } else if is_named {
            return Err(Refusal::NotFound);
        }
        let key = Key::new(request.priority, sequence);
        if sequence < self.next_sequence && self.is_taken(key, predecessor) {
            return Err(Refusal::Duplicate);
        }
        Ok(self.candidate(key, request, predecessor))
    }

    #[inline(always)] // As `examine`.
    pub(super) fn candidate(&self, key: Key, request: &Request, old: Option<Index>) -> Candidate {
        let mut candidate = Candidate {
            key,
            weight: request.weight,
            predecessor: old,
            tenant: self.account(request.tenant),
            queue_len: self.len(),
            queue_weight: self.weight(),
        };
        if let Some(index) = old {
            candidate.leave_out(self.books.slot_of(index), self.books.weight_of(index));
        }
        candidate
    }

    /// Whether an entry other than `except` has this priority and sequence.
    #[inline(never)]
    pub(super) fn is_taken(&self, key: Key, except: Option<Index>) -> bool {
        self.order
            .find_row(key)
            .is_some_and(|row| except.is_none() || row.record() != except)
    }

    #[inline]
    pub(super) fn has_room_for(&self, candidate: &Candidate) -> bool {
        candidate.queue_len < self.capacity
            && candidate.weight <= self.max_weight - candidate.queue_weight
    }

    #[inline(never)]
    pub fn push(&mut self, request: &Request, victims: &mut Victims) -> Outcome<Admitted> {
        self.judge_and_admit(request, victims)
    }

    /// `push`, for the one caller in each interface that has just built the request. The common kinds
    /// of push are each compiled on their own, with what they lack as constants.
    #[inline(always)]
    pub fn push_inline(&mut self, request: &Request, victims: &mut Victims) -> Outcome<Admitted> {
        let simple = Request {
            expires: 0,
            sequence: Sequence::Next,
            predecessor: Predecessor::None,
            replace: Replace::Never,
            ..*request
        };
        let Request {
            tenant,
            expires,
            predecessor,
            replace,
            ..
        } = *request;
        match (request.sequence, predecessor, replace) {
            (Sequence::Next, Predecessor::None, Replace::Never) => match expires {
                0 => self.judge_and_admit(&simple, victims),
                _ => self.judge_and_admit(&Request { expires, ..simple }, victims),
            },
            (Sequence::Next, Predecessor::Key(key), _) if tenant | expires == 0 => {
                let keyed = Request {
                    tenant: 0,
                    predecessor: Predecessor::Key(key),
                    replace,
                    ..simple
                };
                self.judge_and_admit(&keyed, victims)
            }
            // A copy, so that only this arm needs the request in memory.
            _ => self.push(&{ *request }, victims),
        }
    }

    #[inline(always)] // As `examine`.
    fn judge_and_admit(&mut self, request: &Request, victims: &mut Victims) -> Outcome<Admitted> {
        let (candidate, evictions) = self.judge(request, victims)?;
        self.admit(request, candidate, evictions, victims)
    }

    /// A push that stops just short of admission, for callers whose payloads are costly to make. It
    /// takes out what has expired, and counts a refusal.
    #[inline]
    pub fn screen(&mut self, request: &Request, victims: &mut Victims) -> Outcome {
        let settled = request
            .is_bare()
            .then(|| self.screen_plain(request.priority));
        settled
            .flatten()
            .unwrap_or_else(|| self.screen_by_the_rules(request, victims))
    }

    #[inline(never)]
    fn screen_by_the_rules(&mut self, request: &Request, victims: &mut Victims) -> Outcome {
        self.judge(request, victims).map(drop)
    }

    #[inline(always)] // As `examine`.
    fn judge(
        &mut self,
        request: &Request,
        victims: &mut Victims,
    ) -> Outcome<(Candidate, Evictions)> {
        self.validate(request)?;
        let mut candidate = self.begin_push(request, victims)?;
        match self.plan_evictions(&mut candidate) {
            Ok(evictions) => Ok((candidate, evictions)),
            Err(refusal) => Err(self.refuse(request, candidate.tenant.slot, refusal)),
        }
    }

    /// Takes out what has expired, and examines a valid request. A refusal is counted.
    #[inline(always)] // As `examine`.
    pub(super) fn begin_push(
        &mut self,
        request: &Request,
        victims: &mut Victims,
    ) -> Outcome<Candidate> {
        let now = self.begin(request.expires != 0, victims);
        (self.examine(request, now)).map_err(|refusal| self.refuse(request, None, refusal))
    }

    #[inline(always)] // As `examine`.
    pub(super) fn admit(
        &mut self,
        request: &Request,
        mut candidate: Candidate,
        evictions: Evictions,
        victims: &mut Victims,
    ) -> Outcome<Admitted> {
        let tag = self.next_tag;
        let id_kind = match request.gets_id() {
            true => IdKind::Own,
            false => IdKind::None,
        };
        let (index, slot) = self.insert(request, &candidate, (id_kind, tag))?;
        self.next_tag = tag.wrapping_add(1);
        if let Some(slot) = slot.filter(|&slot| slot != SLOT_ZERO) {
            self.books.details_mut().tenants.slots[slot].tally.admitted += 1;
            self.books.others.tally.admitted += 1;
        }
        if let Some(slot) = slot.filter(|_| self.settings.fair_pops) {
            let details = self.books.details_mut();
            if details.tenants.slots[slot].len == 1 {
                details.fairness.raise_start(slot, details.fairness.mark);
            }
        }

        // The entry has joined first, so its tenant cannot be forgotten while others leave.
        if let Some(old) = candidate.predecessor {
            self.drop_retired(old, Reason::Replaced, victims);
        }
        self.evict_chosen(evictions, victims);
        while !self.has_room_for(&candidate) {
            candidate.queue_weight -= self.drop_end(End::Worst, Reason::Evicted, victims);
            candidate.queue_len -= 1;
        }
        if let (Some(index), Some(slot)) = (index, slot) {
            let details = self.books.details_mut();
            details.rank(slot, details.sets_finish(slot, index));
        }
        self.count_admission();
        if slot.is_none() {
            self.update_plain_limits();
        } else if request.weight > 1 || request.expires != 0 {
            self.shut_plain_limits();
        }
        let id = index.filter(|_| id_kind == IdKind::Own);
        Ok(Admitted {
            sequence: candidate.key.sequence(),
            id: id.map_or(0, |index| own_id(index, tag)),
        })
    }

    /// Puts an entry in, in its cheapest form, and has the order retire its predecessor. Gives its
    /// record, if any, and if it has details the slot of its tenant, which must then be ranked.
    #[inline(always)] // As `examine`.
    pub(super) fn insert(
        &mut self,
        request: &Request,
        candidate: &Candidate,
        (id, tag): (IdKind, u32),
    ) -> Result<(Option<Index>, Option<Index>), NoMemory> {
        let (key, payload, known) = (candidate.key, request.payload, candidate.tenant.slot);
        let age = self.age_of(key);
        let has_details =
            request.has_details() || self.settings.sorts_tenants() || id == IdKind::Alias;
        let mut places = (None, None);
        if has_details || id == IdKind::Own {
            let index = self.order.next_record()?;
            if has_details {
                self.use_details()?.prepare(index, request, known)?;
            }
            let inserted = match candidate.predecessor {
                Some(old) => self.order.replace(old, key, payload, tag, age),
                None => self.order.insert_recorded(key, payload, tag, age),
            };
            if let Err(failure) = inserted {
                if request.expires != 0 {
                    self.books.details_mut().expiries.remove(index);
                }
                return Err(failure);
            }
            places.0 = Some(index);
            if has_details {
                places.1 = Some(self.books.join((index, key), request, known, id));
            }
        } else if let Some(old) = candidate.predecessor {
            (self.order).replace_with_plain(old, key, payload, age)?;
        } else {
            self.order.insert(key, payload, age)?;
        }
        self.next_sequence = self.next_sequence.max(key.sequence() + 1);
        Ok(places)
    }

    #[inline]
    fn age_of(&self, key: Key) -> Age {
        match key.sequence() >= self.next_sequence {
            true => Age::Newest,
            false => Age::Any,
        }
    }

    #[inline]
    pub(super) fn count_admission(&mut self) {
        self.tally.admitted += 1;
        if self.len() > self.peak_len {
            self.peak_len = self.len();
        }
    }

    /// Counts a refusal, if it is one that is counted. For room or quota, `known` is the tenant's slot.
    #[inline(always)] // As `examine`.
    pub(super) fn refuse(
        &mut self,
        request: &Request,
        known: Option<Index>,
        why: Refusal,
    ) -> Refusal {
        match why {
            Refusal::Expired => self.counters.rejected_expired += 1,
            Refusal::Full | Refusal::OverQuota => self.count_rejection(request, known, why),
            _ => {}
        }
        why
    }

    #[inline(always)] // As `examine`.
    fn count_rejection(&mut self, request: &Request, known: Option<Index>, why: Refusal) {
        let count = |tally: &mut Tally| match why {
            Refusal::Full => tally.rejected_full += 1,
            _ => tally.rejected_quota += 1,
        };
        count(&mut self.tally);
        if request.tenant == 0 {
            if !request.has_details() {
                self.update_plain_limits();
            }
            return;
        }
        count(&mut self.books.others.tally);
        // With no memory for a new tenant, only the totals count it.
        if let Some(slot) = known.or_else(|| self.add_idle_tenant(request.tenant).ok()) {
            count(&mut self.books.details_mut().tenants.slots[slot].tally);
        }
    }

    #[inline(never)]
    fn add_idle_tenant(&mut self, tenant: u64) -> Result<Index, NoMemory> {
        let details = self.use_details()?;
        details.make_room_for_tenant(None)?;
        let slot = details.tenants.add(tenant);
        details.tenants.note_if_idle(slot);
        Ok(slot)
    }

    /// Gives the entry's sequence, if it moved.
    pub fn reprioritize(&mut self, id: Id, priority: u64, how: Move) -> Outcome<Option<u64>> {
        let index = self.books.find(&self.order, id).ok_or(Refusal::NotFound)?;
        let old = self.order.record(index).key();
        if priority == old.priority() || how.if_better && priority > old.priority() {
            return Ok(None);
        }
        let key = match how.keep_sequence {
            true => Key::new(priority, old.sequence()),
            false => Key::new(priority, self.next_sequence),
        };
        if how.keep_sequence && self.is_taken(key, None) {
            return Err(Refusal::Duplicate);
        }
        self.order.move_to(index, key, self.age_of(key))?;
        self.next_sequence += u64::from(!how.keep_sequence);
        self.counters.reprioritized += 1;
        if self.settings.sorts_tenants() {
            let details = self.books.details_mut();
            details.set_aside(index);
            let slot = details.put_back(index, key);
            details.rank(slot, true);
        }
        Ok(Some(key.sequence()))
    }
}
