//! Pushes that wait for room and never evict. The layers above bring only a way to sleep and to wake:
//!
//! 1. `push_in_turn`. On `Timeout`, either `count_timeout`, or `join_line` and sleep, for no longer
//!    than until `wake_time`.
//! 2. After each call that changes the queue, wake every waiter that `next_turn` names, or retry for it.
//! 3. `retry` until it gives anything but `Timeout`, or give up with `leave_line`.

use super::admission::Candidate;
use super::eviction::Evictions;
use super::line::{Line, Need, Ticket};
use super::{Admitted, Obstacle, Outcome, Predecessor, Probe, Queue, Refusal, Request, Victims};
use crate::memory::{Boxed, Index, NoMemory};
use crate::order::{Key, Word};

fn names_an_id(predecessor: Predecessor) -> u32 {
    matches!(predecessor, Predecessor::Id(_)).into()
}

impl Queue {
    #[inline]
    fn obstacle_for(&self, candidate: &Candidate) -> Obstacle {
        if !candidate.is_within_quota() {
            Obstacle::Quota
        } else if !self.has_room_for(candidate) {
            Obstacle::Room
        } else {
            Obstacle::None
        }
    }

    /// `Ok` if it fits, `Timeout` if it may later, and else why it never will.
    #[inline]
    fn fit_of(&self, candidate: &Candidate) -> Outcome {
        if self.obstacle_for(candidate) == Obstacle::None {
            Ok(())
        } else if !candidate.tenant.could_ever_hold(candidate.weight) {
            Err(Refusal::OverQuota)
        } else if !self.could_ever_hold(candidate.weight) {
            Err(Refusal::Full)
        } else {
            Err(Refusal::Timeout)
        }
    }

    /// For a valid request. Entries that have expired still count.
    #[inline(never)]
    fn examine_now(&self, request: &Request) -> Outcome<Candidate> {
        self.examine(request, self.time_for(request))
    }

    pub fn probe(&self, request: &Request) -> Probe {
        let candidate = self
            .validate(request)
            .and_then(|()| self.examine_now(request));
        let predecessor = self.predecessor_of(request);
        Probe {
            outcome: candidate.and_then(|candidate| self.fit_of(&candidate)),
            obstacle: candidate.map_or(Obstacle::None, |it| self.obstacle_for(&it)),
            replaces: predecessor.map_or(0, |index| self.view_record(index).entry.id),
        }
    }

    /// Counts a waiting push that has given up: for quota if that is in its way, and else for room.
    pub fn count_timeout(&mut self, request: &Request) -> Outcome {
        self.validate(request)?;
        let any_key = Key::new(request.priority, 0);
        let candidate = self.candidate(any_key, request, self.predecessor_of(request));
        let refusal = match candidate.is_within_quota() {
            true => Refusal::Full,
            false => Refusal::OverQuota,
        };
        self.refuse(request, candidate.tenant.slot, refusal);
        Ok(())
    }

    #[inline]
    pub fn has_waiters(&self) -> bool {
        self.waiters > 0
    }

    pub fn waiters(&self) -> usize {
        self.waiters as usize
    }

    fn line(&self) -> &Line {
        self.books.line.as_deref().expect("somebody waits")
    }

    fn line_mut(&mut self) -> &mut Line {
        self.books.line.as_deref_mut().expect("somebody waits")
    }

    fn use_line(&mut self) -> Result<&mut Line, NoMemory> {
        if self.books.line.is_none() {
            self.books.line = Some(Boxed::new(self.heap, Line::new(self.heap))?);
        }
        Ok(self.line_mut())
    }

    fn place_of(&self, ticket: Ticket) -> Option<Index> {
        self.books.line.as_deref()?.find(ticket)
    }

    /// The shortcut of `push_in_turn` for a plain entry. Says whether it has admitted it.
    #[inline]
    pub fn try_push_plain_in_turn(&mut self, priority: u64, payload: Word) -> bool {
        !self.has_waiters() && self.try_push_into_room(priority, payload)
    }

