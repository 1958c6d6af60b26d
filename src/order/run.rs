//! A run: a bucket at one end of the order, whose items lie sorted, best first.
//!
//! Taking an end only narrows the range in use. A new item widens it, downward where it can, unless
//! it extends an end. A full run starts at slot 0, as the tree's buckets do.

use super::bucket::{Bucket, MAX_LEN, MIN_LEN};
use super::{Age, End, Item, Key};
use crate::kernels::{Place, Simd};
use std::ops::Range;
use std::ptr::NonNull;

/// How many items a spill moves. Those that stay keep the next pops from undoing it.
pub const SPILL_LEN: usize = MAX_LEN - MIN_LEN;
/// Stamps this close are a few pushes apart.
const RECENT: u64 = 16;

pub struct Run {
    /// `None` if the run is absent. It then has no items.
    bucket: Option<NonNull<Bucket>>,
    start: usize,
    end: usize,
}

impl Run {
    pub const ABSENT: Self = Self {
        bucket: None,
        start: 0,
        end: 0,
    };

    /// # Safety
    /// The bucket must be the run's alone until `unload`. Its first `len` items must be sorted.
    #[inline(always)]
    pub unsafe fn new(bucket: NonNull<Bucket>, len: usize) -> Self {
        Self {
            bucket: Some(bucket),
            start: 0,
            end: len,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    #[inline(always)]
    pub fn is_absent(&self) -> bool {
        self.bucket.is_none()
    }

    /// Gives up the bucket, if any, and leaves the run absent.
    #[inline(always)]
    pub fn unload(&mut self) -> Option<NonNull<Bucket>> {
        std::mem::replace(self, Self::ABSENT).bucket
    }

    /// # Safety
    /// `relocate` must give a bucket with the same contents, for the run alone.
    pub unsafe fn relocate(&mut self, relocate: &dyn Fn(NonNull<Bucket>) -> NonNull<Bucket>) {
        self.bucket = self.bucket.map(relocate);
    }

    /// The bucket and its slots in use, unless there are none.
    #[inline(always)]
    pub fn contents(&self) -> Option<(&Bucket, Range<usize>)> {
        // SAFETY: a run with items has a bucket, and ends at MAX_LEN at most.
        (!self.is_empty()).then(|| unsafe {
            std::hint::assert_unchecked(self.start < self.end && self.end <= MAX_LEN);
            let bucket = self.bucket.unwrap_unchecked().as_ref();
            (bucket, self.start..self.end)
        })
    }

    #[inline(always)]
    pub fn bucket_mut(&mut self) -> Option<(&mut Bucket, Range<usize>)> {
        // SAFETY: the bucket is the run's alone, and the range lies within it.
        unsafe {
            std::hint::assert_unchecked(self.start <= self.end && self.end <= MAX_LEN);
            Some((self.bucket?.as_mut(), self.start..self.end))
        }
    }

    #[inline(always)]
    pub fn peek(&self, end: End) -> Option<Item> {
        let (bucket, slots) = self.contents()?;
        Some(bucket.get(match end {
            End::Best => slots.start,
            End::Worst => slots.end - 1,
        }))
    }

    /// Takes the item at this end, if there is one and `wanted` says so.
    #[inline(always)]
    pub fn pop_if(&mut self, end: End, wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.peek(end).filter(wanted)?;
        match end {
            End::Best => self.start += 1,
            End::Worst => self.end -= 1,
        }
        Some(item)
    }

    #[inline(always)]
    pub fn undo_pop_worst(&mut self) {
        assert!(!self.is_absent() && self.end < MAX_LEN);
        self.end += 1;
    }

    /// Fails if the run is absent or full. A newest item must not have the highest priority.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, item: Item, age: Age) -> bool {
        let Some((bucket, slots)) = self.bucket_mut() else {
            return false;
        };
        let place = match age {
            Age::Newest => Place::ByKey,
            Age::Any => Place::Before(bucket.first_after(simd, slots.clone(), item.key)),
        };
        if slots.start > 0 {
            bucket.0.insert_downward(simd, slots, place, item.into());
            self.start -= 1;
        } else if slots.end < MAX_LEN {
            bucket.0.insert_upward(simd, slots.end, place, item.into());
            self.end += 1;
        } else {
            return false;
        }
        true
    }

    /// The end that a newest key would become, if it lies beyond one.
    #[inline(always)]
    fn edge_for(&self, key: Key) -> Option<End> {
        if key.signed >= self.peek(End::Worst)?.key.signed {
            return Some(End::Worst);
        }
        (key.signed < self.peek(End::Best)?.key.signed).then_some(End::Best)
    }

    /// Adds a newest item, if it lies beyond an end and the slot there is free.
    #[inline(always)]
    pub fn try_extend(&mut self, item: Item) -> bool {
        let edge = self.edge_for(item.key);
        match (edge, self.bucket_mut()) {
            (Some(End::Worst), Some((bucket, slots))) if slots.end < MAX_LEN => {
                bucket.set(slots.end, item);
                self.end += 1;
            }
            (Some(End::Best), Some((bucket, slots))) if slots.start > 0 => {
                bucket.set(slots.start - 1, item);
                self.start -= 1;
            }
            _ => return false,
        }
        true
    }

    /// Slides the items to suit a key that could not extend the run. Says whether the next may.
    #[inline(never)]
    pub fn make_way_for(&mut self, key: Key) -> bool {
        let edge = self.edge_for(key);
        // Sliding gains a nearly full run too little room. A full one is about to spill.
        if self.len() > MAX_LEN - MIN_LEN / 2 {
            return edge.is_some() && self.len() == MAX_LEN;
        }
        // Other inserts take the fewest steps from slot 0.
        self.leave_room_at(edge.unwrap_or(End::Worst));
        edge.is_some()
    }

    /// Slides the items so that all the free slots lie at this end.
    #[inline(never)]
    fn leave_room_at(&mut self, end: End) {
        if let Some((bucket, slots)) = self.bucket_mut() {
            let start = [MAX_LEN - slots.len(), 0][end as usize];
            bucket.shift(slots.clone(), start);
            (self.start, self.end) = (start, start + slots.len());
        }
    }

    /// The end of a full run that the key is near, if the item there is also recent, as in traffic
    /// that is nearly in order.
    pub fn growing_end(&self, key: Key) -> Option<End> {
        let (bucket, _) = self.contents()?;
        let end = if key > bucket.get(SPILL_LEN).key {
            End::Worst
        } else {
            (key < bucket.get(MIN_LEN).key).then_some(End::Best)?
        };
        (self.peek(end)?.key.stamp.abs_diff(key.stamp) < RECENT).then_some(end)
    }

    /// Keeps a few items at this end of a full run, and moves the others to the start of `to`.
    /// Gives the bound between them.
    pub fn spill(&mut self, end: End, to: &mut Bucket) -> Key {
        let (bucket, _) = self.bucket_mut().expect("the run is full");
        let cut = [MIN_LEN, SPILL_LEN][end as usize];
        let bound = bucket.get(cut).key;
        let (kept, spilled) = match end {
            End::Best => (0..cut, cut..MAX_LEN),
            End::Worst => (cut..MAX_LEN, 0..cut),
        };
        to.copy_from(bucket, spilled, 0);
        (self.start, self.end) = (kept.start, kept.end);
        self.leave_room_at(end);
        bound
    }

    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, key: Key) -> Option<()> {
        let (bucket, slots) = self.bucket_mut()?;
        let slot = bucket.find(simd, slots.clone(), key)?;
        bucket.0.remove(simd, slots, slot);
        self.end -= 1;
        Some(())
    }

    /// See `Bucket::sweep`.
    pub fn sweep(&mut self, take: Option<impl FnMut(Item)>) {
        if let Some((bucket, slots)) = self.bucket_mut() {
            (self.start, self.end) = (0, bucket.sweep(slots, take));
        }
    }

    pub fn check_invariants(&self) {
        assert!(self.start <= self.end && self.end <= MAX_LEN);
        assert!(!self.is_absent() || self.end == 0);
        if let Some((bucket, slots)) = self.contents() {
            let keys = slots.map(|slot| bucket.get(slot).key);
            assert!(keys.is_sorted_by(|a, b| a < b));
        }
    }
}
