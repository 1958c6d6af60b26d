//! A run: the bucket at one end of the order, and a list of its slots in order.
//!
//! The list starts at the inner end, so taking the outer end only shortens it. Rows never move.

#![forbid(unsafe_code)]

use super::bucket::Row;
use super::records::{Location, Records};
use super::shelf::Rows;
use super::{Displacement, End, Item, Key};
use crate::kernels::{self, Level, SHORT, SLOTS, Simd, SlotList, dispatch, is_scalar};

use std::ops::Range;

/// How many rows a spill leaves in the run, so that the next pops do not undo it.
const KEPT: usize = 12;

#[repr(C)]
pub struct Run {
    list: SlotList,
    pub rows: Rows,
    len: u32,
    /// The rows lie in this many of the first slots, so that a short best run compares few: 32 or 64. Or
    /// `SHORT`, for a best run that started empty and has since only grown, popped and displaced. That one
    /// keeps its priorities in the list's order too.
    width: u16,
    /// A bit for each of the last inserts, set if it went to the outer end.
    extensions: u8,
}

impl Run {
    pub const ABSENT: Self = Self {
        list: SlotList::EMPTY,
        rows: Rows::ABSENT,
        len: 0,
        width: 0,
        extensions: 0,
    };

    /// Makes these the rows of the run at this end. Their keys must lie in `keys`.
    #[inline(always)]
    pub fn load(&mut self, level: Level, end: End, rows: Rows, keys: Range<Key>) {
        if let Some((bucket, live)) = rows.contents() {
            bucket.sort(level, live, keys, end == End::Best, &mut self.list);
        }
        let used = u64::BITS - rows.live().leading_zeros();
        (self.len, self.width) = (rows.len(), SLOTS as u16);
        if used <= 32 && end == End::Best {
            self.width = 32;
        }
        if used == 0 && end == End::Best && !matches!(level, Level::Portable(_)) {
            self.width = SHORT as u16;
        }
        self.rows = rows;
    }

    /// Leaves the run absent.
    pub fn unload(&mut self) -> Rows {
        (self.len, self.width) = (0, 0);
        self.rows.take()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_absent(&self) -> bool {
        self.rows.is_absent()
    }

    /// Makes room in a run that is not absent, unless it is full.
    pub fn widen(&mut self) -> bool {
        if self.len == self.width.into() && self.len() < SLOTS {
            self.width *= 2;
        }
        self.len < self.width.into()
    }

    #[inline(always)]
    fn forget_sorted_copy(&mut self) {
        if self.width == SHORT as u16 {
            self.width *= 2;
        }
    }

    /// Makes it a run of the other end.
    pub fn turn_around(&mut self) {
        self.list.0[..self.len as usize].reverse();
    }

    /// The slots of the run at this end.
    pub fn best_first(&self, end: End) -> SlotList {
        let mut list = self.list;
        if end == End::Best {
            list.0[..self.len()].reverse();
        }
        list
    }

    /// The row at this place, counted from the inner end.
    #[inline(always)]
    pub fn at(&self, place: usize) -> Option<Row<'_>> {
        self.at_within(place, self.width as usize)
    }

