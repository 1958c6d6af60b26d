//! An inner node of the tree: its children, and the key at which each child's range ends.

#![forbid(unsafe_code)]

use crate::kernels::{self, Simd};
use crate::order::Key;

const WIDTH: usize = 16;
/// Fuzzing shrinks the nodes, to reach deep trees with short inputs.
pub const MAX_CHILDREN: usize = if cfg!(fuzzing) { 6 } else { WIDTH };
/// The root may have fewer, down to two.
pub const MIN_CHILDREN: usize = if cfg!(fuzzing) { 2 } else { WIDTH / 4 };

/// A node's address, or in the lowest nodes a bucket's number.
pub type Link = i64;

/// Child `i` holds the keys from bound `i - 1` up to, but not including, bound `i`. From the last
/// child's on, the bounds are `Key::MAX`.
#[repr(C, align(64))]
pub struct Node {
    priorities: [i64; WIDTH],
    pub children: [Link; WIDTH],
    /// On lines of their own, since they are read only after a tie.
    sequences: [i64; WIDTH],
    len: usize,
}

impl Node {
    /// What routing reads.
    pub const HOT_BYTES: usize = std::mem::offset_of!(Self, sequences);

    pub const EMPTY: Self = Self {
        priorities: [Key::MAX.signed; WIDTH],
        children: [0; WIDTH],
        sequences: [Key::MAX.sequence as i64; WIDTH],
        len: 0,
    };

    pub fn with_child(child: Link) -> Self {
        let children = [child; WIDTH];
        Self {
            children,
            len: 1,
            ..Self::EMPTY
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn bound(&self, child: usize) -> Key {
        Key {
            signed: self.priorities[child % WIDTH],
            sequence: self.sequences[child % WIDTH] as u64,
        }
    }

    /// Those of the bounds between children.
    #[inline]
    pub fn bound_priorities(&self) -> &[i64] {
        &self.priorities[..self.len - 1]
    }

    #[inline]
    pub fn set_bound(&mut self, child: usize, bound: Key) {
        (self.priorities[child], self.sequences[child]) = (bound.signed, bound.sequence as i64);
    }

    /// The child for a key that is newer than all bounds. Its priority must be below `i64::MAX`.
    #[inline(always)]
    pub fn child_for_newest<S: Simd>(&self, simd: S, signed: i64) -> usize {
        kernels::count_not_above(simd, &self.priorities, signed)
    }

    /// Always a child that counts.
    #[inline(always)]
    pub fn child_for<S: Simd>(&self, simd: S, key: Key) -> usize {
        let mut child = match key.signed {
            i64::MAX => self.len - 1,
            signed => self.child_for_newest(simd, signed),
        };
        while child > 0
            && self.priorities[(child - 1) % WIDTH] == key.signed
            && self.bound(child - 1).sequence > key.sequence
        {
            child -= 1;
        }
        child
    }

    /// Replaces a child with two that meet at `bound`.
    #[inline(always)]
    pub fn split_child<S: Simd>(&mut self, simd: S, child: usize, halves: [Link; 2], bound: Key) {
        debug_assert!(child < self.len && self.len < MAX_CHILDREN);
        kernels::open_gap(simd, &mut self.priorities, child, bound.signed);
        kernels::open_gap(simd, &mut self.sequences, child, bound.sequence as i64);
        kernels::open_gap(simd, &mut self.children, child, halves[0]);
        self.children[child + 1] = halves[1];
        self.len += 1;
    }

    /// Replaces a child and the next with one that has both their ranges.
    #[inline(always)]
    pub fn join_children<S: Simd>(&mut self, simd: S, child: usize, joined: Link) {
        debug_assert!(child + 1 < self.len);
        kernels::close_gap(simd, &mut self.priorities, child, Key::MAX.signed);
        kernels::close_gap(simd, &mut self.sequences, child, Key::MAX.sequence as i64);
        kernels::close_gap(simd, &mut self.children, child, 0);
        self.children[child] = joined;
        self.len -= 1;
    }

    /// Shares out the children of this node and the next, which meet at `bound`, so that this one has
    /// `keep` of them. Gives the bound at which they meet then. `next` may start or end with none.
    #[inline(never)]
    pub fn share(&mut self, next: &mut Self, bound: Key, keep: usize) -> Key {
        self.set_bound(self.len - 1, bound);
        let (len, total) = (self.len, self.len + next.len);
        for (ours, theirs) in self.columns().into_iter().zip(next.columns()) {
            let mut both = [0; 2 * WIDTH];
            both[..WIDTH].copy_from_slice(ours);
            both[len..][..WIDTH].copy_from_slice(theirs);
            ours.copy_from_slice(&both[..WIDTH]);
            theirs.copy_from_slice(&both[keep..][..WIDTH]);
        }
        let bound = self.bound(keep - 1);
        self.set_len(keep);
        next.set_len(total - keep);
        bound
    }

    fn columns(&mut self) -> [&mut [i64; WIDTH]; 3] {
        [
            &mut self.priorities,
            &mut self.sequences,
            &mut self.children,
        ]
    }

    fn set_len(&mut self, len: usize) {
        self.len = len;
        (len.saturating_sub(1)..WIDTH).for_each(|child| self.set_bound(child, Key::MAX));
    }

    pub fn check_invariants(&self, is_root: bool) {
        assert!((if is_root { 2 } else { MIN_CHILDREN }..=MAX_CHILDREN).contains(&self.len));
        assert!((self.len - 1..WIDTH).all(|child| self.bound(child) == Key::MAX));
    }
}
