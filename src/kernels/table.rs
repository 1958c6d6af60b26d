//! Rows of three words, stored by column, that a vector at a time shift to open or close a gap.
//!
//! Vectors are loaded and stored whole and aligned, so that the CPU can hand one call's stores
//! straight to the next call's loads. Rows outside the range in use hold anything.

use super::{lanes, load, one_back, slot_numbers, to_front};
use fearless_simd::prelude::*;
use std::ops::Range;

/// The first word is the key.
pub type Row = [i64; 3];

#[repr(C, align(64))]
#[derive(Clone)]
pub struct Table<const ROWS: usize> {
    pub columns: [[i64; ROWS]; 3],
}

/// Where a new row goes.
#[derive(Clone, Copy)]
pub enum Place {
    /// Before the first higher key. The keys must be sorted, and the new one below `i64::MAX`.
    ByKey,
    Before(usize),
}

type Rows<S> = [<S as Simd>::i64s; 3];

/// How many rows an insert deals with before it decides whether to go on. A wrong guess at that
/// branch costs as much as sixteen rows do in wide vectors.
#[inline(always)]
const fn step<S: Simd>() -> usize {
    if lanes::<S>() > 2 { 16 } else { 2 }
}

impl Place {
    /// The rows after this place have a guide above the pivot.
    #[inline(always)]
    fn pivot(self, row: Row) -> i64 {
        match self {
            Self::ByKey => row[0],
            Self::Before(slot) => slot as i64 - 1,
        }
    }

    #[inline(always)]
    fn is_before(self, row: Row, key: i64, slot: usize) -> bool {
        match self {
            Self::ByKey => key > row[0],
            Self::Before(place) => slot >= place,
        }
    }

    #[inline(always)]
    fn guide<S: Simd>(self, keys: S::i64s, slots: S::i64s) -> S::i64s {
        match self {
            Self::ByKey => keys,
            Self::Before(_) => slots,
        }
    }
}

macro_rules! each_column {
    ($column:ident => $value:expr) => {
        [
            {
                let $column = 0;
                $value
            },
            {
                let $column = 1;
                $value
            },
            {
                let $column = 2;
                $value
            },
        ]
    };
}

impl<const ROWS: usize> Table<ROWS> {
    #[inline(always)]
    pub fn row(&self, slot: usize) -> Row {
        each_column!(column => self.columns[column][slot % ROWS])
    }

    #[inline(always)]
    pub fn set_row(&mut self, slot: usize, row: Row) {
        each_column!(column => self.columns[column][slot % ROWS] = row[column]);
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, vector: usize) -> Rows<S> {
        each_column!(column => load(simd, &self.columns[column], vector))
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, vector: usize, rows: Rows<S>) {
        let start = vector * lanes::<S>() % ROWS;
        each_column!(column => {
            rows[column].store_slice(&mut self.columns[column][start..][..lanes::<S>()])
        });
    }

    /// As `load`, with the highest key from slot `end` on.
    #[inline(always)]
    fn load_to<S: Simd>(&self, simd: S, vector: usize, end: usize) -> Rows<S> {
        let mut rows = self.load(simd, vector);
        let in_use = slot_numbers(simd, vector).simd_lt(end as i64);
        rows[0] = in_use.select(rows[0], S::i64s::splat(simd, i64::MAX));
        rows
    }

    #[inline(always)]
    fn vectors_of_step<S: Simd>(start: usize) -> impl DoubleEndedIterator<Item = usize> {
        let first = (start & (ROWS - step::<S>())) / lanes::<S>();
        (0..step::<S>() / lanes::<S>()).map(move |offset| first + offset)
    }

