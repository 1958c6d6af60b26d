//! Keeps members in the order of their keys: a red-black tree that knows its two ends.
//!
//! Many trees can share one table of nodes, and a tree is twelve bytes, so each tenant can have one.
//! No red node has a red child, and each path from the root has the same number of black nodes.

use super::list::{EMPTY, Links};
use crate::memory::{Index, NONE, Table};

const LOW: usize = 0;
const HIGH: usize = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Color {
    /// In no tree.
    #[default]
    None,
    Red,
    Black,
}

#[derive(Clone, Copy, Default)]
pub struct Node<K> {
    key: K,
    children: [Index; 2],
    parent: Index,
    color: Color,
}

impl<K: Copy> Node<K> {
    /// The key that it has, or last had.
    pub fn key(&self) -> K {
        self.key
    }

    pub fn parent(&self) -> Index {
        self.parent
    }

    pub fn is_in_tree(&self) -> bool {
        self.color != Color::None
    }
}

type Nodes<K> = Table<Node<K>>;

#[derive(Clone, Copy)]
pub struct Tree {
    root: Index,
    /// The lowest member and the highest.
    pub ends: Links,
}

impl Default for Tree {
    fn default() -> Self {
        let (root, ends) = (NONE, EMPTY);
        Self { root, ends }
    }
}

fn some(index: Index) -> Option<Index> {
    (index != NONE).then_some(index)
}

fn is_red<K: Copy + Default>(nodes: &Nodes<K>, index: Index) -> bool {
    index != NONE && nodes[index].color == Color::Red
}

/// The last node on the way down one side.
fn outermost<K: Copy + Default>(nodes: &Nodes<K>, mut index: Index, side: usize) -> Index {
    while let Some(child) = some(nodes[index].children[side]) {
        index = child;
    }
    index
}

impl Tree {
    pub fn first(&self) -> Option<Index> {
        some(self.ends[LOW])
    }

    pub fn last(&self) -> Option<Index> {
        some(self.ends[HIGH])
    }

    /// The lowest member whose key is at least this.
    pub fn first_from<K: Copy + Default + Ord>(&self, nodes: &Nodes<K>, key: K) -> Option<Index> {
        let (mut found, mut index) = (None, self.root);
        while index != NONE {
            let is_below = nodes[index].key < key;
            found = if is_below { found } else { Some(index) };
            index = nodes[index].children[usize::from(is_below)];
        }
        found
    }

    /// The member goes after any with an equal key. Its node must exist.
    pub fn insert<K: Copy + Default + Ord>(&mut self, nodes: &mut Nodes<K>, index: Index, key: K) {
        debug_assert!(!nodes[index].is_in_tree());
        let (mut parent, mut side) = (self.ends[HIGH], HIGH);
        if parent == NONE {
            self.ends = [index; 2];
        } else if key >= nodes[parent].key {
            self.ends[HIGH] = index;
        } else {
            let mut next = self.root;
            while next != NONE {
                let node = &nodes[next];
                // Both children are loaded beside the key, which keeps a load off the path.
                let ([low, high], is_high) = (node.children, key >= node.key);
                (parent, side) = (next, is_high.into());
                next = std::hint::select_unpredictable(is_high, high, low);
            }
            if (parent, side) == (self.ends[LOW], LOW) {
                self.ends[LOW] = index;
            }
        }
        nodes[index] = Node {
            key,
            children: EMPTY,
            parent,
            color: Color::Red,
        };
        match parent {
            NONE => self.root = index,
            _ => nodes[parent].children[side] = index,
        }
        self.mend_red_pair(nodes, index);
    }

    /// The node is red, and its parent may be too.
    fn mend_red_pair<K: Copy + Default>(&mut self, nodes: &mut Nodes<K>, mut index: Index) {
        loop {
            let Some(mut parent) = some(nodes[index].parent) else {
                nodes[index].color = Color::Black;
                return;
            };
            if nodes[parent].color == Color::Black {
                return;
            }
            let grandparent = nodes[parent].parent;
            let side = usize::from(nodes[grandparent].children[HIGH] == parent);
            let uncle = nodes[grandparent].children[side ^ 1];
            nodes[grandparent].color = Color::Red;
            if !is_red(nodes, uncle) {
                if nodes[parent].children[side ^ 1] == index {
                    parent = self.lift(nodes, parent, side ^ 1);
                }
                nodes[parent].color = Color::Black;
                self.lift(nodes, grandparent, side);
                return;
            }
            nodes[parent].color = Color::Black;
            nodes[uncle].color = Color::Black;
            index = grandparent;
        }
    }

    /// Rotates the child on that side into the node's place, and gives it.
    fn lift<K: Copy + Default>(&mut self, nodes: &mut Nodes<K>, top: Index, side: usize) -> Index {
        let (child, parent) = (nodes[top].children[side], nodes[top].parent);
        let inner = std::mem::replace(&mut nodes[child].children[side ^ 1], top);
        let node = &mut nodes[top];
        (node.children[side], node.parent) = (inner, child);
        if inner != NONE {
            nodes[inner].parent = top;
        }
        self.transplant(nodes, parent, top, child);
        child
    }

