//! A run: a bucket at one end of the order, whose items lie sorted, best first.
//!
//! Taking an end only narrows the range in use. A new item widens it downward where it can, so a
//! full run starts at slot 0, as the tree's buckets do.

use super::bucket::{Bucket, MAX_LEN};
use super::{Age, End, Item, Key};
use crate::kernels::{Place, Simd};
use std::ops::Range;
use std::ptr::NonNull;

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
