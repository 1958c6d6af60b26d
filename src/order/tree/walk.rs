//! Work on the whole tree: emptying it, packing it into fewer chunks, checking it.

use super::Tree;
use crate::memory::{Pool, prefetch};
use crate::order::Key;
use crate::order::bucket::{Bucket, MAX_LEN, MIN_LEN};
use crate::order::node::{Link, MIN_CHILDREN};
use crate::order::run::Run;
use std::ops::Range;
use std::ptr::NonNull;

/// Replaces each link from `link` down with what `visit` makes of it, children first. `visit` is
/// also given the link's height.
///
/// # Safety
/// The link must be a tree's, at this height.
unsafe fn rewrite(link: Link, height: u32, visit: &mut dyn FnMut(Link, u32) -> Link) -> Link {
    if height > 0 {
        // SAFETY: above the buckets a link is to a node, and its children are one level lower.
        unsafe {
            let node = &mut *link.node();
            for child in 0..node.len() {
                node.children_mut()[child] = rewrite(node.children()[child], height - 1, visit);
            }
        }
    }
    visit(link, height)
}

impl Tree {
    /// # Safety
    /// What `visit` gives must be able to stand for the link, or the tree must be given up.
    unsafe fn rewrite_all(&self, mut visit: impl FnMut(Link, u32) -> Link) -> Link {
        if self.is_empty() {
            return self.root;
        }
        // SAFETY: the root is at the tree's height.
        unsafe { rewrite(self.root, self.height, &mut visit) }
    }

    /// Gives `change` each bucket with its length, and takes the new length from it. Thin buckets are
    /// left for the caller to mend.
    pub fn change_buckets(
        &mut self,
        change: &mut dyn FnMut(&mut Bucket, usize, &Pool<Bucket>) -> usize,
    ) {
        // SAFETY: below the nodes a link is to a bucket, and it stays a link to that bucket.
        self.root = unsafe {
            self.rewrite_all(|link, height| {
                if height > 0 {
                    return link;
                }
                prefetch(link.bucket(), size_of::<Bucket>());
                let len = change(&mut *link.bucket(), link.len(), &self.buckets);
                assert!(len <= MAX_LEN);
                Link::to_bucket(NonNull::new_unchecked(link.bucket()), len)
            })
        };
    }

    pub fn clear(&mut self) {
        // SAFETY: each bucket and node goes back once, after its children, and the root is reset.
        self.root = unsafe {
            self.rewrite_all(|link, height| {
                match height {
                    0 => self
                        .buckets
                        .give_back(NonNull::new_unchecked(link.bucket())),
                    _ => self.nodes.give_back(NonNull::new_unchecked(link.node())),
                }
                Link::NULL
            })
        };
        self.height = 0;
    }

    /// # Safety
    /// The runs must hold every bucket of the pool that the tree does not.
    pub unsafe fn shrink(&mut self, runs: &mut [Run]) {
        let mut root = self.root;
        // SAFETY: each closure replaces every node of its pool that is in use.
        unsafe {
            self.buckets.shrink(|relocate| {
                runs.iter_mut().for_each(|run| run.relocate(relocate));
                root = self.rewrite_all(|link, height| match NonNull::new(link.bucket()) {
                    Some(bucket) if height == 0 => Link::to_bucket(relocate(bucket), link.len()),
                    _ => link,
                });
            });
            self.root = root;
            self.nodes.shrink(|relocate| {
                root = self.rewrite_all(|link, height| match NonNull::new(link.node()) {
                    Some(node) if height > 0 => Link::to_node(relocate(node)),
                    _ => link,
                });
            });
            self.root = root;
        }
    }

    pub fn count_buckets(&self) -> usize {
        fn below(link: Link, height: u32) -> usize {
            // SAFETY: above the buckets, a link is to a node.
            let node = unsafe { &*link.node() };
            let children = node.children()[..node.len()].iter();
            match height {
                1 => children.len(),
                _ => children.map(|&child| below(child, height - 1)).sum(),
            }
        }
        match self.height {
            0 => usize::from(!self.is_empty()),
            height => below(self.root, height),
        }
    }

    /// Gives the number of items.
    pub fn check_invariants(&self, range: Range<Key>) -> usize {
        let mut census = Census::default();
        if !self.is_empty() {
            self.check_below(self.root, self.height, range, &mut census);
        }
        assert!(census.thin_buckets <= 1);
        assert_eq!(census.nodes, self.nodes.in_use());
        census.items
    }

    fn check_below(&self, link: Link, height: u32, range: Range<Key>, census: &mut Census) {
        assert!(range.start <= range.end);
        if height == 0 {
            // SAFETY: below the nodes, a link is to a bucket.
            let bucket: &Bucket = unsafe { &*link.bucket() };
            assert!(link.len() <= MAX_LEN);
            assert!((0..link.len()).all(|slot| range.contains(&bucket.get(slot).key)));
            bucket.check_invariants(link.len());
            census.items += link.len();
            census.thin_buckets += usize::from(link.len() < MIN_LEN);
            return;
        }
        // SAFETY: above the buckets, a link is to a node.
        let node = unsafe { &*link.node() };
        node.check_invariants();
        assert!(node.len() >= MIN_CHILDREN || height == self.height);
        census.nodes += 1;
        let mut start = range.start;
        for child in 0..node.len() {
            let is_last = child + 1 == node.len();
            let end = if is_last {
                range.end
            } else {
                node.bound(child)
            };
            self.check_below(node.children()[child], height - 1, start..end, census);
            start = end;
        }
    }
}

#[derive(Default)]
struct Census {
    items: usize,
    thin_buckets: usize,
    nodes: usize,
}
