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
    quota: Option<usize>,
    share: Share,
}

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

    /// The slot and the chain in it for a number. There must be a slot.
    #[inline(always)]
    fn chain_for(&self, number: u64) -> (Index, usize) {
        let hash = self.hash.of(number);
        let end = self.slab.end();
        let mask = Index::MAX >> end.leading_zeros();
        let slot = hash as Index & mask;
        let slot = std::hint::select_unpredictable(slot < end, slot, slot & (mask >> 1));
        (slot, (hash >> 32) as usize % CHAINS_PER_SLOT)
    }

    #[inline(always)]
    pub fn find(&self, number: u64) -> Option<TenantIndex> {
        if number == 0 {
            return Some(TENANT_ZERO);
        }
        if self.slab.end() == 0 {
            return None;
        }
        let (slot, chain) = self.chain_for(number);
        let mut index = self.slab[slot].chains[chain];
        loop {
            let tenant = self.slab.get(index)?;
            if tenant.number == number {
                return Some(index);
            }
            index = tenant.next;
        }
    }

    /// Makes sure that the next `add` needs no memory.
    #[inline]
    pub fn ensure_room(&mut self) -> Result<(), NoMemory> {
        self.slab.next_index().map(drop)
    }

    /// The number must be unknown.
    #[inline(always)]
    pub fn add(&mut self, number: u64) -> TenantIndex {
        let end = self.slab.end();
        let (index, tenant) = self.slab.occupy();
        (tenant.number, tenant.worst) = (number, NONE);
        (tenant.quota, tenant.share) = (None, Share::default());
        if index == end {
            self.share_chains_with(index);
        }
        self.link(index);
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
                let next = self.slab[index].next;
                self.link(index);
                index = next;
            }
        }
    }

    #[inline(always)]
    fn link(&mut self, index: Index) {
        let (slot, chain) = self.chain_for(self.slab[index].number);
        self.slab[index].next = std::mem::replace(&mut self.slab[slot].chains[chain], index);
    }

    #[inline(always)]
    fn forget_if_idle(&mut self, index: Index) {
        let tenant = &self.slab[index];
        if tenant.share.len > 0 || tenant.quota.is_some() {
            return;
        }
        let (next, (slot, chain)) = (tenant.next, self.chain_for(tenant.number));
        let mut link = &mut self.slab[slot].chains[chain];
        while *link != index {
            let earlier = *link;
            link = &mut self.slab[earlier].next;
        }
        *link = next;
        self.slab.remove(index);
    }

    #[inline(always)]
    pub fn number(&self, index: TenantIndex) -> u64 {
        self.slab.get(index).map_or(0, |tenant| tenant.number)
    }

    /// How many entries a tenant has and may have. `None` is one that is unknown.
    #[inline(always)]
    pub fn len_and_quota(&self, index: Option<TenantIndex>, total_len: usize) -> (usize, usize) {
        let (len, quota) = match index {
            None => (0, None),
            Some(TENANT_ZERO) => (total_len - self.others.len, self.zero_quota),
            Some(index) => (self.slab[index].share.len, self.slab[index].quota),
        };
        (len, quota.unwrap_or(self.default_quota))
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
        self.update(Some(index), |share| {
            share.len -= 1;
            share.weight = share.weight.wrapping_sub(weight);
            share.tally.evicted += u64::from(evicted);
        });
        let number = self.slab[index].number;
        self.forget_if_idle(index);
        number
    }

    pub fn set_quota(&mut self, number: u64, quota: Option<usize>) -> Result<(), NoMemory> {
        let index = match self.find(number) {
            Some(TENANT_ZERO) => {
                self.zero_quota = quota;
                return Ok(());
            }
            Some(index) => index,
            None if quota.is_none() => return Ok(()),
            None => self.ensure_room().map(|()| self.add(number))?,
        };
        self.slab[index].quota = quota;
        self.forget_if_idle(index);
        Ok(())
    }

    /// The last three arguments are the queue's totals.
    pub fn stats(&self, number: u64, len: usize, weight: u64, all: Tally) -> TenantStats {
        let (share, quota) = match self.find(number) {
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
            Some(index) => (self.slab[index].share, self.slab[index].quota),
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
                self.link(index);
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
        for (
            index,
            Tenant {
                number,
                worst,
                quota,
                share,
                ..
            },
        ) in self.slab.filled()
        {
            assert_eq!(self.find(*number), Some(index));
            assert_eq!(check_share(index, *worst), (share.len, share.weight));
            assert!(share.len > 0 || quota.is_some());
            others = (others.0 + share.len, others.1 + share.weight);
        }
        assert!(shares.is_empty());
        assert_eq!(others, (self.others.len, self.others.weight));
    }
}
