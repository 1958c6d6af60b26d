//! Records: for the items that must be found without their key. A queued one knows where its row is,
//! so taking it out needs no search.

use super::bucket::Bucket;
use super::{Item, Key, Word};
use crate::kernels::{SLOTS, slots_of};
use crate::memory::{Index, NONE, Slab, Slot};
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// A bucket's number and a slot in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(u32);

impl Location {
    /// Bucket numbers are below this.
    pub const BUCKETS: Index = NONE / SLOTS as Index;

    #[inline]
    pub fn new(bucket: Index, slot: usize) -> Self {
        Self(bucket * SLOTS as Index + slot as Index)
    }

    #[inline]
    pub fn bucket(self) -> Index {
        self.0 / SLOTS as Index
    }

    #[inline]
    pub fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }
}

/// No item has this sequence.
const VACANT: u64 = u64::MAX - 1;

/// Half a cache line. It is queued, or retired until its owner releases it, or vacant.
pub struct Record {
    signed: i64,
    /// The sequence, above a bit that says that the record is queued.
    stamp: u64,
    word: UnsafeCell<Word>,
    /// A queued record's `Location`, and any other's link to the next of its list.
    place: u32,
    /// The owner's.
    pub tag: u32,
}

// SAFETY: whoever writes through `word_address` must keep other threads from reading the word.
unsafe impl Sync for Record {}

impl Record {
    #[inline]
    pub(super) fn new(key: Key, word: Word, tag: u32, location: Location) -> Self {
        Self {
            signed: key.signed,
            stamp: key.sequence << 1 | 1,
            word: UnsafeCell::new(word),
            place: location.0,
            tag,
        }
    }

    #[inline]
    pub fn key(&self) -> Key {
        Key {
            signed: self.signed,
            sequence: self.stamp >> 1,
        }
    }

    #[inline]
    pub fn word(&self) -> Word {
        // SAFETY: whoever writes through `word_address` must keep this call away.
        unsafe { *self.word.get() }
    }

    /// As [`super::Row::word_address`].
    #[inline]
    pub fn word_address(&self) -> NonNull<Word> {
        NonNull::from(&self.word).cast()
    }

    #[inline]
    pub fn is_queued(&self) -> bool {
        self.stamp & 1 == 1
    }

    #[inline]
    pub(super) fn is_retired(&self) -> bool {
        !self.is_queued() && self.stamp != VACANT
    }

    #[inline]
    pub(super) fn location(&self) -> Location {
        Location(self.place)
    }

    #[inline]
    pub(super) fn requeue(&mut self, key: Key, location: Location) {
        (self.signed, self.stamp, self.place) = (key.signed, key.sequence << 1 | 1, location.0);
    }

    #[inline]
    pub(super) fn retire(&mut self) {
        self.stamp &= !1;
    }

    #[inline]
    pub(super) fn link(&self) -> Index {
        self.place
    }

    #[inline]
    pub(super) fn set_link(&mut self, next: Index) {
        self.place = next;
    }
}

impl Clone for Record {
    #[inline]
    fn clone(&self) -> Self {
        let word = UnsafeCell::new(self.word());
        Self { word, ..*self }
    }
}

impl Default for Record {
    fn default() -> Self {
        Self {
            signed: 0,
            stamp: VACANT,
            word: UnsafeCell::default(),
            place: NONE,
            tag: 0,
        }
    }
}

impl Slot for Record {
    #[inline]
    fn vacate(&mut self, next_vacant: Index) {
        (self.stamp, self.place) = (VACANT, next_vacant);
    }

    #[inline]
    fn next_vacant(&self) -> Option<Index> {
        (self.stamp == VACANT).then_some(self.place)
    }
}

pub type Records = Slab<Record>;

/// Tells an item's record, if it has one, where its row now is.
#[inline]
pub fn note_move(records: &mut Records, item: Item, to: Location) {
    if let Some(index) = item.record() {
        records[index].place = to.0;
    }
}

/// The same for many rows of a bucket, which have gone where `to` says.
#[inline(always)]
pub fn note_moves(
    records: &mut Records,
    from: &Bucket,
    rows: u64,
    mut to: impl FnMut(usize) -> Location,
) {
    if records.len() > 0 {
        let mut records = records.elements_mut();
        for slot in slots_of(rows) {
            let location = to(slot);
            if let Some(index) = from.row(slot).record() {
                records.at(index).place = location.0;
            }
        }
    }
}
