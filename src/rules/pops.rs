//! Pops and peeks. `take_next` chooses every entry that is popped.

use super::{Entry, Outcome, PopRequest, Queue, Refusal, Victims};
use crate::order::{Content, End, Item};

/// Which entry is next.
#[derive(Clone, Copy)]
enum Choice {
    /// The one at this end, if its priority is at most this.
    ByPriority(End, u64),
    InTurn,
}

impl Queue {
    /// As the order's, but it also starts to fetch the details that the next pops will need.
    #[inline(always)]
    pub(super) fn sort_end(&mut self, end: End) {
        if self.order.sort_end(end) && self.books.outgrows_cache() {
            self.prefetch_details(end);
        }
    }

    #[inline(never)]
    fn prefetch_details(&self, end: End) {
        let Some(details) = &self.books.details else {
            return;
        };
        let records = || self.order.sorted_items(end).filter_map(Item::record);
        records().for_each(|index| details.prefetch(index));
        records().for_each(|index| details.prefetch_neighbors(index));
    }

    /// What a pop or a peek says when it finds nothing.
    #[inline]
    fn nothing_to_give(&self) -> Refusal {
        match self.closed && self.is_empty() {
            true => Refusal::Closed,
            false => Refusal::Empty,
        }
    }

    #[inline]
    fn usual_choice(&self) -> Choice {
        match self.settings.fair_pops {
            true => Choice::InTurn,
            false => Choice::ByPriority(End::Best, u64::MAX),
        }
    }

    /// The entry that `pop` would give, if nothing expired first.
    #[inline]
    pub fn peek(&self) -> Outcome<Entry> {
        match self
            .books
            .details
            .as_deref()
            .and_then(|it| it.next_served())
        {
            Some(index) => Ok(self.books.entry_at(&self.order, index)),
            None => self.peek_end(End::Best),
        }
    }

    #[inline]
    pub fn peek_end(&self, end: End) -> Outcome<Entry> {
        let item = self.order.peek(end).ok_or_else(|| self.nothing_to_give())?;
        Ok(self.books.entry(&self.order, item))
    }

    /// Gives `Empty` if there is no such entry, and `TooHeavy` if it weighs more than `max_weight`.
    #[inline(always)] // The choice and the weight are mostly constants.
    fn take_next(&mut self, choice: Choice, max_weight: u64) -> Outcome<Entry> {
        let Choice::ByPriority(end, limit) = choice else {
            return self.take_in_turn(max_weight);
        };
        self.sort_end(end);
        let mut refusal = Refusal::Empty;
        let item = self.order.pop_sorted_if(end, |item| {
            if item.key().priority() > limit {
                return false;
            }
            refusal = Refusal::TooHeavy;
            match item.content() {
                _ if max_weight == u64::MAX => true,
                Content::Plain(_) => max_weight >= 1,
                Content::Recorded(index) => max_weight >= self.books.weight_of(index),
            }
        });
        let item = item.ok_or(refusal)?;
        Ok(match item.content() {
            Content::Plain(payload) => Entry::plain(item.key(), payload),
            Content::Recorded(index) => self.books.take(&mut self.order, index, None),
        })
    }

    #[inline(never)]
    fn take_one_of_many(&mut self, choice: Choice, max_weight: u64) -> Outcome<Entry> {
        self.take_next(choice, max_weight)
    }

    #[inline(never)]
    fn take_in_turn(&mut self, max_weight: u64) -> Outcome<Entry> {
        let details = self.books.details.as_deref_mut().ok_or(Refusal::Empty)?;
        let index = details.next_served().ok_or(Refusal::Empty)?;
        let weight = details.entries[index].weight;
        if weight > max_weight {
            return Err(Refusal::TooHeavy);
        }
        details.fairness.serve(weight);
        self.order.remove(index);
        let entry = self.books.take(&mut self.order, index, None);
        if self.books.outgrows_cache()
            && let Some(next) = self.books.details().next_served()
        {
            self.order.prefetch_record(next);
            self.books.details().prefetch(next);
        }
        Ok(entry)
    }

    /// Gives each entry to `emit` with its number, and says how many there were: at least one.
    #[inline(always)] // As `take_next`.
    fn take_many(
        &mut self,
        choice: Choice,
        (max, mut max_weight): (usize, u64),
        mut emit: impl FnMut(usize, Entry),
    ) -> Outcome<usize> {
        let mut taken = 0;
        if let Choice::ByPriority(End::Best, limit) = choice
            && self.order.records_in_use() == 0
            && max_weight == u64::MAX
        {
            let emit = |at, key, payload| emit(at, Entry::plain(key, payload));
            taken = self.order.pop_plain_up_to(limit, max, emit);
        }
        for count in taken..max {
            let entry = match self.take_one_of_many(choice, max_weight) {
                Ok(entry) => entry,
                Err(refusal) if count == 0 => return Err(refusal),
                Err(_) => return Ok(count),
            };
            // All entries together weigh no more than the highest limit.
            if max_weight != u64::MAX {
                max_weight -= entry.weight;
            }
            emit(count, entry);
        }
        Ok(max)
    }

    #[inline(always)] // The entry is then built where the caller wants it.
    pub fn pop(&mut self, victims: &mut Victims) -> Outcome<Entry> {
        self.pop_one(self.usual_choice(), victims)
    }

    /// Goes by priority, also where pops are fair.
    #[inline]
    pub fn pop_end(&mut self, end: End, victims: &mut Victims) -> Outcome<Entry> {
        self.pop_one(Choice::ByPriority(end, u64::MAX), victims)
    }

    #[inline(always)] // As `take_next`.
    fn pop_one(&mut self, choice: Choice, victims: &mut Victims) -> Outcome<Entry> {
        self.begin(false, victims);
        (self.take_next(choice, u64::MAX)).map_err(|_| self.nothing_to_give())
    }

    #[inline]
    pub fn pop_many(
        &mut self,
        max: usize,
        victims: &mut Victims,
        emit: impl FnMut(usize, Entry),
    ) -> Outcome<usize> {
        if !self.settings.fair_pops || max == 0 {
            return self.pop_up_to(u64::MAX, max, victims, emit);
        }
        self.begin(false, victims);
        (self.take_many(Choice::InTurn, (max, u64::MAX), emit)).map_err(|_| self.nothing_to_give())
    }

    /// Pops up to `max` entries whose priority is at most `limit`, best first.
    #[inline]
    pub fn pop_up_to(
        &mut self,
        limit: u64,
        max: usize,
        victims: &mut Victims,
        emit: impl FnMut(usize, Entry),
    ) -> Outcome<usize> {
        self.begin(false, victims);
        if max == 0 && self.next_due().is_none_or(|priority| priority > limit) {
            return Err(self.nothing_to_give());
        }
        self.take_many(Choice::ByPriority(End::Best, limit), (max, u64::MAX), emit)
            .map_err(|_| self.nothing_to_give())
    }

    /// With no entry it gives `TooHeavy`, `Closed`, or `Empty` where waiting may help.
    pub fn pop_with(
        &mut self,
        request: &PopRequest,
        victims: &mut Victims,
        emit: impl FnMut(usize, Entry),
    ) -> Outcome<usize> {
        if request.max == 0 {
            return Err(Refusal::InvalidArgument);
        }
        let now = self.begin(request.due, victims);
        let choice = match request.due {
            true => Choice::ByPriority(End::Best, now),
            false => self.usual_choice(),
        };
        match self.take_many(choice, (request.max, request.max_weight), emit) {
            Err(Refusal::Empty) if self.closed => Err(Refusal::Closed),
            outcome => outcome,
        }
    }
}
