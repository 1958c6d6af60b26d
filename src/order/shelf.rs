//! Who holds a bucket. It is either out, as [`Rows`], or on the [`Shelf`], where it is found by its
//! number. The shelf's masks lie together, so a cancel or a push to a large queue seldom waits for one.
//!
//! Invariant: a bucket of the pool has at most one holder, and the pool outlives it.

use super::Item;
use super::bucket::{Bucket, FULL, MIN_ROWS};
use super::records::{Location, Records, note_moves};
use crate::kernels::{Keys, SLOTS, Simd, SlotList, slots_of};
use crate::memory::{Heap, Index, NONE, NoMemory, Pool, Relocate, Slab, Slot, prefetch};
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// A bucket that is out, or none. Without a bucket there are no rows, and no room for any.
pub struct Rows {
    bucket: Option<NonNull<Bucket>>,
    /// The slots in use.
    live: u64,
    number: Index,
}

// SAFETY: a bucket has one holder. See `Row::word_address` for its words.
unsafe impl Send for Rows {}
// SAFETY: as above.
unsafe impl Sync for Rows {}

impl Rows {
    pub const ABSENT: Self = Self {
        bucket: None,
        live: 0,
        number: NONE,
    };

    /// # Safety
    /// The bucket must be fresh from a pool that outlives the result, and any shelf that it is put on.
    pub unsafe fn new(bucket: NonNull<Bucket>, number: Index) -> Self {
        Self {
            bucket: Some(bucket),
            live: 0,
            number,
        }
    }

    /// Leaves these rows absent.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::ABSENT)
    }

    pub fn into_bucket(self) -> Option<NonNull<Bucket>> {
        self.bucket
    }

    #[inline]
    pub fn is_absent(&self) -> bool {
        self.bucket.is_none()
    }

    #[inline]
    pub fn live(&self) -> u64 {
        self.live
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.live.count_ones()
    }

    #[inline]
    pub fn number(&self) -> Index {
        self.number
    }

    #[inline]
    pub fn bucket(&self) -> Option<&Bucket> {
        // SAFETY: the invariant.
        self.bucket.map(|bucket| unsafe { bucket.as_ref() })
    }

    #[inline]
    pub fn bucket_mut(&mut self) -> Option<&mut Bucket> {
        // SAFETY: the invariant.
        self.bucket.map(|mut bucket| unsafe { bucket.as_mut() })
    }

    /// The bucket and its slots in use, unless there are none.
    #[inline]
    pub fn contents(&self) -> Option<(&Bucket, u64)> {
        Some((self.bucket().filter(|_| self.live != 0)?, self.live))
    }

    /// The first, or 64 if there is none.
    #[inline]
    pub fn free_slot(&self) -> usize {
        self.live.trailing_ones() as usize
    }

    /// Counts the first free slot as in use.
    #[inline]
    pub fn occupy(&mut self) {
        self.live |= self.live.wrapping_add(1);
    }

    /// Frees slots that are in use, or takes back ones just freed.
    #[inline]
    pub fn toggle(&mut self, slots: u64) {
        self.live ^= slots;
    }

    #[inline]
    pub fn try_add(&mut self, item: Item) -> Option<Location> {
        let (slot, is_full) = (self.free_slot(), self.live == FULL);
        self.bucket_mut().filter(|_| !is_full)?.set(slot, item);
        self.occupy();
        Some(Location::new(self.number, slot))
    }

    pub fn overwrite(&mut self, slot: usize, item: Item) {
        debug_assert!(self.live >> slot & 1 == 1);
        self.bucket_mut()
            .into_iter()
            .for_each(|bucket| bucket.set(slot, item));
    }

    /// Moves rows here, for which there must be room.
    #[inline(always)]
    pub fn receive(&mut self, from: &mut Self, rows: u64, records: &mut Records) {
        debug_assert!(rows & !from.live == 0 && rows.count_ones() <= self.live.count_zeros());
        let (mut free, number) = (!self.live, self.number);
        if let (Some(source), Some(target)) = (from.bucket(), self.bucket_mut()) {
            let mut filled = slots_of(free);
            for slot in slots_of(rows) {
                target.set(free.trailing_zeros() as usize, source.get(slot));
                free &= free.wrapping_sub(1);
            }
            note_moves(records, source, rows, |_| {
                Location::new(number, filled.next().unwrap_or(0))
            });
        }
        (self.live, from.live) = (!free, from.live ^ rows);
    }

    /// # Safety
    /// `relocate` must give a bucket of the same pool with the same contents, for this holder alone.
    pub unsafe fn relocate(&mut self, relocate: Relocate<Bucket>) {
        self.bucket = self.bucket.map(relocate);
    }
}

/// The note of a bucket whose records have changed.
pub const NO_NOTE: u64 = u64::MAX;

#[derive(Clone, Copy, Default)]
struct Place {
    bucket: Option<NonNull<Bucket>>,
    /// Without a bucket: 1 if the place is vacant, or 0 if its bucket is out.
    live: u64,
    /// A word for whoever walks the buckets. It is forgotten when a record comes or goes.
    note: u64,
}

// SAFETY: as for `Rows`. Copies of a place never leave this file.
unsafe impl Send for Place {}
// SAFETY: as above.
unsafe impl Sync for Place {}

impl Slot for Place {
    fn vacate(&mut self, next_vacant: Index) {
        (self.bucket, self.live, self.note) = (None, 1, next_vacant.into());
    }

    fn next_vacant(&self) -> Option<Index> {
        (self.bucket.is_none() && self.live == 1).then_some(self.note as Index)
    }
}

pub struct Shelf(Slab<Place>);