    #[inline(always)]
    fn at_within(&self, place: usize, width: usize) -> Option<Row<'_>> {
        let bucket = self.rows.bucket().filter(|_| place < self.len())?;
        let slot = self.list.get(place);
        Some(match width {
            SHORT => bucket.row_by_copy(slot, place),
            _ => bucket.row(slot),
        })
    }

    /// The row at the end whose run this is.
    #[inline]
    pub fn outer(&self, end: End) -> Option<Row<'_>> {
        match end {
            End::Best => self.at(self.len().wrapping_sub(1)),
            End::Worst => self.outer_by_slot(),
        }
    }

    /// The same, without a look for a short run's sorted copy.
    #[inline]
    pub fn outer_by_slot(&self) -> Option<Row<'_>> {
        self.at_within(self.len().wrapping_sub(1), SLOTS)
    }

    /// Takes out the row that `outer` gave.
    #[inline]
    pub fn drop_outer(&mut self) {
        let last = self.len().wrapping_sub(1);
        self.rows.toggle(1 << self.list.get(last));
        self.len = last as u32;
    }

    /// Undoes `drop_outer`, if nothing else has changed since.
    #[inline]
    pub fn restore_outer(&mut self) {
        self.rows.toggle(1 << self.list.get(self.len()));
        self.len += 1;
    }

    /// Takes out the row that `at(0)` gave.
    #[inline]
    pub fn drop_inner(&mut self) {
        self.len -= 1;
        self.forget_sorted_copy();
        self.rows.toggle(1 << self.list.get(0));
        self.list.0.copy_within(1.., 0);
    }

    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, slot: usize) {
        self.len -= 1;
        self.forget_sorted_copy();
        self.rows.toggle(1 << slot);
        self.list.remove(simd, slot);
    }

    /// Takes out the rows at these places.
    pub fn drop_places(&mut self, places: Range<usize>) {
        self.remove_all(places.fold(0, |rows, place| rows | 1 << self.list.get(place)));
    }

    /// Keeps the rows that are not in the mask.
    pub fn remove_all(&mut self, rows: u64) {
        self.forget_sorted_copy();
        let mut kept = 0;
        for place in 0..self.len() {
            let slot = self.list.get(place);
            self.list.set(kept, slot);
            kept += usize::from(rows >> slot & 1 == 0);
        }
        self.len = kept as u32;
        self.rows.toggle(rows);
    }

    /// Adds a newest item to the run of this end, unless it has to be widened first.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, end: End, item: Item) -> Option<Location> {
        // Each width is compiled on its own, so that it is tested once. Scalar code has no use for that.
        if is_scalar(simd) {
            return self.try_insert_within(simd, end, item, self.width.into());
        }
        match self.width {
            16 => self.try_insert_into_short(simd, item),
            64 => self.try_insert_within(simd, end, item, 64),
            32 => self.try_insert_within(simd, End::Best, item, 32),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn try_insert_if_short<S: Simd>(&mut self, simd: S, item: Item) -> Option<Location> {
        if is_scalar(simd) || self.width != SHORT as u16 {
            return None;
        }
        self.try_insert_into_short(simd, item)
    }

    #[inline(always)]
    fn try_insert_into_short<S: Simd>(&mut self, simd: S, item: Item) -> Option<Location> {
        let (len, slot) = (self.len(), self.rows.free_slot());
        let bucket = self.rows.bucket_mut().filter(|_| len < SHORT)?;
        let place = kernels::insert_falling(simd, bucket.spare_priorities(), len, item.signed);
        self.list.insert(simd, SHORT, place, slot);
        bucket.set(slot, item);
        self.rows.occupy();
        self.len += 1;
        Some(Location::new(self.rows.number(), slot))
    }

    /// The same, where the width is known.
    #[inline(always)]
    pub fn try_insert_within<S: Simd>(
        &mut self,
        simd: S,
        end: End,
        item: Item,
        width: usize,
    ) -> Option<Location> {
        let (len, slot) = (self.len(), self.rows.free_slot());
        if len >= width {
            return None;
        }
        if !self.is_extended_by(end, item) {
            let worse = self.count_worse(simd, item, width)?;
            return self.insert_before(simd, end, item, worse, width);
        }
        self.rows.bucket_mut()?.set(slot, item);
        self.list.set(len, slot);
        self.rows.occupy();
        self.len += 1;
        Some(Location::new(self.rows.number(), slot))
    }

    /// Whether a newest item lies beyond the outer row, as the last few did. Ordered traffic so needs no
    /// compares, and in any other it is too rare to be mispredicted.
    #[inline(always)]
    fn is_extended_by(&self, end: End, item: Item) -> bool {
        let is_beyond = |outer: Row| (item.signed < outer.key().signed) == (end == End::Best);
        self.extensions & 7 == 7 && self.outer_by_slot().is_none_or(is_beyond)
    }

    /// How many rows are worse than a newest item.
    #[inline(always)]
    fn count_worse<S: Simd>(&self, simd: S, item: Item, width: usize) -> Option<usize> {
        let keys = (self.rows.bucket()?.priorities(), self.rows.live());
        Some((self.list).count_above(simd, keys, (self.len(), width), item.signed))
    }

    /// Adds an item of any age to a run that has room.
    #[inline(never)]
    pub fn insert(&mut self, level: Level, end: End, item: Item) -> Option<Location> {
        dispatch!(level, simd => {
        if self.len == 0 && self.width == SHORT as u16 {
                       return self.try_insert_into_short(simd, item);
                   }
                   self.forget_sorted_copy();
                   let worse = (self.rows.bucket()?).not_below(simd, self.rows.live(), item.key());
                   self.insert_before(simd, end, item, worse.count_ones() as usize, SLOTS)
               })
    }

    #[inline(always)]
    fn insert_before<S: Simd>(
        &mut self,
        simd: S,
        end: End,
        item: Item,
        worse: usize,
        width: usize,
    ) -> Option<Location> {
        let place = if end == End::Best {
            worse
        } else {
            self.len() - worse
        };
        self.extensions = self.extensions << 1 | u8::from(place == self.len());
        let slot = self.rows.free_slot();
        self.rows.bucket_mut()?.set_in_vector(simd, slot, item);
        self.rows.occupy();
        (self.list).insert(simd, width, place, slot);
        self.len += 1;
        Some(Location::new(self.rows.number(), slot))
    }

    /// Puts a newest item in the place of the best run's worst row, as `Order::try_displace`.
    #[inline(always)]
    pub fn try_displace_inner<S: Simd>(&mut self, simd: S, item: Item) -> Displacement {
        match self.width {
            _ if is_scalar(simd) => self.try_displace_within(simd, item, SLOTS),
            16 => self.try_displace_within(simd, item, SHORT),
            32 => self.try_displace_within(simd, item, 32),
            _ => self.try_displace_within(simd, item, 64),
        }
    }

    #[inline(always)]
    fn try_displace_within<S: Simd>(&mut self, simd: S, item: Item, width: usize) -> Displacement {
        let displacement = Displacement::of(self.at_within(0, width), item);
        if let Displacement::Done(..) = displacement {
            self.replace_inner(simd, item, width);
        }
        displacement
    }

    #[inline(always)]
    fn replace_inner<S: Simd>(&mut self, simd: S, item: Item, width: usize) -> Option<()> {
        let (len, slot) = (self.len(), self.list.get(0));
        let place = if width == SHORT {
            let bucket = self.rows.bucket_mut()?;
            bucket.set(slot, item);
            kernels::replace_highest(simd, bucket.spare_priorities(), len, item.signed)
        } else if self.is_extended_by(End::Best, item) {
            self.rows.bucket_mut()?.set(slot, item);
            len - 1
        } else {
            let worse = self.count_worse(simd, item, width)?;
            self.rows.bucket_mut()?.set_in_vector(simd, slot, item);
            self.extensions = self.extensions << 1 | u8::from(worse == len);
            worse - 1
        };
        self.list.move_first_to(simd, width, place, slot);
        Some(())
    }

    /// Whether the key lies at or near the outer end of the full run at this end.
    pub fn is_growing_toward(&self, end: End, key: Key) -> bool {
        let near = self.at(SLOTS - KEPT / 2);
        near.is_some_and(|near| (key < near.key()) == (end == End::Best))
    }

    /// Moves the outer rows of a full run to an empty bucket, which becomes the run's. Gives the old one,
    /// and the bound between them.
    pub fn spill(&mut self, mut new: Rows, records: &mut Records) -> (Rows, Key) {
        let key_at = |place| self.at(place).expect("the run is full").key();
        let (inner, outer) = (key_at(SLOTS - KEPT - 1), key_at(SLOTS - KEPT));
        let bound = Key::between(inner.min(outer), inner.max(outer));
        for place in SLOTS - KEPT..SLOTS {
            new.receive(&mut self.rows, 1 << self.list.get(place), records);
        }
        self.list.count(KEPT, false);
        (self.len, self.width) = (KEPT as u32, SLOTS as u16);
        (std::mem::replace(&mut self.rows, new), bound)
    }

    pub fn check_invariants(&self, end: End) {
        let listed = (0..self.len()).fold(0, |mask, place| mask | 1 << self.list.get(place));
        assert_eq!((listed, self.len), (self.rows.live(), self.rows.len()));
        assert!(
            listed.unbounded_shr(self.width.into()) == 0 && self.is_absent() == (self.width == 0)
        );
        let keys = (0..self.len())
            .filter_map(|place| self.at(place))
            .map(Row::key);
        assert!(keys.is_sorted_by(|a, b| if end == End::Best { a > b } else { a < b }));
    }
}
