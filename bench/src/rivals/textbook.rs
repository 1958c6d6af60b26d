//! The two textbook designs: one heap with a linear scan, and two heaps with lazy deletion.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::bounded::{Order, Sequencer};
use super::heaps::Node;

/// One min-heap, whose leaves are scanned for the worst entry.
#[derive(Default)]
pub struct LinearScan {
    heap: Vec<Node>,
    /// Where the last scan found the worst entry, until the heap changes.
    worst: Option<usize>,
    sequencer: Sequencer,
}

impl LinearScan {
    #[inline(always)]
    fn scan(&self) -> usize {
        let leaves = self.heap.iter().enumerate().skip(self.heap.len() / 2);
        leaves.max_by_key(|(_, node)| node.key).unwrap().0
    }

    #[inline(always)]
    fn sift_up(&mut self, mut hole: usize, node: Node) {
        while hole > 0 && node < self.heap[(hole - 1) / 2] {
            self.heap[hole] = self.heap[(hole - 1) / 2];
            hole = (hole - 1) / 2;
        }
        self.heap[hole] = node;
        self.worst = None;
    }
}

impl Order for LinearScan {
    type Value = u64;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: u64) {
        let node = self.sequencer.node(priority, value);
        self.heap.push(node);
        self.sift_up(self.heap.len() - 1, node);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, u64) {
        let (best, last) = (self.heap[0], self.heap.len() - 1);
        let mut hole = 0;
        while 2 * hole + 1 < last {
            let left = 2 * hole + 1;
            let child =
                left + usize::from(left + 1 < last && self.heap[left + 1] < self.heap[left]);
            self.heap[hole] = self.heap[child];
            hole = child;
        }
        self.sift_up(hole, self.heap[last]);
        self.heap.pop();
        best.entry()
    }

    #[inline(always)]
    fn replace_worst(&mut self, priority: u64, value: u64) -> (u64, u64) {
        let leaf = self.worst.unwrap_or_else(|| self.scan());
        let (victim, node) = (self.heap[leaf], self.sequencer.node(priority, value));
        self.sift_up(leaf, node);
        let worst = self.scan();
        self.worst = Some(worst);
        (victim.value, self.heap[worst].priority())
    }
}

struct Record {
    payload: u64,
    dead: bool,
}

/// A min-heap and a max-heap whose nodes index shared records. An entry that leaves one heap stays
/// in the other, dead, until it reaches the root.
#[derive(Default)]
pub struct TwoHeaps {
    best: BinaryHeap<Reverse<Node>>,
    worst: BinaryHeap<Node>,
    records: Vec<Record>,
    free_records: Vec<u64>,
    sequencer: Sequencer,
    pub dead_nodes: usize,
    /// Dead nodes discarded so far.
    pub clean_ups: usize,
}

impl TwoHeaps {
    pub fn nodes(&self) -> usize {
        self.best.len() + self.worst.len()
    }

    #[inline(always)]
    fn kill(&mut self, node: Node) -> u64 {
        self.dead_nodes += 1;
        let record = &mut self.records[node.value as usize];
        record.dead = true;
        record.payload
    }

    /// If this root is dead, frees its record, and the caller must take it off its heap.
    #[inline(always)]
    fn discards(&mut self, root: Node) -> bool {
        let dead = self.records[root.value as usize].dead;
        if dead {
            self.free_records.push(root.value);
            self.dead_nodes -= 1;
            self.clean_ups += 1;
        }
        dead
    }

    #[inline(always)]
    fn live_worst(&mut self) -> Node {
        loop {
            let root = *self.worst.peek().unwrap();
            if !self.discards(root) {
                return root;
            }
            self.worst.pop();
        }
    }
}

impl Order for TwoHeaps {
    type Value = u64;

    #[inline(always)]
    fn insert(&mut self, priority: u64, payload: u64) {
        let record = Record {
            payload,
            dead: false,
        };
        let index = self.free_records.pop().unwrap_or(self.records.len() as u64);
        match self.records.get_mut(index as usize) {
            Some(reused) => *reused = record,
            None => self.records.push(record),
        }
        let node = self.sequencer.node(priority, index);
        self.best.push(Reverse(node));
        self.worst.push(node);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, u64) {
        loop {
            let Reverse(root) = self.best.pop().unwrap();
            if !self.discards(root) {
                return (root.priority(), self.kill(root));
            }
        }
    }

    #[inline(always)]
    fn replace_worst(&mut self, priority: u64, payload: u64) -> (u64, u64) {
        let victim = self.live_worst();
        self.worst.pop();
        let evicted = self.kill(victim);
        self.insert(priority, payload);
        (evicted, self.live_worst().priority())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::plain::Queue;
    use crate::rivals::bounded::Bounded;

    fn agrees_with_sorted_model<O: Order<Value = u64>>() {
        let mut rng = fastrand::Rng::with_seed(1);
        for capacity in [1, 2, 3, 8, 100] {
            for levels in [1, 4, u64::MAX] {
                let (mut queue, mut model) = (Bounded::<O>::new(capacity), Vec::new());
                for payload in 0..5000 {
                    let push_percent = if payload / 500 % 2 == 0 { 80 } else { 30 };
                    if rng.u32(..100) < push_percent {
                        let entry = (u64::MAX - rng.u64(..levels), payload);
                        model.push(entry);
                        model.sort_unstable();
                        model.truncate(capacity);
                        assert_eq!(queue.push(entry.0, payload), model.contains(&entry));
                    } else {
                        assert_eq!(
                            queue.pop(),
                            (!model.is_empty()).then(|| model.remove(0).into())
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn linear_scan_agrees_with_sorted_model() {
        agrees_with_sorted_model::<LinearScan>();
    }

    #[test]
    fn two_heaps_agree_with_sorted_model() {
        agrees_with_sorted_model::<TwoHeaps>();
    }

    #[test]
    fn two_heaps_count_dead_nodes_and_clean_ups() {
        let counts = |heaps: &TwoHeaps| (heaps.nodes(), heaps.dead_nodes, heaps.clean_ups);
        let mut queue = Bounded::<TwoHeaps>::new(10);
        (0..1000)
            .rev()
            .for_each(|priority| assert!(queue.push(priority, 0)));
        assert_eq!(counts(&queue.entries.order), (1010, 990, 0));

        // The next pop must dig through every evicted entry.
        (0..10).for_each(|_| assert!(queue.pop().is_some()));
        queue.push(1000, 0);
        queue.pop();
        assert_eq!(counts(&queue.entries.order), (11, 11, 990));
    }
}
