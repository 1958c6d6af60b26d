//! Doubly linked lists that share one vector, for members that leave from anywhere in O(1).
//!
//! Only `reserve` allocates, and it can say no. The standard collections would abort instead.

use std::collections::TryReserveError;

/// Names one member for good: it finds nothing once that has left.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub index: usize,
    serial: u64,
}

#[derive(Default)]
pub struct List {
    pub first: Option<usize>,
    pub last: Option<usize>,
}

struct Node<T> {
    member: Option<T>,
    serial: u64,
    previous: Option<usize>,
    /// In a vacant node, the next vacant one.
    next: Option<usize>,
}

pub struct Lists<T> {
    nodes: Vec<Node<T>>,
    vacant: Option<usize>,
    len: usize,
    last_serial: u64,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            vacant: None,
            len: 0,
            last_serial: 0,
        }
    }
}

impl<T> Lists<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for one `push`.
    pub fn reserve(&mut self) -> Result<(), TryReserveError> {
        self.nodes.try_reserve(usize::from(self.vacant.is_none()))
    }

    pub fn push(&mut self, list: &mut List, member: T) -> Place {
        self.last_serial += 1;
        self.len += 1;
        let serial = self.last_serial;
        let node = Node {
            member: Some(member),
            serial,
            previous: list.last,
            next: None,
        };
        let index = self.vacant.unwrap_or(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(vacant) => self.vacant = std::mem::replace(vacant, node).next,
            None => self.nodes.push(node),
        }
        match list.last.replace(index) {
            Some(last) => self.nodes[last].next = Some(index),
            None => list.first = Some(index),
        }
        Place { index, serial }
    }

    /// `index` must be that of a member of `list`.
    pub fn remove(&mut self, list: &mut List, index: usize) -> T {
        let node = &mut self.nodes[index];
        let member = node.member.take().expect("the node is in use");
        let (previous, next) = (node.previous, node.next);
        node.next = self.vacant.replace(index);
        self.len -= 1;
        *previous.map_or(&mut list.first, |it| &mut self.nodes[it].next) = next;
        *next.map_or(&mut list.last, |it| &mut self.nodes[it].previous) = previous;
        member
    }

    pub fn place(&self, index: usize) -> Place {
        let serial = self.nodes[index].serial;
        Place { index, serial }
    }

    pub fn holds(&self, place: Place) -> bool {
        let node = self.nodes.get(place.index);
        node.is_some_and(|node| node.serial == place.serial && node.member.is_some())
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().filter_map(|node| node.member.as_ref())
    }

    pub fn shrink(&mut self) {
        if self.len == 0 {
            (self.nodes, self.vacant) = (Vec::new(), None);
        }
    }
}

impl<T> std::ops::Index<usize> for Lists<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        let member = self.nodes[index].member.as_ref();
        member.expect("the node is in use")
    }
}

impl<T> std::ops::IndexMut<usize> for Lists<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        let member = self.nodes[index].member.as_mut();
        member.expect("the node is in use")
    }
}
