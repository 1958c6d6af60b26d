//! An inner node of the tree: its children, and the key at which each child's range ends.

use super::bucket::Bucket;
use super::{Item, Key};
use crate::kernels::{self, Place, SLOTS, Simd, Table};
use std::ptr::{NonNull, with_exposed_provenance_mut};

const WIDTH: usize = 16;
pub const MAX_CHILDREN: usize = if cfg!(fuzzing) { 6 } else { WIDTH };
/// The root may have fewer, down to two.
pub const MIN_CHILDREN: usize = if cfg!(fuzzing) { 2 } else { WIDTH / 4 };

/// A node, or a bucket with its length in the low bits, so that a push need not wait for the bucket
/// to load. The height tells which.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Link(i64);

impl Link {
    pub const NULL: Self = Self(0);

    #[inline(always)]
    pub fn to_node(node: NonNull<Node>) -> Self {
        Self(node.expose_provenance().get() as i64)
    }

    #[inline(always)]
    pub fn to_bucket(bucket: NonNull<Bucket>, len: usize) -> Self {
        Self((bucket.expose_provenance().get() + len) as i64)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn node(self) -> *mut Node {
        with_exposed_provenance_mut(self.0 as usize)
    }

    #[inline(always)]
    pub fn bucket(self) -> *mut Bucket {
        with_exposed_provenance_mut(self.0 as usize & !(SLOTS - 1))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0 as usize % SLOTS
    }

    #[inline(always)]
    pub fn change_len(&mut self, by: i64) {
        self.0 += by;
    }
}

/// Child `i` holds the keys from bound `i - 1` up to, but not including, bound `i`. From the last
/// child's on, the bounds are `Key::MAX`.
#[repr(C)]
pub struct Node {
    /// A row is a bound's priority and stamp, and a link.
    rows: Table<WIDTH>,
    len: usize,
}

impl Node {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn children(&self) -> &[Link; WIDTH] {
        // SAFETY: a link is an i64.
        unsafe { &*(&raw const self.rows.columns[2]).cast() }
    }

    #[inline(always)]
    pub fn children_mut(&mut self) -> &mut [Link; WIDTH] {
        // SAFETY: a link is an i64.
        unsafe { &mut *(&raw mut self.rows.columns[2]).cast() }
    }

    #[inline(always)]
    pub fn bound(&self, child: usize) -> Key {
        Item::from(self.rows.row(child)).key
    }

    #[inline(always)]
    pub fn set_bound(&mut self, child: usize, bound: Key) {
        self.rows.columns[0][child] = bound.signed;
        self.rows.columns[1][child] = bound.stamp as i64;
    }

    /// The child for a key that is newer than all bounds, and not of the highest priority.
    #[inline(always)]
    pub fn child_for_newest<S: Simd>(&self, simd: S, key: Key) -> usize {
        kernels::first_above(simd, &self.rows.columns[0], key.signed)
    }

    /// The child for any key below `Key::MAX`.
    #[inline(always)]
    pub fn child_for<S: Simd>(&self, simd: S, key: Key) -> usize {
        let mut child = match key.signed.checked_sub(1) {
            Some(below) => kernels::first_above(simd, &self.rows.columns[0], below),
            None => 0,
        };
        // The stamps have cache lines of their own, so they are read only after a tie.
        if self.bound(child).signed == key.signed {
            child += self.ties_passed_by(key);
        }
        child % WIDTH
    }

    #[inline(never)]
    fn ties_passed_by(&self, key: Key) -> usize {
        let is_passed = |bound: &Key| (bound.signed == key.signed) & (bound.stamp <= key.stamp);
        (0..WIDTH)
            .map(|child| self.bound(child))
            .filter(is_passed)
            .count()
    }

    /// Replaces a child with two that meet at `bound`.
    #[inline(always)]
    pub fn split_child<S: Simd>(&mut self, simd: S, child: usize, halves: [Link; 2], bound: Key) {
        let row = [bound.signed, bound.stamp as i64, halves[0].0];
        (self.rows).insert_upward(simd, WIDTH - 1, Place::Before(child), row);
        self.children_mut()[child + 1] = halves[1];
        self.len += 1;
    }

    /// Replaces a child and the next with one that has both their ranges.
    #[inline(always)]
    pub fn join_children<S: Simd>(&mut self, simd: S, child: usize, joined: Link) {
        self.rows.remove(simd, 0..WIDTH, child);
        self.set_bound(WIDTH - 1, Key::MAX);
        self.children_mut()[child] = joined;
        self.len -= 1;
    }

    /// Deals the children of this node and the next, which meet at `bound`, so that this one has
    /// `keep` of them. Gives the bound at which they meet then. `next` may start or end with none.
    #[inline(never)]
    pub fn deal(&mut self, next: &mut Self, bound: Key, keep: usize) -> Key {
        self.set_bound(self.len - 1, bound);
        let total = self.len + next.len;
        for (ours, theirs) in self.rows.columns.iter_mut().zip(&mut next.rows.columns) {
            let mut both = [0; 2 * WIDTH];
            both[..WIDTH].copy_from_slice(ours);
            both[self.len..][..WIDTH].copy_from_slice(theirs);
            ours.copy_from_slice(&both[..WIDTH]);
            theirs.copy_from_slice(&both[keep..][..WIDTH]);
        }
        let bound = self.bound(keep - 1);
        self.set_len(keep);
        next.set_len(total - keep);
        bound
    }

    /// Also ends the bounds there.
    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
        (len.saturating_sub(1)..WIDTH).for_each(|child| self.set_bound(child, Key::MAX));
    }

    pub fn check_invariants(&self) {
        assert!((2..=MAX_CHILDREN).contains(&self.len));
        assert!((self.len - 1..WIDTH).all(|child| self.bound(child) == Key::MAX));
    }
}
