//! A run: the bucket at one end of the order, and a list of its slots in order.
//!
//! The list starts at the inner end, so taking the outer end only shortens it. Rows never move.

#![forbid(unsafe_code)]

use super::bucket::Row;
use super::records::Location;
use super::shelf::Rows;
use super::{End, Item, Key};
use crate::kernels::{self, Level, SHORT, SLOTS, Simd, SlotList};
use std::ops::Range;

#[repr(C)]
pub struct Run {
    list: SlotList,
    pub rows: Rows,
    len: u32,
    /// The rows lie in this many of the first slots, so that a short run compares few: 32 or 64. Or
    /// `SHORT`, for a best run that started empty and has since only grown, popped and displaced. That one
    /// keeps its priorities in the list's order too.
    width: u32,
}

impl Run {
    pub const ABSENT: Self = Self {
        list: SlotList::EMPTY,
        rows: Rows::ABSENT,
        len: 0,
        width: 0,
    };

    /// Makes these the rows of the run at this end. Their keys must lie in `keys`.
    #[inline(always)]
    pub fn load(&mut self, level: Level, end: End, rows: Rows, keys: Range<Key>) {
        if let Some((bucket, live)) = rows.contents() {
            bucket.sort(level, live, keys, end == End::Best, &mut self.list);
        }
        let used = u64::BITS - rows.live().leading_zeros();
        (self.len, self.width) = (rows.len(), used.next_power_of_two().max(32));
        if used == 0 && end == End::Best {
            self.width = SHORT as u32;
        }
        self.rows = rows;
    }

    /// Leaves the run absent.
    pub fn unload(&mut self) -> Rows {
        (self.len, self.width) = (0, 0);
        self.rows.take()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_absent(&self) -> bool {
        self.rows.is_absent()
    }

    /// Makes room in a run that is not absent, unless it is full.
    pub fn widen(&mut self) -> bool {
        if self.len == self.width && self.len() < SLOTS {
            self.width *= 2;
        }
        self.len < self.width
    }

    #[inline(always)]
    fn forget_sorted_copy(&mut self) {
        if self.width == SHORT as u32 {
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
        let bucket = self.rows.bucket().filter(|_| place < self.len())?;
        let slot = self.list.get(place);
        Some(match self.width as usize {
            SHORT => bucket.row_by_copy(slot, place),
            _ => bucket.row(slot),
        })
    }

    #[inline(always)]
    pub fn outer(&self) -> Option<Row<'_>> {
        self.at(self.len().wrapping_sub(1))
    }

    /// Takes out the row that `outer` gave.
    #[inline(always)]
    pub fn drop_outer(&mut self) {
        let last = self.len().wrapping_sub(1);
        self.rows.toggle(1 << self.list.get(last));
        self.len = last as u32;
    }

    /// Undoes `drop_outer`, if nothing else has changed since.
    #[inline(always)]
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
        // Each width is compiled on its own, so that it is tested once.
        match self.width {
            16 if end == End::Best => self.try_insert_into_short(simd, item),
            64 => self.try_insert_within(simd, end, item, 64),
            32 => self.try_insert_within(simd, end, item, 32),
            _ => None,
        }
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

    #[inline(always)]
    fn try_insert_within<S: Simd>(
        &mut self,
        simd: S,
        end: End,
        item: Item,
        width: usize,
    ) -> Option<Location> {
        let bucket = self.rows.bucket().filter(|_| self.len() < width)?;
        let worse = kernels::above(simd, bucket.priorities(), width, item.signed);
        self.insert_before(simd, end, item, worse, width)
    }

    /// Adds an item of any age to a run that has room.
    #[inline(always)]
    pub fn insert<S: Simd>(&mut self, simd: S, end: End, item: Item) -> Option<Location> {
        if self.len == 0 && self.width == SHORT as u32 {
            return self.try_insert_into_short(simd, item);
        }
        self.forget_sorted_copy();
        let worse = (self.rows.bucket()?).from_bound(simd, self.rows.live(), item.key());
        self.insert_before(simd, end, item, worse, self.width as usize)
    }

    #[inline(always)]
    fn insert_before<S: Simd>(
        &mut self,
        simd: S,
        end: End,
        item: Item,
        worse: u64,
        width: usize,
    ) -> Option<Location> {
        let inner = self.rows.live() & if end == End::Best { worse } else { !worse };
        let slot = self.rows.free_slot();
        self.rows.bucket_mut()?.set_in_vector(simd, slot, item);
        self.rows.occupy();
        (self.list).insert(simd, width, inner.count_ones() as usize, slot);
        self.len += 1;
        Some(Location::new(self.rows.number(), slot))
    }

    /// Puts a newest item in the place of the best run's worst row, which it must beat.
    #[inline(always)]
    pub fn replace_inner<S: Simd>(&mut self, simd: S, item: Item) {
        match self.width {
            16 => {
                if let Some(bucket) = self.rows.bucket_mut() {
                    let slot = self.list.get(0);
                    bucket.set(slot, item);
                    let place = kernels::replace_highest(
                        simd,
                        bucket.spare_priorities(),
                        self.len as usize,
                        item.signed,
                    );
                    self.list.move_first_to(simd, SHORT, place, slot);
                }
            }
            32 => self.replace_inner_within(simd, item, 32),
            _ => self.replace_inner_within(simd, item, 64),
        }
    }

    #[inline(always)]
    fn replace_inner_within<S: Simd>(&mut self, simd: S, item: Item, width: usize) {
        let (live, slot) = (self.rows.live(), self.list.get(0));
        if let Some(bucket) = self.rows.bucket_mut() {
            let worse = live & kernels::above(simd, bucket.priorities(), width, item.signed);
            bucket.set_in_vector(simd, slot, item);
            (self.list).move_first_to(simd, width, worse.count_ones() as usize - 1, slot);
        }
    }

    pub fn check_invariants(&self, end: End) {
        let listed = (0..self.len()).fold(0, |mask, place| mask | 1 << self.list.get(place));
        assert_eq!((listed, self.len), (self.rows.live(), self.rows.len()));
        assert!(listed.unbounded_shr(self.width) == 0 && self.is_absent() == (self.width == 0));
        let keys = (0..self.len())
            .filter_map(|place| self.at(place))
            .map(Row::key);
        assert!(keys.is_sorted_by(|a, b| if end == End::Best { a > b } else { a < b }));
    }
}
