//! The known tenants, with their quotas and counters.
//!
//! Tenant 0 has no slot, and its counters are the totals less all the others', so plain entries
//! never come here. The others are found by linear hashing: each slot of the slab also heads some
//! chains, and a new slot takes its share from one older slot. A library's hash table would move
//! every tenant when it grows, and stall that push.

use super::Tally;
use super::records::Records;
use super::secret::KeyedHash;
use super::tenant_order;
use crate::memory::{Heap, Index, NONE, NoMemory, Slab, Slot};
use crate::types::TenantStats;

pub type TenantIndex = Index;
pub const TENANT_ZERO: TenantIndex = NONE;

const CHAINS_PER_SLOT: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub len: usize,
    /// Wraps while a push has added its entry and not yet evicted for it.
    pub weight: u64,
    pub tally: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tenant {
    /// 0 in a vacant slot.
    number: u64,
    /// The next in its chain, or the next vacant slot.
    next: Index,
    /// These belong to the slot, and outlive the tenant in it.
    chains: [Index; CHAINS_PER_SLOT],
    worst: Index,
    hash: Hash,
    /// With `quota`, an `Option` that leaves room for the hash.
    has_quota: bool,
    quota: usize,
    share: Share,
}

impl Tenant {
    #[inline(always)]
    fn own_quota(&self) -> Option<usize> {
        self.has_quota.then_some(self.quota)
    }
}

/// What a push needs to know of a tenant.
#[derive(Clone, Copy)]
pub struct Standing {
    /// `None` for one that is unknown.
    pub index: Option<TenantIndex>,
    pub len: usize,
    pub quota: usize,
    hash: Hash,
}

type Hash = u32;

impl Slot for Tenant {
    fn vacate(&mut self, next_vacant: Index) {
        (self.number, self.next) = (0, next_vacant);
    }

    fn next_vacant(&self) -> Option<Index> {
        (self.number == 0).then_some(self.next)
    }
}

pub struct Tenants {
    slab: Slab<Tenant>,
    hash: KeyedHash,
    pub default_quota: usize,
    zero_quota: Option<usize>,
    zero_worst: Index,
    /// The sum over all tenants but 0, the forgotten ones too.
    others: Share,
}

impl Tenants {
    pub fn new(heap: Heap, hash: KeyedHash) -> Self {
        Self {
            slab: Slab::new(heap),
            hash,
            default_quota: usize::MAX,
            zero_quota: None,
            zero_worst: NONE,
            others: Share::default(),
        }
    }

    /// The slot and the chain in it for a hash.
    #[inline(always)]
    fn chain_for(&self, hash: Hash) -> (Index, usize) {
        let end = self.slab.end();
        let mask = Index::MAX >> (end | 1).leading_zeros();
        let slot = hash & mask;
        let slot = std::hint::select_unpredictable(slot < end, slot, slot & (mask >> 1));
        (
            slot,
            (hash >> (Hash::BITS - CHAINS_PER_SLOT.ilog2())) as usize,
        )
    }

    /// `total_len` is the queue's length.
    #[inline(always)]
    pub fn find(&self, number: u64, total_len: usize) -> Standing {
        let standing = |index, len, quota: Option<usize>, hash| Standing {
            index,
            len,
            quota: quota.unwrap_or(self.default_quota),
            hash,
        };
        if number == 0 {
            return standing(
                Some(TENANT_ZERO),
                total_len - self.others.len,
                self.zero_quota,
                0,
            );
        }
        let hash = self.hash.of(number) as Hash;
        let (slot, chain) = self.chain_for(hash);
        let mut index = self.slab.get(slot).map_or(NONE, |slot| slot.chains[chain]);
        while let Some(tenant) = self.slab.get(index) {
            if tenant.number == number {
                return standing(Some(index), tenant.share.len, tenant.own_quota(), hash);
            }
            index = tenant.next;
        }
        standing(None, 0, None, hash)
    }

    /// `None` if the tenant is unknown.
    #[inline(never)]
    fn index_of(&self, number: u64) -> Option<TenantIndex> {
        self.find(number, usize::MAX).index
    }

    /// Makes sure that the next `make_known` needs no memory.
    #[inline]
    pub fn ensure_room(&mut self) -> Result<(), NoMemory> {
        self.slab.next_index().map(drop)
    }

    /// The tenant's index. If it was unknown, `ensure_room` must come first.
    #[inline(always)]
    pub fn make_known(&mut self, number: u64, standing: Standing) -> TenantIndex {
        if let Some(index) = standing.index {
            return index;
        }
        let end = self.slab.end();
        let (index, tenant) = self.slab.occupy();
        (tenant.number, tenant.hash, tenant.worst) = (number, standing.hash, NONE);
        (tenant.has_quota, tenant.share) = (false, Share::default());
        if index == end {
            self.share_chains_with(index);
        }
        self.link(index, standing.hash);
        index
    }

    #[cold]
    fn share_chains_with(&mut self, new_slot: Index) {
        self.slab[new_slot].chains = [NONE; _];
        let Some(top_bit) = new_slot.checked_ilog2() else {
            return;
        };
        let older = &mut self.slab[new_slot ^ (1 << top_bit)];
        for mut index in std::mem::replace(&mut older.chains, [NONE; _]) {
            while index != NONE {
                let Tenant { next, hash, .. } = self.slab[index];
                self.link(index, hash);
                index = next;
            }
        }
    }

    #[inline(always)]
    fn link(&mut self, index: Index, hash: Hash) {
        let (slot, chain) = self.chain_for(hash);
        self.slab[index].next = std::mem::replace(&mut self.slab[slot].chains[chain], index);
    }