impl Shelf {
    pub fn new(heap: Heap) -> Self {
        Self(Slab::new(heap))
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// How many numbers are in use.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// For a bucket that is out.
    pub fn new_number(&mut self) -> Result<Index, NoMemory> {
        if self.0.next_index()? >= Location::BUCKETS {
            return Err(NoMemory);
        }
        let (number, place) = self.0.occupy();
        *place = Place::default();
        Ok(number)
    }

    pub fn free_number(&mut self, number: Index) {
        self.0.remove(number);
    }

    #[inline]
    pub fn put(&mut self, rows: Rows) -> Index {
        self.0[rows.number] = Place {
            bucket: rows.bucket,
            live: rows.live,
            note: NO_NOTE,
        };
        rows.number
    }

    #[inline]
    pub fn take_out(&mut self, number: Index) -> Rows {
        let Place { bucket, live, .. } = std::mem::take(&mut self.0[number]);
        assert!(bucket.is_some(), "sbpq: a bucket is missing from the shelf");
        Rows {
            bucket,
            live,
            number,
        }
    }

    #[inline]
    pub fn contents(&self, number: Index) -> (&Bucket, u64) {
        let place = &self.0[number];
        let bucket = place.bucket.expect("the bucket is on the shelf");
        // SAFETY: the invariant.
        (unsafe { bucket.as_ref() }, place.live)
    }

    /// Writes a slot, and leaves the mask and the note as they are.
    #[inline]
    pub fn set(&mut self, number: Index, slot: usize, item: Item) {
        let mut bucket = self.0[number].bucket.expect("the bucket is on the shelf");
        // SAFETY: the invariant.
        unsafe { bucket.as_mut() }.set(slot, item);
    }

    #[inline]
    pub fn live(&self, number: Index) -> u64 {
        self.0[number].live
    }

    pub fn free_slots(&mut self, number: Index, slots: u64) {
        let place = &mut self.0[number];
        (place.live, place.note) = (place.live & !slots, NO_NOTE);
    }

    /// Frees a slot of a bucket, which may be the one that is out as `other`. Says whether that has left a
    /// bucket on the shelf thin. Which of the two it is cannot be predicted, so nothing branches on it.
    #[inline(always)]
    pub fn free_slot(&mut self, location: Location, other: &mut Rows) -> bool {
        let (place, is_other) = (
            &mut self.0[location.bucket()],
            location.bucket() == other.number,
        );
        place.note = NO_NOTE;
        let live = select_unpredictable(is_other, &mut other.live, &mut place.live);
        *live &= !(1 << location.slot());
        live.count_ones() < select_unpredictable(is_other, 0, MIN_ROWS)
    }

    #[inline]
    pub fn note(&self, number: Index) -> u64 {
        self.0[number].note
    }

    #[inline]
    pub fn set_note(&mut self, number: Index, note: u64) {
        self.0[number].note = note;
    }

    /// Moves each row to the bucket whose number stands in its slot of `targets`, unless that is full.
    /// Slots are handed out first and written later, so that no load waits for a store's address.
    #[inline(always)]
    pub fn distribute<S: Simd, const IS_COLD: bool>(
        &mut self,
        simd: S,
        from: &mut Rows,
        targets: &Keys,
        records: &mut Records,
    ) {
        let (Some((source, rows)), mut places) = (from.contents(), self.0.elements_mut()) else {
            return;
        };
        let mut buckets = [MaybeUninit::<NonNull<Bucket>>::uninit(); SLOTS];
        let mut slots = SlotList::EMPTY;
        for slot in slots_of(rows) {
            let place = places.at(targets[slot] as Index);
            let bucket = place.bucket.expect("the bucket is on the shelf");
            let (free, live) = (place.live.trailing_ones() as usize, place.live);
            (place.live, place.note) = (live | live.wrapping_add(1), NO_NOTE);
            buckets[slot].write(bucket);
            slots.set(slot, free);
            if IS_COLD {
                Bucket::prefetch_slot(bucket.as_ptr(), free);
            }
        }
        let moved = rows & !slots.places_of(simd, SLOTS);
        for slot in slots_of(moved) {
            // SAFETY: each of the rows has its bucket, for which the invariant holds.
            unsafe { buckets[slot].assume_init().as_mut() }.set(slots.get(slot), source.get(slot));
        }
        note_moves(records, source, moved, |slot| {
            Location::new(targets[slot] as Index, slots.get(slot))
        });
        from.live ^= moved;
    }

    #[inline]
    pub fn prefetch_bucket(&self, number: Index) {
        if let Some(bucket) = self.0.get(number).and_then(|place| place.bucket) {
            prefetch(bucket.as_ptr(), size_of::<Bucket>());
        }
    }

    pub fn reserve(
        &mut self,
        buckets: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        if buckets > Location::BUCKETS as usize {
            return Err(NoMemory);
        }
        self.0.reserve(buckets, then)
    }

    /// Frees spare memory, here and in the pool.
    ///
    /// # Safety
    /// The pool must be that of the buckets, and `out` must be all of them that are not on the shelf.
    pub unsafe fn shrink(&mut self, pool: &mut Pool<Bucket>, mut out: [&mut Rows; 3]) {
        self.0.shrink();
        // SAFETY: each bucket in use is relocated for its one holder.
        unsafe {
            pool.shrink(|relocate| {
                out.iter_mut().for_each(|rows| rows.relocate(relocate));
                for number in 0..self.0.end() {
                    if let Some(place) = self.0.get_mut(number) {
                        place.bucket = place.bucket.map(&mut *relocate);
                    }
                }
            });
        }
    }
}
