//! Adds and removes the tree's buckets. Each change follows one path, and mends it on the way up.

use super::node::{Link, MAX_CHILDREN, MIN_CHILDREN, Node};
use super::{Leaf, Tree, child_at, keys_of, link_to, node_at};
use crate::kernels::{Level, Simd, dispatch};
use crate::memory::{Index, NoMemory};
use crate::order::{End, Key};
use std::ptr::NonNull;

/// The way to one bucket. It borrows the tree, so its nodes stay as they are until it is used up.
pub struct Path<'a> {
    tree: &'a mut Tree,
    pub leaf: Leaf,
}

impl Tree {
    /// Makes sure that one more bucket can be added.
    #[inline]
    pub fn ensure_room(&mut self) -> Result<(), NoMemory> {
        match self.root {
            Some(_) => self.nodes.ensure_spare(self.height as usize + 1),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn path(&mut self, pick: impl Fn(&Node) -> usize) -> Option<Path<'_>> {
        let (mut link, mut keys) = (self.root?, Key::MIN..Key::MAX);
        self.steps.clear();
        for _ in 0..self.height {
            // SAFETY: above the numbers a link is to a node. Both callers pick a child that it counts.
            let node = unsafe { &*node_at(link) };
            let child = pick(node);
            self.steps.push((link, child));
            (link, keys) = (node.children[child], keys_of(node, child, &keys));
        }
        let number = link as Index;
        let (tree, leaf) = (self, Leaf { number, keys });
        Some(Path { tree, leaf })
    }

    #[inline(always)]
    pub fn path_for<S: Simd>(&mut self, simd: S, key: Key) -> Option<Path<'_>> {
        self.path(
            #[inline(always)]
            |node| node.child_for(simd, key),
        )
    }

    #[inline]
    pub fn path_at(&mut self, end: End) -> Option<Path<'_>> {
        self.path(|node| child_at(node, end))
    }

    /// Adds a bucket at one end, which meets the others at `bound`. `ensure_room` must come first.
    #[inline(never)]
    pub fn attach(&mut self, level: Level, end: End, bound: Key, number: Index) {
        let Some(path) = self.path_at(end) else {
            return self.root = Some(number.into());
        };
        let mut halves = [path.leaf.number; 2];
        halves[end as usize] = number;
        path.split(level, halves, bound);
    }

    fn new_node(&mut self, contents: Node) -> NonNull<Node> {
        let node = self.nodes.take();
        // SAFETY: the node is fresh from the pool.
        unsafe { node.write(contents) };
        node
    }
}