    /// For a tenant with neither entries nor a quota.
    #[inline(always)]
    fn forget(&mut self, index: Index) {
        let Tenant { next, hash, .. } = self.slab.remove(index);
        let (slot, chain) = self.chain_for(hash);
        let mut link = &mut self.slab[slot].chains[chain];
        while *link != index {
            let earlier = *link;
            link = &mut self.slab[earlier].next;
        }
        *link = next;
    }

    #[inline(always)]
    pub fn number(&self, index: TenantIndex) -> u64 {
        self.slab.get(index).map_or(0, |tenant| tenant.number)
    }

    /// The top of the tenant's own order, which is kept only where quotas evict.
    #[inline(always)]
    pub fn worst(&mut self, index: TenantIndex) -> &mut Index {
        match index {
            TENANT_ZERO => &mut self.zero_worst,
            _ => &mut self.slab[index].worst,
        }
    }

    /// Changes a tenant's share. `None` is a tenant that is unknown, and stays so.
    #[inline(always)]
    pub fn update(&mut self, index: Option<TenantIndex>, change: impl Fn(&mut Share)) {
        if index == Some(TENANT_ZERO) {
            return;
        }
        change(&mut self.others);
        if let Some(index) = index {
            change(&mut self.slab[index].share);
        }
    }

    /// Takes an entry off its tenant's share. Gives the tenant's number.
    #[inline(always)]
    pub fn remove_entry(&mut self, index: TenantIndex, weight: u64, evicted: bool) -> u64 {
        if index == TENANT_ZERO {
            return 0;
        }
        let tenant = &mut self.slab[index];
        for share in [&mut self.others, &mut tenant.share] {
            share.len -= 1;
            share.weight = share.weight.wrapping_sub(weight);
            share.tally.evicted += u64::from(evicted);
        }
        let number = tenant.number;
        if (tenant.share.len == 0) & !tenant.has_quota {
            self.forget(index);
        }
        number
    }

    #[inline(never)]
    pub fn set_quota(&mut self, number: u64, quota: Option<usize>) -> Result<(), NoMemory> {
        let standing = self.find(number, usize::MAX);
        match standing.index {
            Some(TENANT_ZERO) => {
                self.zero_quota = quota;
                return Ok(());
            }
            Some(_) => {}
            None if quota.is_none() => return Ok(()),
            None => self.ensure_room()?,
        }
        let index = self.make_known(number, standing);
        let tenant = &mut self.slab[index];
        (tenant.has_quota, tenant.quota) = (quota.is_some(), quota.unwrap_or(0));
        if standing.len == 0 && quota.is_none() {
            self.forget(index);
        }
        Ok(())
    }

    /// The last three arguments are the queue's totals.
    pub fn stats(&self, number: u64, len: usize, weight: u64, all: Tally) -> TenantStats {
        let (share, quota) = match self.index_of(number) {
            None => (Share::default(), None),
            Some(TENANT_ZERO) => {
                let others = self.others.tally;
                let tally = Tally {
                    admitted: all.admitted - others.admitted,
                    rejected_full: all.rejected_full - others.rejected_full,
                    rejected_quota: all.rejected_quota - others.rejected_quota,
                    evicted: all.evicted - others.evicted,
                };
                let (len, weight) = (len - self.others.len, weight - self.others.weight);
                (Share { len, weight, tally }, self.zero_quota)
            }
            Some(index) => (self.slab[index].share, self.slab[index].own_quota()),
        };
        TenantStats {
            struct_size: 0,
            has_own_quota: quota.is_some().into(),
            len: share.len as u64,
            quota: quota.unwrap_or(self.default_quota) as u64,
            weight: share.weight,
            admitted: share.tally.admitted,
            rejected_full: share.tally.rejected_full,
            rejected_quota: share.tally.rejected_quota,
            evicted: share.tally.evicted,
            ..TenantStats::default()
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        std::iter::once(0).chain(self.slab.filled().map(|(_, tenant)| tenant.number))
    }

    pub fn count(&self) -> usize {
        1 + self.slab.len()
    }

    pub fn shrink(&mut self) {
        self.slab.shrink();
        for slot in 0..self.slab.end() {
            self.slab[slot].chains = [NONE; _];
        }
        for index in 0..self.slab.end() {
            if self.slab[index].next_vacant().is_none() {
                self.link(index, self.slab[index].hash);
            }
        }
    }

    pub fn check_invariants(&self, records: &Records, ordered: bool) {
        let mut shares = std::collections::BTreeMap::<TenantIndex, (usize, u64)>::new();
        for record in records.queued() {
            let (len, weight) = shares.entry(record.tenant).or_default();
            (*len, *weight) = (*len + 1, *weight + record.weight);
        }
        let mut check_share = |index, worst| {
            let (len, weight) = shares.remove(&index).unwrap_or_default();
            let in_order = tenant_order::check_invariants(records, worst);
            assert_eq!(in_order, if ordered { len } else { 0 });
            (len, weight)
        };
        check_share(TENANT_ZERO, self.zero_worst);
        let mut others = (0, 0);
        for (index, tenant) in self.slab.filled() {
            let Share { len, weight, .. } = tenant.share;
            assert_eq!(self.index_of(tenant.number), Some(index));
            assert_eq!(check_share(index, tenant.worst), (len, weight));
            assert!(len > 0 || tenant.has_quota);
            others = (others.0 + len, others.1 + weight);
        }
        assert!(shares.is_empty());
        assert_eq!(others, (self.others.len, self.others.weight));
    }
}
