//! Empties the inbox into the tree. Whatever finds no memory stays in the inbox, where it is as much a
//! part of the order as anywhere else.

#![forbid(unsafe_code)]

use super::bucket::{FULL, MIN_ROWS};
use super::middle::{Middle, prefetch_records, present};
use super::scan::rows_from;
use super::{End, Key, Order};
use crate::kernels::{self, Column, Keys, SLOTS, Simd, dispatch, lowest, slots_of};
use crate::memory::{Index, NoMemory};

/// The buckets of a tree this tall are fetched ahead: they do not fit the nearer caches.
pub const COLD_HEIGHT: u32 = 3;

/// So many rows may wait for the next flush, by when their full buckets have been fetched.
const MOST_PUT_OFF: u32 = 12;

impl Order {
    /// Leaves room in the inbox, and if `is_urgent` leaves nothing there.
    #[inline(never)]
    pub(super) fn flush(&mut self, is_urgent: bool) -> Result<(), NoMemory> {
        dispatch!(self.level, simd => match self.edge_for_inbox(simd) {
            Some((end, bound)) => self.attach_inbox(end, bound),
            None => self.distribute(simd, is_urgent),
        })
    }

    #[inline(never)]
    fn attach_inbox(&mut self, end: End, bound: Key) -> Result<(), NoMemory> {
        present(&mut self.middle).tree.ensure_room()?;
        let empty = self.new_rows()?;
        let rows = std::mem::replace(&mut self.inbox, empty);
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        tree.attach(self.level, end, bound, shelf.put(rows));
        Ok(())
    }

    /// In ordered traffic the whole inbox lies beyond one end of the tree, and can join it as it is.
    #[inline(always)]
    fn edge_for_inbox<S: Simd>(&self, simd: S) -> Option<(End, Key)> {
        let (Middle { tree, shelf, .. }, (inbox, rows)) =
            (self.middle.as_deref()?, self.inbox.contents()?);
        if tree.is_empty() {
            return Some((End::Worst, Key::MIN));
        }
        if !tree.leads_to_an_edge(simd, inbox.priorities(), rows) {
            return None;
        }
        let sample = inbox.key(rows.trailing_zeros() as usize);
        let leaf = tree.leaf_for(simd, sample)?;
        if leaf.keys.start != Key::MIN && leaf.keys.end != Key::MAX {
            return None;
        }
        let (edge, live) = shelf.contents(leaf.number);
        let (end, outermost) = match rows_from(self.level, edge, live, sample) {
            0 => (End::Worst, leaf.keys.end == Key::MAX),
            worse => (End::Best, leaf.keys.start == Key::MIN && worse == live),
        };
        if !outermost || rows.count_ones().min(live.count_ones()) < MIN_ROWS {
            return None;
        }
        let theirs = edge.outermost(self.level, live, end)?.key();
        let ours = inbox.outermost(self.level, rows, end.other())?.key();
        let (low, high) = if end == End::Worst {
            (theirs, ours)
        } else {
            (ours, theirs)
        };
        (low < high).then_some((end, Key::between(low, high)))
    }

    #[inline(always)]
    fn distribute<S: Simd>(&mut self, simd: S, is_urgent: bool) -> Result<(), NoMemory> {
        let Middle {
            tree,
            shelf,
            put_off,
            ..
        } = present(&mut self.middle);
        let Some((inbox, rows)) = self.inbox.contents() else {
            return Ok(());
        };
        let mut targets = Column([0; SLOTS]);
        tree.route(simd, inbox, rows, &mut targets);
        let (targets, is_cold) = (&mut targets.0, tree.height() >= COLD_HEIGHT);
        let mut due = FULL;
        if !is_cold {
            shelf.distribute::<S, false>(simd, &mut self.inbox, targets, &mut self.records);
        } else {
            shelf.distribute::<S, true>(simd, &mut self.inbox, targets, &mut self.records);
            let waiting = self.inbox.live();
            slots_of(waiting & !*put_off)
                .for_each(|slot| shelf.prefetch_bucket(targets[slot] as Index));
            if !is_urgent && waiting.count_ones() <= MOST_PUT_OFF {
                due = *put_off;
            }
            *put_off = waiting & !due;
        }

        // The rows that are left have met full buckets.
        while let Some((inbox, rows)) = self.inbox.contents()
            && let Some(slot) = slots_of(rows & due).next()
        {
            let waiting = rows & kernels::equal(simd, targets, targets[slot]);
            self.split(simd, inbox.key(slot), waiting, targets)?;
        }
        Ok(())
    }

    /// Splits the full bucket for this key, and gives each part as many as fit of the waiting rows of the
    /// inbox that belong in it.
    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        key: Key,
        waiting: u64,
        targets: &mut Keys,
    ) -> Result<(), NoMemory> {
        present(&mut self.middle).tree.ensure_room()?;
        let mut new = self.new_rows()?;
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        let path = tree
            .path_for(simd, key)
            .expect("the tree has a full bucket");
        let (bucket, live) = shelf.contents(path.leaf.number);
        assert_eq!(live, FULL);
        let (worse, bound) =
            bucket.cut((simd, self.level), live, path.leaf.keys.clone(), Some(key));
        prefetch_records(&self.records, bucket, worse);
        let mut old = shelf.take_out(path.leaf.number);
        new.receive(&mut old, worse, &mut self.records);

        let for_new = self
            .inbox
            .bucket()
            .map_or(0, |inbox| inbox.not_below(simd, waiting, bound));
        for (part, rows) in [(&mut old, waiting ^ for_new), (&mut new, for_new)] {
            let fitting = lowest(rows, part.live().count_zeros());
            part.receive(&mut self.inbox, fitting, &mut self.records);
            slots_of(rows ^ fitting).for_each(|slot| targets[slot] = part.number().into());
        }
        path.split(self.level, [shelf.put(old), shelf.put(new)], bound);
        Ok(())
    }
}
