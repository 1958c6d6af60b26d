//! A double-ended ordered set of items: sorted ends around an unsorted middle.
//!
//! Rows lie in buckets of 64 slots, in no order, and stay in their slots. With buckets of four:
//!
//! ```text
//!  best run       inbox          tree                                 worst run
//!  below 10       any middle     below 20          from 20            from 30
//!  [7 _ 3 9]      [25 12 _ _]    [14 10 _ _]       [21 28 23 27]      [41 _ 35 _]
//!  list: 3 0 2                                                        list: 2 0
//! ```
//!
//! - A pop reads the slot that ends the best run's list: slot 2, which holds 3.
//! - A push of 8 takes the run's free slot 1. One row is worse, so the list becomes `3 1 0 2`.
//! - A push of 22 is one store, into the inbox. When that is full, all its rows go down the tree
//!   together, and the full bucket is split: 27 and 28 move out, and the rest stay.
//! - When the best run is empty, the bucket below 20 takes in the inbox's 12, gets a list, and is the run.
//! - A cancel of 23 finds the slot in its record, and clears one bit of that bucket's mask.
//!
//! An end is sorted only once it is read, and a run that overflows goes back into the tree, so an end
//! that nobody reads costs nothing.
//!
//! Invariants:
//! - Keys below `bounds[Best]` are in the best run, keys from `bounds[Worst]` on in the worst run, and
//!   the rest in the inbox or the tree. The bound of an absent run leaves it no keys.
//! - Or the order is *lone*: the best run, if any, holds everything and serves both ends, and both
//!   bounds are `Key::MAX`.

mod bucket;
mod ends;
mod inbox;
mod item;
mod middle;
mod pile;
mod recorded;
mod records;
mod run;
mod scan;
mod shelf;
mod sort;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;
mod upkeep;
mod weigh;

pub use bucket::Row;
pub use item::{Age, Content, End, Item, Key, Word};
pub use pile::Pile;
pub use records::Record;

use crate::kernels::{Level, SLOTS, Simd, call_on_level, dispatch, is_scalar};
use crate::memory::{Boxed, Heap, NoMemory, Pool};
use bucket::{Bucket, FULL};
use middle::Middle;
use records::{Location, Records};
use run::Run;
use shelf::Rows;

pub enum Displacement {
    /// In place of this item.
    Done(Key, Word),
    NotBetter,
    Undecided,
}

impl Displacement {
    /// What would come of putting a newest item in the place of the worst.
    #[inline]
    fn of(worst: Option<Row>, item: Item) -> Self {
        match worst {
            Some(worst) if item.signed >= worst.key().signed => Self::NotBetter,
            Some(worst) if worst.record().is_none() => Self::Done(worst.key(), worst.item().word),
            _ => Self::Undecided,
        }
    }
}

#[repr(C)]
pub struct Order {
    runs: [Run; 2],
    inbox: Rows,
    len: usize,
    bounds: [Key; 2],
    /// The run that has the worst end: `Best` while the order is lone.
    worst_run: End,
    level: Level,
    middle: Option<Boxed<Middle>>,
    records: Records,
    buckets: Pool<Bucket>,
}