    /// Makes `new` the parent's child in place of `old`, and gives the side.
    #[inline]
    fn transplant<K: Copy + Default>(
        &mut self,
        nodes: &mut Nodes<K>,
        parent: Index,
        old: Index,
        new: Index,
    ) -> usize {
        if new != NONE {
            nodes[new].parent = parent;
        }
        if parent == NONE {
            self.root = new;
            return LOW;
        }
        let children = &mut nodes[parent].children;
        let side = usize::from(children[HIGH] == old);
        children[side] = new;
        side
    }

    pub fn remove<K: Copy + Default>(&mut self, nodes: &mut Nodes<K>, index: Index) {
        let node = nodes[index];
        debug_assert!(node.is_in_tree());
        nodes[index].color = Color::None;
        let [low, high] = node.children;
        // One node with at most one child gives up its place: this one, or else the next.
        let (color, orphan, parent, side);
        if low == NONE || high == NONE {
            (color, orphan, parent) = (node.color, low.min(high), node.parent);
            side = self.transplant(nodes, parent, index, orphan);
            // An only child is a leaf.
            let neighbor = some(orphan).unwrap_or(parent);
            self.ends = (self.ends).map(|end| if end == index { neighbor } else { end });
        } else {
            let next = outermost(nodes, high, LOW);
            (color, orphan) = (nodes[next].color, nodes[next].children[HIGH]);
            if next == high {
                (parent, side) = (next, HIGH);
            } else {
                parent = nodes[next].parent;
                side = self.transplant(nodes, parent, next, orphan);
                nodes[next].children[HIGH] = high;
                nodes[high].parent = next;
            }
            (nodes[next].children[LOW], nodes[next].color) = (low, node.color);
            nodes[low].parent = next;
            self.transplant(nodes, node.parent, index, next);
        }
        if orphan != NONE {
            nodes[orphan].color = Color::Black;
        } else if color == Color::Black {
            self.mend_short_side(nodes, parent, side);
        }
    }

    /// The paths down this side of the parent have one black node too few.
    fn mend_short_side<K: Copy + Default>(
        &mut self,
        nodes: &mut Nodes<K>,
        mut parent: Index,
        mut side: usize,
    ) {
        while parent != NONE {
            let mut sibling = nodes[parent].children[side ^ 1];
            if nodes[sibling].color == Color::Red {
                nodes[sibling].color = Color::Black;
                nodes[parent].color = Color::Red;
                self.lift(nodes, parent, side ^ 1);
                sibling = nodes[parent].children[side ^ 1];
            }
            let nephews = nodes[sibling].children;
            let color = std::mem::replace(&mut nodes[parent].color, Color::Black);
            if is_red(nodes, nephews[side ^ 1]) {
                nodes[nephews[side ^ 1]].color = Color::Black;
            } else if is_red(nodes, nephews[side]) {
                self.lift(nodes, sibling, side);
            } else {
                nodes[sibling].color = Color::Red;
                let short = std::mem::replace(&mut parent, NONE);
                if color == Color::Black
                    && let Some(above) = some(nodes[short].parent)
                {
                    (parent, side) = (above, usize::from(nodes[above].children[HIGH] == short));
                }
                continue;
            }
            let top = self.lift(nodes, parent, side ^ 1);
            nodes[top].color = color;
            return;
        }
    }

    /// Gives the member this key, or with `None` takes it out, whether it was in the tree or not.
    #[inline]
    pub fn set<K: Copy + Default + Ord>(
        &mut self,
        nodes: &mut Nodes<K>,
        index: Index,
        key: Option<K>,
    ) {
        let node = &nodes[index];
        if node.is_in_tree() {
            if key == Some(node.key) {
                return;
            }
            self.remove(nodes, index);
        }
        if let Some(key) = key {
            self.insert(nodes, index, key);
        }
    }

    /// Panics if the tree is broken. Gives its members in order.
    pub fn check_invariants<K: Copy + Default + Ord>(&self, nodes: &Nodes<K>) -> Vec<Index> {
        let mut members = Vec::new();
        assert!(!is_red(nodes, self.root));
        black_height(nodes, self.root, NONE, &mut members);
        assert!(members.is_sorted_by_key(|&index| nodes[index].key));
        assert_eq!(self.first(), members.first().copied());
        assert_eq!(self.last(), members.last().copied());
        members
    }
}

fn black_height<K: Copy + Default>(
    nodes: &Nodes<K>,
    index: Index,
    parent: Index,
    members: &mut Vec<Index>,
) -> usize {
    let Some(node) = nodes.get(index) else {
        return 0;
    };
    assert!(node.is_in_tree() && node.parent == parent);
    assert!(!(is_red(nodes, index) && is_red(nodes, parent)));
    let low = black_height(nodes, node.children[LOW], index, members);
    members.push(index);
    assert_eq!(
        low,
        black_height(nodes, node.children[HIGH], index, members)
    );
    low + usize::from(node.color == Color::Black)
}
