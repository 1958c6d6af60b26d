//! The unsorted middle of the order: a B+-tree of buckets. This file finds things in it;
//! `reshape` adds and removes buckets, and `walk` visits them all.
//!
//! Invariants, on which each `unsafe` block of the three rests:
//! - The root is null, or `height` levels of nodes lead from it to buckets. Every link that a node
//!   counts is live, comes from the tree's pools, and stands nowhere else.
//! - A bucket's items are in its first slots. At most one bucket is thin, and only that may be empty.

mod reshape;
mod walk;

use super::bucket::{Bucket, MAX_LEN, MIN_LEN};
use super::node::{Link, MIN_CHILDREN, Node};
use super::{Age, End, Item, Key};
use crate::kernels::{Level, Simd};
use crate::memory::{Heap, NoMemory, Pool};

pub struct Tree {
    root: Link,
    height: u32,
    pub level: Level,
    /// The key that last filled a bucket slowly. Only a hint: see `split_ahead`.
    ripe: Option<Key>,
    /// The runs and piles draw on this too.
    pub buckets: Pool<Bucket>,
    nodes: Pool<Node>,
}

/// A bucket, and the keys that it may hold.
pub struct Leaf<'a> {
    pub bucket: &'a Bucket,
    pub len: usize,
    pub range: std::ops::Range<Key>,
    /// Mostly the next bucket. Only to prefetch.
    pub next: *const Bucket,
}

impl Tree {
    pub fn new(heap: Heap, level: Level) -> Self {
        Self {
            root: Link::NULL,
            height: 0,
            level,
            ripe: None,
            buckets: Pool::new(heap),
            nodes: Pool::new(heap),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.root.is_null()
    }

    #[inline(always)]
    pub fn has_nodes(&self) -> bool {
        self.height > 0
    }

    /// The link to the bucket whose range has the key.
    ///
    /// # Safety
    /// The tree must not be empty. A newest key must not have the highest priority.
    #[inline(always)]
    unsafe fn link_for<S: Simd>(&mut self, simd: S, key: Key, age: Age) -> &mut Link {
        let mut link = &mut self.root;
        for _ in 0..self.height {
            // SAFETY: the link is to a node, whose last bound is above the key.
            link = unsafe {
                let node = &mut *link.node();
                let child = match age {
                    Age::Newest => node.child_for_newest(simd, key),
                    Age::Any => node.child_for(simd, key),
                };
                node.children_mut().get_unchecked_mut(child)
            };
        }
        link
    }

    /// Fails if the item's bucket is full.
    ///
    /// # Safety
    /// As for `link_for`.
    #[inline(always)]
    pub unsafe fn try_insert<S: Simd>(&mut self, simd: S, item: Item, age: Age) -> bool {
        // SAFETY: promised by the caller.
        let link = unsafe { self.link_for(simd, item.key, age) };
        let (bucket, len) = (link.bucket(), link.len());
        if len == MAX_LEN {
            return false;
        }
        link.change_len(1);
        // SAFETY: the link is to a bucket.
        unsafe { &mut *bucket }.insert(simd, len, item, age);
        if len + 1 == MAX_LEN {
            // SAFETY: as above.
            unsafe { self.split_ahead(bucket, item.key) };
        }
        true
    }

    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, key: Key) -> Option<()> {
        assert!(!self.is_empty());
        // SAFETY: the tree is not empty, so the link is to a bucket.
        let (link, bucket) = unsafe {
            let link = self.link_for(simd, key, Age::Any);
            let bucket = &mut *link.bucket();
            (link, bucket)
        };
        bucket.remove(simd, link.len(), key)?;
        link.change_len(-1);
        if link.len() < MIN_LEN && self.has_nodes() {
            self.mend_thin_bucket(key);
        }
        Some(())
    }

    /// The bucket that `pick` leads to. `range` is the whole tree's.
    #[inline(always)]
    pub fn leaf(&self, mut range: std::ops::Range<Key>, pick: impl Fn(&Node) -> usize) -> Leaf<'_> {
        assert!(!self.is_empty());
        let (mut link, mut next) = (self.root, self.root);
        for _ in 0..self.height {
            // SAFETY: above the buckets, a link is to a node.
            let node = unsafe { &*link.node() };
            let child = pick(node);
            assert!(child < node.len());
            if child > 0 {
                range.start = node.bound(child - 1);
            }
            range.end = range.end.min(node.bound(child));
            link = node.children()[child];
            next = node.children()[(child + 1).min(node.len() - 1)];
        }
        // SAFETY: below the nodes, a link is to a bucket.
        let (bucket, len) = (unsafe { &*link.bucket() }, link.len());
        Leaf {
            bucket,
            len,
            range,
            next: next.bucket(),
        }
    }

    /// Makes the pools large enough for any tree of this many items, and `others` more buckets.
    pub fn reserve(
        &self,
        items: usize,
        others: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let buckets = items / MIN_LEN + 2;
        // A split asks for a spare node for each level, and there are fewer than log2 of those.
        let spare = buckets.ilog2() as usize + 2;
        let nodes = buckets / (MIN_CHILDREN - 1) + spare;
        (self.buckets).reserve(buckets + others, || self.nodes.reserve(nodes, then))
    }
}

#[inline(always)]
pub fn child_at(node: &Node, end: End) -> usize {
    match end {
        End::Best => 0,
        End::Worst => node.len() - 1,
    }
}
