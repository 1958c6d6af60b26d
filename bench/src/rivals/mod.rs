//! The rivals, and the list of those that can do the plain job.

pub mod alarm;
pub mod bounded;
pub mod cpp;
pub mod expiry;
pub mod fair;
pub mod features;
pub mod heaps;
pub mod indexed;
pub mod keys;
pub mod locked;
pub mod maps;
pub mod textbook;
pub mod trees;

use bounded::{Bounded, Order};
use heaps::{BinaryMax, BinaryMin, MinMax, QuaternaryMax, QuaternaryMin, QuickMax, QuickMin};
use textbook::{LinearScan, TwoHeaps};
use trees::{Brie, StdTree};

use crate::jobs::plain::{Player, Queue};
use crate::results::Role;

/// The CPU that the rivals are built for.
pub const CPU: &str = env!("RIVALS_CPU");

pub const BRIE: &str = "brie-tree";
pub const ABSL: &str = "absl";
pub const MULTIMAP: &str = "std::multimap";
pub const BTREE_MAP: &str = "BTreeMap";
pub const MIN_MAX: &str = "min-max-heap";
pub const TWO_HEAPS: &str = "two heaps";
pub const LINEAR_SCAN: &str = "linear scan";
pub const BINARY_HEAP: &str = "binary heap";
pub const QUICKHEAP: &str = "quickheap";
pub const INDEXED_HEAP: &str = "indexed heap";
pub const INTRUSIVE_HEAP: &str = "intrusive heap";
pub const PRIORITY_QUEUE: &str = "priority-queue";

pub const LARGEST_SCAN: usize = 256;

/// The ends of the order that a rival keeps, or that a workload needs kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    Best,
    Worst,
    Both,
}

pub struct Rival {
    pub name: &'static str,
    pub ends: Ends,
    pub make: fn(capacity: usize) -> Box<dyn Player>,
}

impl Rival {
    pub fn role(&self) -> Role {
        match self.ends {
            Ends::Both => Role::WholeJob,
            _ if self.name == QUICKHEAP => Role::Unstable,
            _ => Role::Specialist,
        }
    }

    pub fn serves(&self, ends: Ends, size: usize) -> bool {
        (self.ends == Ends::Both || self.ends == ends)
            && (self.name != LINEAR_SCAN || size <= LARGEST_SCAN)
    }
}

fn bounded<O: Order<Value = u64> + 'static>(capacity: usize) -> Box<dyn Player> {
    Box::new(Bounded::<O>::new(capacity))
}

fn unbounded<Q: Queue + Default + 'static>(_: usize) -> Box<dyn Player> {
    Box::new(Q::default())
}

const fn rival(name: &'static str, ends: Ends, make: fn(usize) -> Box<dyn Player>) -> Rival {
    Rival { name, ends, make }
}

pub const PLAIN: &[Rival] = &[
    rival(BRIE, Ends::Both, bounded::<Brie<u64>>),
    rival(ABSL, Ends::Both, cpp::absl_player),
    rival(MULTIMAP, Ends::Both, cpp::multimap_player),
    rival(BTREE_MAP, Ends::Both, bounded::<StdTree<u64>>),
    rival(MIN_MAX, Ends::Both, bounded::<MinMax>),
    rival(TWO_HEAPS, Ends::Both, bounded::<TwoHeaps>),
    rival(LINEAR_SCAN, Ends::Both, bounded::<LinearScan>),
    rival(QUICKHEAP, Ends::Best, unbounded::<QuickMin>),
    rival(BINARY_HEAP, Ends::Best, unbounded::<BinaryMin>),
    rival("4-ary heap", Ends::Best, unbounded::<QuaternaryMin>),
    rival(QUICKHEAP, Ends::Worst, bounded::<QuickMax>),
    rival(BINARY_HEAP, Ends::Worst, bounded::<BinaryMax>),
    rival("4-ary heap", Ends::Worst, bounded::<QuaternaryMax>),
];
