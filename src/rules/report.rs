//! What a queue says of itself.

use super::tenants::{SLOT_ZERO, Tally};
use super::{Queue, Stats, TenantStats};
use crate::order::Content;

impl Queue {
    pub fn stats(&self) -> Stats {
        let (tally, counters, len) = (self.tally, self.counters, self.len() as u64);
        Stats {
            closed: self.closed,
            len,
            peak_len: self.peak_len as u64,
            capacity: self.capacity as u64,
            weight: self.weight(),
            max_weight: self.max_weight,
            admitted: tally.admitted,
            rejected_full: tally.rejected_full,
            rejected_quota: tally.rejected_quota,
            popped: self.popped(),
            evicted: tally.evicted,
            cancelled: counters.cancelled,
            removed: counters.removed,
            cleared: counters.cleared,
            reprioritized: counters.reprioritized,
            memory_bytes: (self.order.bytes() + self.books.bytes()) as u64,
            expired: counters.expired,
            replaced: counters.replaced,
            rejected_expired: counters.rejected_expired,
        }
    }

    pub(super) fn popped(&self) -> u64 {
        let counters = &self.counters;
        let taken = counters.cancelled + counters.removed + counters.cleared;
        let lost = self.tally.evicted + counters.expired + counters.replaced;
        self.tally.admitted - self.len() as u64 - taken - lost
    }

    #[cold]
    pub fn tenant_stats(&self, tenant: u64) -> TenantStats {
        let account = self.account(tenant);
        let own = self.own_limits(account.slot);
        let (tally, expired) = match account.slot {
            None => (Tally::default(), 0),
            Some(SLOT_ZERO) => {
                let (all, others) = (self.tally, self.books.others);
                let tally = Tally {
                    admitted: all.admitted - others.tally.admitted,
                    rejected_full: all.rejected_full - others.tally.rejected_full,
                    rejected_quota: all.rejected_quota - others.tally.rejected_quota,
                    evicted: all.evicted - others.tally.evicted,
                };
                (tally, self.counters.expired - others.expired)
            }
            Some(slot) => {
                let tenants = &self.books.details().tenants;
                let expired = tenants.expired.get(slot).copied().unwrap_or(0);
                (tenants.slots[slot].tally, expired)
            }
        };
        TenantStats {
            has_own_quota: own.quota.is_some(),
            has_own_weight_quota: own.weight_quota.is_some(),
            share: own.share,
            len: account.len as u64,
            quota: account.quota as u64,
            weight: account.weight,
            admitted: tally.admitted,
            rejected_full: tally.rejected_full,
            rejected_quota: tally.rejected_quota,
            evicted: tally.evicted,
            expired,
            weight_quota: account.weight_quota,
        }
    }

    /// How many tenants are known, and their numbers.
    pub fn tenants(&self) -> (usize, impl Iterator<Item = u64>) {
        let slots = (self.books.details.as_deref()).map(|details| &details.tenants.slots);
        let numbers = slots.into_iter().flat_map(|slots| slots.filled());
        let others = numbers.map(|(_, it)| it.number()).filter(|&it| it != 0);
        let count = slots.map_or(1, |slots| slots.len());
        (count, std::iter::once(0).chain(others))
    }

    /// Panics if the queue's structure is broken. For tests.
    pub fn check_invariants(&self) {
        self.order.check_invariants();
        let books = &self.books;
        assert!(self.len() <= self.capacity.min(self.peak_len) && self.weight() <= self.max_weight);
        let (room, full) = self.plain_limits();
        assert!(self.plain_room <= room && [full, usize::MAX].contains(&self.plain_full));

        let (mut weight, mut expiring, mut detailed) = (0, 0, Vec::new());
        self.order.for_each(|item| {
            let entry = books.entry(&self.order, item);
            assert!(entry.sequence < self.next_sequence);
            weight += entry.weight;
            if let Content::Recorded(index) = item.content() {
                assert!(entry.id == 0 || books.find(&self.order, entry.id) == Some(index));
                expiring += u32::from(books.expiry_of(index).is_some());
                detailed.extend(books.detail(index).map(|_| (index, item.key())));
            }
        });
        assert_eq!((weight, expiring), (self.weight(), books.expiring));
        assert!(!self.settings.sorts_tenants() || detailed.len() == self.len());

        let mut complications = 0;
        if let Some(details) = &books.details {
            detailed.sort_unstable();
            details.check_invariants(&detailed);
            complications += details.entries.iter().filter(|it| it.1.weight != 0).count();
        }
        let (waiters, naming_ids) = books
            .line
            .as_ref()
            .map_or((0, 0), |it| it.check_invariants());
        assert_eq!(waiters, self.waiters());
        assert_eq!(complications + naming_ids, books.complications as usize);
    }
}
