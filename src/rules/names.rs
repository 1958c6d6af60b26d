//! Finds records by a name of 64 bits: a key, or an id from another queue.

use crate::index::{HashIndex, Link};
use crate::memory::{Heap, Index, NoMemory, Table};
use std::ops::Range;

pub struct Names {
    links: Table<Link>,
    hashed: HashIndex,
}

impl Names {
    pub fn new(heap: Heap) -> Self {
        let (links, hashed) = (Table::new(heap), HashIndex::new(heap, 1 << 16));
        Self { links, hashed }
    }

    #[inline(always)]
    pub fn find(&self, name: u64) -> Option<Index> {
        self.hashed.find(&self.links, name)
    }

    /// It can be read after `remove` too.
    #[inline]
    pub fn name_of(&self, index: Index) -> u64 {
        self.links[index].key
    }

    #[inline(always)]
    pub fn make_room(&mut self, index: Index) -> Result<(), NoMemory> {
        self.links.ensure(index)?;
        self.hashed.make_room(&mut self.links)
    }

    #[inline(always)] // Each kind of push has its own copy.
    pub fn insert(&mut self, index: Index, name: u64) {
        self.hashed.insert(index, &mut self.links[index], name);
    }

    #[inline]
    pub fn remove(&mut self, index: Index) {
        self.hashed.remove(&mut self.links, index);
    }

    #[inline]
    pub fn prefetch(&self, index: Index) {
        self.links.prefetch(index);
    }

    /// Starts to fetch what `remove` needs beyond that.
    #[inline]
    pub fn prefetch_chain(&self, index: Index) {
        self.hashed.prefetch(self.name_of(index));
    }

    pub fn bytes(&self) -> usize {
        self.links.bytes() + self.hashed.bytes()
    }

    pub fn shrink(&mut self, any_has_name: impl Fn(Range<Index>) -> bool) {
        self.hashed.shrink(&mut self.links);
        self.links.shrink(|page, _| any_has_name(page));
    }

    pub fn check_invariants(&self, named: impl Iterator<Item = Index>) {
        self.hashed.check_invariants(&self.links);
        let check = |&index: &_| assert_eq!(self.find(self.name_of(index)), Some(index));
        assert_eq!(named.inspect(check).count(), self.hashed.len());
    }
}
