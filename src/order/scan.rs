//! Reads the order without changing it, so unsorted buckets are sorted on the stack.

#![forbid(unsafe_code)]

use super::bucket::Bucket;
use super::middle::Middle;
use super::sort::ANY_KEY;
use super::{End, Item, Key, Order, Row};
use crate::kernels::{Level, SlotList, dispatch, slots_of};
use std::ops::{ControlFlow, Range};

/// Some of a bucket's rows, in order, and how many of them have been read.
struct Sorted<'a> {
    bucket: &'a Bucket,
    list: SlotList,
    unread: Range<usize>,
}

impl<'a> Sorted<'a> {
    /// Those of the rows that are not below `from`. All of them must lie in `keys`.
    #[inline]
    fn new(
        level: Level,
        (bucket, mut rows): (&'a Bucket, u64),
        keys: Range<Key>,
        from: Key,
    ) -> Self {
        if from > keys.start {
            rows = rows_from(level, bucket, rows, from);
        }
        let (mut list, unread) = (SlotList::EMPTY, 0..rows.count_ones() as usize);
        bucket.sort(level, rows, keys, false, &mut list);
        Self {
            bucket,
            list,
            unread,
        }
    }

    #[inline]
    fn peek(&self) -> Option<Row<'a>> {
        (!self.unread.is_empty()).then(|| self.bucket.row(self.list.get(self.unread.start)))
    }

    #[inline]
    fn next_below(&mut self, key: Key) -> Option<Row<'a>> {
        let row = self.peek().filter(|row| row.key() < key)?;
        self.unread.start += 1;
        Some(row)
    }
}

#[inline(never)]
pub fn rows_from(level: Level, bucket: &Bucket, rows: u64, from: Key) -> u64 {
    dispatch!(level, simd => bucket.not_below(simd, rows, from))
}

impl Order {
    #[inline]
    pub fn peek(&self, end: End) -> Option<Item> {
        self.peek_row(end).map(Row::item)
    }

    #[inline]
    pub fn peek_row(&self, end: End) -> Option<Row<'_>> {
        self.sorted_row(end).or_else(|| self.peek_unsorted(end))
    }

    #[inline(never)]
    fn peek_unsorted(&self, end: End) -> Option<Row<'_>> {
        let Middle { tree, shelf, .. } = self.middle.as_deref()?;
        let edge = tree.leaf_at(end).map(|leaf| shelf.contents(leaf.number));
        let candidates = [edge, self.inbox.contents()].into_iter().flatten();
        let candidates =
            candidates.filter_map(|(bucket, rows)| bucket.outermost(self.level, rows, end));
        let outermost = match end {
            End::Best => candidates.min_by_key(|row| row.key()),
            End::Worst => candidates.max_by_key(|row| row.key()),
        };
        outermost.or_else(|| self.runs[end.other() as usize].at(0))
    }

    pub fn find_row(&self, key: Key) -> Option<Row<'_>> {
        dispatch!(self.level, simd => {
            let holders = match self.run_for(key) {
                Some(end) => [self.runs[end as usize].rows.contents(), None],
                None => {
                    let Middle { tree, shelf, .. } = self.middle.as_deref()?;
                    let leaf = tree.leaf_for(simd, key);
                    [self.inbox.contents(), leaf.map(|leaf| shelf.contents(leaf.number))]
                }
            };
            for (bucket, rows) in holders.into_iter().flatten() {
                if let Some(row) = bucket.find(simd, rows, key) {
                    return Some(row);
                }
            }
            None
        })
    }

    /// Gives `emit` the first `max` rows from a key on, each with its number, and says how many.
    #[inline]
    pub fn list_rows<'a>(
        &'a self,
        from: Option<Key>,
        max: usize,
        mut emit: impl FnMut(usize, Row<'a>),
    ) -> usize {
        let (from, mut count) = (from.unwrap_or(Key::MIN), 0);
        let mut emit_all = |bucket: &'a Bucket, slots: &[i8]| {
            let (first, slots) = (count, &slots[..slots.len().min(max - count)]);
            for (number, &slot) in (first..).zip(slots) {
                emit(number, bucket.row(slot as usize));
            }
            count += slots.len();
            if count < max {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        _ = self.scan(from, &mut emit_all);
        count
    }

    /// Visits the rows from a key on, in order, as stretches of slots.
    #[inline(never)]
    fn scan<'a>(
        &'a self,
        from: Key,
        visit: &mut dyn FnMut(&'a Bucket, &[i8]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.scan_run(End::Best, from, visit)?;
        if let Some(Middle { tree, shelf, .. }) = self.middle.as_deref() {
            let sort_inbox = |rows| Sorted::new(self.level, rows, ANY_KEY, from);
            let mut inbox = self.inbox.contents().map(sort_inbox);
            tree.walk(End::Best, from, &mut |leaf, upcoming| {
                shelf.prefetch_bucket(upcoming);
                let end = leaf.keys.end;
                let mut rows =
                    Sorted::new(self.level, shelf.contents(leaf.number), leaf.keys, from);
                while let Some(inbox) = &mut inbox
                    && let Some(row) = inbox.next_below(end)
                {
                    let start = rows.unread.start;
                    while rows.next_below(row.key()).is_some() {}
                    visit(rows.bucket, &rows.list.0[start..rows.unread.start])?;
                    visit(inbox.bucket, &inbox.list.0[inbox.unread.start - 1..][..1])?;
                }
                visit(rows.bucket, &rows.list.0[rows.unread])
            })?;
            if let Some(inbox) = inbox {
                visit(inbox.bucket, &inbox.list.0[inbox.unread])?;
            }
        }
        self.scan_run(End::Worst, from, visit)
    }

    fn scan_run<'a>(
        &'a self,
        end: End,
        from: Key,
        visit: &mut dyn FnMut(&'a Bucket, &[i8]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let run = &self.runs[end as usize];
        let Some((bucket, rows)) = run.rows.contents() else {
            return ControlFlow::Continue(());
        };
        let wanted = rows_from(self.level, bucket, rows, from).count_ones() as usize;
        visit(
            bucket,
            &run.best_first(end).0[run.len() - wanted..run.len()],
        )
    }

    /// Visits every item, in no order.
    pub fn for_each(&self, mut visit: impl FnMut(Item)) {
        self.for_each_row(|row| visit(row.item()));
    }

    pub fn for_each_row<'a>(&'a self, mut visit: impl FnMut(Row<'a>)) {
        let mut visit_all = |(bucket, rows): (&'a Bucket, u64)| {
            slots_of(rows).for_each(|slot| visit(bucket.row(slot)));
        };
        (self
            .open_rows()
            .into_iter()
            .filter_map(|rows| rows.contents()))
        .for_each(&mut visit_all);
        if let Some(Middle { tree, shelf, .. }) = self.middle.as_deref() {
            _ = tree.walk(End::Best, Key::MIN, &mut |leaf, upcoming| {
                shelf.prefetch_bucket(upcoming);
                visit_all(shelf.contents(leaf.number));
                ControlFlow::Continue(())
            });
        }
    }
}
