//! The ways in which an entry leaves, other than by a pop. None of them needs memory.

use super::{Entry, Id, Outcome, Queue, Reason, Refusal, View};
use crate::memory::{Index, NONE};
use crate::order::{Content, End, Item, Pile, Word};

/// Entries that have left the queue and wait to be dropped.
///
/// Empty it with `Queue::next_victim` after each call that took it, whatever the outcome, and before
/// it goes to another. Only up to 64 plain pushes in a row may share one.
pub struct Victims {
    /// Without callbacks nobody wants them, and they are forgotten at once.
    pub(super) wanted: bool,
    /// First come the records that left from anywhere in the order, linked through themselves.
    first: Index,
    last: Index,
    /// How many at the start of that chain have expired, and which one was replaced.
    expired: usize,
    replaced: Index,
    /// Why the others left.
    reason: Reason,
    /// Then come the items that left from one end.
    pile: Pile,
}

impl Victims {
    #[inline]
    pub fn new(wanted: bool) -> Self {
        Self {
            wanted,
            first: NONE,
            last: NONE,
            expired: 0,
            replaced: NONE,
            reason: Reason::Evicted,
            pile: Pile::new(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first == NONE && self.pile.len() == 0
    }
}

impl Queue {
    #[inline]
    pub fn next_victim(&mut self, victims: &mut Victims) -> Option<(Entry, Reason)> {
        let index = victims.first;
        if index == NONE {
            let item = victims.pile.pop(&mut self.order)?;
            return Some((self.release(item), victims.reason));
        }
        victims.first = self.order.link(index);
        let mut reason = victims.reason;
        if victims.expired > 0 {
            (victims.expired, reason) = (victims.expired - 1, Reason::Expired);
        } else if index == victims.replaced {
            (victims.replaced, reason) = (NONE, Reason::Replaced);
        }
        Some((self.books.release(&mut self.order, index), reason))
    }

    /// Takes the first of the victims of a plain push that has not expired.
    pub fn take_first_evicted(&mut self, victims: &mut Victims) -> Option<Entry> {
        let (mut previous, mut index) = (NONE, victims.first);
        for _ in 0..victims.expired {
            (previous, index) = (index, self.order.link(index));
        }
        if index == NONE {
            let item = victims.pile.pop(&mut self.order)?;
            return Some(self.release(item));
        }
        let next = self.order.link(index);
        match previous {
            NONE => victims.first = next,
            _ => self.order.set_link(previous, next),
        }
        if next == NONE {
            victims.last = previous;
        }
        Some(self.books.release(&mut self.order, index))
    }

    /// The entry of an item that has left the order and the books.
    #[inline]
    fn release(&mut self, item: Item) -> Entry {
        match item.content() {
            Content::Plain(payload) => Entry::plain(item.key(), payload),
            Content::Recorded(index) => self.books.release(&mut self.order, index),
        }
    }

    #[inline]
    fn count_leaving(&mut self, reason: Reason, count: usize) {
        *match reason {
            Reason::Evicted => &mut self.tally.evicted,
            Reason::Cancelled => &mut self.counters.cancelled,
            Reason::Removed => &mut self.counters.removed,
            Reason::Cleared => &mut self.counters.cleared,
            Reason::Expired => &mut self.counters.expired,
            Reason::Replaced => &mut self.counters.replaced,
        } += count as u64;
    }

    /// Makes a victim of a queued record.
    #[inline]
    pub(super) fn drop_recorded(&mut self, index: Index, reason: Reason, victims: &mut Victims) {
        self.order.remove(index);
        self.drop_retired(index, reason, victims);
    }

    /// For a retired record that nobody wants. Gives its weight.
    #[inline(never)]
    fn discard(&mut self, index: Index, reason: Reason) -> u64 {
        self.books.take(&mut self.order, index, Some(reason)).weight
    }

    #[inline]
    pub(super) fn drop_retired(&mut self, index: Index, reason: Reason, victims: &mut Victims) {
        self.count_leaving(reason, 1);
        if !victims.wanted {
            self.discard(index, reason);
            return;
        }
        self.books.leave(&self.order, index, reason);
        self.order.set_link(index, NONE);
        match victims.first {
            NONE => victims.first = index,
            _ => self.order.set_link(victims.last, index),
        }
        victims.last = index;
        match reason {
            Reason::Expired => victims.expired += 1,
            Reason::Replaced => victims.replaced = index,
            _ => victims.reason = reason,
        }
    }

    /// Makes a victim of the entry at one end, and gives its weight.
    #[inline]
    pub(super) fn drop_end(&mut self, end: End, reason: Reason, victims: &mut Victims) -> u64 {
        self.sort_end(end);
        let item = (self.order.pop_sorted_if(end, |_| true)).expect("there is an entry");
        self.count_leaving(reason, 1);
        let weight = match item.content() {
            Content::Plain(_) => 1,
            Content::Recorded(index) if !victims.wanted => return self.discard(index, reason),
            Content::Recorded(index) => self.books.leave(&self.order, index, reason),
        };
        self.add_to_pile(item, reason, victims);
        weight
    }

    /// For an item that has left the order and the books, and has been counted. If nobody wants it,
    /// it must be plain.
    #[inline]
    pub(super) fn add_to_pile(&mut self, item: Item, reason: Reason, victims: &mut Victims) {
        if victims.wanted {
            victims.reason = reason;
            victims.pile.push(&mut self.order, item);
        }
    }

    #[inline(never)]
    pub fn cancel_by_the_rules(&mut self, id: Id) -> Outcome<Entry> {
        let index = self.books.find(&self.order, id).ok_or(Refusal::NotFound)?;
        self.order.remove(index);
        self.count_leaving(Reason::Cancelled, 1);
        Ok(self.books.take(&mut self.order, index, None))
    }

    pub fn clear(&mut self, victims: &mut Victims) {
        if victims.wanted || self.order.records_in_use() > 0 {
            while !self.is_empty() {
                self.drop_end(End::Best, Reason::Cleared, victims);
            }
        }
        self.count_leaving(Reason::Cleared, self.len());
        self.order.clear();
    }

    /// Asks about every entry before it removes any, so that a failure or a panic removes none. Gives
    /// how many it removed.
    pub fn remove_if(
        &mut self,
        mut chosen: impl FnMut(&Entry) -> bool,
        victims: &mut Victims,
    ) -> Outcome<usize> {
        self.remove_viewed_if(
            |view, payload| {
                chosen(&Entry {
                    payload,
                    ..view.entry
                })
            },
            victims,
        )
    }

    /// As `remove_if`. The predicate also gets a copy of the payload, which it may change in its home.
    pub fn remove_viewed_if(
        &mut self,
        mut chosen: impl FnMut(&View, Word) -> bool,
        victims: &mut Victims,
    ) -> Outcome<usize> {
        let has_records = self.order.records_in_use() > 0;
        let count = self.order.remove_if(
            |row, record| {
                let payload = match row.item().content() {
                    Content::Plain(payload) => payload,
                    Content::Recorded(_) => record.expect("it has a record").word(),
                };
                chosen(&View::of_row(&self.books, row, record), payload)
            },
            (victims.wanted || has_records).then_some(&mut victims.pile),
        )?;
        victims.reason = Reason::Removed;
        self.count_leaving(Reason::Removed, count);
        if has_records {
            victims.pile.for_each(&self.order, |item| {
                if let Content::Recorded(index) = item.content() {
                    self.books.leave(&self.order, index, Reason::Removed);
                }
            });
        }
        while !victims.wanted && self.next_victim(victims).is_some() {}
        Ok(count)
    }

    #[cold]
    pub fn remove_tenant(&mut self, tenant: u64, victims: &mut Victims) -> Outcome<usize> {
        if tenant == 0 {
            return self.remove_if(|entry| entry.tenant == 0, victims);
        }
        let account = self.account(tenant);
        for slot in std::iter::repeat_n(account.slot, account.len).flatten() {
            let [first, _] = self.books.details().tenants.slots[slot].entries.ends;
            self.drop_recorded(first, Reason::Removed, victims);
        }
        Ok(account.len)
    }
}
