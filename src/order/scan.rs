//! Reads the order without changing it, so unsorted buckets are sorted on the stack.

#![deny(unsafe_code)]

use super::bucket::Bucket;
use super::tree::{Leaf, child_at};
use super::{Age, End, Item, Key, Order};
use crate::kernels::dispatch;
use crate::memory::prefetch;
use std::ops::{ControlFlow, Range};

impl Order {
    #[inline(always)]
    pub fn peek(&self, end: End) -> Option<Item> {
        self.peek_sorted(end).or_else(|| self.peek_unsorted(end))
    }

    #[inline(never)]
    fn peek_unsorted(&self, end: End) -> Option<Item> {
        if !self.tree.is_empty() {
            let leaf = self
                .tree
                .leaf(Key::MIN..Key::MAX, |node| child_at(node, end));
            if leaf.len > 0 {
                return Some(
                    dispatch!(self.level(), simd => leaf.bucket.extreme(simd, leaf.len, end)),
                );
            }
        }
        match end {
            End::Best => self.scan_from_best(None, ControlFlow::Break),
            End::Worst => self.scan_from_worst(ControlFlow::Break),
        }
    }

    #[inline(never)]
    pub(super) fn leaf_for(&self, key: Key) -> Leaf<'_> {
        let whole = self.bounds[0]..self.bounds[1];
        dispatch!(self.level(), simd => {
            self.tree.leaf(whole, #[inline(always)] |node| node.child_for(simd, key))
        })
    }

    pub fn contains(&self, key: Key) -> bool {
        let contents = match self.run_for(key, Age::Any) {
            Some(run) => self.runs[run as usize].contents(),
            None => Some(self.leaf_for(key)).map(|leaf| (leaf.bucket, 0..leaf.len)),
        };
        contents.is_some_and(|(bucket, slots)| {
            let slot = dispatch!(self.level(), simd => bucket.find(simd, slots, key));
            slot.is_some_and(|slot| bucket.get(slot).key == key)
        })
    }

    /// The sorted contents of the run or bucket whose range has the key, and that range.
    #[inline(never)]
    fn stretch<'a>(
        &'a self,
        key: Key,
        scratch: &'a mut Option<Bucket>,
    ) -> (Option<Contents<'a>>, Range<Key>) {
        let [low, high] = self.bounds;
        match self.run_for(key, Age::Any) {
            Some(End::Best) => (self.runs[0].contents(), Key::MIN..low),
            Some(End::Worst) => (self.runs[1].contents(), high..Key::MAX),
            None => {
                let Leaf {
                    bucket,
                    len,
                    range,
                    next,
                } = self.leaf_for(key);
                prefetch(next, size_of::<Bucket>());
                if bucket.lies_in_order(self.level(), len) {
                    return (Some((bucket, 0..len)), range);
                }
                let sorted = scratch.get_or_insert_with(|| bucket.clone());
                bucket.sort_into(self.level(), len, sorted);
                (Some((sorted, 0..len)), range)
            }
        }
    }

    /// Visits the items, best first, from the first or from `start` on, until `visit` breaks.
    #[inline(always)]
    pub fn scan_from_best<T>(
        &self,
        start: Option<Key>,
        mut visit: impl FnMut(Item) -> ControlFlow<T>,
    ) -> Option<T> {
        self.scan_stretches(start, |bucket, mut slots| {
            slots.try_for_each(|slot| visit(bucket.get(slot)))
        })
    }

    /// Gives `emit` the first `max` items from `start` on, each with its number, and says how many
    /// there were.
    #[inline(always)]
    pub fn list(&self, start: Option<Key>, max: usize, mut emit: impl FnMut(usize, Item)) -> usize {
        let mut count = 0;
        self.scan_stretches(
            start,
            #[inline(always)]
            |bucket, slots| {
                let end = count + slots.len().min(max - count);
                (count..end)
                    .zip(slots)
                    .for_each(|(at, slot)| emit(at, bucket.get(slot)));
                count = end;
                if count == max {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
        count
    }

    #[inline(always)]
    fn scan_stretches<T>(
        &self,
        mut start: Option<Key>,
        mut visit: impl FnMut(&Bucket, Range<usize>) -> ControlFlow<T>,
    ) -> Option<T> {
        let (mut key, mut scratch) = (start.unwrap_or(Key::MIN), None);
        while key < Key::MAX {
            let (contents, range) = self.stretch(key, &mut scratch);
            if let Some((bucket, mut slots)) = contents {
                if start.take().is_some() {
                    let is_earlier = |&slot: &usize| bucket.get(slot).key < key;
                    slots.start += slots.clone().take_while(is_earlier).count();
                }
                if let ControlFlow::Break(result) = visit(bucket, slots) {
                    return Some(result);
                }
            }
            key = range.end;
        }
        None
    }

    /// The items that the next pops at this end will give, as far as they are sorted.
    #[inline(always)]
    pub fn sorted_items(&self, end: End) -> impl Iterator<Item = Item> {
        let contents = self.runs[self.run_at(end) as usize].contents();
        (contents.into_iter()).flat_map(|(bucket, slots)| slots.map(|slot| bucket.get(slot)))
    }

    /// Visits the items, worst first, until `visit` breaks.
    #[inline(always)]
    pub fn scan_from_worst<T>(&self, mut visit: impl FnMut(Item) -> ControlFlow<T>) -> Option<T> {
        let mut contents = self.runs[self.worst_run as usize].contents();
        let mut covered_from = if self.is_lone() {
            Key::MIN
        } else {
            self.bounds[1]
        };
        let mut scratch = None;
        loop {
            if let Some((bucket, slots)) = contents {
                for slot in slots.rev() {
                    if let ControlFlow::Break(result) = visit(bucket.get(slot)) {
                        return Some(result);
                    }
                }
            }
            let (next, range) = self.stretch(covered_from.previous()?, &mut scratch);
            (contents, covered_from) = (next, range.start);
        }
    }
}

type Contents<'a> = (&'a Bucket, Range<usize>);
