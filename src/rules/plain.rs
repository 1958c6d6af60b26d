//! Shortcuts for plain entries. Each settles the common case from two cached limits, or changes
//! nothing and leaves the call to the full rules.

use super::{Entry, Outcome, Queue, Reason, Refusal, Request, Victims};
use crate::kernels::Simd;
use crate::order::{Content, Displacement, End, Item, Key, Order, Word};

pub enum Shortcut {
    Admitted,
    /// Admitted, in place of this plain entry.
    Evicted(Key, Word),
    /// For lack of room, and counted.
    Refused,
    Undecided,
}

impl Queue {
    /// A plain push at this priority or above is sure to be refused for lack of room, for as long as
    /// only plain pushes change the queue.
    #[inline]
    pub fn refusal_threshold(&self) -> Option<u64> {
        if self.len() != self.plain_full {
            return None;
        }
        Some(self.order.peek_sorted(End::Worst)?.key().priority())
    }

    /// Whether plain pushes take entries only from the worst end. Only then may they share `Victims`,
    /// which would otherwise mix up the order and the reasons of their drops.
    #[inline]
    pub fn evicts_only_the_worst(&self) -> bool {
        !self.settings.sorts_tenants() && self.books.expiring == 0
    }

    /// Counts a push whose expiry had been reached at time 0, which no request can express.
    pub fn count_expired_push(&mut self) {
        self.counters.rejected_expired += 1;
    }

    /// Counts plain pushes that were at or above the threshold.
    #[inline]
    pub fn count_refused(&mut self, pushes: u64) {
        self.tally.rejected_full += pushes;
    }

    #[inline(always)] // For the token.
    pub fn try_push_plain<S: Simd>(&mut self, simd: S, priority: u64, word: Word) -> Shortcut {
        match self.has_plain_room() {
            true => self.try_push_into(simd, priority, word),
            false => self.try_push_when_full(simd, priority, word),
        }
    }

    #[inline]
    pub fn has_plain_room(&self) -> bool {
        self.len() < self.plain_room
    }

    /// `try_push_plain` where there is room.
    #[inline(always)] // For the token.
    pub fn try_push_into<S: Simd>(&mut self, simd: S, priority: u64, word: Word) -> Shortcut {
        debug_assert!(self.has_plain_room());
        let key = Key::new(priority, self.next_sequence);
        let is_inserted = self.order.try_insert(simd, key, word);
        self.count_plain_push(is_inserted)
    }

    /// Says whether it has admitted the entry, which it does only in the very cheapest cases.
    #[inline(always)] // For the token.
    pub fn try_push_cheaply<S: Simd>(&mut self, simd: S, priority: u64, word: Word) -> bool {
        let key = Key::new(priority, self.next_sequence);
        let is_inserted = self.has_plain_room() && self.order.try_insert_cheaply(simd, key, word);
        matches!(self.count_plain_push(is_inserted), Shortcut::Admitted)
    }

    #[inline(always)] // As its callers.
    fn count_plain_push(&mut self, is_inserted: bool) -> Shortcut {
        if !is_inserted {
            return Shortcut::Undecided;
        }
        self.next_sequence += 1;
        self.count_admission();
        Shortcut::Admitted
    }

    /// `try_push_plain` where there is none.
    #[inline(always)] // For the token.
    pub fn try_push_when_full<S: Simd>(&mut self, simd: S, priority: u64, word: Word) -> Shortcut {
        self.try_displace_by(
            priority,
            #[inline(always)]
            |order, key| order.try_displace(simd, key, word),
        )
    }

    #[inline(always)] // For the token.
    fn try_displace_by(
        &mut self,
        priority: u64,
        displace: impl FnOnce(&mut Order, Key) -> Displacement,
    ) -> Shortcut {
        if self.len() != self.plain_full {
            return Shortcut::Undecided;
        }
        let key = Key::new(priority, self.next_sequence);
        match displace(&mut self.order, key) {
            Displacement::Done(key, word) => {
                self.next_sequence += 1;
                self.tally.admitted += 1;
                self.tally.evicted += 1;
                Shortcut::Evicted(key, word)
            }
            Displacement::NotBetter => {
                self.count_refused(1);
                Shortcut::Refused
            }
            Displacement::Undecided => Shortcut::Undecided,
        }
    }