    /// The first try of a waiting push. `Timeout`, which is not counted, says that it must wait.
    #[inline]
    pub fn push_in_turn(&mut self, request: &Request, victims: &mut Victims) -> Outcome<Admitted> {
        if request.is_bare() && !request.wants_id {
            let sequence = self.next_sequence;
            if self.try_push_plain_in_turn(request.priority, request.payload) {
                return Ok(Admitted { sequence, id: 0 });
            }
        }
        self.validate(request)?;
        self.try_from_place(request, None, victims)
    }

    #[inline(never)]
    fn try_from_place(
        &mut self,
        request: &Request,
        place: Option<Index>,
        victims: &mut Victims,
    ) -> Outcome<Admitted> {
        let candidate = self.begin_push(request, victims)?;
        if let Err(refusal) = self.fit_of(&candidate) {
            return Err(self.refuse(request, candidate.tenant.slot, refusal));
        }
        if self.has_waiters() && candidate.predecessor.is_none() {
            // Plain entries leave without a word to the line.
            self.line_mut().quota_eased(0);
            let turn = self.whose_turn().map(|(place, _)| place);
            if turn != place || self.line().head_of(request.tenant) != place {
                return Err(Refusal::Timeout);
            }
        }
        self.admit(request, candidate, Evictions::NONE, victims)
    }

    /// The earliest head of a lane that no quota keeps out, and whether a try would end its wait.
    fn whose_turn(&mut self) -> Option<(Index, bool)> {
        loop {
            let place = self.line().first_contender()?;
            match self.examine_now(&self.line().waiter(place).request) {
                Ok(candidate) if self.fit_of(&candidate) == Err(Refusal::Timeout) => {
                    if candidate.is_within_quota() {
                        return Some((place, false));
                    }
                    self.line_mut().park(place);
                }
                _ => return Some((place, true)),
            }
        }
    }

    /// Keeps a copy of the request, whose payload is still the caller's. `next_turn` gives the token back.
    pub fn join_line(&mut self, request: &Request, token: Word) -> Outcome<Ticket> {
        self.validate(request)?;
        let (arrival, is_manual_clock) = (self.arrivals, self.settings.manual_clock);
        let ticket = (self.use_line()?).join((request, token), arrival, is_manual_clock)?;
        self.arrivals += 1;
        self.waiters += 1;
        self.books.complications += names_an_id(request.predecessor);
        if self.waiters == 1 {
            self.line_mut().alarm = self.next_expiry().unwrap_or(u64::MAX);
        }
        Ok(ticket)
    }

    /// It may be called at any time. After `Timeout` the waiter keeps its place; after anything else it
    /// has left the line.
    pub fn retry(&mut self, ticket: Ticket, victims: &mut Victims) -> Outcome<Admitted> {
        let place = self.place_of(ticket).ok_or(Refusal::InvalidArgument)?;
        let waiter = self.line_mut().waiter_mut(place);
        waiter.is_called = false;
        let request = waiter.request;
        let outcome = self.try_from_place(&request, Some(place), victims);
        match outcome {
            // What it was called for may be gone, so what it needs is worked out anew.
            Err(Refusal::Timeout) => self.line_mut().set_predecessor(place, request.predecessor),
            _ => self.leave_line(ticket, false),
        }
        outcome
    }

    /// With `timed_out` it counts as refused. Does nothing for a waiter that has left.
    pub fn leave_line(&mut self, ticket: Ticket, timed_out: bool) {
        let Some(place) = self.place_of(ticket) else {
            return;
        };
        let request = self.line().waiter(place).request;
        self.line_mut().leave(place);
        self.waiters -= 1;
        self.books.complications -= names_an_id(request.predecessor);
        if timed_out {
            // It was valid when it joined.
            _ = self.count_timeout(&request);
        }
    }

    /// A waiter that should retry, and its token. It is not named again until it has.
    ///
    /// Its retry will end its wait, unless the queue changes first, or it is named only because its
    /// `wake_time` has come closer.
    pub fn next_turn(&mut self) -> Option<(Ticket, Word)> {
        if !self.has_waiters() {
            return None;
        }
        let place = self.next_to_call()?;
        let line = self.line_mut();
        line.waiter_mut(place).is_called = true;
        Some((line.ticket(place), line.waiter(place).token))
    }