impl Order {
    #[inline]
    pub fn new(heap: Heap, level: Level) -> Self {
        Self {
            runs: [Run::ABSENT; 2],
            inbox: Rows::ABSENT,
            len: 0,
            bounds: [Key::MAX; 2],
            worst_run: End::Best,
            level,
            middle: None,
            records: Records::new(heap),
            buckets: Pool::new(heap),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn level(&self) -> Level {
        self.level
    }

    #[inline]
    fn is_lone(&self) -> bool {
        self.worst_run == End::Best
    }

    /// The buckets that are not on the shelf.
    fn open_rows(&self) -> [&Rows; 3] {
        [&self.runs[0].rows, &self.runs[1].rows, &self.inbox]
    }

    /// The run whose range has the key, or `None` for the middle.
    #[inline]
    fn run_for(&self, key: Key) -> Option<End> {
        if key < self.bounds[0] {
            return Some(End::Best);
        }
        (key >= self.bounds[1]).then_some(End::Worst)
    }

    /// Gives a newest item a row, unless that takes more than a free slot. A priority that equals
    /// `Key::MAX`'s bound leads to the absent worst run, and so fails.
    #[inline(always)]
    fn try_place<S: Simd>(&mut self, simd: S, item: Item) -> Option<Location> {
        let end = if item.signed < self.bounds[0].signed {
            End::Best
        } else if item.signed < self.bounds[1].signed {
            return self.inbox.try_add(item);
        } else if item.record().is_none() && !is_scalar(simd) {
            // Plain pushes are quick enough to gain from a copy of the code for each run.
            return self.runs[1].try_insert_within(simd, End::Worst, item, SLOTS);
        } else {
            End::Worst
        };
        self.runs[end as usize].try_insert(simd, end, item)
    }

    #[inline]
    fn try_place_on_any_level(&mut self, item: Item) -> Option<Location> {
        let (
            order,
            Item {
                signed,
                stamp,
                word,
            },
        ) = (self, item);
        call_on_level!(order.level, |simd,
                                     order: &mut Order,
                                     signed: i64,
                                     stamp: u64,
                                     word: Word|
         -> Option<Location> {
            order.try_place(
                simd,
                Item {
                    signed,
                    stamp,
                    word,
                },
            )
        })
    }

    #[inline]
    fn place(&mut self, item: Item, age: Age) -> Result<Location, NoMemory> {
        if age == Age::Newest
            && let Some(location) = self.try_place_on_any_level(item)
        {
            return Ok(location);
        }
        self.make_room_and_place(item)
    }

    #[inline(never)]
    fn make_room_and_place(&mut self, item: Item) -> Result<Location, NoMemory> {
        debug_assert!(item.key().sequence < i64::MAX as u64);
        let placed = match self.make_room(item.key())? {
            Some(end) => self.runs[end as usize].insert(self.level, end, item),
            None => self.inbox.try_add(item),
        };
        placed.ok_or(NoMemory)
    }

    /// Gives the run that then has a free slot for the key, or `None` if the inbox has.
    #[inline]
    fn make_room(&mut self, key: Key) -> Result<Option<End>, NoMemory> {
        if let Some(end) = self.run_for(key) {
            if self.runs[end as usize].is_absent() {
                let rows = self.new_rows()?;
                self.runs[end as usize].load(self.level, end, rows, sort::ANY_KEY);
            }
            if self.runs[end as usize].widen() {
                return Ok(Some(end));
            }
            self.shelve_run(end, key)?;
            if self.run_for(key).is_some() {
                return Ok(Some(end));
            }
        }
        if self.inbox.is_absent() {
            self.inbox = self.new_rows()?;
        } else if self.inbox.live() == FULL {
            self.flush(false)?;
        }
        Ok(None)
    }

    /// Inserts a newest plain item, unless that takes more than a free slot.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, key: Key, word: Word) -> bool {
        let is_placed = self.try_place(simd, Item::plain(key, word)).is_some();
        if is_placed {
            self.len += 1;
        }
        is_placed
    }

    /// `try_insert` for the inbox and a short run alone, which takes so few registers that none is saved.
    #[inline(always)]
    pub fn try_insert_cheaply<S: Simd>(&mut self, simd: S, key: Key, word: Word) -> bool {
        let item = Item::plain(key, word);
        let placed = if item.signed < self.bounds[0].signed {
            self.runs[0].try_insert_if_short(simd, item)
        } else if item.signed < self.bounds[1].signed {
            self.inbox.try_add(item)
        } else {
            None
        };
        placed.inspect(|_| self.len += 1).is_some()
    }

    /// For callers that are not compiled for a level.
    #[inline]
    pub fn try_insert_on_any_level(&mut self, key: Key, word: Word) -> bool {
        let is_placed = self
            .try_place_on_any_level(Item::plain(key, word))
            .is_some();
        self.len += usize::from(is_placed);
        is_placed
    }

    /// Does what it takes for `try_insert` of this priority to find a free slot, if it can.
    #[inline(never)]
    pub fn make_way(&mut self, priority: u64) {
        _ = self.make_room(Key::new(priority, i64::MAX as u64));
    }

    /// As `try_insert`, in place of the worst item, if that is sorted, plain and worse.
    #[inline(always)]
    pub fn try_displace<S: Simd>(&mut self, simd: S, key: Key, word: Word) -> Displacement {
        let item = Item::plain(key, word);
        match self.is_lone() {
            true => self.runs[0].try_displace_inner(simd, item),
            false => self.try_displace_outer(
                item,
                #[inline(always)]
                |order| order.try_place(simd, item),
            ),
        }
    }

    /// For callers that are not compiled for a level.
    #[inline]
    pub fn try_displace_on_any_level(&mut self, key: Key, word: Word) -> Displacement {
        let item = Item::plain(key, word);
        match self.is_lone() {
            true => dispatch!(self.level, simd => self.runs[0].try_displace_inner(simd, item)),
            false => self.try_displace_outer(item, |order| order.try_place_on_any_level(item)),
        }
    }

    #[inline(always)]
    fn try_displace_outer(
        &mut self,
        item: Item,
        place: impl FnOnce(&mut Self) -> Option<Location>,
    ) -> Displacement {
        let displacement = Displacement::of(self.runs[1].outer(End::Worst), item);
        if let Displacement::Done(..) = displacement {
            self.runs[1].drop_outer();
            if place(self).is_none() {
                self.runs[1].restore_outer();
                return Displacement::Undecided;
            }
        }
        displacement
    }

    /// The key must be new. A failure leaves the same items.
    #[inline]
    pub fn insert(&mut self, key: Key, word: Word, age: Age) -> Result<(), NoMemory> {
        self.place(Item::plain(key, word), age)?;
        self.len += 1;
        Ok(())
    }

    /// Sorts this end, so that `peek_sorted` and `pop_sorted_if` see it unless the order is empty.
    /// Says whether there was anything to do.
    #[inline]
    pub fn sort_end(&mut self, end: End) -> bool {
        let is_due = self.runs[end as usize].len() == 0 && !self.is_lone();
        if is_due {
            self.refill(end, 0);
        }
        is_due
    }

    #[inline(always)]
    fn sorted_row(&self, end: End) -> Option<Row<'_>> {
        match end {
            End::Worst if self.is_lone() => self.runs[0].at(0),
            _ => self.runs[end as usize].outer(end),
        }
    }

