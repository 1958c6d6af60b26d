//! A double-ended ordered set of items: sorted ends around an unsorted middle.
//!
//! Keys below `bounds[Best]` are in the best run, keys from `bounds[Worst]` on in the worst run, and
//! the rest in the tree. An end is sorted only once it is read, and a run that overflows goes back
//! into the tree, so an end that nobody reads costs nothing. A run that ordered traffic grows stays,
//! and spills its inner part.
//!
//! Invariants:
//! - The bound of an absent run leaves it no keys.
//! - If the tree is empty, the two bounds are equal, and either both runs are there or the order is
//!   *lone*: the best run, if any, holds everything and serves both ends, and the bounds are
//!   `Key::MAX`.

mod bucket;
mod item;
mod node;
mod pile;
mod run;
mod scan;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;

pub use item::{Age, End, Item, Key, Word};
pub use pile::Pile;

use crate::kernels::{Level, Simd, call_on_level, dispatch};
use crate::memory::{Heap, NoMemory};
use run::Run;
use tree::Tree;

pub struct Order {
    len: usize,
    /// The run that has the worst end: `Best` while the order is lone.
    worst_run: End,
    /// How many inserts into a run pass before `try_extend` looks again.
    extend_after: u8,
    bounds: [Key; 2],
    tree: Tree,
    runs: [Run; 2],
}