    fn next_to_call(&mut self) -> Option<Index> {
        let is_asleep = |queue: &Self, place| !queue.line().waiter(place).is_called;
        // Plain entries leave without a word to the line.
        self.line_mut().quota_eased(0);
        let (time, free_weight) = (self.manual_time, self.max_weight - self.weight());
        while let Some(place) = self.line_mut().next_to_review(time, free_weight) {
            if self.review(place) && is_asleep(self, place) {
                return Some(place);
            }
        }
        if let Some((place, true)) = self.whose_turn()
            && is_asleep(self, place)
        {
            return Some(place);
        }
        // Nobody else tells the line of an expiry on the real clock, so the first in line watches.
        if self.settings.manual_clock {
            return None;
        }
        let expiry = self.next_expiry().unwrap_or(u64::MAX);
        let is_closer = expiry < std::mem::replace(&mut self.line_mut().alarm, expiry);
        (self.line().first()).filter(|&first| is_closer && is_asleep(self, first))
    }

    /// Says whether a waiter should retry, whoever has the turn. If not, notes what it waits for.
    fn review(&mut self, place: Index) -> bool {
        let waiter = self.line().waiter(place);
        let mut need = None;
        let should_retry = match self.examine_now(&waiter.request) {
            Err(_) => true,
            Ok(candidate) => match (self.fit_of(&candidate), candidate.predecessor) {
                (Ok(()) | Err(Refusal::Timeout), None) => false,
                (Err(Refusal::Timeout), Some(old)) => {
                    need = Some(self.need_of(&candidate, old));
                    false
                }
                _ => true,
            },
        };
        self.line_mut().set_need(place, need);
        self.line_mut().unpark(place);
        should_retry
    }

    fn need_of(&self, candidate: &Candidate, predecessor: Index) -> Need {
        let more = (candidate.weight).saturating_sub(self.books.weight_of(predecessor));
        let place = candidate.tenant.slot != Some(self.books.slot_of(predecessor));
        let weight = if place { candidate.weight } else { more };
        match candidate.is_within_quota() {
            true => Need::Room(more),
            false => Need::Quota { weight, place },
        }
    }

    /// On the real clock, when the waiter must retry though nobody wakes it. Ask before each sleep.
    pub fn wake_time(&self, ticket: Ticket) -> Option<u64> {
        let place = (self.place_of(ticket)).filter(|_| !self.settings.manual_clock)?;
        let own = Some(self.line().waiter(place).request.expires).filter(|&time| time != 0);
        let watched = (self.line().first() == Some(place)).then(|| self.next_expiry());
        own.into_iter().chain(watched.flatten()).min()
    }

    pub fn waiting_request(&self, ticket: Ticket) -> Option<&Request> {
        (self.place_of(ticket)).map(|place| &self.line().waiter(place).request)
    }

    pub fn set_waiting_payload(&mut self, ticket: Ticket, payload: Word) {
        if let Some(place) = self.place_of(ticket) {
            self.line_mut().waiter_mut(place).request.payload = payload;
        }
    }

    /// Does nothing for a waiter that has no key.
    pub fn set_waiting_key(&mut self, ticket: Ticket, key: u64) {
        if let Some(place) = self.place_of(ticket)
            && self
                .line()
                .waiter(place)
                .request
                .predecessor
                .key()
                .is_some()
        {
            (self.line_mut()).set_predecessor(place, Predecessor::Key(key));
        }
    }

    /// As `reserve`, and so many pushes can then wait with no more memory.
    pub fn reserve_with_line(&mut self, entries: usize, waiters: usize) -> Outcome {
        let had_line = self.books.line.is_some();
        self.use_line()?;
        let mut line = self.books.line.take().expect("it has just been made");
        let outcome = line.reserve(waiters, || self.reserve(entries).map_err(|_| NoMemory));
        self.books.line = (had_line || outcome.is_ok()).then_some(line);
        Ok(outcome?)
    }

    /// Empties the line and counts nothing: for a forked child, in which the waiters do not exist.
    pub fn forget_waiters(&mut self) {
        while let Some(place) = self.books.line.as_deref().and_then(Line::first) {
            self.leave_line(self.line().ticket(place), false);
        }
    }
}
