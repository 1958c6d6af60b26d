//! Shortcuts for entries that have an id and nothing more. Each settles the common case without the
//! books, or changes nothing and leaves the call to the full rules.

use super::books::{id_only_entry, own_id, record_with_own_id};
use super::{Admitted, Entry, Id, Outcome, Queue};
use crate::kernels::Simd;
use crate::memory::Index;
use crate::order::{Age, Content, End, Item, Key, Order, Word};

impl Queue {
    #[inline(always)] // For the token.
    pub fn try_push_with_id<S: Simd>(
        &mut self,
        simd: S,
        priority: u64,
        word: Word,
    ) -> Option<Admitted> {
        self.try_push_with_id_by(
            priority,
            #[inline(always)]
            |order, key, tag| order.try_insert_recorded(simd, key, word, tag),
        )
    }

    /// For callers that are not compiled for a level.
    #[inline]
    pub fn try_push_with_id_on_any_level(&mut self, priority: u64, word: Word) -> Option<Admitted> {
        self.try_push_with_id_by(priority, |order, key, tag| {
            order.insert_recorded(key, word, tag, Age::Newest).ok()
        })
    }

    #[inline(always)] // For the token.
    fn try_push_with_id_by(
        &mut self,
        priority: u64,
        insert: impl FnOnce(&mut Order, Key, u32) -> Option<Index>,
    ) -> Option<Admitted> {
        if !self.has_plain_room() {
            return None;
        }
        let (sequence, tag) = (self.next_sequence, self.next_tag);
        let index = insert(&mut self.order, Key::new(priority, sequence), tag)?;
        (self.next_sequence, self.next_tag) = (sequence + 1, tag.wrapping_add(1));
        self.count_admission();
        let id = own_id(index, tag);
        Some(Admitted { sequence, id })
    }

    /// Pops a plain entry, or one with only an id.
    #[inline(always)] // The entry then stays in registers.
    pub fn try_pop_bare(&mut self, end: End) -> Option<Entry> {
        if self.books.expiring > 0 {
            return None;
        }
        let is_bare = |item: &Item| item.record().is_none() || self.books.complications == 0;
        let item = self.order.pop_sorted_if(end, is_bare)?;
        Some(match item.content() {
            Content::Plain(payload) => Entry::plain(item.key(), payload),
            Content::Recorded(index) => id_only_entry(index, &self.order.release(index)),
        })
    }

    /// As `try_pop_bare` for the best entry. `Some(None)` says that its priority is above the limit.
    #[inline(always)] // The entry then stays in registers.
    pub fn try_pop_bare_up_to(&mut self, limit: u64) -> Option<Option<Entry>> {
        if self.order.peek_sorted(End::Best)?.key().priority() > limit {
            return (self.books.expiring == 0).then_some(None);
        }
        self.try_pop_bare(End::Best).map(Some)
    }

    /// For callers that are not compiled for a level.
    #[inline]
    pub fn cancel(&mut self, id: Id) -> Outcome<Entry> {
        let own = record_with_own_id(&self.order, id).filter(|_| self.books.complications == 0);
        let Some((index, _)) = own else {
            return self.cancel_by_the_rules(id);
        };
        self.order.remove(index);
        self.counters.cancelled += 1;
        Ok(id_only_entry(index, &self.order.release(index)))
    }

    #[inline(always)] // For the token.
    pub fn try_cancel_bare_with<S: Simd>(&mut self, simd: S, id: Id) -> Option<Entry> {
        if self.books.complications > 0 {
            return None;
        }
        let (index, _) = record_with_own_id(&self.order, id)?;
        let record = self.order.take(simd, index)?;
        self.counters.cancelled += 1;
        Some(id_only_entry(index, &record))
    }

    /// Says whether it has moved the entry, as `reprioritize` with `Move::default()` would.
    #[inline(always)] // For the token.
    pub fn try_reprioritize<S: Simd>(&mut self, simd: S, id: Id, priority: u64) -> bool {
        let Some((index, record)) = record_with_own_id(&self.order, id) else {
            return false;
        };
        let key = Key::new(priority, self.next_sequence);
        let has_moved = self.books.complications == 0
            && record.key().priority() != priority
            && self.order.try_move_to(simd, index, key);
        if has_moved {
            self.next_sequence += 1;
            self.counters.reprioritized += 1;
        }
        has_moved
    }
}
