//! What callers say to a queue, and what it answers.

use crate::memory::NoMemory;
use crate::order::{Key, Word};

/// Names an entry while it is queued. 0 is none.
pub type Id = u64;

/// Every sequence up to this one may be given to a push.
pub const MAX_SEQUENCE: u64 = (1 << 62) - 1;

/// Why a call did nothing. Each is its C status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Refusal {
    /// There is no room, and evicting cannot make any.
    Full = 1,
    /// There is no entry to give.
    Empty,
    /// The tenant's quota of entries or of weight is in the way.
    OverQuota,
    /// No queued entry has the id or the key.
    NotFound,
    /// The call would have to wait, or to wait longer.
    Timeout,
    /// The queue is closed to pushes; from a pop, it also has nothing to give.
    Closed,
    /// A queued entry has the key, or the priority and sequence.
    Duplicate,
    /// The push's expiry has been reached.
    Expired,
    /// The next entry alone weighs more than the pop allows.
    TooHeavy,
    /// A value, or a combination of options, is not allowed.
    InvalidArgument = -1,
    /// An allocation failed.
    NoMemory = -2,
    /// The call came from inside another on the same queue.
    Busy = -3,
}

impl From<NoMemory> for Refusal {
    fn from(_: NoMemory) -> Self {
        Self::NoMemory
    }
}

pub type Outcome<T = ()> = Result<T, Refusal>;

/// Why an entry is dropped. Each is its C number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Reason {
    /// Another entry or a lowered limit took its room.
    Evicted = 1,
    /// It was cancelled.
    Cancelled,
    /// A predicate chose it, or its tenant was removed.
    Removed,
    /// The queue was cleared.
    Cleared,
    /// The clock reached its expiry.
    Expired,
    /// A push replaced it.
    Replaced,
}

/// What keeps a waiting push out. Each is its C number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Obstacle {
    /// Neither room nor a quota.
    None = 0,
    /// The capacity or the maximum weight.
    Room,
    /// A quota of its tenant, and perhaps room too.
    Quota,
}

/// What is chosen when a queue is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// A tenant at its quota may evict its own worse entries.
    pub quota_evicts: bool,
    /// Tenants take turns, by weight and share.
    pub fair_pops: bool,
    /// Room is taken from the tenant that holds the most for its share.
    pub fair_evicts: bool,
    /// Time starts at 0, and moves only when it is set.
    pub manual_clock: bool,
}

impl Settings {
    /// Whether each tenant keeps its own entries in order.
    #[inline]
    pub(super) fn sorts_tenants(self) -> bool {
        self.quota_evicts | self.fair_pops | self.fair_evicts
    }
}

/// Laid out as `sbpq_entry`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    pub priority: u64,
    pub sequence: u64,
    pub payload: Word,
    pub id: Id,
    pub tenant: u64,
    pub weight: u64,
}

impl Entry {
    #[inline]
    pub fn plain(key: Key, payload: Word) -> Self {
        Self {
            priority: key.priority(),
            sequence: key.sequence(),
            payload,
            id: 0,
            tenant: 0,
            weight: 1,
        }
    }
}

/// How a push names the entry that it may replace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Predecessor {
    #[default]
    None,
    /// The entry with this key, which the new entry has too.
    Key(u64),
    /// This entry, which must be queued.
    Id(Id),
}