    /// The item at this end, if that end happens to be sorted.
    #[inline(always)]
    pub fn peek_sorted(&self, end: End) -> Option<Item> {
        self.sorted_row(end).map(Row::item)
    }

    /// Takes the item that `peek_sorted` gives, if `wanted` says so. Its record, if any, is retired.
    #[inline(always)]
    pub fn pop_sorted_if(&mut self, end: End, wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.peek_sorted(end).filter(wanted)?;
        match end {
            End::Worst if self.is_lone() => self.runs[0].drop_inner(),
            _ => self.runs[end as usize].drop_outer(),
        }
        self.len -= 1;
        if let Some(index) = item.record() {
            self.records[index].retire();
        }
        Some(item)
    }

    /// Gives `emit` the best items, each with its number, while they are plain and their priority is at
    /// most `limit`: `most` of them at most. Each has left before `emit` sees it. Gives how many.
    #[inline(always)]
    pub fn pop_plain_up_to(
        &mut self,
        limit: u64,
        most: usize,
        mut emit: impl FnMut(usize, Key, Word),
    ) -> usize {
        let mut count = 0;
        while count < most && self.len > 0 {
            self.sort_end(End::Best);
            let run = &mut self.runs[0];
            for _ in 0..run.len().min(most - count) {
                let is_wanted =
                    |item: &Item| item.record().is_none() && item.key().priority() <= limit;
                let Some(item) = run.outer_by_slot().map(Row::item).filter(is_wanted) else {
                    return count;
                };
                run.drop_outer();
                self.len -= 1;
                emit(count, item.key(), item.word);
                count += 1;
            }
        }
        count
    }

    /// The items of the run at this end, from that end inward.
    pub fn sorted_items(&self, end: End) -> impl Iterator<Item = Item> {
        let from_inside = end == End::Worst && self.is_lone();
        let run = &self.runs[if from_inside { 0 } else { end as usize }];
        let place = move |step| {
            if from_inside {
                step
            } else {
                run.len() - 1 - step
            }
        };
        (0..run.len()).filter_map(move |step| run.at(place(step)).map(Row::item))
    }
}
