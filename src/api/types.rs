//! What the calls of a queue give back.

use super::{Obstacle, Refusal};
use std::error::Error;
use std::fmt;
use std::num::NonZeroU64;

/// The key type of a queue without keys. It has no values, so such a queue pays nothing for keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NoKey {}

/// Names an entry for as long as it is queued. Ask for one with [`Push::with_id`](super::Push::with_id).
///
/// The id of an entry that has left finds nothing. Only after 2³² more pushes can it match again,
/// with a chance of 1 in 2³², which is also the chance that another queue's id matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(NonZeroU64);

impl Id {
    /// Undoes [`get`](Self::get). 0 is no id.
    #[inline]
    pub fn new(number: u64) -> Option<Self> {
        NonZeroU64::new(number).map(Self)
    }

    /// The id as a number, which is never 0.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

/// An entry that has left its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<T, K = NoKey> {
    /// Lower is better.
    pub priority: u64,
    /// As it was pushed.
    pub value: T,
    /// Breaks ties: lower is better.
    pub sequence: u64,
    /// `None` unless the push asked for an id or gave a key.
    pub id: Option<Id>,
    /// 0 after a plain push.
    pub tenant: u64,
    /// 1 after a plain push.
    pub weight: u64,
    /// As it was pushed.
    pub key: Option<K>,
}

/// An entry that is still queued, with its value and its key on loan.
pub type EntryRef<'q, T, K = NoKey> = Entry<&'q T, &'q K>;

impl<T, K> Entry<T, K> {
    /// A plain entry with sequence 0, to be filled in for
    /// [`restore_entry`](super::Queue::restore_entry).
    pub fn new(priority: u64, value: T) -> Self {
        Self {
            priority,
            value,
            sequence: 0,
            id: None,
            tenant: 0,
            weight: 1,
            key: None,
        }
    }
}

impl<T: Clone, K: Clone> EntryRef<'_, T, K> {
    /// A copy that outlives the loan.
    pub fn cloned(self) -> Entry<T, K> {
        Entry {
            priority: self.priority,
            value: self.value.clone(),
            sequence: self.sequence,
            id: self.id,
            tenant: self.tenant,
            weight: self.weight,
            key: self.key.cloned(),
        }
    }
}

/// A push that was refused. The value is still the caller's, and no entry has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PushError<T, K = NoKey> {
    /// What was pushed.
    pub value: T,
    /// Why it was refused.
    pub reason: Refusal,
    /// The key that came with it.
    pub key: Option<K>,
}

impl<T, K> PushError<T, K> {
    #[inline]
    pub(super) fn new((value, key): (T, Option<K>), reason: Refusal) -> Self {
        Self { value, reason, key }
    }
}

/// Leaves the value out, so that `unwrap` and `?` work with any.
impl<T, K> fmt::Debug for PushError<T, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("PushError");
        fields.field("reason", &self.reason).finish_non_exhaustive()
    }
}

impl<T, K> fmt::Display for PushError<T, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the push was refused: {}", self.reason)
    }
}

impl<T, K> Error for PushError<T, K> {}

impl<T, K> From<PushError<T, K>> for Refusal {
    fn from(error: PushError<T, K>) -> Self {
        error.reason
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Full => "the queue is full",
            Self::Empty => "the queue has no entry to give",
            Self::OverQuota => "the tenant has reached its quota",
            Self::NotFound => "no queued entry has this id",
            Self::Timeout => "the wait timed out",
            Self::Closed => "the queue is closed",
            Self::Duplicate => "an entry with this key, or this priority and sequence, is queued",
            Self::Expired => "the entry has already expired",
            Self::TooHeavy => "the next entry weighs more than the pop allows",
            Self::InvalidArgument => "invalid argument",
            Self::NoMemory => "out of memory",
            Self::Busy => "the queue was called from its own predicate",
        })
    }
}

impl Error for Refusal {}

/// What a waiting push would meet if nobody else waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Probe {
    /// `Ok` if it fits now, [`Refusal::Timeout`] if it may fit later, and else why it never will.
    pub verdict: Result<(), Refusal>,
    /// What is in its way. The quota, if both are.
    pub obstacle: Obstacle,
    /// The entry that has its key, or that it names as the one to replace.
    pub replaces: Option<Id>,
}

/// How far a batch came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pushed {
    /// How many items, from the first on, were admitted or refused.
    pub done: usize,
    /// How many were admitted, including those that a later one evicted.
    pub admitted: usize,
    /// [`Refusal::Closed`] or [`Refusal::NoMemory`], if item `done` met it.
    pub stopped: Option<Refusal>,
}
