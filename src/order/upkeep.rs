//! The order's memory, and the check of its invariants.

use super::bucket::MIN_ROWS;
use super::middle::{Middle, present};
use super::records::Location;
use super::run::Run;
use super::{End, Key, Order};
use crate::kernels::slots_of;
use crate::memory::{Boxed, NoMemory};
use std::ops::{ControlFlow, Range};

impl Order {
    pub fn bytes(&self) -> usize {
        let of_middle =
            |middle: &Middle| Boxed::<Middle>::BYTES + middle.tree.bytes() + middle.shelf.bytes();
        self.buckets.bytes() + self.records.bytes() + self.middle.as_deref().map_or(0, of_middle)
    }

    /// After this, holding up to `items` items with their records, in the order or in piles, takes no
    /// allocation. If it or `then` fails, the order is left as it was.
    #[cold]
    pub fn reserve(
        &mut self,
        items: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        // Beside the tree's: the runs, the inbox, one for a split, and a pile's first and last page.
        let buckets = items / MIN_ROWS as usize + 7;
        let had_middle = self.middle.is_some();
        self.ensure_middle()?;
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        let reserved = shelf.reserve(buckets, || {
            (self.buckets).reserve(buckets, || {
                self.records.reserve(items, || tree.reserve(buckets, then))
            })
        });
        if reserved.is_err() && !had_middle {
            self.middle = None;
        }
        reserved
    }

    /// Frees spare memory. Allocates nothing.
    #[cold]
    pub fn shrink(&mut self) {
        if self.len == 0 {
            self.clear();
        } else if self.inbox.live() == 0 {
            let inbox = self.inbox.take();
            // SAFETY: the rows were the inbox's.
            unsafe { self.free_rows(inbox) };
        }
        if self.buckets.in_use() == 0 {
            self.middle = None;
        }
        self.records.shrink();
        let [best, worst] = self.runs.each_mut().map(|run| &mut run.rows);
        // SAFETY: between calls, no other buckets are off the shelf. Without one, there is only the first.
        unsafe {
            match self.middle.as_deref_mut() {
                Some(Middle { tree, shelf, .. }) => {
                    tree.shrink();
                    shelf.shrink(&mut self.buckets, [best, worst, &mut self.inbox]);
                }
                None => self.buckets.shrink(|relocate| best.relocate(relocate)),
            }
        }
    }

    pub fn check_invariants(&self) {
        let ([low, high], [best, worst]) = (self.bounds, &self.runs);
        best.check_invariants(End::Best);
        worst.check_invariants(End::Worst);
        if self.is_lone() {
            assert!(self.len == best.len() && worst.is_absent() && self.bounds == [Key::MAX; 2]);
        } else {
            let leaves_no_keys = |run: &Run, is_shut| !run.is_absent() || is_shut;
            assert!(low <= high && self.middle.is_some());
            assert!(
                leaves_no_keys(best, low == Key::MIN) && leaves_no_keys(worst, high == Key::MAX)
            );
        }

        let (mut len, mut recorded) = (0, 0);
        let mut check = |number, (bucket, rows): (&super::Bucket, u64), keys: Range<Key>| {
            for slot in slots_of(rows) {
                assert!(keys.contains(&bucket.key(slot)));
                if let Some(index) = bucket.row(slot).record() {
                    let record = &self.records[index];
                    assert!(record.is_queued() && record.key() == bucket.key(slot));
                    assert!(record.location() == Location::new(number, slot));
                    recorded += 1;
                }
                len += 1;
            }
        };
        for (rows, keys) in
            self.open_rows()
                .into_iter()
                .zip([Key::MIN..low, high..Key::MAX, low..high])
        {
            rows.contents()
                .inspect(|&contents| check(rows.number(), contents, keys));
        }
        if let Some(Middle { tree, shelf, .. }) = self.middle.as_deref() {
            tree.check_invariants();
            assert_eq!(shelf.len(), self.buckets.in_use());
            _ = tree.walk(End::Best, Key::MIN, &mut |leaf, _| {
                let fewest = if tree.height() == 0 { 1 } else { MIN_ROWS };
                assert!(shelf.live(leaf.number).count_ones() >= fewest);
                let keys = leaf.keys.start.max(low)..leaf.keys.end.min(high);
                check(leaf.number, shelf.contents(leaf.number), keys);
                ControlFlow::Continue(())
            });
        }
        let queued = self
            .records
            .filled()
            .filter(|(_, record)| record.is_queued());
        assert_eq!((len, recorded), (self.len, queued.count()));
    }
}
