//! Entries that expire: one structure in order of priority, cross-linked with one in order of time.

use super::bounded::{Sequencer, priority_of, with_priority};
use super::features::Tagged;
use super::heaps::Node;
use super::indexed::{Heap4, Slab};
use super::maps::Map;
use crate::jobs::Item;
use crate::jobs::features::Admission;
use crate::jobs::features::outcome::ADMITTED;

/// An entry has one sequence in both trees, so each need hold only the high half of the other's key.
#[derive(Default)]
pub struct TwoTrees<M> {
    by_priority: M,
    by_time: M,
    sequencer: Sequencer,
    len: usize,
    now: u64,
}

impl<M: Map> Admission for TwoTrees<M> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, lifetime: u64) -> u64 {
        let (key, expires) = (self.sequencer.key(priority), self.now + lifetime);
        self.by_priority.insert(
            key,
            Tagged {
                payload,
                tag: expires,
            },
        );
        self.by_time.insert(
            with_priority(key, expires),
            Tagged {
                payload,
                tag: priority,
            },
        );
        self.len += 1;
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.now += 1;
        while priority_of(self.by_time.first()) <= self.now {
            let (key, value) = self.by_time.pop_first();
            self.by_priority.remove(with_priority(key, value.tag));
            self.len -= 1;
        }
        self.len = self.len.checked_sub(1)?;
        let (key, value) = self.by_priority.pop_first();
        self.by_time.remove(with_priority(key, value.tag));
        Some((priority_of(key), value.payload).into())
    }
}

#[derive(Clone, Copy, Default)]
struct Record {
    payload: u64,
    positions: [u32; 2],
}

/// A time above a record's handle. Equal times may leave in any order, so it needs no sequence.
type Deadline = u128;

#[derive(Default)]
pub struct TwoIndexedHeaps {
    by_priority: Heap4<Node>,
    by_time: Heap4<Deadline>,
    records: Slab<Record>,
    sequencer: Sequencer,
    now: u64,
}

#[inline(always)]
fn note_rank(records: &mut Slab<Record>) -> impl FnMut(Node, u32) {
    let records = &mut records.values[..];
    |node, position| records[node.value as usize].positions[0] = position
}

#[inline(always)]
fn note_time(records: &mut Slab<Record>) -> impl FnMut(Deadline, u32) {
    let records = &mut records.values[..];
    |deadline, position| records[deadline as usize].positions[1] = position
}

impl Admission for TwoIndexedHeaps {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, lifetime: u64) -> u64 {
        let records = &mut self.records;
        let handle = records.insert(Record {
            payload,
            positions: [0; 2],
        });
        self.by_priority.push(
            self.sequencer.node(priority, handle.into()),
            note_rank(records),
        );
        self.by_time.push(
            with_priority(handle.into(), self.now + lifetime),
            note_time(records),
        );
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let records = &mut self.records;
        self.now += 1;
        while let Some(deadline) = self
            .by_time
            .top()
            .filter(|&top| priority_of(top) <= self.now)
        {
            self.by_time.pop(note_time(records));
            let record = records.remove(deadline as u32);
            self.by_priority
                .remove(record.positions[0], note_rank(records));
        }
        let node = self.by_priority.pop(note_rank(records))?;
        let record = records.remove(node.value as u32);
        self.by_time.remove(record.positions[1], note_time(records));
        Some((node.priority(), record.payload).into())
    }
}
