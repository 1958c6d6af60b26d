//! A 4-ary heap that tells its owner where each node is, and the two queues with ids built on it.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::bounded::{Sequencer, priority_of};
use super::heaps::Node;
use crate::jobs::features::{Addressable, Call, Replayer, Verb};
use crate::jobs::{Checksum, Item};

/// Nodes before the root, so that each four siblings start at a multiple of four.
const ROOT: usize = 3;

#[repr(align(64))]
struct Line {
    _bytes: [u8; 64],
}

/// A min-heap. Each change calls `placed` with every node that lands somewhere, and its position.
/// Siblings of 16 bytes share one cache line, and the least of them is found without a branch.
pub struct Heap4<N> {
    lines: Vec<MaybeUninit<Line>>,
    /// One past the last node.
    end: usize,
    nodes: PhantomData<N>,
}

impl<N> Default for Heap4<N> {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            end: ROOT,
            nodes: PhantomData,
        }
    }
}

impl<N: Copy + PartialOrd> Heap4<N> {
    /// `position` must lie in `ROOT..end`, and must have been written before it is read.
    #[inline(always)]
    unsafe fn at(&self, position: usize) -> N {
        debug_assert!((ROOT..self.end).contains(&position));
        // SAFETY: `push` keeps room for `end` nodes.
        unsafe { self.lines.as_ptr().cast::<N>().add(position).read() }
    }

    #[inline(always)]
    pub fn get(&self, position: u32) -> N {
        assert!((ROOT..self.end).contains(&(position as usize)));
        // SAFETY: just checked.
        unsafe { self.at(position as usize) }
    }

    #[inline(always)]
    pub fn top(&self) -> Option<N> {
        (self.end > ROOT).then(|| self.get(ROOT as u32))
    }

    #[inline(always)]
    pub fn push(&mut self, node: N, placed: impl FnMut(N, u32)) {
        self.end += 1;
        if self.end * size_of::<N>() > size_of_val(&self.lines[..]) {
            self.grow();
        }
        // SAFETY: the hole is the last position.
        unsafe { self.sift_up(self.end - 1, node, placed) }
    }

    #[cold]
    fn grow(&mut self) {
        let lines = (self.end * size_of::<N>()).div_ceil(size_of::<Line>());
        self.lines.resize_with(lines + 64, MaybeUninit::uninit);
    }

    #[inline(always)]
    pub fn pop(&mut self, placed: impl FnMut(N, u32)) -> Option<N> {
        (self.end > ROOT).then(|| self.remove(ROOT as u32, placed))
    }

    #[inline(always)]
    pub fn remove(&mut self, position: u32, placed: impl FnMut(N, u32)) -> N {
        let (node, last) = (self.get(position), self.get(self.end as u32 - 1));
        self.end -= 1;
        if position as usize != self.end {
            self.replace(position, last, placed);
        }
        node
    }

    #[inline(always)]
    pub fn replace(&mut self, position: u32, node: N, placed: impl FnMut(N, u32)) {
        let rises = node < self.get(position);
        // SAFETY: `get` has checked the position.
        unsafe {
            if rises {
                self.sift_up(position as usize, node, placed);
            } else {
                self.sift_down(position as usize, node, placed);
            }
        }
    }

    /// `hole` must lie in `ROOT..end`, here and in the sifts.
    #[inline(always)]
    unsafe fn put(&mut self, hole: usize, node: N, placed: &mut impl FnMut(N, u32)) {
        // SAFETY: `push` keeps room for `end` nodes.
        unsafe { self.lines.as_mut_ptr().cast::<N>().add(hole).write(node) };
        placed(node, hole as u32);
    }

    #[inline(always)]
    unsafe fn sift_up(&mut self, mut hole: usize, node: N, mut placed: impl FnMut(N, u32)) {
        // SAFETY: a parent lies between the root and its child.
        unsafe {
            while hole > ROOT && node < self.at(hole / 4 + 2) {
                self.put(hole, self.at(hole / 4 + 2), &mut placed);
                hole = hole / 4 + 2;
            }
            self.put(hole, node, &mut placed);
        }
    }

    #[inline(always)]
    unsafe fn sift_down(&mut self, mut hole: usize, node: N, mut placed: impl FnMut(N, u32)) {
        // SAFETY: only children below `end` are read.
        unsafe {
            loop {
                let first = 4 * (hole - 2);
                let lesser = |a, b| select_unpredictable(self.at(b) < self.at(a), b, a);
                let child = if first + 4 <= self.end {
                    lesser(lesser(first, first + 1), lesser(first + 2, first + 3))
                } else if first < self.end {
                    (first + 1..self.end).fold(first, lesser)
                } else {
                    break;
                };
                if node < self.at(child) {
                    break;
                }
                self.put(hole, self.at(child), &mut placed);
                hole = child;
            }
            self.put(hole, node, &mut placed);
        }
    }
}

