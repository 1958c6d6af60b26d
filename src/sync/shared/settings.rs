//! Limits, time and memory of a shared queue.

use super::SharedQueue;
#[cfg(doc)]
use crate::api::Queue;
use crate::api::Refusal;
use crate::sync::RESERVED_WAITERS;

/// # Limits, time and memory
///
/// Waiters notice each change at once. Read the values back through [`inspect`](Self::inspect).
impl<T, K> SharedQueue<T, K> {
    /// As [`Queue::set_capacity`].
    pub fn set_capacity(&self, capacity: usize) {
        self.change(|queue| queue.set_capacity(capacity));
    }

    /// As [`Queue::set_max_weight`].
    pub fn set_max_weight(&self, max_weight: u64) {
        self.change(|queue| queue.set_max_weight(max_weight));
    }

    /// As [`Queue::set_default_quota`].
    pub fn set_default_quota(&self, quota: usize) {
        self.monitor.lock().set_default_quota(quota);
    }

    /// As [`Queue::set_quota`].
    pub fn set_quota(&self, tenant: u64, quota: usize) -> Result<(), Refusal> {
        self.monitor.lock().set_quota(tenant, quota)
    }

    /// As [`Queue::unset_quota`].
    pub fn unset_quota(&self, tenant: u64) {
        self.monitor.lock().unset_quota(tenant);
    }

    /// As [`Queue::set_default_weight_quota`].
    pub fn set_default_weight_quota(&self, weight: u64) {
        self.monitor.lock().set_default_weight_quota(weight);
    }

    /// As [`Queue::set_weight_quota`].
    pub fn set_weight_quota(&self, tenant: u64, weight: u64) -> Result<(), Refusal> {
        self.monitor.lock().set_weight_quota(tenant, weight)
    }

    /// As [`Queue::unset_weight_quota`].
    pub fn unset_weight_quota(&self, tenant: u64) {
        self.monitor.lock().unset_weight_quota(tenant);
    }

    /// As [`Queue::set_share`].
    pub fn set_share(&self, tenant: u64, share: u32) -> Result<(), Refusal> {
        self.monitor.lock().set_share(tenant, share)
    }

    /// As [`Queue::set_time`].
    pub fn set_time(&self, now: u64) -> Result<(), Refusal> {
        self.change(|queue| queue.set_time(now))
    }

    /// As [`Queue::expire`].
    pub fn expire(&self) -> usize {
        self.change(|queue| queue.expire())
    }

    /// As [`Queue::try_reserve`], for as long as no more than 32 pushes wait at once.
    pub fn try_reserve(&self, entries: usize) -> Result<(), Refusal> {
        let mut queue = self.monitor.lock();
        queue.try_reserve(entries)?;
        queue.reserve_line(RESERVED_WAITERS)
    }

    /// As [`Queue::shrink_to_fit`].
    pub fn shrink_to_fit(&self) {
        self.monitor.lock().shrink_to_fit();
    }
}
