//! Looking at entries while they stay queued.

use super::{EntryRef, Id, Queue};
use crate::order::{End, Key, Word};
use crate::rules::{self, Queue as Rules};
use arrayvec::ArrayVec;
use std::fmt;
use std::iter::FusedIterator;
use std::ptr::NonNull;

/// How many entries an iterator reads at a time.
const PAGE: usize = 64;

fn home_of(rules: &Rules, entry: &rules::Entry) -> NonNull<Word> {
    let home = rules
        .order()
        .word_at(Key::new(entry.priority, entry.sequence));
    home.expect("the entry is queued")
}

impl<T, K> Queue<T, K> {
    /// # Safety
    /// The entry is queued here.
    #[inline]
    pub(super) unsafe fn lend_queued(&self, entry: &rules::Entry) -> EntryRef<'_, T, K> {
        // SAFETY: the rules cannot change while the queue is borrowed.
        unsafe { self.store.lend(entry, || home_of(&self.rules, entry)) }
    }

    /// The next entry that [`pop`](Self::pop) would give, unless it has expired by then. O(log n).
    #[inline]
    pub fn peek(&self) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the rules show only queued entries.
        Some(unsafe { self.lend_queued(&self.rules.peek().ok()?) })
    }

    #[inline]
    fn peek_end(&self, end: End) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the rules show only queued entries.
        Some(unsafe { self.lend_queued(&self.rules.peek_end(end).ok()?) })
    }

    /// The best entry. Only with fair pops can it differ from [`peek`](Self::peek). O(log n).
    pub fn peek_best(&self) -> Option<EntryRef<'_, T, K>> {
        self.peek_end(End::Best)
    }

    /// The worst entry. O(log n).
    pub fn peek_worst(&self) -> Option<EntryRef<'_, T, K>> {
        self.peek_end(End::Worst)
    }

    /// The entry with this id. O(1).
    #[inline]
    pub fn get(&self, id: Id) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the rules show only queued entries.
        Some(unsafe { self.lend_queued(&self.rules.get(id.get()).ok()?) })
    }

    /// The entry that the rules index under this token.
    #[inline]
    pub(super) fn holder_of(&self, token: u64) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the rules show only queued entries.
        Some(unsafe { self.lend_queued(&self.rules.find(token).ok()?) })
    }

    /// The value of the entry with this id. O(1).
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let entry = self.rules.get(id.get()).ok()?;
        // SAFETY: it is queued, and the whole queue stays borrowed.
        Some(unsafe { self.store.lend_mut(&entry, home_of(&self.rules, &entry)) })
    }

    /// When the entry with this id expires, if it is queued and does.
    pub fn expiry_of(&self, id: Id) -> Option<u64> {
        self.rules.expires_of(id.get())
    }

    /// The entries, best first. Allocates nothing.
    pub fn iter(&self) -> Iter<'_, T, K> {
        Iter {
            queue: self,
            after: None,
            page: ArrayVec::new().into_iter(),
            has_more: true,
        }
    }

    /// The entries past this priority and sequence, which no entry need have: pass those of the last
    /// entry of one page to get the next.
    pub fn iter_after(&self, priority: u64, sequence: u64) -> Iter<'_, T, K> {
        Iter {
            after: Some((priority, sequence)),
            ..self.iter()
        }
    }

    /// Shows each entry, in no promised order, and sooner than [`iter`](Self::iter). Allocates nothing.
    /// O(n).
    pub fn for_each<'q>(&'q self, mut visit: impl FnMut(EntryRef<'q, T, K>)) {
        self.rules.order().for_each_at(|item, home| {
            // SAFETY: it is queued there, and the rules cannot change while the queue is borrowed.
            visit(unsafe { self.store.lend(&self.rules.entry(item), || home) });
        });
    }
}

/// The entries of a queue, best first. [`Queue::iter`] makes one.
pub struct Iter<'q, T, K = super::NoKey> {
    queue: &'q Queue<T, K>,
    /// The priority and sequence of the last entry read.
    after: Option<(u64, u64)>,
    page: arrayvec::IntoIter<rules::Entry, PAGE>,
    has_more: bool,
}

impl<'q, T, K> Iterator for Iter<'q, T, K> {
    type Item = EntryRef<'q, T, K>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.len() == 0 && self.has_more {
            let mut page = ArrayVec::new();
            self.queue
                .rules
                .list(self.after, PAGE, |_, entry| page.push(entry));
            self.after = page.last().map(|last| (last.priority, last.sequence));
            self.has_more = page.is_full();
            self.page = page.into_iter();
        }
        // SAFETY: it was queued when the page was read, and the queue has been borrowed since.
        Some(unsafe { self.queue.lend_queued(&self.page.next()?) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.page.len(), Some(self.queue.len()))
    }
}

impl<T, K> FusedIterator for Iter<'_, T, K> {}

impl<T, K> Clone for Iter<'_, T, K> {
    fn clone(&self) -> Self {
        Self {
            page: self.page.clone(),
            ..*self
        }
    }
}

impl<T: fmt::Debug, K: fmt::Debug> fmt::Debug for Iter<'_, T, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.clone()).finish()
    }
}