impl Path<'_> {
    /// Replaces the bucket with two that meet at `bound`. `ensure_room` must come first.
    #[inline(never)]
    pub fn split(self, level: Level, halves: [Index; 2], bound: Key) {
        dispatch!(level, simd => self.split_upward(simd, halves, bound));
    }

    #[inline(always)]
    fn split_upward<S: Simd>(self, simd: S, halves: [Index; 2], mut bound: Key) {
        let (tree, mut halves) = (self.tree, halves.map(Link::from));
        tree.newest_bound = tree.newest_bound.max(bound.sequence);
        loop {
            let (link, child) = tree.steps.pop().unwrap_or_else(|| {
                let root = tree.new_node(Node::with_child(halves[0]));
                (tree.root, tree.height) = (Some(link_to(root)), tree.height + 1);
                (link_to(root), 0)
            });
            // SAFETY: the path has the tree to itself.
            let node = unsafe { &mut *node_at(link) };
            if node.len() < MAX_CHILDREN {
                return node.split_child(simd, child, halves, bound);
            }
            const HALF: usize = MAX_CHILDREN / 2;
            let mut next = tree.new_node(Node::EMPTY);
            // SAFETY: nothing leads to the new node yet.
            let middle = node.share(unsafe { next.as_mut() }, Key::MAX, HALF);
            let half = match child {
                ..HALF => &mut *node,
                // SAFETY: as above.
                _ => unsafe { next.as_mut() },
            };
            half.split_child(simd, child % HALF, halves, bound);
            (halves, bound) = ([link, link_to(next)], middle);
        }
    }

    /// The buckets on either side that have the same parent.
    #[inline]
    pub fn neighbours(&self) -> [Option<Index>; 2] {
        let Some(&(node, child)) = self.tree.steps.last() else {
            return [None; 2];
        };
        // SAFETY: the path has the tree to itself.
        let node = unsafe { &*node_at(node) };
        let children = &node.children[..node.len()];
        [child.wrapping_sub(1), child + 1].map(|at| children.get(at).map(|&link| link as Index))
    }

    /// The parent, and the first of the bucket and its neighbour on this side.
    #[inline]
    fn pair(&mut self, side: End) -> (&mut Node, usize) {
        assert!(self.neighbours()[side as usize].is_some());
        let (node, child) = self.tree.steps[self.tree.steps.len() - 1];
        // SAFETY: the path has the tree to itself.
        (
            unsafe { &mut *node_at(node) },
            child - usize::from(side == End::Best),
        )
    }

    /// Moves the bound between the bucket and its neighbour on this side.
    pub fn set_bound(mut self, side: End, bound: Key) {
        let (node, first) = self.pair(side);
        node.set_bound(first, bound);
        self.tree.newest_bound = self.tree.newest_bound.max(bound.sequence);
    }

    /// Takes the bucket out. Its keys go to a neighbour.
    #[inline]
    pub fn remove(self, level: Level) {
        match self.neighbours() {
            [_, Some(next)] => self.join(level, End::Worst, next),
            [Some(previous), _] => self.join(level, End::Best, previous),
            _ => (self.tree.root, self.tree.newest_bound) = (None, 0),
        }
    }

    /// Replaces the bucket and its neighbour on this side with one bucket.
    #[inline]
    pub fn join(mut self, level: Level, side: End, number: Index) {
        let (_, first) = self.pair(side);
        // SAFETY: the steps are this path's.
        unsafe { self.tree.join_along_path(level, first, number.into()) };
    }
}

impl Tree {
    /// # Safety
    /// As for `join_upward`.
    #[inline(never)]
    unsafe fn join_along_path(&mut self, level: Level, first: usize, joined: Link) {
        // SAFETY: promised by the caller.
        dispatch!(level, simd => unsafe { self.join_upward(simd, first, joined) });
    }

    /// Joins two children of the last step's node, and then any node that is left too small.
    ///
    /// # Safety
    /// The steps must lead down from the root.
    #[inline(always)]
    unsafe fn join_upward<S: Simd>(&mut self, simd: S, mut first: usize, mut joined: Link) {
        // SAFETY: promised by the caller. A node that is given back is no longer counted.
        unsafe {
            while let Some((node, _)) = self.steps.pop() {
                let node = node_at(node);
                (*node).join_children(simd, first, joined);
                let Some(&(parent, child)) = self.steps.last() else {
                    if (*node).len() == 1 {
                        (self.root, self.height) = (Some(joined), self.height - 1);
                        self.nodes.give_back(NonNull::new_unchecked(node));
                    }
                    return;
                };
                if (*node).len() >= MIN_CHILDREN {
                    return;
                }
                let parent = &mut *node_at(parent);
                first = child.min(parent.len() - 2);
                joined = parent.children[first];
                let [left, right] = [joined, parent.children[first + 1]].map(node_at);
                let total = (*left).len() + (*right).len();
                let keep = if total > MAX_CHILDREN {
                    total / 2
                } else {
                    total
                };
                let bound = (*left).share(&mut *right, parent.bound(first), keep);
                if keep < total {
                    return parent.set_bound(first, bound);
                }
                self.nodes.give_back(NonNull::new_unchecked(right));
            }
        }
    }
}
