//! The calls of the C API as plain data, so that one value drives both the library and the model.

use sbpq::capi::*;

use super::column::Column;

/// An entry's place in the order: its priority, then its sequence.
pub type Place = (u64, u64);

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
    pub fn place(&self) -> Place {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Push {
    pub via: Via,
    pub priority: u64,
    pub payload: usize,
    pub tenant: u64,
    /// As the caller gives it, so 0 stands for 1.
    pub weight: u64,
    pub sequence: Option<u64>,
    pub wants_id: bool,
    pub expires: u64,
    pub key: Option<u64>,
    pub replaces: Id,
    /// Any of `SBPQ_REPLACE`, `SBPQ_IF_BETTER` and `SBPQ_KEEP_SEQUENCE`.
    pub flags: u32,
}

impl Push {
    pub fn plain(priority: u64, payload: usize) -> Self {
        Self {
            priority,
            payload,
            ..Self::default()
        }
    }

    /// Whether the options of version 0.1 can say all of it.
    pub fn is_of_first_version(&self) -> bool {
        (self.expires, self.key, self.replaces, self.flags) == (0, None, 0, 0)
    }

    pub fn has_options(&self) -> bool {
        (self.tenant, self.weight, self.sequence) != (0, 0, None) || !self.is_of_first_version()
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PopWith {
    pub due: bool,
    /// 0 is no limit.
    pub max_weight: u64,
    pub timeout: u64,
}

#[derive(Clone, Debug)]
pub enum Op {
    Push(Push),
    PushMany {
        priorities: Vec<u64>,
        payloads: Vec<usize>,
        /// Whether the call is given an `admitted` array.
        reports: bool,
        /// The numbers behind the priorities, which make it an `sbpq_push_batch`.
        column: Option<Column>,
    },
    Probe(Push),
    CountTimeout(Push),
    Pop(End),
    Peek(End),
    PopWait {
        timeout: u64,
    },
    PopMany {
        limit: Option<u64>,
        max: usize,
    },
    PopWith {
        options: PopWith,
        max: usize,
    },
    List {
        after: Option<Place>,
        max: usize,
    },
    Get(Id),
    Find(u64),
    Cancel {
        id: Id,
        hand_back: bool,
    },
    /// With flags, it is an `sbpq_reprioritize_with`.
    Reprioritize(Id, u64, Option<u32>),
    RemoveIf(Filter),
    RemoveTenant(u64),
    Clear,
    Close,
    Free,
    SetCapacity(usize),
    SetMaxWeight(u64),
    SetDefaultQuota(usize),
    SetDefaultWeightQuota(u64),
    /// `None` unsets it.
    SetQuota(u64, Option<usize>),
    SetWeightQuota(u64, Option<u64>),
    SetShare(u64, u32),
    SetTime(u64),
    Expire,
    /// No call: the simulated clock moves on to this time.
    Tick(u64),
    Reserve(usize),
    Trim,
    /// The invalid call of this number in [`super::misuse`].
    Misuse(usize),
}

impl Op {
    /// The tenant that the call names.
    pub fn tenant(&self) -> u64 {
        match *self {
            Self::Push(push) | Self::Probe(push) | Self::CountTimeout(push) => push.tenant,
            Self::SetQuota(tenant, _)
            | Self::SetWeightQuota(tenant, _)
            | Self::SetShare(tenant, _)
            | Self::RemoveTenant(tenant) => tenant,
            _ => 0,
        }
    }

    pub fn timeout(&self) -> u64 {
        match *self {
            Self::Push(Push {
                via: Via::Wait { timeout },
                ..
            })
            | Self::PopWait { timeout } => timeout,
            Self::PopWith { options, .. } => options.timeout,
            _ => 0,
        }
    }

    /// Whether it first takes out the entries that have expired.
    pub fn expires_first(&self) -> bool {
        use Op::*;
        match self {
            PushMany { payloads, .. } => !payloads.is_empty(),
            Push(_) | Pop(_) | PopWait { .. } | PopMany { .. } | PopWith { .. } => true,
            _ => matches!(self, Expire | SetTime(_) | SetCapacity(_) | SetMaxWeight(_)),
        }
    }

    /// Whether it needs the time, even where no queued entry expires.
    pub fn needs_time(&self) -> bool {
        match self {
            Self::Push(push) | Self::Probe(push) | Self::CountTimeout(push) => push.expires != 0,
            Self::PopWith { options, .. } => options.due,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    /// The monotonic clock, left alone. The trace must not depend on the time.
    #[default]
    Real,
    /// The monotonic clock, under the trace's control. Only here can an expired entry stay queued.
    Simulated,
    Manual,
}

/// How a queue is created.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    pub capacity: usize,
    pub thread_safe: bool,
    pub quota_evicts: bool,
    pub fair_pops: bool,
    pub fair_evicts: bool,
    pub clock: Clock,
    pub destructor: bool,
    pub on_drop: bool,
    pub on_ready: bool,
    pub hooks: bool,
}

impl Setup {
    /// The number of ways to combine the flags of a queue.
    pub const COMBINATIONS: u64 = 32;

    /// Whether anyone hears of a dropped payload.
    pub fn hears_drops(&self) -> bool {
        self.destructor || self.on_drop
    }

    pub fn flags(&self) -> u32 {
        let flag = |on: bool, flag: u32| if on { flag } else { 0 };
        flag(self.thread_safe, SBPQ_THREAD_SAFE)
            | flag(self.quota_evicts, SBPQ_QUOTA_EVICTS)
            | flag(self.fair_pops, SBPQ_FAIR_POPS)
            | flag(self.fair_evicts, SBPQ_FAIR_EVICTS)
            | flag(self.clock == Clock::Manual, SBPQ_MANUAL_CLOCK)
    }

    /// Takes the flags of this combination. Neighbouring numbers differ in several.
    pub fn combine(&mut self, number: u64) {
        let has = |flag| (number % Self::COMBINATIONS * 13) as u32 & flag != 0;
        (self.thread_safe, self.quota_evicts) = (has(SBPQ_THREAD_SAFE), has(SBPQ_QUOTA_EVICTS));
        (self.fair_pops, self.fair_evicts) = (has(SBPQ_FAIR_POPS), has(SBPQ_FAIR_EVICTS));
        self.clock = match has(SBPQ_MANUAL_CLOCK) {
            true => Clock::Manual,
            false if cfg!(target_os = "linux") => Clock::Simulated,
            false => Clock::Real,
        };
    }
}
