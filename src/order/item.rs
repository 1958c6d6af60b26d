//! What the order holds, and what it sorts by.

use crate::kernels::Row;

/// Sorted by priority, then by stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, PartialOrd, Ord)]
pub struct Key {
    /// The priority with its top bit flipped, which sorts the same under a signed compare.
    pub(super) signed: i64,
    pub stamp: u64,
}

impl Key {
    pub const MIN: Self = Self::new(0, 0);
    /// Above every item's key: no item has this stamp.
    pub const MAX: Self = Self::new(u64::MAX, u64::MAX);

    #[inline(always)]
    pub const fn new(priority: u64, stamp: u64) -> Self {
        let signed = priority as i64 ^ i64::MIN;
        Self { signed, stamp }
    }

    #[inline(always)]
    pub fn priority(self) -> u64 {
        (self.signed ^ i64::MIN) as u64
    }

    /// The highest key below this one.
    pub(super) fn previous(self) -> Option<Self> {
        let (stamp, borrow) = self.stamp.overflowing_sub(1);
        let signed = self.signed.checked_sub(borrow.into())?;
        Some(Self { signed, stamp })
    }
}

/// Carried beside a key, and never read through.
pub type Word = *mut std::ffi::c_void;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    pub word: Word,
}

impl From<Item> for Row {
    #[inline(always)]
    fn from(Item { key, word }: Item) -> Self {
        [
            key.signed,
            key.stamp as i64,
            word.expose_provenance() as i64,
        ]
    }
}

impl From<Row> for Item {
    #[inline(always)]
    fn from([signed, stamp, word]: Row) -> Self {
        let (stamp, word) = (stamp as u64, word as usize);
        Self {
            key: Key { signed, stamp },
            word: std::ptr::with_exposed_provenance_mut(word),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Best = 0,
    Worst = 1,
}

/// What an insert may assume about the new key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// Its stamp is above all that the order has ever held, so stamps need no compare.
    Newest,
    Any,
}
