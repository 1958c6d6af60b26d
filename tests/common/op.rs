//! The calls of the C API as plain data, so that one value drives both the library and the model.

use sbpq::{Entry, Id};

/// An entry's place in the order: its priority, then its sequence.
pub type Key = (u64, u64);

/// An `sbpq_entry` whose payload is a number, unique within its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub priority: u64,
    pub sequence: u64,
    pub payload: usize,
    pub id: Id,
    pub tenant: u64,
    pub weight: u64,
}

impl Item {
    pub fn key(&self) -> Key {
        (self.priority, self.sequence)
    }
}

impl From<&Entry> for Item {
    fn from(entry: &Entry) -> Self {
        Self {
            priority: entry.priority,
            sequence: entry.sequence,
            payload: entry.payload as usize,
            id: entry.id,
            tenant: entry.tenant,
            weight: entry.weight,
        }
    }
}

/// Which function makes a [`Push`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Via {
    #[default]
    Push,
    Displace,
    With,
    Wait {
        timeout: u64,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Push {
    pub via: Via,
    pub priority: u64,
    pub payload: usize,
    pub tenant: u64,
    /// As the caller gives it, so 0 stands for 1.
    pub weight: u64,
    pub sequence: Option<u64>,
    pub wants_id: bool,
}

impl Push {
    pub fn plain(priority: u64, payload: usize) -> Self {
        Self {
            priority,
            payload,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Best,
    Worst,
}

/// The entries for which a predicate answers non-zero.
#[derive(Clone, Copy, Debug)]
pub enum Filter {
    /// About this many in 256, all over the order.
    Share(usize),
    Between(u64, u64),
    Tenant(u64),
}

impl Filter {
    pub fn matches(self, item: &Item) -> bool {
        match self {
            Self::Share(share) => (item.payload >> 20) % 256 < share,
            Self::Between(low, high) => (low..=high).contains(&item.priority),
            Self::Tenant(tenant) => item.tenant == tenant,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    Push(Push),
    PushMany {
        priorities: Vec<u64>,
        payloads: Vec<usize>,
        /// Whether the call is given an `admitted` array.
        reports: bool,
    },
    Pop(End),
    Peek(End),
    PopWait {
        timeout: u64,
    },
    PopMany {
        limit: Option<u64>,
        max: usize,
    },
    List {
        after: Option<Key>,
        max: usize,
    },
    Get(Id),
    Cancel {
        id: Id,
        hand_back: bool,
    },
    Reprioritize(Id, u64),
    RemoveIf(Filter),
    Clear,
    Close,
    Free,
    SetCapacity(usize),
    SetMaxWeight(u64),
    SetDefaultQuota(usize),
    SetQuota(u64, usize),
    UnsetQuota(u64),
    Reserve(usize),
    Trim,
    /// The invalid call of this number in [`super::misuse`].
    Misuse(usize),
}

/// How a queue is created.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    pub capacity: usize,
    pub thread_safe: bool,
    pub quota_evicts: bool,
    pub destructor: bool,
    pub on_drop: bool,
    pub on_ready: bool,
    pub hooks: bool,
}

impl Setup {
    /// Whether anyone hears of a dropped payload.
    pub fn hears_drops(&self) -> bool {
        self.destructor || self.on_drop
    }
}
