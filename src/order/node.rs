//! An inner node of the tree: its children, and the key at which each child's range ends.

use super::Key;
use super::bucket::Bucket;
use crate::kernels::{self, GROUP, SLOTS, Simd};
use std::ptr::NonNull;

const WIDTH: usize = GROUP;
pub const MAX_CHILDREN: usize = if cfg!(fuzzing) { 6 } else { WIDTH };
/// The root may have fewer, down to two.
pub const MIN_CHILDREN: usize = if cfg!(fuzzing) { 2 } else { WIDTH / 4 };

/// A node, or a bucket with its length in the low bits, so that a push need not wait for the bucket
/// to load. The height tells which.
#[derive(Clone, Copy)]
pub struct Link(*mut u8);

impl Link {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn to_node(node: NonNull<Node>) -> Self {
        Self(node.as_ptr().cast())
    }

    #[inline(always)]
    pub fn to_bucket(bucket: NonNull<Bucket>, len: usize) -> Self {
        Self(bucket.as_ptr().cast::<u8>().wrapping_add(len))
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline(always)]
    pub fn node(self) -> *mut Node {
        self.0.cast()
    }

    #[inline(always)]
    pub fn bucket(self) -> *mut Bucket {
        self.0.map_addr(|address| address & !(SLOTS - 1)).cast()
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.addr() % SLOTS
    }

    #[inline(always)]
    pub fn change_len(&mut self, by: isize) {
        self.0 = self.0.wrapping_offset(by);
    }
}

/// Child `i` holds the keys from bound `i - 1` up to, but not including, bound `i`. From the last
/// child's on, the bounds are `Key::MAX`.
#[repr(C, align(64))]
pub struct Node {
    priorities: [i64; WIDTH],
    pub children: [Link; WIDTH],
    stamps: [u64; WIDTH],
    len: usize,
}

impl Node {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn bound(&self, child: usize) -> Key {
        let (signed, stamp) = (self.priorities[child], self.stamps[child]);
        Key { signed, stamp }
    }

    pub fn set_bound(&mut self, child: usize, bound: Key) {
        (self.priorities[child], self.stamps[child]) = (bound.signed, bound.stamp);
    }

    /// The child for a key newer than all bounds. WIDTH for the highest priority.
    #[inline(always)]
    pub fn child_for_newest<S: Simd>(&self, simd: S, key: Key) -> usize {
        WIDTH - kernels::count_above(simd, &self.priorities, key.signed)
    }

    /// The child for any key below `Key::MAX`.
    #[inline(always)]
    pub fn child_for<S: Simd>(&self, simd: S, key: Key) -> usize {
        let mut child = self.child_for_newest(simd, key);
        // The stamps are a cache line of their own, so they are read only after a tie.
        while self.priorities[child.wrapping_sub(1) % WIDTH] == key.signed
            && child > 0
            && self.stamps[(child - 1) % WIDTH] > key.stamp
        {
            child -= 1;
        }
        child % WIDTH
    }

    /// Makes this a node with one child.
    pub fn reset(&mut self, child: Link) {
        self.len = 1;
        self.children[0] = child;
        self.end_bounds();
    }

    fn end_bounds(&mut self) {
        self.priorities[self.len - 1..].fill(Key::MAX.signed);
        self.stamps[self.len - 1..].fill(Key::MAX.stamp);
    }

    /// Replaces a child with two that meet at `bound`.
    pub fn split_child(&mut self, child: usize, halves: [Link; 2], bound: Key) {
        self.priorities.copy_within(child..self.len, child + 1);
        self.stamps.copy_within(child..self.len, child + 1);
        self.children.copy_within(child..self.len, child + 1);
        self.len += 1;
        self.set_bound(child, bound);
        [self.children[child], self.children[child + 1]] = halves;
    }

    /// Replaces a child and the next with one that has both their ranges.
    pub fn join_children(&mut self, child: usize, joined: Link) {
        self.priorities.copy_within(child + 1..self.len, child);
        self.stamps.copy_within(child + 1..self.len, child);
        self.children.copy_within(child + 1..self.len, child);
        self.len -= 1;
        self.children[child] = joined;
    }

    /// Deals the children of this node and the next, which meet at `bound`, so that this one has
    /// `keep` of them. Gives the bound at which they meet then. `next` may start or end with none.
    pub fn deal(&mut self, next: &mut Self, bound: Key, keep: usize) -> Key {
        self.set_bound(self.len - 1, bound);
        let mut all = [(Key::MAX, Link::NULL); 2 * WIDTH];
        let mut total = 0;
        for node in [&*self, &*next] {
            for child in 0..node.len {
                all[total] = (node.bound(child), node.children[child]);
                total += 1;
            }
        }
        self.fill(&all[..keep]);
        next.fill(&all[keep..total]);
        all[keep - 1].0
    }

    pub fn fill(&mut self, children: &[(Key, Link)]) {
        self.len = children.len();
        for (index, &(bound, child)) in children.iter().enumerate() {
            self.set_bound(index, bound);
            self.children[index] = child;
        }
        if self.len > 0 {
            self.end_bounds();
        }
    }

    pub fn check_invariants(&self) {
        assert!((2..=MAX_CHILDREN).contains(&self.len));
        assert!((self.len - 1..WIDTH).all(|child| self.bound(child) == Key::MAX));
    }
}
