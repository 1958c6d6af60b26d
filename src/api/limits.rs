//! Limits, tenants, time and memory.

use super::options::monotonic_time_of;
use super::sink::Sink;
use super::{Queue, Refusal, Reporting, Stats, TenantStats};
use std::time::Instant;

#[allow(missing_docs)]
impl<T, K, S: Sink<T, K>> Reporting<'_, T, K, S> {
    pub fn set_capacity(mut self, capacity: usize) {
        self.run(|queue, victims| queue.rules.set_capacity(capacity, victims));
    }

    pub fn set_max_weight(mut self, max_weight: u64) {
        self.run(|queue, victims| queue.rules.set_max_weight(max_weight, victims));
    }

    pub fn expire(mut self) -> usize {
        self.run(|queue, victims| queue.rules.expire(victims))
    }

    pub fn set_time(mut self, now: u64) -> Result<(), Refusal> {
        self.run(|queue, victims| queue.rules.set_time(now, victims))
    }
}

/// # Limits and tenants
impl<T, K> Queue<T, K> {
    /// The most entries that the queue holds. It is only a limit, and takes no memory.
    pub fn capacity(&self) -> usize {
        self.rules.capacity()
    }

    /// Evicts, worst first, until the queue holds no more. O(log n) for each entry evicted.
    pub fn set_capacity(&mut self, capacity: usize) {
        self.dropping().set_capacity(capacity);
    }

    /// What the entries weigh together.
    pub fn weight(&self) -> u64 {
        self.rules.weight()
    }

    /// The most that the entries weigh together, at first `u64::MAX`.
    pub fn max_weight(&self) -> u64 {
        self.rules.max_weight()
    }

    /// Evicts, worst first, until the entries weigh no more. O(log n) for each entry evicted.
    pub fn set_max_weight(&mut self, max_weight: u64) {
        self.dropping().set_max_weight(max_weight);
    }

    /// The most entries of a tenant that has no quota of its own, at first `usize::MAX`.
    pub fn default_quota(&self) -> usize {
        self.rules.default_quota()
    }

    /// Sets that. Lowering a quota of any kind evicts nothing.
    pub fn set_default_quota(&mut self, quota: usize) {
        self.rules.set_default_quota(quota);
    }

    /// Gives a tenant a quota of its own. Can give [`Refusal::NoMemory`].
    pub fn set_quota(&mut self, tenant: u64, quota: usize) -> Result<(), Refusal> {
        self.rules.set_quota(tenant, Some(quota))
    }

    /// Puts a tenant back on the default quota.
    pub fn unset_quota(&mut self, tenant: u64) {
        _ = self.rules.set_quota(tenant, None);
    }

    /// The most weight of a tenant that has no weight quota of its own, at first `u64::MAX`.
    pub fn default_weight_quota(&self) -> u64 {
        self.rules.default_weight_quota()
    }

    /// Sets that.
    pub fn set_default_weight_quota(&mut self, weight: u64) {
        self.rules.set_default_weight_quota(weight);
    }

    /// Gives a tenant a weight quota of its own. Can give [`Refusal::NoMemory`].
    pub fn set_weight_quota(&mut self, tenant: u64, weight: u64) -> Result<(), Refusal> {
        self.rules.set_weight_quota(tenant, Some(weight))
    }

    /// Puts a tenant back on the default weight quota.
    pub fn unset_weight_quota(&mut self, tenant: u64) {
        _ = self.rules.set_weight_quota(tenant, None);
    }

    /// Sets what a tenant gets, beside others, of fair pops and of room under fair evictions. Every
    /// tenant starts at 1, and 0 is [`Refusal::InvalidArgument`]. Can give [`Refusal::NoMemory`].
    pub fn set_share(&mut self, tenant: u64, share: u32) -> Result<(), Refusal> {
        self.rules.set_share(tenant, share)
    }

    /// The state and the counters. `memory_bytes` leaves out what the values and keys point to.
    pub fn stats(&self) -> Stats {
        let mut stats = self.rules.stats();
        stats.memory_bytes += (self.store.bytes() + self.keys.bytes()) as u64;
        stats
    }

    /// One tenant's part of [`stats`](Self::stats). An unknown one has zeros and the default quotas.
    pub fn tenant_stats(&self, tenant: u64) -> TenantStats {
        self.rules.tenant_stats(tenant)
    }

    /// The known tenants, in no promised order.
    pub fn tenants(&self) -> impl Iterator<Item = u64> {
        self.rules.tenants().1
    }
}

/// # Time
///
/// An entry has expired once the queue's clock has reached its expiry. Every push, every pop and every
/// call that can evict first drops all that have. Other calls see such an entry until then.
impl<T, K> Queue<T, K> {
    /// The time on the queue's clock: monotonic nanoseconds, unless the clock is manual.
    pub fn now(&self) -> u64 {
        self.rules.now()
    }

    /// An instant as a time on the monotonic clock: the priority of a timer for
    /// [`pop_due`](Self::pop_due). It means nothing on a manual clock.
    pub fn time_of(&self, instant: Instant) -> u64 {
        monotonic_time_of(instant)
    }

    /// Moves a manual clock, and drops what has then expired. An earlier time leaves the clock as it
    /// is. [`Refusal::InvalidArgument`] if the clock is not manual.
    pub fn set_time(&mut self, now: u64) -> Result<(), Refusal> {
        self.dropping().set_time(now)
    }

    /// Drops what has expired, earliest first, and says how many. O(log n) for each.
    pub fn expire(&mut self) -> usize {
        self.dropping().expire()
    }

    /// When the next entry expires, on the queue's clock.
    #[inline]
    pub fn next_expiry(&self) -> Option<u64> {
        self.rules.next_expiry()
    }

    /// When the next entry is due: the best priority.
    pub fn next_due(&self) -> Option<u64> {
        self.rules.next_due()
    }
}

/// # Memory
impl<T, K> Queue<T, K> {
    /// Takes now the memory for this many entries of tenant 0 and weight 1, without keys or expiry.
    /// While the queue holds no more, their pushes and pops do not allocate. In a queue with keys, that
    /// is promised only for entries without ids. Can give [`Refusal::NoMemory`].
    pub fn try_reserve(&mut self, entries: usize) -> Result<(), Refusal> {
        self.rules.reserve(entries)?;
        Ok(self.store.reserve(entries)?)
    }

    /// Gives spare memory back, ends a reservation, and forgets idle tenants. Allocates nothing.
    pub fn shrink_to_fit(&mut self) {
        self.rules.trim();
        self.store.shrink();
        self.sweep_aliases();
    }
}
