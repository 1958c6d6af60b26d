//! A run: a bucket at one end of the order, with a list of its slots in sorted order.
//!
//! Items stay in their slots; only the list's bytes shift. A free slot holds the lowest priority,
//! so that a count of the priorities above a new one gives its place in the list.

use super::bucket::{Bucket, MAX_LEN};
use super::{Age, End, Item, Key};
use crate::kernels::{self, GROUP, Level, SLOTS, Simd, first_slots};
use std::ptr::NonNull;

/// The list may end here at most. Taking the worst item moves it up, until `rewind`.
const LIST_END: usize = SLOTS + GROUP - 1;

pub struct Run {
    /// Dangles if the run is absent, which is when it has neither items nor free slots.
    bucket: NonNull<Bucket>,
    free: u64,
    start: u32,
    end: u32,
    /// `list[start..end]` are the slots in use, worst first. A shift runs past the end.
    list: [u8; LIST_END + 1 + SLOTS],
}

impl Run {
    pub const ABSENT: Self = Self {
        bucket: NonNull::dangling(),
        free: 0,
        start: 0,
        end: 0,
        list: [0; _],
    };

    #[inline(always)]
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    #[inline(always)]
    pub fn is_absent(&self) -> bool {
        self.is_empty() && self.free == 0
    }

    /// Makes an absent run of the first `len` items of a bucket.
    ///
    /// # Safety
    /// The bucket must be the run's alone until `unload`.
    pub unsafe fn load(&mut self, level: Level, mut bucket: NonNull<Bucket>, len: usize) {
        self.bucket = bucket;
        self.free = first_slots(MAX_LEN) & !first_slots(len);
        (self.start, self.end) = (0, len as u32);
        // SAFETY: promised by the caller.
        let bucket = unsafe { bucket.as_mut() };
        let list = self.list.first_chunk_mut().expect("the list is longer");
        bucket.sort(level, len, list);
        bucket.priorities[len..].fill(i64::MIN);
    }

    /// Gives up the bucket, if any, and leaves the run absent.
    #[inline]
    pub fn unload(&mut self) -> Option<NonNull<Bucket>> {
        let bucket = (!self.is_absent()).then_some(self.bucket);
        (self.free, self.start, self.end) = (0, 0, 0);
        bucket
    }

    /// # Safety
    /// `relocate` must give a bucket with the same contents, for the run alone.
    pub unsafe fn relocate(&mut self, relocate: &dyn Fn(NonNull<Bucket>) -> NonNull<Bucket>) {
        if !self.is_absent() {
            self.bucket = relocate(self.bucket);
        }
    }

    /// The bucket and its slots in use, worst first, unless there are none.
    #[inline(always)]
    pub fn contents(&self) -> Option<(&Bucket, &[u8])> {
        // SAFETY: a run with items has a bucket, and `start <= end <= LIST_END`.
        (!self.is_empty()).then(|| unsafe {
            let list = self.start as usize..self.end as usize;
            (self.bucket.as_ref(), self.list.get_unchecked(list))
        })
    }

    #[inline(always)]
    fn slot_at(&self, end: End) -> Option<usize> {
        let place = match end {
            End::Best => self.end.wrapping_sub(1),
            End::Worst => self.start,
        };
        // SAFETY: the place is in the list, and a listed slot is below SLOTS.
        (!self.is_empty()).then(|| unsafe {
            let slot = usize::from(*self.list.get_unchecked(place as usize));
            std::hint::assert_unchecked(slot < SLOTS);
            slot
        })
    }

    #[inline(always)]
    pub fn peek(&self, end: End) -> Option<Item> {
        let slot = self.slot_at(end)?;
        // SAFETY: a run with items has a bucket.
        Some(unsafe { self.bucket.as_ref() }.get(slot))
    }

    /// Takes the item at this end, if there is one and `wanted` says so.
    #[inline(always)]
    pub fn pop_if(&mut self, end: End, wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let slot = self.slot_at(end)?;
        // SAFETY: a run with items has a bucket.
        let bucket = unsafe { self.bucket.as_mut() };
        let item = Some(bucket.get(slot)).filter(wanted)?;
        match end {
            End::Best => self.end -= 1,
            End::Worst => self.start += 1,
        }
        self.free |= 1 << slot;
        bucket.priorities[slot] = i64::MIN;
        Some(item)
    }

