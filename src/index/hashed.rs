//! Finds members by a 64-bit key.
//!
//! This is linear hashing: there are at least two chains for each member, and each new chain takes
//! its members from one older chain, so no call moves more than a few.

use super::seed::SeededHash;
use crate::memory::{Heap, Index, NONE, NoMemory, Table};
use std::ops::IndexMut;

/// What each member holds for the index. The key can still be read after a removal.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Link {
    pub key: u64,
    /// Free for other uses while the member is in no index.
    pub next: Index,
}

pub trait Chained {
    fn link(&self) -> &Link;
    fn link_mut(&mut self) -> &mut Link;
}

impl Chained for Link {
    fn link(&self) -> &Link {
        self
    }

    fn link_mut(&mut self) -> &mut Link {
        self
    }
}

#[derive(Clone, Copy)]
struct Head(Index);

impl Default for Head {
    fn default() -> Self {
        Self(NONE)
    }
}

pub struct HashIndex {
    heads: Table<Head>,
    /// At least 1, though its head may not exist while the index is empty.
    chains: u32,
    /// The bits of a hash that can name a chain.
    mask: u32,
    len: u32,
    /// While memory matters little, up to so many more chains make it rare to pass another member.
    spare_chains: u32,
    hash: SeededHash,
}

/// The chain that this one was split from.
fn older_chain(chain: u32) -> u32 {
    chain ^ (1 << chain.ilog2())
}

impl HashIndex {
    pub fn new(heap: Heap, spare_chains: u32) -> Self {
        Self {
            heads: Table::new(heap),
            chains: 1,
            mask: 1,
            len: 0,
            spare_chains,
            hash: SeededHash::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn bytes(&self) -> usize {
        self.heads.bytes()
    }

    fn set_chains(&mut self, chains: u32) {
        (self.chains, self.mask) = (chains, u32::MAX >> chains.leading_zeros());
    }

    #[inline]
    fn chains_for(&self, members: u32) -> u64 {
        let members = u64::from(members);
        2 * members + (6 * members).min(self.spare_chains.into())
    }

    #[inline]
    fn chain_for(&self, key: u64) -> u32 {
        let mask = self.mask;
        let chain = self.hash.of(key) & mask;
        std::hint::select_unpredictable(chain < self.chains, chain, chain & (mask >> 1))
    }

    #[inline]
    pub fn prefetch(&self, key: u64) {
        self.heads.prefetch(self.chain_for(key));
    }

    /// If several members have the key, it gives any of them.
    #[inline(always)]
    pub fn find<T: Chained>(
        &self,
        members: &impl IndexMut<Index, Output = T>,
        key: u64,
    ) -> Option<Index> {
        let mut index = self.heads.get(self.chain_for(key))?.0;
        while index != NONE {
            let link = members[index].link();
            if link.key == key {
                return Some(index);
            }
            index = link.next;
        }
        None
    }

    /// Takes the memory for one more member.
    #[inline(always)]
    pub fn make_room<T: Chained>(
        &mut self,
        members: &mut impl IndexMut<Index, Output = T>,
    ) -> Result<(), NoMemory> {
        while self.chains_for(self.len + 1) > self.chains.into() {
            self.add_chain(members)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn add_chain<T: Chained>(
        &mut self,
        members: &mut impl IndexMut<Index, Output = T>,
    ) -> Result<(), NoMemory> {
        let chain = self.chains;
        if chain == NONE {
            return Err(NoMemory);
        }
        self.heads.ensure(chain)?;
        self.set_chains(chain + 1);
        self.spread(members, older_chain(chain));
        Ok(())
    }

    /// Moves each member of a chain to the chain where it now belongs.
    fn spread<T: Chained>(&mut self, members: &mut impl IndexMut<Index, Output = T>, chain: u32) {
        let mut index = std::mem::take(&mut self.heads[chain]).0;
        while index != NONE {
            let link = members[index].link_mut();
            let next = link.next;
            self.put_first(index, link);
            index = next;
        }
    }

    #[inline(always)]
    fn put_first(&mut self, index: Index, link: &mut Link) {
        let chain = self.chain_for(link.key);
        link.next = std::mem::replace(&mut self.heads[chain].0, index);
    }

    /// `make_room` must come first.
    #[inline(always)]
    pub fn insert(&mut self, index: Index, link: &mut Link, key: u64) {
        debug_assert!(self.chains_for(self.len + 1) <= self.chains.into());
        link.key = key;
        self.put_first(index, link);
        self.len += 1;
    }

    #[inline(always)]
    pub fn remove<T: Chained>(
        &mut self,
        members: &mut impl IndexMut<Index, Output = T>,
        index: Index,
    ) {
        let Link { key, next } = *members[index].link();
        let chain = self.chain_for(key);
        let mut pointer = &mut self.heads[chain].0;
        while *pointer != index {
            let earlier = *pointer;
            pointer = &mut members[earlier].link_mut().next;
        }
        *pointer = next;
        self.len -= 1;
    }

    pub fn shrink<T: Chained>(&mut self, members: &mut impl IndexMut<Index, Output = T>) {
        let needed = self.chains_for(self.len) as u32;
        while self.chains > needed.max(1) {
            self.set_chains(self.chains - 1);
            self.spread(members, self.chains);
        }
        self.heads.shrink(|page, _| page.start < needed);
    }

    pub fn check_invariants<T: Chained>(&self, members: &impl IndexMut<Index, Output = T>) {
        let mut count = 0;
        for (chain, &Head(mut index)) in self.heads.iter() {
            while index != NONE {
                let link = members[index].link();
                assert_eq!(self.chain_for(link.key), chain);
                (index, count) = (link.next, count + 1);
            }
        }
        assert!(count == self.len && self.chains_for(count) <= self.chains.into());
    }
}