/// Values under small integers, which are reused.
#[derive(Default)]
pub struct Slab<T> {
    pub values: Vec<T>,
    vacant: Vec<u32>,
}

impl<T: Copy> Slab<T> {
    #[inline(always)]
    pub fn insert(&mut self, value: T) -> u32 {
        let Some(handle) = self.vacant.pop() else {
            self.values.push(value);
            return self.values.len() as u32 - 1;
        };
        self.values[handle as usize] = value;
        handle
    }

    #[inline(always)]
    pub fn remove(&mut self, handle: u32) -> T {
        self.vacant.push(handle);
        self.values[handle as usize]
    }
}

/// A heap that hands out handles, and keeps each one's position and value in a table.
#[derive(Default)]
pub struct Indexed<V> {
    heap: Heap4<Node>,
    records: Slab<(u32, V)>,
    sequencer: Sequencer,
}

#[inline(always)]
fn note_in<V>(records: &mut Slab<(u32, V)>) -> impl FnMut(Node, u32) {
    let records = &mut records.values[..];
    |node, position| records[node.value as usize].0 = position
}

impl<V: Copy> Indexed<V> {
    #[inline(always)]
    pub fn insert(&mut self, priority: u64, value: V) -> u32 {
        let handle = self.records.insert((0, value));
        let node = self.sequencer.node(priority, handle.into());
        self.heap.push(node, note_in(&mut self.records));
        handle
    }

    #[inline(always)]
    pub fn pop_best(&mut self) -> Option<(u64, V)> {
        let node = self.heap.pop(note_in(&mut self.records))?;
        Some((node.priority(), self.records.remove(node.value as u32).1))
    }

    #[inline(always)]
    pub fn value_mut(&mut self, handle: u32) -> &mut V {
        &mut self.records.values[handle as usize].1
    }

    #[inline(always)]
    pub fn move_to(&mut self, handle: u32, priority: u64) {
        let position = self.records.values[handle as usize].0;
        let node = self.sequencer.node(priority, handle.into());
        self.heap
            .replace(position, node, note_in(&mut self.records));
    }
}

impl Addressable for Indexed<u64> {
    type Id = u32;

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> u32 {
        self.insert(priority, payload)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.pop_best().map(Item::from)
    }

    #[inline(always)]
    fn cancel(&mut self, handle: u32) -> u64 {
        let (position, payload) = self.records.remove(handle);
        self.heap.remove(position, note_in(&mut self.records));
        payload
    }

    #[inline(always)]
    fn reprioritize(&mut self, handle: &mut u32, priority: u64) {
        self.move_to(*handle, priority);
    }
}

/// The heap of an event loop: it has no ids, and writes each timer's position into the caller's own
/// table. A node is 16 bytes, which leaves 24 bits to name the timer and 40 for the sequence.
pub struct Intrusive {
    heap: Heap4<u128>,
    positions: Vec<u32>,
    sequence: u64,
}

const TIMER_BITS: u32 = 24;

#[inline(always)]
fn timer_of(node: u128) -> usize {
    node as usize & ((1 << TIMER_BITS) - 1)
}

impl Intrusive {
    pub fn new(timers: usize) -> Self {
        assert!(timers <= 1 << TIMER_BITS);
        Self {
            heap: Heap4::default(),
            positions: vec![0; timers],
            sequence: 0,
        }
    }
}

impl Replayer for Intrusive {
    fn replay(&mut self, calls: &[Call]) -> Checksum {
        let (heap, positions) = (&mut self.heap, &mut self.positions[..]);
        let mut sum = Checksum::default();
        for call in calls {
            self.sequence += 1 << TIMER_BITS;
            let timer = u64::from(call.operand);
            let node = u128::from(call.priority) << 64 | u128::from(self.sequence | timer);
            let position = positions[timer as usize];
            let placed = |node, position| positions[timer_of(node)] = position;
            match call.verb {
                Verb::Push => heap.push(node, placed),
                Verb::Move => heap.replace(position, node, placed),
                Verb::Cancel => sum.add((0, timer_of(heap.remove(position, placed)) as u64).into()),
                Verb::Pop => {
                    let node = heap.pop(placed).unwrap_or_default();
                    sum.add((priority_of(node), timer_of(node) as u64).into());
                }
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_stay_true_and_the_top_is_the_least() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut heap = Heap4::<(u8, usize)>::default();
        let (mut model, mut positions) = ([None; 300], [0; 300]);
        for _ in 0..20_000 {
            let (node, removes) = ((rng.u8(..), rng.usize(..300)), rng.bool());
            let (held, position) = (&mut model[node.1], positions[node.1]);
            let placed = |node: (u8, usize), position| positions[node.1] = position;
            match held.replace(node) {
                None => heap.push(node, placed),
                Some(old) if removes => {
                    assert_eq!(heap.remove(position, placed), old);
                    *held = None;
                }
                Some(_) => heap.replace(position, node, placed),
            }
            assert_eq!(heap.top(), model.iter().flatten().min().copied());
        }
    }
}