    /// Adds a row to the first `len`. Those after it move up.
    #[inline(always)]
    pub fn insert_upward<S: Simd>(&mut self, simd: S, len: usize, place: Place, row: Row) {
        let mut start = len - len % step::<S>();
        while start > 0 && place.is_before(row, self.row(start - 1)[0], start - 1) {
            for vector in Self::vectors_of_step::<S>(start).rev() {
                let (previous, this) = (self.load(simd, vector - 1), self.load(simd, vector));
                let below = each_column!(column => one_back::<S>(previous[column], this[column]));
                self.store::<S>(vector, below);
            }
            start -= step::<S>();
        }

        let new: Rows<S> = each_column!(column => S::i64s::splat(simd, row[column]));
        let mut previous = [S::i64s::splat(simd, i64::MIN); 3];
        for vector in Self::vectors_of_step::<S>(start) {
            let (this, slots) = (self.load_to(simd, vector, len), slot_numbers(simd, vector));
            let below: Rows<S> =
                each_column!(column => one_back::<S>(previous[column], this[column]));
            let changes = place.guide::<S>(this[0], slots).simd_gt(place.pivot(row));
            let moves = place
                .guide::<S>(below[0], slots - 1)
                .simd_gt(place.pivot(row));
            // Keys take the form with the least latency. For the rest that would compile to a masked
            // store, which the next load has to wait for.
            let rows = each_column!(column => match column {
                0 => changes.select(moves.select(below[0], new[0]), this[0]),
                _ => moves.select(below[column], changes.select(new[column], this[column])),
            });
            self.store::<S>(vector, rows);
            previous = this;
        }
    }

    /// Adds a row to a range that does not start at 0. Those before it move down.
    #[inline(always)]
    pub fn insert_downward<S: Simd>(
        &mut self,
        simd: S,
        rows: Range<usize>,
        place: Place,
        row: Row,
    ) {
        let mut end = rows.start.next_multiple_of(step::<S>());
        while end < rows.end && !place.is_before(row, self.row(end)[0], end) {
            for vector in Self::vectors_of_step::<S>(end - step::<S>()) {
                let (this, next) = (self.load(simd, vector), self.load(simd, vector + 1));
                self.store::<S>(
                    vector,
                    each_column!(column => this[column].slide::<1>(next[column])),
                );
            }
            end += step::<S>();
        }

        let new: Rows<S> = each_column!(column => S::i64s::splat(simd, row[column]));
        let mut next = [S::i64s::splat(simd, i64::MAX); 3];
        for vector in Self::vectors_of_step::<S>(end - step::<S>()).rev() {
            let (this, slots) = (
                self.load_to(simd, vector, rows.end),
                slot_numbers(simd, vector),
            );
            let above: Rows<S> = each_column!(column => this[column].slide::<1>(next[column]));
            let keeps = place.guide::<S>(this[0], slots).simd_gt(place.pivot(row))
                & slots.simd_gt(rows.start as i64 - 1);
            let stops = place
                .guide::<S>(above[0], slots + 1)
                .simd_gt(place.pivot(row));
            let rows = each_column!(column => match column {
                0 => keeps.select(this[0], stops.select(new[0], above[0])),
                _ => stops.select(keeps.select(this[column], new[column]), above[column]),
            });
            self.store::<S>(vector, rows);
            next = this;
        }
    }

    /// Of the first `len` rows, moves those with a key above the pivot to the start of another table,
    /// and closes the gaps. Both parts keep their order.
    #[inline(always)]
    pub fn partition<S: Simd>(&mut self, simd: S, len: usize, pivot: i64, to: &mut Self) {
        let mut moved = 0;
        for vector in 0..len.div_ceil(lanes::<S>()) {
            let rows = self.load(simd, vector);
            let moves = rows[0].simd_gt(pivot);
            let kept = vector * lanes::<S>() - moved;
            for (table, start, wanted) in [(&mut *self, kept, !moves), (&mut *to, moved, moves)] {
                let start = start.min(ROWS - lanes::<S>());
                each_column!(column => {
                    let target = &mut table.columns[column][start..][..lanes::<S>()];
                    to_front::<S>(rows[column], wanted).store_slice(target)
                });
            }
            moved += moves.to_bitmask().count_ones() as usize;
        }
    }

    /// Takes a row out of a range. Those after it move down.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, rows: Range<usize>, slot: usize) {
        let first = rows.start / lanes::<S>();
        let mut this = self.load(simd, first);
        for vector in first..rows.end.div_ceil(lanes::<S>()) {
            let next = self.load(simd, vector + 1);
            let keeps = slot_numbers(simd, vector).simd_lt(slot as i64);
            self.store::<S>(
                vector,
                each_column!(column => {
                    keeps.select(this[column], this[column].slide::<1>(next[column]))
                }),
            );
            this = next;
        }
    }
}
