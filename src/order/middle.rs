//! The buckets between the two runs: the tree that orders them, and the shelf that holds them.
//!
//! Invariant: none of them is empty, and none is thin unless it is the only one.

use super::bucket::{Bucket, MIN_ROWS};
use super::records::Records;
use super::shelf::{Rows, Shelf};
use super::sort::ANY_KEY;
use super::tree::Tree;
use super::{End, Key, Order};
use crate::kernels::{Level, SLOTS, Simd, dispatch, slots_of};
use crate::memory::{Boxed, Index, NoMemory};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// So few records are not worth fetching ahead.
const RECORDS_IN_CACHE: usize = 2048;

pub struct Middle {
    pub tree: Tree,
    pub shelf: Shelf,
    /// Tells this order's piles from any other's.
    pub serial: u64,
    /// Whether the shelf's notes may be something other than weights.
    pub notes_are_marks: bool,
    /// The inbox's slots whose rows met full buckets in the last flush. Only a hint.
    pub put_off: u64,
}

/// Starts to fetch the records of these rows.
#[inline]
pub fn prefetch_records(records: &Records, bucket: &Bucket, rows: u64) {
    if records.len() > RECORDS_IN_CACHE {
        let indexes = slots_of(rows).filter_map(|slot| bucket.row(slot).record());
        indexes.for_each(|index| records.prefetch(index));
    }
}

pub fn present(middle: &mut Option<Boxed<Middle>>) -> &mut Middle {
    (middle.as_deref_mut()).expect("an order with more than one bucket has a middle")
}

impl Order {
    /// Until there is a middle, the only bucket is number 0.
    #[inline(never)]
    pub(super) fn ensure_middle(&mut self) -> Result<(), NoMemory> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        if self.middle.is_none() {
            let heap = self.buckets.heap();
            let mut middle = Middle {
                tree: Tree::new(heap),
                shelf: Shelf::new(heap),
                serial: SERIALS.fetch_add(1, Relaxed),
                notes_are_marks: false,
                put_off: 0,
            };
            if self.buckets.in_use() > 0 {
                middle.shelf.new_number()?;
            }
            self.middle = Some(Boxed::new(heap, middle)?);
        }
        Ok(())
    }

    /// An empty bucket.
    #[inline(never)]
    pub(super) fn new_rows(&mut self) -> Result<Rows, NoMemory> {
        self.buckets.ensure_spare(1)?;
        let middle = self.middle.as_deref_mut();
        let number = middle.map_or(Ok(0), |middle| middle.shelf.new_number())?;
        // SAFETY: the bucket is fresh, and only the order holds it, with its pool.
        Ok(unsafe { Rows::new(self.buckets.take(), number) })
    }

    /// Does nothing with absent rows.
    ///
    /// # Safety
    /// The rows must be this order's.
    #[inline]
    pub(super) unsafe fn free_rows(&mut self, rows: Rows) {
        let number = rows.number();
        if let Some(bucket) = rows.into_bucket() {
            // SAFETY: the bucket is from this pool, and its holder is gone.
            unsafe { self.buckets.give_back(bucket) };
            if let Some(middle) = &mut self.middle {
                middle.shelf.free_number(number);
            }
        }
    }

    pub(super) fn free_shelved(&mut self, number: Index) {
        let rows = present(&mut self.middle).shelf.take_out(number);
        // SAFETY: the rows come from this order's shelf.
        unsafe { self.free_rows(rows) };
    }

    /// Joins the bucket for this key with neighbours, or fills it from one, until it is not thin.
    #[inline(never)]
    pub(super) fn mend(&mut self, key: Key) {
        dispatch!(self.level, simd => while let Some(emptied) = self.mend_once(simd, key) {
            self.free_shelved(emptied);
        });
    }

    /// Gives the bucket that this has emptied, if any.
    #[inline(always)]
    fn mend_once<S: Simd>(&mut self, simd: S, key: Key) -> Option<Index> {
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        let path = tree.path_for(simd, key)?;
        let len_of = |number| shelf.live(number).count_ones();
        let (thin, len) = (path.leaf.number, len_of(path.leaf.number));
        if len >= MIN_ROWS {
            return None;
        }
        if len == 0 {
            path.remove(self.level);
            return Some(thin);
        }
        let (side, neighbour) = match path.neighbours() {
            [Some(previous), Some(next)] if len_of(next) < len_of(previous) => (End::Worst, next),
            [Some(previous), _] => (End::Best, previous),
            [None, next] => (End::Worst, next?),
        };
        if len + len_of(neighbour) <= SLOTS as u32 {
            let (bucket, live) = shelf.contents(thin);
            prefetch_records(&self.records, bucket, live);
            let [mut from, mut to] = [thin, neighbour].map(|number| shelf.take_out(number));
            to.receive(&mut from, live, &mut self.records);
            path.join(self.level, side, shelf.put(to));
            return Some(shelf.put(from));
        }
        let bound = share(
            self.level,
            shelf,
            [neighbour, thin],
            side,
            &mut self.records,
        );
        path.set_bound(side, bound);
        None
    }
}

/// Moves the nearer part of the full bucket on this side to a thin one. Gives the bound between them.
#[inline(never)]
fn share(
    level: Level,
    shelf: &mut Shelf,
    numbers: [Index; 2],
    side: End,
    records: &mut Records,
) -> Key {
    let (bucket, live) = shelf.contents(numbers[0]);
    let (worse, bound) = bucket.cut_by_sorting(level, live, ANY_KEY, None);
    let nearer = if side == End::Best {
        worse
    } else {
        live ^ worse
    };
    let [mut from, mut to] = numbers.map(|number| shelf.take_out(number));
    to.receive(&mut from, nearer, records);
    shelf.put(from);
    shelf.put(to);
    bound
}
