//! Takes out the items that a predicate chooses. It is asked about all of them first, and its answers
//! are marked beside the buckets, so a failure or a panic takes out none.

#![forbid(unsafe_code)]

use super::bucket::{Bucket, MIN_ROWS};
use super::middle::{Middle, present};
use super::{End, Key, Order, Pile, Record, Row};
use crate::kernels::slots_of;
use crate::memory::{Index, NoMemory};
use std::ops::ControlFlow;

impl Order {
    /// Retires the chosen records, puts the chosen items on the pile, which must be new, and says how
    /// many there were.
    #[inline]
    pub fn remove_if(
        &mut self,
        mut chosen: impl FnMut(Row<'_>, Option<&Record>) -> bool,
        pile: Option<&mut Pile>,
    ) -> Result<usize, NoMemory> {
        let (records, mut count) = (&self.records, 0);
        let mut mark = |(bucket, rows): (&Bucket, u64)| {
            let marks = slots_of(rows).fold(0, |marks, slot| {
                let row = bucket.row(slot);
                marks | u64::from(chosen(row, row.record().map(|index| &records[index]))) << slot
            });
            count += marks.count_ones() as usize;
            marks
        };
        let open_marks = self
            .open_rows()
            .map(|rows| rows.contents().map_or(0, &mut mark));
        if let Some(middle) = self.middle.as_deref_mut() {
            middle.notes_are_marks = true;
            let Middle { tree, shelf, .. } = middle;
            _ = tree.walk(End::Best, Key::MIN, &mut |leaf, upcoming| {
                shelf.prefetch_bucket(upcoming);
                let marks = mark(shelf.contents(leaf.number));
                shelf.set_note(leaf.number, marks);
                ControlFlow::Continue(())
            });
        }
        self.remove_marked(open_marks, count, pile)?;
        Ok(count)
    }

    #[inline(never)]
    fn remove_marked(
        &mut self,
        open_marks: [u64; 3],
        count: usize,
        mut pile: Option<&mut Pile>,
    ) -> Result<(), NoMemory> {
        if let pages @ 1.. = pile.as_ref().map_or(0, |_| Pile::pages_for(count)) {
            let shelf = &mut present(&mut self.middle).shelf;
            shelf.reserve(shelf.len() + pages, || self.buckets.ensure_spare(pages))?;
        }
        if pile.is_some() || self.records.len() > 0 {
            for (holder, marks) in open_marks.into_iter().enumerate() {
                self.hand_over(marks, &mut pile, |order| order.open_rows()[holder].bucket());
            }
            let mut from = Key::MIN;
            while let Some((number, end)) =
                self.next_leaf(from, |middle, number| middle.shelf.note(number) != 0)
            {
                let marks = present(&mut self.middle).shelf.note(number);
                self.hand_over(marks, &mut pile, |order| {
                    Some(order.middle.as_ref()?.shelf.contents(number).0)
                });
                from = end;
            }
        }

        self.len -= count;
        self.runs[0].remove_all(open_marks[0]);
        self.runs[1].remove_all(open_marks[1]);
        self.inbox.toggle(open_marks[2]);
        if let Some(Middle {
            tree,
            shelf,
            notes_are_marks,
            ..
        }) = self.middle.as_deref_mut()
        {
            _ = tree.walk(End::Best, Key::MIN, &mut |leaf, _| {
                shelf.free_slots(leaf.number, shelf.note(leaf.number));
                ControlFlow::Continue(())
            });
            *notes_are_marks = false;
        }
        self.mend_all();
        Ok(())
    }

    fn hand_over(
        &mut self,
        marks: u64,
        pile: &mut Option<&mut Pile>,
        bucket: impl Fn(&Self) -> Option<&Bucket>,
    ) {
        for slot in slots_of(marks) {
            let item = bucket(self).expect("a marked row has a bucket").get(slot);
            if let Some(index) = item.record() {
                self.records[index].retire();
            }
            if let Some(pile) = pile {
                pile.push(self, item);
            }
        }
    }

    fn mend_all(&mut self) {
        let is_thin = |middle: &Middle, number| middle.shelf.live(number).count_ones() < MIN_ROWS;
        let mut from = Key::MIN;
        while let Some((_, end)) = self.next_leaf(from, is_thin) {
            self.mend(end.previous());
            from = end;
        }
    }

    /// The first wanted bucket that reaches beyond the key, and where its range ends.
    fn next_leaf(
        &self,
        from: Key,
        wanted: impl Fn(&Middle, Index) -> bool,
    ) -> Option<(Index, Key)> {
        let (middle, mut found) = (self.middle.as_deref().filter(|_| from < Key::MAX)?, None);
        _ = middle.tree.walk(End::Best, from, &mut |leaf, _| {
            if !wanted(middle, leaf.number) {
                return ControlFlow::Continue(());
            }
            found = Some((leaf.number, leaf.keys.end));
            ControlFlow::Break(())
        });
        found
    }
}
