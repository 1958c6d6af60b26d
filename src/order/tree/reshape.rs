//! Adds and removes the tree's buckets. Nodes are split or joined on the way down, so nothing has
//! to climb back, and all memory is asked for before anything changes.

use super::{Tree, child_at};
use crate::kernels::{Simd, dispatch};
use crate::memory::{NoMemory, prefetch};
use crate::order::bucket::{Bucket, MAX_LEN};
use crate::order::node::{Link, MAX_CHILDREN, MIN_CHILDREN, Node};
use crate::order::{End, Key};
use std::ptr::NonNull;

impl Tree {
    /// Makes sure that one bucket can be attached or split.
    fn ensure_spare_nodes(&self) -> Result<(), NoMemory> {
        self.nodes.ensure_spare(self.height as usize + 1)
    }

    /// The parent of the bucket that `pick` leads to, with room for one more child, which the
    /// caller must add, or else call `drop_idle_root`.
    #[inline(always)]
    fn parent_with_room<'a>(&mut self, pick: impl Fn(&Node) -> usize) -> &'a mut Node {
        // SAFETY: links above the buckets are to distinct live nodes.
        unsafe {
            if self.height == 0 || (*self.root.node()).len() == MAX_CHILDREN {
                self.add_root();
            }
            let mut node = &mut *self.root.node();
            for _ in 1..self.height {
                let mut child = pick(node);
                if (*node.children()[child].node()).len() == MAX_CHILDREN {
                    self.split_node(node, child);
                    child = pick(node);
                }
                node = &mut *node.children()[child].node();
            }
            node
        }
    }

    #[cold]
    fn add_root(&mut self) {
        // SAFETY: a node from the pool is the tree's alone.
        let root = unsafe { self.nodes.take().as_mut() };
        root.set_len(1);
        root.children_mut()[0] = self.root;
        self.root = Link::to_node(root.into());
        self.height += 1;
    }

    /// # Safety
    /// The child must be a node.
    #[cold]
    unsafe fn split_node(&self, parent: &mut Node, child: usize) {
        let (left, mut right) = (parent.children()[child], self.nodes.take());
        // SAFETY: the new node is distinct from the child.
        let bound = unsafe {
            right.as_mut().set_len(0);
            (*left.node()).deal(right.as_mut(), Key::MAX, MAX_CHILDREN / 2)
        };
        let halves = [left, Link::to_node(right)];
        dispatch!(self.level, simd => parent.split_child(simd, child, halves, bound));
    }

    /// Splits the full bucket that the key belongs in.
    pub fn split_bucket(&mut self, key: Key) -> Result<(), NoMemory> {
        self.buckets.ensure_spare(1)?;
        self.ensure_spare_nodes()?;
        self.split_if_full(key);
        Ok(())
    }

    /// Splits a bucket that the key has just filled, if that takes no allocation, so that no insert
    /// has to fail and start again. One that filled slowly is far from the cache and in no hurry: it
    /// is only fetched now, and split when the next such one fills.
    ///
    /// # Safety
    /// The bucket must be the tree's.
    #[inline(never)]
    pub(super) unsafe fn split_ahead(&mut self, filled: *const Bucket, key: Key) {
        let mut key = Some(key);
        // SAFETY: promised by the caller.
        if unsafe { &*filled }.filled_slowly() {
            prefetch(filled, size_of::<Bucket>());
            std::mem::swap(&mut key, &mut self.ripe);
        }
        if let Some(key) = key
            && self.buckets.spare() > 0
            && self.nodes.spare() > self.height as usize
        {
            self.split_if_full(key);
        }
    }

    #[inline(never)]
    fn split_if_full(&mut self, key: Key) {
        assert!(!self.is_empty());
        dispatch!(self.level, simd => self.split_if_full_with(simd, key));
    }

    #[inline(always)]
    fn split_if_full_with<S: Simd>(&mut self, simd: S, key: Key) {
        let parent = self.parent_with_room(
            #[inline(always)]
            |node| node.child_for(simd, key),
        );
        let child = parent.child_for(simd, key);
        let full = parent.children()[child];
        if full.len() < MAX_LEN {
            return self.drop_idle_root();
        }
        // SAFETY: the child is a bucket, distinct from the new one.
        let (left, right) = unsafe { (&mut *full.bucket(), self.buckets.take().as_mut()) };
        let (kept, bound) = left.split(simd, self.level, right, key);
        let halves = links([left, right], [kept, MAX_LEN - kept]);
        parent.split_child(simd, child, halves, bound);
    }

    pub fn ensure_room_to_attach(&self) -> Result<(), NoMemory> {
        match self.is_empty() {
            true => Ok(()),
            false => self.ensure_spare_nodes(),
        }
    }

    /// Adds a bucket at one end, after `ensure_room_to_attach`. `bound` is where it meets the others.
    ///
    /// # Safety
    /// The bucket must be from the tree's pool, and the tree's alone from now on. Its items must be
    /// its first `len`.
    #[inline(never)]
    pub unsafe fn attach(&mut self, end: End, bound: Key, bucket: NonNull<Bucket>, len: usize) {
        let link = Link::to_bucket(bucket, len);
        if self.is_empty() {
            self.root = link;
            return;
        }
        let parent = self.parent_with_room(|node| child_at(node, end));
        let child = child_at(parent, end);
        let mut halves = [parent.children()[child]; 2];
        halves[end as usize] = link;
        dispatch!(self.level, simd => parent.split_child(simd, child, halves, bound));
    }