    /// Every few dozen pushes, a shortcut is undecided only because the order has work to do. This has
    /// it done, and tries again.
    #[inline(never)]
    pub fn retry_push_plain(&mut self, priority: u64, word: Word) -> Shortcut {
        if self.has_plain_room() {
            self.order.make_way(priority);
        } else if self.len() != self.plain_full {
            return Shortcut::Undecided;
        } else if self.refusal_threshold().is_none() {
            self.sort_end(End::Worst);
        } else if self.order.records_in_use() == 0 {
            self.order.make_way(priority);
        }
        self.try_push_plain_on_any_level(priority, word)
    }

    /// For callers that are not compiled for a level.
    #[inline]
    pub fn try_push_plain_on_any_level(&mut self, priority: u64, word: Word) -> Shortcut {
        if !self.has_plain_room() {
            return self.try_push_when_full_on_any_level(priority, word);
        }
        let key = Key::new(priority, self.next_sequence);
        let is_inserted = self.order.try_insert_on_any_level(key, word);
        self.count_plain_push(is_inserted)
    }

    #[inline(never)]
    fn try_push_when_full_on_any_level(&mut self, priority: u64, word: Word) -> Shortcut {
        self.try_displace_by(priority, |order, key| {
            order.try_displace_on_any_level(key, word)
        })
    }

    /// Says whether it has admitted the entry, which it does only where there is room.
    #[inline]
    pub(super) fn try_push_into_room(&mut self, priority: u64, word: Word) -> bool {
        self.len() < self.plain_room
            && matches!(
                self.try_push_plain_on_any_level(priority, word),
                Shortcut::Admitted
            )
    }

    /// What a plain push would give, if that is plain to see. A refusal is counted.
    #[inline]
    pub(super) fn screen_plain(&mut self, priority: u64) -> Option<Outcome> {
        if self.len() < self.plain_room || priority < self.refusal_threshold()? {
            return Some(Ok(()));
        }
        self.count_refused(1);
        Some(Err(Refusal::Full))
    }

    /// Does what a shortcut has left to do.
    #[inline]
    pub fn finish_plain_push(
        &mut self,
        shortcut: Shortcut,
        priority: u64,
        payload: Word,
        victims: &mut Victims,
    ) -> Outcome {
        let shortcut = match shortcut {
            Shortcut::Undecided => self.retry_push_plain(priority, payload),
            decided => decided,
        };
        match shortcut {
            Shortcut::Admitted => Ok(()),
            Shortcut::Evicted(key, word) => {
                self.add_to_pile(Item::plain(key, word), Reason::Evicted, victims);
                Ok(())
            }
            Shortcut::Refused => Err(Refusal::Full),
            Shortcut::Undecided => {
                (self.push(&Request::plain(priority, payload), victims)).map(drop)
            }
        }
    }

    /// What `peek` or `peek_end` gives, if that is a plain entry and its end is sorted.
    #[inline]
    pub fn try_peek_plain(&self, end: End) -> Option<Entry> {
        let item = self.order.peek_sorted(end)?;
        match item.content() {
            Content::Plain(payload) => Some(Entry::plain(item.key(), payload)),
            Content::Recorded(_) => None,
        }
    }

    /// A queue with fair pops has no plain entries, so `End::Best` does for `pop`.
    #[inline(always)] // The entry then stays in registers.
    pub fn try_pop_plain(&mut self, end: End) -> Option<Entry> {
        if self.books.expiring > 0 {
            return None;
        }
        let is_plain = |item: &Item| matches!(item.content(), Content::Plain(_));
        let item = self.order.pop_sorted_if(end, is_plain)?;
        match item.content() {
            Content::Plain(payload) => Some(Entry::plain(item.key(), payload)),
            Content::Recorded(_) => None,
        }
    }
}
