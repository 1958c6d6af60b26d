//! The heaps: `min-max-heap`, which does the whole job, and the specialists, which serve one end.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use dary_heap::QuaternaryHeap;
use min_max_heap::MinMaxHeap;
use quickheap::KvSimdQuickHeap;

use super::bounded::{Order, Sequencer, priority_of};
use crate::jobs::Item;
use crate::jobs::plain::Queue;

/// A heap entry, ordered by its key alone. Packing keeps it to 24 bytes.
#[repr(C, packed(8))]
#[derive(Clone, Copy)]
pub struct Node {
    pub key: u128,
    pub value: u64,
}

impl Node {
    #[inline(always)]
    pub fn priority(&self) -> u64 {
        priority_of(self.key)
    }

    #[inline(always)]
    pub fn entry(self) -> (u64, u64) {
        (self.priority(), self.value)
    }
}

impl Sequencer {
    #[inline(always)]
    pub fn node(&mut self, priority: u64, value: u64) -> Node {
        Node {
            key: self.key(priority),
            value,
        }
    }
}

/// Spelled out, because the defaults go through a three-way compare.
macro_rules! compare_keys {
    ($($method:ident $operator:tt),*) => {$(
        #[inline(always)]
        fn $method(&self, other: &Self) -> bool {
            ({ self.key }) $operator ({ other.key })
        }
    )*};
}

impl PartialEq for Node {
    compare_keys!(eq ==);
}

impl Eq for Node {}

impl PartialOrd for Node {
    compare_keys!(lt <, le <=, gt >, ge >=);

    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        { self.key }.cmp(&{ other.key })
    }
}

#[derive(Default)]
pub struct MinMax(MinMaxHeap<Node>, Sequencer);

impl Order for MinMax {
    type Value = u64;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: u64) {
        self.0.push(self.1.node(priority, value));
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, u64) {
        self.0.pop_min().unwrap().entry()
    }

    #[inline(always)]
    fn replace_worst(&mut self, priority: u64, value: u64) -> (u64, u64) {
        let victim = self.0.replace_max(self.1.node(priority, value)).unwrap();
        (victim.value, self.0.peek_max().unwrap().priority())
    }
}

/// Defines, on one heap type, a queue for each end.
///
/// The first never evicts and so ignores its capacity. The second keeps the best entries by
/// replace-top and sorts them at the first pop, after which it must be drained.
macro_rules! specialists {
    ($heap:ident: $best_end:ident, $worst_end:ident) => {
        #[derive(Default)]
        pub struct $best_end($heap<Reverse<Node>>, Sequencer);

        impl Queue for $best_end {
            fn another(&self) -> Self {
                Self::default()
            }

            #[inline(always)]
            fn push(&mut self, priority: u64, payload: u64) -> bool {
                self.0.push(Reverse(self.1.node(priority, payload)));
                true
            }

            #[inline(always)]
            fn pop(&mut self) -> Option<Item> {
                self.0.pop().map(|node| node.0.entry().into())
            }
        }

        #[derive(Default)]
        pub struct $worst_end {
            heap: $heap<Node>,
            worst_first: Vec<Node>,
            sequencer: Sequencer,
        }

        impl Order for $worst_end {
            type Value = u64;

            #[inline(always)]
            fn insert(&mut self, priority: u64, value: u64) {
                self.heap.push(self.sequencer.node(priority, value));
            }

            #[inline(always)]
            fn pop_best(&mut self) -> (u64, u64) {
                if self.worst_first.is_empty() {
                    self.worst_first.extend(self.heap.drain());
                    self.worst_first
                        .sort_unstable_by_key(|node| Reverse(node.key));
                }
                self.worst_first.pop().unwrap().entry()
            }

            #[inline(always)]
            fn replace_worst(&mut self, priority: u64, value: u64) -> (u64, u64) {
                let node = self.sequencer.node(priority, value);
                let victim = std::mem::replace(&mut *self.heap.peek_mut().unwrap(), node);
                (victim.value, self.heap.peek().unwrap().priority())
            }
        }
    };
}

specialists!(BinaryHeap: BinaryMin, BinaryMax);
specialists!(QuaternaryHeap: QuaternaryMin, QuaternaryMax);

/// `quickheap` at the best end. It is not stable.
#[derive(Default)]
pub struct QuickMin(KvSimdQuickHeap<u64>);

impl Queue for QuickMin {
    fn another(&self) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> bool {
        self.0.push(priority, payload);
        true
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.0.pop().map(Item::from)
    }
}

/// `quickheap` at the worst end, on inverted priorities. It cannot peek, so once it has begun to
/// evict, the worst entry waits outside it. After the first pop it must be drained.
#[derive(Default)]
pub struct QuickMax {
    heap: KvSimdQuickHeap<u64>,
    worst: Option<(u64, u64)>,
    worst_first: Vec<(u64, u64)>,
}

impl Order for QuickMax {
    type Value = u64;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: u64) {
        self.heap.push(!priority, value);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, u64) {
        if self.worst_first.is_empty() {
            self.worst_first.extend(self.worst.take());
            self.worst_first
                .extend(std::iter::from_fn(|| self.heap.pop()));
        }
        let (inverted, value) = self.worst_first.pop().unwrap();
        (!inverted, value)
    }

    #[inline(always)]
    fn replace_worst(&mut self, priority: u64, value: u64) -> (u64, u64) {
        let (_, victim) = self.worst.or_else(|| self.heap.pop()).unwrap();
        self.insert(priority, value);
        self.worst = self.heap.pop();
        (victim, !self.worst.unwrap().0)
    }
}
