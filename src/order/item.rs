//! What the order holds, and what it sorts by.

use crate::memory::Index;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// Sorted by priority, then by sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, PartialOrd, Ord)]
pub struct Key {
    /// The priority with its top bit flipped, which sorts the same under a signed compare.
    pub(super) signed: i64,
    pub(super) sequence: u64,
}

impl Key {
    pub const MIN: Self = Self::new(0, 0);
    /// Above every item's key: an item's sequence is below `2^63 - 1`.
    pub const MAX: Self = Self::new(u64::MAX, u64::MAX);

    #[inline]
    pub const fn new(priority: u64, sequence: u64) -> Self {
        let signed = priority as i64 ^ i64::MIN;
        Self { signed, sequence }
    }

    #[inline]
    pub fn priority(self) -> u64 {
        (self.signed ^ i64::MIN) as u64
    }

    #[inline]
    pub fn sequence(self) -> u64 {
        self.sequence
    }

    /// A bound above one key and not above a higher one, with no sequence if that can be helped.
    pub(super) fn between(low: Self, high: Self) -> Self {
        let sequence = if low.signed == high.signed {
            high.sequence
        } else {
            0
        };
        Self { sequence, ..high }
    }

    /// The highest key below this one, which must not be `MIN`.
    pub(super) fn previous(self) -> Self {
        let (sequence, borrow) = self.sequence.overflowing_sub(1);
        let signed = self.signed - i64::from(borrow);
        Self { signed, sequence }
    }

    /// The lowest key above an item's.
    pub(super) fn next(self) -> Self {
        let sequence = self.sequence.saturating_add(1);
        Self { sequence, ..self }
    }
}

/// A payload: carried beside a key, and never looked at. Any of its bytes may be uninitialized.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Word(MaybeUninit<*mut c_void>);

// SAFETY: a word is only bits. Whoever reads through it needs `unsafe`, and answers for the thread.
unsafe impl Send for Word {}
// SAFETY: as above.
unsafe impl Sync for Word {}

impl Word {
    #[inline]
    pub const fn from_pointer(pointer: *mut c_void) -> Self {
        Self(MaybeUninit::new(pointer))
    }

    /// # Safety
    /// The word must have been made from a pointer.
    #[inline]
    pub unsafe fn pointer(self) -> *mut c_void {
        // SAFETY: promised by the caller.
        unsafe { self.0.assume_init() }
    }

    #[inline]
    pub const fn from_bits(bits: MaybeUninit<*mut c_void>) -> Self {
        Self(bits)
    }

    #[inline]
    pub fn bits(self) -> MaybeUninit<*mut c_void> {
        self.0
    }
}

impl Default for Word {
    #[inline]
    fn default() -> Self {
        Self::from_pointer(std::ptr::null_mut())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Content {
    Plain(Word),
    /// The payload is in this record.
    Recorded(Index),
}

/// A copy of one row.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub(super) signed: i64,
    /// The sequence, above a bit that says that the word is a record's index.
    pub(super) stamp: u64,
    pub(super) word: Word,
}

impl Item {
    #[inline]
    pub fn plain(key: Key, word: Word) -> Self {
        Self {
            signed: key.signed,
            stamp: key.sequence << 1,
            word,
        }
    }

    #[inline]
    pub fn recorded(key: Key, index: Index) -> Self {
        Self {
            signed: key.signed,
            stamp: key.sequence << 1 | 1,
            word: Word::from_pointer(std::ptr::without_provenance_mut(index as usize)),
        }
    }

    #[inline]
    pub fn key(self) -> Key {
        Key {
            signed: self.signed,
            sequence: self.stamp >> 1,
        }
    }

    #[inline]
    pub fn content(self) -> Content {
        (self.record()).map_or(Content::Plain(self.word), Content::Recorded)
    }

    #[inline]
    pub fn record(self) -> Option<Index> {
        // SAFETY: only `recorded` sets the bit, and a stamp and its word are always copied together.
        (self.stamp & 1 == 1).then(|| unsafe { self.word.pointer() }.addr() as Index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Best = 0,
    Worst = 1,
}

impl End {
    pub(super) fn other(self) -> Self {
        match self {
            Self::Best => Self::Worst,
            Self::Worst => Self::Best,
        }
    }
}

/// What an insert may assume about the new key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// Its sequence is above all that the order has ever held, so sequences need no compare.
    Newest,
    Any,
}
