//! Weighs the worse part of the order without sorting it. A bucket's note on the shelf keeps what its
//! records weigh beyond 1 each, so weighing it again reads neither its rows nor its records.

#![forbid(unsafe_code)]

use super::bucket::Bucket;
use super::middle::Middle;
use super::scan::rows_from;
use super::shelf::NO_NOTE;
use super::{End, Key, Order};
use crate::kernels::slots_of;
use crate::memory::Index;
use std::ops::ControlFlow;

impl Order {
    /// Whether the items worse than the key weigh at least `enough`. A plain one weighs 1. A record's
    /// weight is at least 1, and must not change while it is queued.
    #[inline]
    pub fn worse_weigh_at_least(
        &mut self,
        key: Key,
        enough: u64,
        weight_of: impl Fn(Index) -> u64,
    ) -> bool {
        self.sort_end(End::Worst);
        let mut weight = 0u64;
        for item in self.sorted_items(End::Worst) {
            if weight >= enough || item.key() <= key {
                return weight >= enough;
            }
            weight = weight.saturating_add(item.record().map_or(1, &weight_of));
        }
        weight >= enough
            || !self.is_lone() && self.inner_weigh_at_least(key.next(), enough - weight, &weight_of)
    }

    /// The same for the items from a key on that are not in the worst run.
    #[inline(never)]
    fn inner_weigh_at_least(
        &mut self,
        from: Key,
        enough: u64,
        weight_of: &dyn Fn(Index) -> u64,
    ) -> bool {
        let (level, has_records) = (self.level, self.records.len() > 0);
        let beyond_one = |bucket: &Bucket, rows| {
            let records = slots_of(if has_records { rows } else { 0 })
                .filter_map(|slot| bucket.row(slot).record());
            records.fold(0u64, |sum, index| {
                sum.saturating_add(weight_of(index).saturating_sub(1))
            })
        };
        let weigh_part = |(bucket, rows): (&Bucket, u64)| {
            let rows = rows_from(level, bucket, rows, from);
            beyond_one(bucket, rows).saturating_add(rows.count_ones().into())
        };
        let open =
            [&self.inbox, &self.runs[0].rows].map(|rows| rows.contents().map_or(0, weigh_part));
        let mut weight = open[0].saturating_add(open[1]);
        if let Some(middle) = self.middle.as_deref_mut() {
            middle.forget_marks();
            let Middle { tree, shelf, .. } = middle;
            _ = tree.walk(End::Worst, from, &mut |leaf, _| {
                let (bucket, rows) = shelf.contents(leaf.number);
                let more = if leaf.keys.start < from {
                    weigh_part((bucket, rows))
                } else if !has_records {
                    rows.count_ones().into()
                } else {
                    if shelf.note(leaf.number) == NO_NOTE {
                        shelf.set_note(leaf.number, beyond_one(bucket, rows));
                    }
                    shelf
                        .note(leaf.number)
                        .saturating_add(rows.count_ones().into())
                };
                weight = weight.saturating_add(more);
                if weight < enough {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        }
        weight >= enough
    }
}

impl Middle {
    fn forget_marks(&mut self) {
        if std::mem::take(&mut self.notes_are_marks) {
            _ = self.tree.walk(End::Best, Key::MIN, &mut |leaf, _| {
                self.shelf.set_note(leaf.number, NO_NOTE);
                ControlFlow::Continue(())
            });
        }
    }
}
