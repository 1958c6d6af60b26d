//! Queued entries by the address of their payload, for callers that lend it out where it lies.
//!
//! Nothing here reads a payload, since another thread may be writing to one that is on loan.

use super::books::Books;
use super::{Entry, Id, Queue};
use crate::memory::Index;
use crate::order::{End, Key, Order, Record, Row, Word};
use std::ptr::NonNull;

#[derive(Clone, Copy)]
pub struct View {
    /// Its payload is blank.
    pub entry: Entry,
    /// Where the payload is, until the queue changes.
    pub home: NonNull<Word>,
    pub record: Option<Index>,
}

impl View {
    #[inline(always)]
    pub(super) fn of_row(books: &Books, row: Row<'_>, record: Option<&Record>) -> Self {
        match (row.record(), record) {
            (Some(index), Some(record)) => Self::of_record(books, index, record),
            _ => Self {
                entry: Entry::plain(row.key(), Word::default()),
                home: row.word_address(),
                record: None,
            },
        }
    }

    #[inline]
    fn of_record(books: &Books, index: Index, record: &Record) -> Self {
        let entry = books.entry_with(index, record, Word::default());
        Self {
            entry,
            home: record.word_address(),
            record: Some(index),
        }
    }
}

impl Queue {
    /// For the calls that give rows.
    #[inline]
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The row must be this queue's.
    #[inline(always)]
    pub fn view(&self, row: Row<'_>) -> View {
        View::of_row(
            &self.books,
            row,
            row.record().map(|index| self.order.record(index)),
        )
    }

    #[inline]
    pub(super) fn view_record(&self, index: Index) -> View {
        View::of_record(&self.books, index, self.order.record(index))
    }

    /// As `peek`.
    #[inline(always)]
    pub fn view_next(&self) -> Option<View> {
        match self
            .books
            .details
            .as_deref()
            .and_then(|it| it.next_served())
        {
            Some(index) => Some(self.view_record(index)),
            None => self.view_end(End::Best),
        }
    }

    #[inline(always)]
    pub fn view_end(&self, end: End) -> Option<View> {
        Some(self.view(self.order.peek_row(end)?))
    }

    #[inline]
    pub fn view_by_id(&self, id: Id) -> Option<View> {
        Some(self.view_record(self.books.find(&self.order, id)?))
    }

    #[inline]
    pub fn view_by_key(&self, key: u64) -> Option<View> {
        Some(self.view_record(self.books.details.as_deref()?.keys.find(key)?))
    }

    /// The key and the expiry of an entry on view.
    pub fn key_and_expiry(&self, view: &View) -> (Option<u64>, Option<u64>) {
        view.record.map_or((None, None), |index| {
            (self.books.key_of(index), self.books.expiry_of(index))
        })
    }

    /// As `list`.
    #[inline]
    pub fn list_rows<'a>(
        &'a self,
        after: Option<(u64, u64)>,
        max: usize,
        emit: impl FnMut(usize, Row<'a>),
    ) -> usize {
        let from = match after {
            None => None,
            Some((priority, sequence)) if sequence < self.next_sequence => {
                Some(Key::new(priority, sequence + 1))
            }
            Some((u64::MAX, _)) => return 0,
            Some((priority, _)) => Some(Key::new(priority + 1, 0)),
        };
        self.order.list_rows(from, max, emit)
    }
}