    /// The parent of the bucket that `pick` leads to, able to lose a child. The tree must have
    /// nodes, and the caller must end with `drop_idle_root`.
    #[inline(always)]
    fn parent_with_surplus<'a>(&mut self, pick: impl Fn(&Node) -> usize) -> &'a mut Node {
        assert!(self.height > 0);
        // SAFETY: links above the buckets are to distinct live nodes.
        unsafe {
            let mut node = &mut *self.root.node();
            for _ in 1..self.height {
                let mut child = pick(node);
                if (*node.children()[child].node()).len() <= MIN_CHILDREN {
                    self.rebalance_nodes(node, child.saturating_sub(1));
                    child = pick(node);
                }
                node = &mut *node.children()[child].node();
            }
            node
        }
    }

    /// Joins a child and the next, or evens them out if that would leave little room.
    ///
    /// # Safety
    /// Both must be nodes.
    #[cold]
    unsafe fn rebalance_nodes(&self, parent: &mut Node, child: usize) {
        let pair = [parent.children()[child], parent.children()[child + 1]];
        // SAFETY: siblings are distinct, and a joined node is unlinked before it is given back.
        unsafe {
            let (left, right) = (&mut *pair[0].node(), &mut *pair[1].node());
            let total = left.len() + right.len();
            if total < MAX_CHILDREN {
                left.deal(right, parent.bound(child), total);
                dispatch!(self.level, simd => parent.join_children(simd, child, pair[0]));
                self.nodes.give_back(right.into());
            } else {
                let bound = left.deal(right, parent.bound(child), total / 2);
                parent.set_bound(child, bound);
            }
        }
    }

    #[inline(always)]
    fn drop_idle_root(&mut self) {
        // SAFETY: while the height is positive the root is a node.
        unsafe {
            while self.height > 0 && (*self.root.node()).len() == 1 {
                let root = &mut *self.root.node();
                self.root = root.children()[0];
                self.height -= 1;
                self.nodes.give_back(root.into());
            }
        }
    }

    /// Takes the bucket at one end, with its length and, unless it was the last, the bound at which
    /// it met the others.
    #[inline(always)]
    pub fn detach(&mut self, end: End) -> Option<(NonNull<Bucket>, usize, Option<Key>)> {
        if self.height == 0 {
            let root = std::mem::replace(&mut self.root, Link::NULL);
            return Some((NonNull::new(root.bucket())?, root.len(), None));
        }
        let parent = self.parent_with_surplus(|node| child_at(node, end));
        let child = child_at(parent, end).saturating_sub(1);
        let (taken, next) = (child + end as usize, child + 1 - end as usize);
        let (taken, next) = (parent.children()[taken], parent.children()[next]);
        let bound = parent.bound(child);
        dispatch!(self.level, simd => parent.join_children(simd, child, next));
        self.drop_idle_root();
        prefetch(next.bucket(), size_of::<Bucket>());
        Some((NonNull::new(taken.bucket())?, taken.len(), Some(bound)))
    }

    /// Joins the key's bucket with a neighbour, or evens them out if that would leave little room.
    #[inline(never)]
    pub fn mend_thin_bucket(&mut self, key: Key) {
        dispatch!(self.level, simd => self.mend_thin_bucket_with(simd, key));
    }

    #[inline(always)]
    fn mend_thin_bucket_with<S: Simd>(&mut self, simd: S, key: Key) {
        let parent = self.parent_with_surplus(
            #[inline(always)]
            |node| node.child_for(simd, key),
        );
        let child = parent.child_for(simd, key).saturating_sub(1);
        let pair = [parent.children()[child], parent.children()[child + 1]];
        // SAFETY: siblings are distinct buckets.
        let [left, right] = pair.map(|link| unsafe { &mut *link.bucket() });
        let [left_len, right_len] = pair.map(Link::len);
        let total = left_len + right_len;
        if total <= MAX_LEN - MAX_LEN / 8 {
            left.copy_from(right, 0..right_len, left_len);
            parent.join_children(simd, child, Link::to_bucket(left.into(), total));
            // SAFETY: nothing links to the emptied bucket.
            unsafe { self.buckets.give_back(right.into()) };
        } else {
            let bound = left.deal(self.level, right, [left_len, right_len], total / 2);
            let lens = [total / 2, total - total / 2];
            parent.children_mut()[child..][..2].copy_from_slice(&links([left, right], lens));
            parent.set_bound(child, bound);
        }
        self.drop_idle_root();
    }
}

#[inline(always)]
fn links([left, right]: [&mut Bucket; 2], lens: [usize; 2]) -> [Link; 2] {
    let left = Link::to_bucket(left.into(), lens[0]);
    [left, Link::to_bucket(right.into(), lens[1])]
}
