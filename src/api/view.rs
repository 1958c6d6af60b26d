//! Looking at entries while they stay queued.

use super::{EntryRef, Id, Queue};
use crate::order::{End, Row};
use crate::rules::View;
use arrayvec::ArrayVec;
use std::fmt;
use std::iter::FusedIterator;

/// The most entries that an iterator reads at a time.
const PAGE: usize = 64;

impl<T, K> Queue<T, K> {
    /// # Safety
    /// The view is from this queue's rules, and they have not changed since.
    #[inline(always)]
    unsafe fn lend(&self, view: View) -> EntryRef<'_, T, K> {
        // SAFETY: nor can they while the queue is borrowed.
        unsafe { self.store.lend(&view) }
    }

    /// The next entry that [`pop`](Self::pop) would give, unless it has expired by then. O(log n).
    #[inline(always)] // With the views beneath it: Python peeks before each pop.
    pub fn peek(&self) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the view is fresh.
        Some(unsafe { self.lend(self.rules.view_next()?) })
    }

    /// The best entry. Only with fair pops can it differ from [`peek`](Self::peek). O(log n).
    #[inline]
    pub fn peek_best(&self) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the view is fresh.
        Some(unsafe { self.lend(self.rules.view_end(End::Best)?) })
    }

    /// The worst entry. O(log n).
    #[inline]
    pub fn peek_worst(&self) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the view is fresh.
        Some(unsafe { self.lend(self.rules.view_end(End::Worst)?) })
    }

    /// The entry with this id. O(1).
    #[inline]
    pub fn get(&self, id: Id) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the view is fresh.
        Some(unsafe { self.lend(self.rules.view_by_id(id.get())?) })
    }

    /// The entry that the rules index under this token.
    #[inline]
    pub(super) fn holder_of(&self, token: u64) -> Option<EntryRef<'_, T, K>> {
        // SAFETY: the view is fresh.
        Some(unsafe { self.lend(self.rules.view_by_key(token)?) })
    }

    /// The value of the entry with this id. O(1).
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let view = self.rules.view_by_id(id.get())?;
        // SAFETY: the view is fresh, and the whole queue stays borrowed.
        Some(unsafe { self.store.lend_mut(&view) })
    }

    /// Shows each entry, best first, with its token and its expiry.
    pub(super) fn for_each_in_order<'q>(
        &'q self,
        mut visit: impl FnMut(EntryRef<'q, T, K>, (Option<u64>, Option<u64>)),
    ) {
        self.rules.list_rows(None, usize::MAX, |_, row| {
            let view = self.rules.view(row);
            // SAFETY: the view is fresh.
            visit(unsafe { self.lend(view) }, self.rules.key_and_expiry(&view));
        });
    }

    /// When the entry with this id expires, if it is queued and does.
    pub fn expiry_of(&self, id: Id) -> Option<u64> {
        self.rules.expires_of(id.get())
    }

    /// The entries, best first. Allocates nothing.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T, K> {
        Iter {
            queue: self,
            after: None,
            page: ArrayVec::new(),
            read: 0,
            page_len: 1,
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
        // SAFETY: each view is fresh.
        self.rules
            .order()
            .for_each_row(|row| visit(unsafe { self.lend(self.rules.view(row)) }));
    }
}

/// The entries of a queue, best first. [`Queue::iter`] makes one.
pub struct Iter<'q, T, K = super::NoKey> {
    queue: &'q Queue<T, K>,
    /// The priority and sequence of the last entry read.
    after: Option<(u64, u64)>,
    page: ArrayVec<Row<'q>, PAGE>,
    /// How many of the page have been given.
    read: usize,
    /// How many were asked for last. It starts small, since many callers stop after a few.
    page_len: usize,
    has_more: bool,
}

// SAFETY: it is a shared borrow of the queue, whose rows it holds.
unsafe impl<T: Sync, K: Sync> Send for Iter<'_, T, K> {}
// SAFETY: the same.
unsafe impl<T: Sync, K: Sync> Sync for Iter<'_, T, K> {}

impl<T, K> Iter<'_, T, K> {
    #[inline(never)]
    fn turn_page(&mut self) {
        let page = &mut self.page;
        page.clear();
        self.page_len = (self.page_len * 4).min(PAGE);
        self.queue
            .rules
            .list_rows(self.after, self.page_len, |_, row| page.push(row));
        self.after = page
            .last()
            .map(|row| (row.key().priority(), row.key().sequence()));
        self.has_more = page.len() == self.page_len;
        self.read = 0;
    }
}

impl<'q, T, K> Iterator for Iter<'q, T, K> {
    type Item = EntryRef<'q, T, K>;

    #[inline(always)] // The entry then stays in registers.
    fn next(&mut self) -> Option<Self::Item> {
        if self.read == self.page.len() && self.has_more {
            self.turn_page();
        }
        let row = *self.page.get(self.read)?;
        self.read += 1;
        // SAFETY: the queue has been borrowed since the row was read.
        Some(unsafe { self.queue.lend(self.queue.rules.view(row)) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.page.len() - self.read, Some(self.queue.len()))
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
