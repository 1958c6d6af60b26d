//! A B+-tree from ranges of keys to the numbers of buckets. It never looks into a bucket. This file
//! finds things in it, and `reshape` adds and removes them.
//!
//! Invariant, on which each `unsafe` block of the two rests: `height` levels of nodes lead from the
//! root, if any, to numbers. Every link that a node counts is live, comes from the pool, and stands
//! nowhere else.

mod node;
mod reshape;

use super::bucket::Bucket;
use super::{End, Key};
use crate::kernels::{self, Column, Keys, SLOTS, Simd, opaque, slots_of, turns};
use crate::memory::{Heap, Index, NoMemory, Pool, Relocate, prefetch};
use arrayvec::ArrayVec;
use node::{Link, MIN_CHILDREN, Node};
use std::ops::{ControlFlow, Range};
use std::ptr::{NonNull, with_exposed_provenance_mut};

/// From this many levels down, nodes are fetched ahead: there are too many for the nearest cache.
const COLD_DEPTH: u32 = 3;

/// More levels than 2^26 buckets can have.
const MAX_HEIGHT: usize = 28;

/// A node, and the child of it that was taken.
type Step = (Link, usize);

pub struct Tree {
    root: Option<Link>,
    height: u32,
    /// No bound has a higher sequence, so a key from this one on is routed by its priority alone.
    newest_bound: u64,
    nodes: Pool<Node>,
    /// The steps of the current `Path`, which would be slow to move about.
    steps: ArrayVec<Step, MAX_HEIGHT>,
}

/// A bucket, and the keys that it may hold. The outermost reach `Key::MIN` and `Key::MAX`.
pub struct Leaf {
    pub number: Index,
    pub keys: Range<Key>,
}

#[inline]
fn node_at(link: Link) -> *mut Node {
    with_exposed_provenance_mut(link as usize)
}

fn link_to(node: NonNull<Node>) -> Link {
    node.expose_provenance().get() as Link
}

#[inline]
fn child_at(node: &Node, end: End) -> usize {
    match end {
        End::Best => 0,
        End::Worst => node.len() - 1,
    }
}

/// The keys of a child, where `keys` are its node's.
#[inline]
fn keys_of(node: &Node, child: usize, keys: &Range<Key>) -> Range<Key> {
    let start = if child > 0 {
        node.bound(child - 1)
    } else {
        keys.start
    };
    start..if child + 1 < node.len() {
        node.bound(child)
    } else {
        keys.end
    }
}