impl Order {
    pub fn new(heap: Heap, level: Level) -> Self {
        Self {
            len: 0,
            worst_run: End::Best,
            extend_after: 0,
            bounds: [Key::MAX; 2],
            tree: Tree::new(heap, level),
            runs: [Run::ABSENT; 2],
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn level(&self) -> Level {
        self.tree.level
    }

    #[inline(always)]
    fn is_lone(&self) -> bool {
        self.worst_run == End::Best
    }

    #[inline(always)]
    fn run_at(&self, end: End) -> End {
        match end {
            End::Best => End::Best,
            End::Worst => self.worst_run,
        }
    }

    /// The run whose range has the key, or `None` for the tree.
    #[inline(always)]
    fn run_for(&self, key: Key, age: Age) -> Option<End> {
        let is_below = |bound: Key| match age {
            Age::Newest => key.signed < bound.signed,
            Age::Any => key < bound,
        };
        if is_below(self.bounds[0]) {
            return Some(End::Best);
        }
        (!is_below(self.bounds[1])).then_some(End::Worst)
    }

    /// Inserts unless that takes more than a store into a bucket that has room.
    ///
    /// A newest item of the highest priority always fails: its priority does not tell it from
    /// `Key::MAX`.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, item: Item, age: Age) -> bool {
        let inserted = match self.run_for(item.key, age) {
            Some(End::Worst) if age == Age::Newest && item.key.signed == Key::MAX.signed => false,
            Some(run) => {
                age == Age::Newest && self.try_extend(run, item)
                    || self.runs[run as usize].try_insert(simd, item, age)
            }
            // SAFETY: the key lies between the bounds, so they differ and the tree is not empty. If
            // it is the newest, its priority is below a bound's.
            None => unsafe { self.tree.try_insert(simd, item, age) },
        };
        if inserted {
            self.len += 1;
        }
        inserted
    }

    /// Ordered traffic only extends a run, which takes no shift. In any other the test for that would
    /// often be mispredicted, so after a miss it rests. On one item it could not miss.
    #[inline(always)]
    fn try_extend(&mut self, run: End, item: Item) -> bool {
        let run = &mut self.runs[run as usize];
        if self.extend_after > 0 {
            self.extend_after -= 1;
        } else if run.len() > 1 {
            if run.try_extend(item) {
                return true;
            }
            if !run.make_way_for(item.key) {
                self.extend_after = u8::MAX;
            }
        }
        false
    }

    /// Puts back the item that the last change, a pop of the worst, took out.
    #[inline(always)]
    pub fn undo_pop_worst(&mut self) {
        self.runs[self.worst_run as usize].undo_pop_worst();
        self.len += 1;
    }

    /// The key must be new, and below `Key::MAX`. A failure leaves the same items.
    #[inline(always)]
    pub fn insert(&mut self, item: Item, age: Age) -> Result<(), NoMemory> {
        if age == Age::Newest && self.try_insert_newest(item) {
            return Ok(());
        }
        self.insert_anyhow(item)
    }

    /// `try_insert`, for callers that are not compiled for a level.
    #[inline(always)]
    pub fn try_insert_newest(&mut self, Item { key, word }: Item) -> bool {
        let order = self;
        call_on_level!(order.level(), |simd,
                                       order: &mut Order,
                                       key: Key,
                                       word: Word|
         -> bool {
            order.try_insert(simd, Item { key, word }, Age::Newest)
        })
    }

    #[inline(never)]
    fn insert_anyhow(&mut self, item: Item) -> Result<(), NoMemory> {
        while !dispatch!(self.level(), simd => self.try_insert(simd, item, Age::Any)) {
            self.make_room(item.key)?;
        }
        Ok(())
    }

    /// Takes one step toward making room, where an insert has failed.
    fn make_room(&mut self, key: Key) -> Result<(), NoMemory> {
        match self.run_for(key, Age::Any) {
            None => self.tree.split_bucket(key),
            Some(run) if self.runs[run as usize].is_absent() => self.start_lone_run(),
            Some(run) => match self.growing_end(run, key) {
                Some(end) => self.spill(run, end),
                None => self.dissolve(run),
            },
        }
    }

    fn start_lone_run(&mut self) -> Result<(), NoMemory> {
        self.tree.buckets.ensure_spare(1)?;
        // SAFETY: the bucket is fresh from the pool.
        self.runs[End::Best as usize] = unsafe { Run::new(self.tree.buckets.take(), 0) };
        Ok(())
    }

    /// The end of the order, if any, toward which this full run grows.
    fn growing_end(&self, run: End, key: Key) -> Option<End> {
        let end = self.runs[run as usize].growing_end(key)?;
        (self.run_at(end) == run).then_some(end)
    }

    /// Moves the inner part of a full run to the tree.
    fn spill(&mut self, run: End, end: End) -> Result<(), NoMemory> {
        self.tree.buckets.ensure_spare(1)?;
        self.tree.ensure_room_to_attach()?;
        if run != end {
            self.runs.swap(0, 1);
            self.bounds[run as usize] = Key::MIN;
        }
        let mut bucket = self.tree.buckets.take();
        // SAFETY: the bucket is fresh from the pool, and the spill fills it that far.
        unsafe {
            let bound = self.runs[end as usize].spill(end, bucket.as_mut());
            let old_bound = std::mem::replace(&mut self.bounds[end as usize], bound);
            self.tree.attach(end, old_bound, bucket, run::SPILL_LEN);
        }
        self.worst_run = End::Worst;
        Ok(())
    }

    /// Hands a full run's bucket to the tree.
    fn dissolve(&mut self, end: End) -> Result<(), NoMemory> {
        let (run, bound) = (&mut self.runs[end as usize], self.bounds[end as usize]);
        assert_eq!(run.len(), bucket::MAX_LEN);
        self.tree.ensure_room_to_attach()?;
        let bucket = run.unload().expect("the run is full");
        // SAFETY: the run was full, and has given its bucket up.
        unsafe { self.tree.attach(end, bound, bucket, bucket::MAX_LEN) };
        self.bounds[end as usize] = [Key::MIN, Key::MAX][end as usize];
        self.worst_run = End::Worst;
        Ok(())
    }

    /// Sorts this end, so that `peek_sorted` and `pop_sorted_if` see it unless the order is empty.
    /// Says whether there was anything to do.
    #[inline(always)]
    pub fn sort_end(&mut self, end: End) -> bool {
        let is_due = self.runs[self.run_at(end) as usize].is_empty();
        if is_due {
            self.refill(end);
        }
        is_due
    }

    #[inline(never)]
    fn refill(&mut self, end: End) {
        while !self.is_lone() && self.runs[end as usize].is_empty() {
            self.release(end);
            if let Some((mut bucket, len, bound)) = self.tree.detach(end) {
                // SAFETY: the tree has given the bucket up.
                self.runs[end as usize] = unsafe {
                    bucket.as_mut().sort(self.level(), len);
                    Run::new(bucket, len)
                };
                self.bounds[end as usize] = bound.unwrap_or(self.bounds[1 - end as usize]);
            }
            if self.tree.is_empty() && self.runs.iter().any(Run::is_absent) {
                if self.runs[End::Best as usize].is_absent() {
                    self.runs.swap(0, 1);
                }
                (self.worst_run, self.bounds) = (End::Best, [Key::MAX; 2]);
            }
        }
    }

    fn release(&mut self, run: End) {
        if let Some(bucket) = self.runs[run as usize].unload() {
            // SAFETY: the run has given the bucket up.
            unsafe { self.tree.buckets.give_back(bucket) };
        }
    }

    /// The item at this end, if that end happens to be sorted.
    #[inline(always)]
    pub fn peek_sorted(&self, end: End) -> Option<Item> {
        self.runs[self.run_at(end) as usize].peek(end)
    }

    /// Takes the item that `peek_sorted` gives, if `wanted` says so.
    #[inline(always)]
    pub fn pop_sorted_if(&mut self, end: End, wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.runs[self.run_at(end) as usize].pop_if(end, wanted)?;
        self.len -= 1;
        Some(item)
    }

    /// The key must be there.
    #[inline(always)]
    pub fn remove(&mut self, key: Key) {
        let order = self;
        call_on_level!(order.level(), |simd, order: &mut Order, key: Key| -> () {
            let removed = match order.run_for(key, Age::Any) {
                Some(run) => order.runs[run as usize].remove(simd, key),
                None => order.tree.remove(simd, key),
            };
            removed.expect("sbpq: a queued entry is missing from the order");
            order.len -= 1;
        })
    }

    pub fn clear(&mut self) {
        self.tree.clear();
        self.release(End::Best);
        self.release(End::Worst);
        (self.len, self.worst_run, self.bounds) = (0, End::Best, [Key::MAX; 2]);
    }

    /// After this, holding up to `items` items, in the order or in piles, takes no allocation.
    pub fn reserve(
        &self,
        items: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        // Beside the tree's buckets: the two runs, and a pile's first and last page.
        self.tree.reserve(items, 4, then)
    }

    /// Frees spare memory, unless a pile still has buckets, which could not be moved.
    pub fn shrink(&mut self) {
        if self.len == 0 {
            self.clear();
        }
        if self.own_buckets() == self.tree.buckets.in_use() {
            // SAFETY: no bucket is in a pile.
            unsafe { self.tree.shrink(&mut self.runs) };
        }
    }

    fn own_buckets(&self) -> usize {
        let in_runs = self.runs.iter().filter(|run| !run.is_absent()).count();
        in_runs + self.tree.count_buckets()
    }

    pub fn check_invariants(&self) {
        let [low, high] = self.bounds;
        let [best, worst] = &self.runs;
        if self.is_lone() {
            assert!(self.tree.is_empty() && worst.is_absent() && self.bounds == [Key::MAX; 2]);
        } else {
            assert!(!best.is_absent() || low == Key::MIN);
            assert!(!worst.is_absent() || high == Key::MAX);
            assert!(
                !self.tree.is_empty() || low == high && !best.is_absent() && !worst.is_absent()
            );
        }
        self.runs.iter().for_each(Run::check_invariants);
        assert!(best.peek(End::Worst).is_none_or(|item| item.key < low));
        assert!(worst.peek(End::Best).is_none_or(|item| item.key >= high));
        let in_tree = self.tree.check_invariants(low..high);
        assert_eq!(self.len, best.len() + in_tree + worst.len());
        assert!(self.own_buckets() <= self.tree.buckets.in_use());
    }
}
