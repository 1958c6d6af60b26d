//! A bucket: 64 slots for rows, in no order. Whoever holds it has a mask of the slots in use.

use super::{End, Item, Key, Word};
use crate::kernels::{self, Keys, Level, SHORT, SLOTS, Simd, dispatch, slots_of};
use crate::memory::Index;
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// A bucket with fewer rows is thin.
pub const MIN_ROWS: u32 = 12;
/// The mask of a full bucket.
pub const FULL: u64 = u64::MAX;

/// Side by side, so that a row touches two cache lines and not three.
#[repr(C, align(16))]
struct Cargo {
    stamp: u64,
    /// A value that lies in the word may be lent out, and may have interior mutability.
    word: UnsafeCell<Word>,
}

/// All zeros is a valid bucket.
#[repr(C, align(64))]
pub struct Bucket {
    priorities: Keys,
    cargo: [Cargo; SLOTS],
}

impl Bucket {
    #[inline]
    pub fn priorities(&self) -> &Keys {
        &self.priorities
    }

    #[inline(always)]
    pub fn sequences<S: Simd>(&self, simd: S) -> Keys {
        let mut sequences = [0; SLOTS];
        for (sequence, cargo) in sequences
            .iter_mut()
            .zip(&self.cargo)
            .take(kernels::turns(simd, SLOTS))
        {
            *sequence = (cargo.stamp >> 1) as i64;
        }
        sequences
    }

    #[inline]
    pub fn row(&self, slot: usize) -> Row<'_> {
        Row {
            signed: self.priorities[slot % SLOTS],
            cargo: &self.cargo[slot % SLOTS],
        }
    }

    #[inline]
    pub fn key(&self, slot: usize) -> Key {
        self.row(slot).key()
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Item {
        self.row(slot).item()
    }

    #[inline]
    pub fn set(&mut self, slot: usize, item: Item) {
        self.priorities[slot % SLOTS] = item.signed;
        self.set_cargo(slot, item);
    }

    /// As `set`, for a bucket whose priorities the next call may compare.
    #[inline(always)]
    pub fn set_in_vector<S: Simd>(&mut self, simd: S, slot: usize, item: Item) {
        kernels::store_key(simd, &mut self.priorities, slot, item.signed);
        self.set_cargo(slot, item);
    }

    /// Slots that a short run does not use, and keeps a sorted copy of its priorities in.
    #[inline]
    pub fn spare_priorities(&mut self) -> &mut [i64; SHORT] {
        &mut self.priorities.as_chunks_mut().0[1]
    }

    /// The row whose priority stands at this place of that copy. The next push can then start before the
    /// slot is known.
    #[inline]
    pub fn row_by_copy(&self, slot: usize, place: usize) -> Row<'_> {
        let signed = self.priorities[SHORT + kernels::opaque(place as u64) as usize % SHORT];
        Row {
            signed,
            ..self.row(slot)
        }
    }

    #[inline]
    fn set_cargo(&mut self, slot: usize, Item { stamp, word, .. }: Item) {
        let word = UnsafeCell::new(word);
        self.cargo[slot % SLOTS] = Cargo { stamp, word };
    }

    #[inline]
    pub fn prefetch_slot(bucket: *const Self, slot: usize) {
        let cargo = bucket.wrapping_byte_add(size_of::<Keys>()).cast::<Cargo>();
        crate::memory::prefetch(bucket.cast::<i64>().wrapping_add(slot), 1);
        crate::memory::prefetch(cargo.wrapping_add(slot), 1);
    }

    /// Those of the rows whose keys are not below the bound.
    #[inline(always)]
    pub fn not_below<S: Simd>(&self, simd: S, rows: u64, bound: Key) -> u64 {
        let mut mask = match bound.signed.checked_sub(1) {
            Some(below) => rows & kernels::above(simd, &self.priorities, SLOTS, below),
            None => rows,
        };
        if bound.sequence > 0 {
            for slot in slots_of(rows & kernels::equal(simd, &self.priorities, bound.signed)) {
                mask ^= u64::from(self.key(slot).sequence < bound.sequence) << slot;
            }
        }
        mask
    }

    /// Those of the rows that lie between a bound and this end of the order.
    #[inline(always)]
    pub fn beyond<S: Simd>(&self, simd: S, rows: u64, bound: Key, end: End) -> u64 {
        let worse = self.not_below(simd, rows, bound);
        if end == End::Best {
            rows ^ worse
        } else {
            worse
        }
    }

    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, rows: u64, key: Key) -> Option<Row<'_>> {
        let ties = rows & kernels::equal(simd, &self.priorities, key.signed);
        (slots_of(ties).map(|slot| self.row(slot))).find(|row| row.key() == key)
    }

    /// The best or the worst of the rows.
    #[inline(never)]
    pub fn outermost(&self, level: Level, rows: u64, end: End) -> Option<Row<'_>> {
        let ties = dispatch!(level, simd => {
            let (low, high) = kernels::range(simd, &self.priorities, rows);
            rows & kernels::equal(simd, &self.priorities, if end == End::Best { low } else { high })
        });
        let flip = if end == End::Best { 0 } else { u64::MAX };

        let slot = slots_of(ties).min_by_key(|&slot| self.cargo[slot].stamp ^ flip)?;
        Some(self.row(slot))
    }
}

/// A row where it lies. Only `item` reads its payload.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    signed: i64,
    cargo: &'a Cargo,
}

impl Row<'_> {
    #[inline]
    pub fn key(self) -> Key {
        Key {
            signed: self.signed,
            sequence: self.cargo.stamp >> 1,
        }
    }

    #[inline]
    pub fn item(self) -> Item {
        Item {
            signed: self.signed,
            stamp: self.cargo.stamp,
            // SAFETY: whoever writes through `word_address` must keep this call away.
            word: unsafe { *self.cargo.word.get() },
        }
    }

    #[inline]
    pub fn record(self) -> Option<Index> {
        (self.cargo.stamp & 1 == 1).then(|| self.item().record())?
    }

    /// Where a plain row's payload lies, until the order changes. It may be written there, provided that
    /// no other thread reads it through `item`.
    #[inline]
    pub fn word_address(self) -> NonNull<Word> {
        NonNull::from(&self.cargo.word).cast()
    }
}