impl Tree {
    pub fn new(heap: Heap) -> Self {
        Self {
            root: None,
            height: 0,
            newest_bound: 0,
            nodes: Pool::new(heap),
            steps: ArrayVec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    #[inline]
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Whether all these rows belong to the root's first child, or all to its last.
    #[inline(always)]
    pub fn leads_to_an_edge<S: Simd>(&self, simd: S, priorities: &Keys, rows: u64) -> bool {
        let Some(root) = self.root.filter(|_| self.height > 0) else {
            return true;
        };
        // SAFETY: above the numbers a link is to a node.
        let root = unsafe { &*node_at(root) };
        let (first, last) = (root.bound(0).signed, root.bound(root.len() - 2).signed);
        (rows & kernels::above(simd, priorities, SLOTS, first) == 0)
            | (rows & !kernels::above(simd, priorities, SLOTS, last.saturating_sub(1)) == 0)
            | (last == i64::MIN)
    }

    /// Finds the buckets for these rows one level at a time, so that the searches and the cache misses
    /// overlap. The tree must not be empty.
    #[inline(always)]
    pub fn route<S: Simd>(&self, simd: S, bucket: &Bucket, rows: u64, links: &mut Column) {
        let (links, root) = (&mut links.0, self.root.unwrap_or_default());
        if self.height == 0 {
            return links.fill(root);
        }
        // Free slots go along, since any priority below the highest leads to a child that counts.
        let mut priorities = Column([0; SLOTS]);
        for slot in 0..turns(simd, SLOTS) {
            priorities.0[slot] = bucket.priorities()[slot].min(i64::MAX - 1);
        }
        // SAFETY: above the numbers a link is to a node.
        let root = unsafe { &*node_at(root) };
        let bounds = root.bound_priorities();
        let is_root_done = kernels::try_count_not_above_each(simd, bounds, &priorities.0, links);
        if is_root_done {
            // Eight at a time, or the loop is unrolled into kilobytes.
            let eights = links.as_chunks_mut::<8>().0.iter_mut();
            for eight in eights.take(opaque(SLOTS as u64 / 8) as usize) {
                eight
                    .iter_mut()
                    .for_each(|link| *link = root.children[*link as usize % root.children.len()]);
            }
        } else {
            links.fill(self.root.unwrap_or_default());
        }
        for depth in is_root_done.into()..self.height {
            if depth >= COLD_DEPTH {
                slots_of(rows).for_each(|slot| prefetch(node_at(links[slot]), Node::HOT_BYTES));
            }
            for (link, &priority) in links.iter_mut().zip(&priorities.0) {
                // SAFETY: as above.
                let node = unsafe { &*node_at(*link) };
                *link = node.children[node.child_for_newest(simd, priority)];
            }
        }

        // That went by priority alone, which does for a row that is newer than all bounds.
        let mut unsure = kernels::equal(simd, bucket.priorities(), i64::MAX);
        if self.newest_bound > 0 {
            unsure |= !kernels::above(
                simd,
                &bucket.sequences(simd),
                SLOTS,
                (self.newest_bound - 1) as i64,
            );
        }
        for slot in slots_of(rows & unsure) {
            links[slot] = self
                .leaf_for(simd, bucket.key(slot))
                .map_or(0, |leaf| leaf.number.into());
        }
    }

    #[inline(always)]
    fn leaf(&self, pick: impl Fn(&Node) -> usize) -> Option<Leaf> {
        let (mut link, mut keys) = (self.root?, Key::MIN..Key::MAX);
        for _ in 0..self.height {
            // SAFETY: above the numbers a link is to a node. Both callers pick a child that it counts.
            let node = unsafe { &*node_at(link) };
            let child = pick(node);
            (link, keys) = (node.children[child], keys_of(node, child, &keys));
        }
        let number = link as Index;
        Some(Leaf { number, keys })
    }

    #[inline(always)]
    pub fn leaf_for<S: Simd>(&self, simd: S, key: Key) -> Option<Leaf> {
        self.leaf(
            #[inline(always)]
            |node| node.child_for(simd, key),
        )
    }

    #[inline]
    pub fn leaf_at(&self, end: End) -> Option<Leaf> {
        self.leaf(|node| child_at(node, end))
    }

    /// Visits the leaves in order from one end, leaving out those that lie wholly below `from`. Each
    /// comes with the number of a likely next one, to fetch ahead.
    pub fn walk(
        &self,
        end: End,
        from: Key,
        visit: &mut dyn FnMut(Leaf, Index) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(root) = self.root else {
            return ControlFlow::Continue(());
        };
        let keys = Key::MIN..Key::MAX;
        if self.height == 0 {
            let number = root as Index;
            return visit(Leaf { number, keys }, number);
        }
        // SAFETY: the root is a node of this height.
        unsafe { walk_node(root, self.height, keys, (end, from), visit) }
    }

    /// Makes the pool large enough for any tree of this many buckets.
    pub fn reserve(
        &mut self,
        buckets: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        // A split asks for a spare node for each level, and there are fewer than log2 of those.
        let spare = buckets.max(1).ilog2() as usize + 2;
        (self.nodes).reserve(buckets / (MIN_CHILDREN - 1) + spare, then)
    }

    pub fn shrink(&mut self) {
        let (root, height) = (&mut self.root, self.height);
        // SAFETY: each node has one link, which is replaced.
        unsafe {
            self.nodes.shrink(|relocate| {
                root.iter_mut()
                    .for_each(|root| replace_nodes(root, height, relocate));
            });
        }
    }

    pub fn clear(&mut self) {
        if let Some(mut root) = self.root.take() {
            // SAFETY: nothing leads to the nodes any more, and each is read before it is given back.
            unsafe {
                replace_nodes(&mut root, self.height, &mut |node| {
                    self.nodes.give_back(node);
                    node
                });
            }
        }
        (self.height, self.newest_bound) = (0, 0);
    }

    pub fn check_invariants(&self) {
        let (mut links, mut nodes) = (Vec::from_iter(self.root), 0);
        for depth in 0..self.height {
            nodes += links.len();
            // SAFETY: above the numbers a link is to a node.
            let level = links.iter().map(|&link| unsafe { &*node_at(link) });
            let level = level.inspect(|node| node.check_invariants(depth == 0));
            links = level
                .flat_map(|node| &node.children[..node.len()])
                .copied()
                .collect();
        }
        assert_eq!(nodes, self.nodes.in_use());
        _ = self.walk(End::Best, Key::MIN, &mut |leaf, _| {
            assert!(
                leaf.keys.start < leaf.keys.end && leaf.keys.start.sequence <= self.newest_bound
            );
            ControlFlow::Continue(())
        });
    }
}

/// # Safety
/// The link must lead to a node of this height.
unsafe fn walk_node(
    link: Link,
    height: u32,
    keys: Range<Key>,
    (end, from): (End, Key),
    visit: &mut dyn FnMut(Leaf, Index) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // SAFETY: promised by the caller.
    let node = unsafe { &*node_at(link) };
    let last = node.len() - 1;
    let nth = |step: usize| {
        if end == End::Best {
            step.min(last)
        } else {
            last.saturating_sub(step)
        }
    };
    for step in 0..=last {
        let (child, keys) = (node.children[nth(step)], keys_of(node, nth(step), &keys));
        if keys.end <= from {
            continue;
        }
        if height == 1 {
            let number = child as Index;
            visit(Leaf { number, keys }, node.children[nth(step + 1)] as Index)?;
        } else {
            // SAFETY: the node counts the child.
            unsafe { walk_node(child, height - 1, keys, (end, from), visit)? };
        }
    }
    ControlFlow::Continue(())
}

/// Replaces each node with what `replace` gives for it, the lowest first.
///
/// # Safety
/// The link must lead to a tree of this height, which nothing else borrows.
unsafe fn replace_nodes(link: &mut Link, height: u32, replace: Relocate<Node>) {
    if height == 0 {
        return;
    }
    // SAFETY: promised by the caller.
    unsafe {
        let node = node_at(*link);
        for child in 0..(*node).len() {
            replace_nodes(&mut (*node).children[child], height - 1, replace);
        }
        *link = link_to(replace(NonNull::new_unchecked(node)));
    }
}