impl Predecessor {
    /// The new entry's key.
    #[inline]
    pub fn key(self) -> Option<u64> {
        match self {
            Self::Key(key) => Some(key),
            Self::None | Self::Id(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replace {
    /// With `Predecessor::Id` it stands for `Always`.
    #[default]
    Never,
    Always,
    IfBetter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sequence {
    #[default]
    Next,
    At(u64),
    /// The predecessor's, or else the next.
    Keep,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub priority: u64,
    pub payload: Word,
    pub tenant: u64,
    /// At least 1.
    pub weight: u64,
    /// 0 is never.
    pub expires: u64,
    pub sequence: Sequence,
    pub predecessor: Predecessor,
    pub replace: Replace,
    pub wants_id: bool,
}

impl Request {
    #[inline]
    pub fn plain(priority: u64, payload: Word) -> Self {
        Self {
            priority,
            payload,
            tenant: 0,
            weight: 1,
            expires: 0,
            sequence: Sequence::Next,
            predecessor: Predecessor::None,
            replace: Replace::Never,
            wants_id: false,
        }
    }

    /// Whether it has nothing but a priority, a payload, and perhaps the wish for an id.
    #[inline]
    pub fn is_bare(&self) -> bool {
        !self.has_details()
            && self.sequence == Sequence::Next
            && self.predecessor == Predecessor::None
            && self.replace == Replace::Never
    }

    /// Whether its entry needs more than a record.
    #[inline]
    pub(super) fn has_details(&self) -> bool {
        (self.tenant | (self.weight ^ 1) | self.expires) != 0 || self.predecessor.key().is_some()
    }

    #[inline]
    pub(super) fn gets_id(&self) -> bool {
        self.wants_id || self.predecessor.key().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Admitted {
    pub sequence: u64,
    pub id: Id,
}

/// How an entry is reprioritized.
#[derive(Clone, Copy, Debug, Default)]
pub struct Move {
    /// Only a lower priority moves it.
    pub if_better: bool,
    /// It keeps its place among equal priorities.
    pub keep_sequence: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct PopRequest {
    /// At least 1.
    pub max: usize,
    /// Priorities are times, and only those that the clock has reached are taken.
    pub due: bool,
    pub max_weight: u64,
}

/// What a waiting push would meet if nobody else waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    /// `Ok` if it fits now, and `Timeout` if it may fit later.
    pub outcome: Outcome,
    pub obstacle: Obstacle,
    /// Its predecessor.
    pub replaces: Id,
}

/// A queue's state, and counters that are never reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Whether pushes have ended.
    pub closed: bool,
    /// Entries queued.
    pub len: u64,
    /// The highest `len` so far.
    pub peak_len: u64,
    /// The limit on `len`.
    pub capacity: u64,
    /// What the queued entries weigh together.
    pub weight: u64,
    /// The limit on `weight`.
    pub max_weight: u64,
    /// Pushes that gave the queue an entry.
    pub admitted: u64,
    /// Pushes refused for lack of room.
    pub rejected_full: u64,
    /// Pushes refused for a quota.
    pub rejected_quota: u64,
    /// Entries handed back by any kind of pop.
    pub popped: u64,
    /// Entries evicted.
    pub evicted: u64,
    /// Entries cancelled.
    pub cancelled: u64,
    /// Entries removed by a predicate, or with their tenant.
    pub removed: u64,
    /// Entries cleared.
    pub cleared: u64,
    /// Changes of an entry's priority.
    pub reprioritized: u64,
    /// Bytes that the queue has allocated.
    pub memory_bytes: u64,
    /// Entries that expired.
    pub expired: u64,
    /// Entries that a push replaced.
    pub replaced: u64,
    /// Pushes whose expiry had been reached.
    pub rejected_expired: u64,
}

/// One tenant's part of the [`Stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TenantStats {
    /// Whether `quota` was set for it, and is not the default.
    pub has_own_quota: bool,
    /// The same for `weight_quota`.
    pub has_own_weight_quota: bool,
    /// What it gets, beside others, of fair pops and of room.
    pub share: u32,
    /// Its queued entries.
    pub len: u64,
    /// The limit on `len`.
    pub quota: u64,
    /// What they weigh together.
    pub weight: u64,
    /// Its pushes that gave the queue an entry.
    pub admitted: u64,
    /// Its pushes refused for lack of room.
    pub rejected_full: u64,
    /// Its pushes refused for a quota.
    pub rejected_quota: u64,
    /// Its entries evicted.
    pub evicted: u64,
    /// Its entries that expired.
    pub expired: u64,
    /// The limit on `weight`.
    pub weight_quota: u64,
}