    /// Fails if the run is absent or full.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, item: Item, age: Age) -> bool {
        let free = self.free;
        if free == 0 {
            return false;
        }
        self.free = free & (free - 1);
        // SAFETY: a run with a free slot has a bucket.
        unsafe { self.enlist(simd, free, free.trailing_zeros() as usize, item, age) };
        true
    }

    /// Puts the newest item in the slot of the worst, which must be worse.
    #[inline(always)]
    pub fn replace_worst<S: Simd>(&mut self, simd: S, item: Item) {
        if let Some(slot) = self.slot_at(End::Worst) {
            // SAFETY: a run with items has a bucket.
            unsafe { self.enlist(simd, self.free, slot, item, Age::Newest) };
            self.start += 1;
        }
    }

    /// Lists the item and stores it in `slot`. `free` is the free slots before that.
    ///
    /// # Safety
    /// The run must have a bucket.
    #[inline(always)]
    unsafe fn enlist<S: Simd>(&mut self, simd: S, free: u64, slot: usize, item: Item, age: Age) {
        if self.end as usize == LIST_END {
            std::hint::cold_path();
            self.rewind();
        }
        // Low slots fill first, so a short run needs only its first group read and shifted.
        // SAFETY: promised by the caller.
        unsafe {
            if free >> GROUP == first_slots(MAX_LEN - GROUP) {
                self.enlist_within::<S, GROUP>(simd, slot, item, age);
            } else {
                self.enlist_within::<S, SLOTS>(simd, slot, item, age);
            }
        }
    }

    /// # Safety
    /// The run must have a bucket, with no item past the first `WIDTH` slots, and the list must end
    /// before LIST_END.
    #[inline(always)]
    unsafe fn enlist_within<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        slot: usize,
        item: Item,
        age: Age,
    ) {
        // SAFETY: promised by the caller.
        let bucket = unsafe { self.bucket.as_mut() };
        let worse = kernels::count_above(simd, &bucket.priorities[..WIDTH], item.key.signed);
        let mut place = self.start as usize + worse;
        if age == Age::Any {
            let is_worse = |slot: &&u8| bucket.get(usize::from(**slot)).key > item.key;
            let rest = self.list[place..self.end as usize].iter();
            place += rest.take_while(is_worse).count();
        }
        bucket.set(slot % SLOTS, item);
        // SAFETY: only slots in use were counted, so `place <= end < LIST_END`, and the list has
        // SLOTS bytes to spare.
        unsafe {
            let at = self.list.as_mut_ptr().add(place);
            let better = at.cast::<[u8; WIDTH]>().read();
            at.add(1).cast::<[u8; WIDTH]>().write(better);
            at.write(slot as u8);
        }
        self.end += 1;
    }

    /// Moves the list back to the start of its array.
    #[inline(always)]
    fn rewind(&mut self) {
        let start = (self.start as usize).min(LIST_END);
        self.list.copy_within(start..start + SLOTS, 0);
        (self.start, self.end) = (0, self.end - self.start);
    }

    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, key: Key) -> Option<usize> {
        let (bucket, _) = self.contents()?;
        bucket.find(simd, first_slots(MAX_LEN) & !self.free, key)
    }

    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, key: Key) -> bool {
        let Some(slot) = self.find(simd, key) else {
            return false;
        };
        let start = self.start as usize;
        let place = start + kernels::position_of(simd, &self.list[start..], slot as u8);
        self.list.copy_within(place + 1..place + 1 + SLOTS, place);
        self.end -= 1;
        self.free |= 1 << slot;
        // SAFETY: a run that had the item has a bucket.
        unsafe { self.bucket.as_mut() }.priorities[slot] = i64::MIN;
        true
    }

    pub fn check_invariants(&self) {
        assert!(self.start <= self.end && self.end as usize <= LIST_END);
        if self.is_absent() {
            return;
        }
        let list = &self.list[self.start as usize..self.end as usize];
        let listed = list.iter().fold(0, |set, slot| set | 1 << slot);
        assert_eq!(listed, first_slots(MAX_LEN) ^ self.free);
        assert_eq!(listed.count_ones() as usize, list.len());
        // SAFETY: the run is not absent.
        let bucket = unsafe { self.bucket.as_ref() };
        assert!(kernels::slots_of(!listed).all(|slot| bucket.priorities[slot] == i64::MIN));
        assert!(list.is_sorted_by(|&a, &b| bucket.get(a.into()).key > bucket.get(b.into()).key));
    }
}
