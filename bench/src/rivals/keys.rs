//! Insert-or-improve by key: a hash map beside an order. The hash is fast and has no secret.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use priority_queue::PriorityQueue;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounded::{Sequencer, priority_of, with_priority};
use super::features::Tagged;
use super::heaps::Node;
use super::indexed::Indexed;
use super::maps::Map;
use crate::jobs::Item;
use crate::jobs::features::outcome::{ADMITTED, DUPLICATE};
use crate::jobs::features::{Admission, key_of};

/// The `priority-queue` crate, which is both in one.
#[derive(Default)]
pub struct KeyedCrate(PriorityQueue<u64, Reverse<Node>, FxBuildHasher>, Sequencer);

impl Admission for KeyedCrate {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let node = Reverse(self.1.node(priority, payload));
        // It hands back whichever of the two it does not keep.
        match self.0.push_increase(key_of(tag), node) {
            Some(refused) if refused == node => DUPLICATE,
            _ => ADMITTED,
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.0.pop().map(|(_, node)| node.0.entry().into())
    }
}

/// The map has each entry's priority too, so that a refusal touches nothing else.
#[derive(Default)]
pub struct KeyedHeap {
    queued: FxHashMap<u64, (u64, u32)>,
    heap: Indexed<Tagged>,
}

impl Admission for KeyedHeap {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let value = Tagged {
            payload,
            tag: key_of(tag),
        };
        match self.queued.entry(value.tag) {
            Entry::Vacant(vacant) => {
                _ = vacant.insert((priority, self.heap.insert(priority, value)))
            }
            Entry::Occupied(occupied) => {
                let (queued, handle) = occupied.into_mut();
                if priority >= *queued {
                    return DUPLICATE;
                }
                *queued = priority;
                *self.heap.value_mut(*handle) = value;
                self.heap.move_to(*handle, priority);
            }
        }
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let (priority, value) = self.heap.pop_best()?;
        self.queued.remove(&value.tag);
        Some((priority, value.payload).into())
    }
}

#[derive(Default)]
pub struct KeyedTree<M> {
    /// Each entry's key in the tree, in halves, which pack better.
    queued: FxHashMap<u64, (u64, u64)>,
    tree: M,
    sequencer: Sequencer,
}

impl<M: Map> Admission for KeyedTree<M> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let (key, value) = (
            self.sequencer.key(priority),
            Tagged {
                payload,
                tag: key_of(tag),
            },
        );
        match self.queued.entry(value.tag) {
            Entry::Vacant(vacant) => _ = vacant.insert((priority, key as u64)),
            Entry::Occupied(occupied) if priority >= occupied.get().0 => return DUPLICATE,
            Entry::Occupied(mut occupied) => {
                let (old, sequence) = occupied.insert((priority, key as u64));
                self.tree.remove(with_priority(sequence.into(), old));
            }
        }
        self.tree.insert(key, value);
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let (key, value) = (!self.queued.is_empty()).then(|| self.tree.pop_first())?;
        self.queued.remove(&value.tag);
        Some((priority_of(key), value.payload).into())
    }
}
