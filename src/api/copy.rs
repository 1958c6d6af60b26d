//! Exact copies: in memory, or through a format of the caller's.

use super::{Entry, EntryRef, Id, PushError, Queue, Refusal, SavedQueue, SavedTenant};
use crate::kernels::Level;
use crate::memory::Heap;
use crate::rules::{self, Outcome, Queue as Rules, SavedEntry};
use std::hash::Hash;

/// # Saving and restoring
///
/// A queue that is restored from what another saved behaves as that one does: ids, sequences, counters
/// and turns carry over, and waiters do not.
impl<T, K> Queue<T, K> {
    /// All but the tenants and the entries.
    pub fn save(&self) -> SavedQueue {
        self.rules.save()
    }

    /// The known tenants.
    pub fn saved_tenants(&self) -> impl Iterator<Item = SavedTenant> {
        self.rules.saved_tenants()
    }

    /// Shows each entry, best first, with the time at which it expires.
    pub fn for_each_saved<'q>(&'q self, mut visit: impl FnMut(EntryRef<'q, T, K>, Option<u64>)) {
        self.for_each_in_order(|entry, (_, expires)| visit(entry, expires));
    }

    /// An empty queue, to be given its tenants and then its entries. Data that no queue can have saved
    /// gets [`Refusal::InvalidArgument`] or [`Refusal::Duplicate`], here and in those calls.
    pub fn restore(saved: &SavedQueue) -> Result<Self, Refusal> {
        Rules::restore(Heap::SYSTEM, Level::chosen(), saved).map(Self::around)
    }

    /// Adds a saved tenant.
    pub fn restore_tenant(&mut self, saved: &SavedTenant) -> Result<(), Refusal> {
        self.rules.restore_tenant(saved)
    }

    fn restore_under(
        &mut self,
        token: Option<u64>,
        entry: Entry<T, K>,
        expires: u64,
    ) -> Result<(), PushError<T, K>> {
        let has_id = entry.id.is_some();
        let stored = self.store.put(entry.value, entry.key, has_id);
        let payload = stored.map_err(|unstored| PushError::new(unstored, Refusal::NoMemory))?;
        let entry = rules::Entry {
            priority: entry.priority,
            sequence: entry.sequence,
            payload,
            id: entry.id.map_or(0, Id::get),
            tenant: entry.tenant,
            weight: entry.weight,
        };
        let outcome = self.rules.restore_entry(&SavedEntry {
            entry,
            key: token,
            expires,
        });
        // SAFETY: the word was put just now, for this entry.
        unsafe { self.settle(outcome, payload, has_id) }
    }
}

impl<T, K: Hash + Eq> Queue<T, K> {
    /// Adds a saved entry. No quota judges it, and it makes nothing leave.
    pub fn restore_entry(
        &mut self,
        entry: Entry<T, K>,
        expires: Option<u64>,
    ) -> Result<(), PushError<T, K>> {
        let token = match (&entry.key, entry.id) {
            (Some(_), None) => Err(Refusal::InvalidArgument),
            (key, _) => self.claim_token(key.as_ref()),
        };
        match token {
            Ok(token) => self.restore_under(token, entry, expires.map_or(0, |time| time.max(1))),
            Err(reason) => Err(PushError::new((entry.value, entry.key), reason)),
        }
    }
}

impl<T: Clone, K: Clone> Queue<T, K> {
    fn copy(&self) -> Outcome<Self> {
        let mut copy = Self::restore(&self.save())?;
        copy.keys = self.keys.clone();
        self.saved_tenants()
            .try_for_each(|tenant| copy.restore_tenant(&tenant))?;
        let mut outcome = Ok(());
        self.for_each_in_order(|entry, (token, expires)| {
            outcome = outcome.and_then(|()| {
                Ok(copy.restore_under(token, entry.cloned(), expires.unwrap_or(0))?)
            });
        });
        outcome.map(|()| copy)
    }
}

/// The copy has the same ids, counters and clock, and no waiters. Panics if memory runs out.
impl<T: Clone, K: Clone> Clone for Queue<T, K> {
    fn clone(&self) -> Self {
        self.copy()
            .expect("there is memory for a copy of the queue")
    }
}
