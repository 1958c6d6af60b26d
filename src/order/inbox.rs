//! Empties the inbox into the tree. Whatever finds no memory stays in the inbox, where it is as much a
//! part of the order as anywhere else.

#![forbid(unsafe_code)]

use super::bucket::{FULL, MIN_ROWS};
use super::middle::{Middle, present};
use super::{End, Key, Order};
use crate::kernels::{self, SLOTS, Simd, dispatch, slots_of};
use crate::memory::{Index, NoMemory};

/// The buckets of a tree this tall are fetched ahead: they do not fit the nearer caches.
pub const COLD_HEIGHT: u32 = 3;

impl Order {
    #[inline(never)]
    pub(super) fn flush(&mut self) -> Result<(), NoMemory> {
        dispatch!(self.level, simd => match self.edge_for_inbox(simd) {
            Some((end, bound)) => {
                present(&mut self.middle).tree.ensure_room()?;
                let empty = self.new_rows()?;
                let rows = std::mem::replace(&mut self.inbox, empty);
                let Middle { tree, shelf, .. } = present(&mut self.middle);
                tree.attach(simd, end, bound, shelf.put(rows));
                Ok(())
            }
            None => self.distribute(simd),
        })
    }

    /// In ordered traffic the whole inbox lies beyond one end of the tree, and can join it as it is.
    #[inline(always)]
    fn edge_for_inbox<S: Simd>(&self, simd: S) -> Option<(End, Key)> {
        let (Middle { tree, shelf, .. }, (inbox, rows)) =
            (self.middle.as_deref()?, self.inbox.contents()?);
        if tree.is_empty() {
            return Some((End::Worst, Key::MIN));
        }
        let sample = inbox.key(rows.trailing_zeros() as usize);
        let leaf = tree.leaf_for(simd, sample)?;
        if leaf.keys.start != Key::MIN && leaf.keys.end != Key::MAX {
            return None;
        }
        let (edge, live) = shelf.contents(leaf.number);
        let (end, outermost) = match edge.from_bound(simd, live, sample) {
            0 => (End::Worst, leaf.keys.end == Key::MAX),
            worse => (End::Best, leaf.keys.start == Key::MIN && worse == live),
        };
        if !outermost || rows.count_ones().min(live.count_ones()) < MIN_ROWS {
            return None;
        }
        let theirs = edge.outermost(simd, live, end)?.key();
        let ours = inbox.outermost(simd, rows, end.other())?.key();
        let (low, high) = if end == End::Worst {
            (theirs, ours)
        } else {
            (ours, theirs)
        };
        let sequence = if low.signed == high.signed {
            high.sequence
        } else {
            0
        };
        (low < high).then_some((end, Key { sequence, ..high }))
    }

    #[inline(always)]
    fn distribute<S: Simd>(&mut self, simd: S) -> Result<(), NoMemory> {
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        let Some((inbox, rows)) = self.inbox.contents() else {
            return Ok(());
        };
        let mut targets = tree.route(simd, inbox.priorities(), rows);
        let is_cold = tree.height() >= COLD_HEIGHT;
        if is_cold {
            slots_of(rows).for_each(|slot| shelf.prefetch_free_slot(targets[slot] as Index));
        }
        let mut waiting = 0;
        for slot in slots_of(rows) {
            let item = inbox.get(slot);
            if tree.needs_exact_route(item.key()) {
                targets[slot] = tree
                    .leaf_for(simd, item.key())
                    .map_or(0, |leaf| leaf.number.into());
            }
            if !shelf.try_add(targets[slot] as Index, item, &mut self.records) {
                waiting |= 1 << slot;
                if is_cold {
                    shelf.prefetch_bucket(targets[slot] as Index);
                }
            }
        }
        self.inbox.toggle(rows ^ waiting);
        self.split_for_waiting(simd, &mut targets)
    }

    /// Places the rows that have met a full bucket.
    #[inline(always)]
    fn split_for_waiting<S: Simd>(
        &mut self,
        simd: S,
        targets: &mut [i64; SLOTS],
    ) -> Result<(), NoMemory> {
        while let Some((inbox, rows)) = self.inbox.contents() {
            let slot = rows.trailing_zeros() as usize;
            let (item, target) = (inbox.get(slot), targets[slot]);
            let shelf = &mut present(&mut self.middle).shelf;
            if shelf.try_add(target as Index, item, &mut self.records) {
                self.inbox.toggle(1 << slot);
                continue;
            }
            assert_eq!(shelf.live(target as Index), FULL);
            let (new, bound) = self.split(simd, item.key())?;
            if let Some(inbox) = self.inbox.bucket() {
                for slot in slots_of(rows & kernels::equal(simd, targets, target)) {
                    let moves = inbox.key(slot) >= bound;
                    targets[slot] = std::hint::select_unpredictable(moves, new.into(), target);
                }
            }
        }
        Ok(())
    }
}
