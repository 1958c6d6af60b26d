//! What a caller can say beyond the plain form of a call.

use super::{Id, Move, NoKey, Options, Refusal};
use crate::clock;
use crate::order::Word;
use crate::rules::{Outcome, Predecessor, Queue as Rules, Replace, Request, Sequence};
use std::time::{Duration, Instant};

impl Options {
    /// All off.
    pub fn new() -> Self {
        Self::default()
    }

    /// A tenant at its quota may push an entry better than its own worst, which is then evicted.
    #[must_use]
    pub fn quota_evicts(self, quota_evicts: bool) -> Self {
        Self {
            quota_evicts,
            ..self
        }
    }

    /// Tenants take turns at pops, by their shares, and priority orders each tenant's own entries.
    #[must_use]
    pub fn fair_pops(self, fair_pops: bool) -> Self {
        Self { fair_pops, ..self }
    }

    /// Room is taken from the tenant that holds the most for its share.
    #[must_use]
    pub fn fair_evicts(self, fair_evicts: bool) -> Self {
        Self {
            fair_evicts,
            ..self
        }
    }

    /// The clock starts at 0, and only [`set_time`](super::Queue::set_time) moves it.
    #[must_use]
    pub fn manual_clock(self, manual_clock: bool) -> Self {
        Self {
            manual_clock,
            ..self
        }
    }
}

impl Move {
    /// The entry goes behind all that have its new priority.
    pub fn new() -> Self {
        Self::default()
    }

    /// A priority that is not lower changes nothing.
    #[must_use]
    pub fn if_better(self) -> Self {
        Self {
            if_better: true,
            ..self
        }
    }

    /// The entry keeps its sequence, and so its age among equals.
    #[must_use]
    pub fn keep_sequence(self) -> Self {
        Self {
            keep_sequence: true,
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Expiry {
    /// On the queue's clock, where 0 is never.
    Time(u64),
    In(Duration),
    At(Instant),
}

fn nanoseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

/// The instant on the monotonic clock, never too early.
pub(super) fn monotonic_time_of(instant: Instant) -> u64 {
    let (reference, now) = (Instant::now(), clock::monotonic());
    match instant.checked_duration_since(reference) {
        Some(ahead) => now.saturating_add(nanoseconds(ahead)),
        None => now.saturating_sub(nanoseconds(reference - instant)),
    }
}

/// What a push can say beyond its priority and value.
///
/// ```
/// use sbpq::{Push, Queue};
/// use std::time::Duration;
///
/// let mut requests = Queue::new(100);
/// let push = Push::new().tenant(7).weight(1500).expires_in(Duration::from_secs(60));
/// let id = requests.push_with(3, "GET /", push.with_id())?.unwrap();
/// assert_eq!(requests.cancel(id).unwrap().weight, 1500);
/// # Ok::<(), sbpq::Refusal>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Push<K = NoKey> {
    pub(crate) key: Option<K>,
    tenant: u64,
    weight: u64,
    wants_id: bool,
    sequence: Option<u64>,
    keeps_sequence: bool,
    expiry: Expiry,
    replaces: Option<Id>,
    replace: Replace,
}

impl<K> Default for Push<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K> Push<K> {
    /// A plain push: tenant 0, weight 1, and no id, key or expiry.
    #[inline]
    pub const fn new() -> Self {
        Self {
            key: None,
            tenant: 0,
            weight: 1,
            wants_id: false,
            sequence: None,
            keeps_sequence: false,
            expiry: Expiry::Time(0),
            replaces: None,
            replace: Replace::Never,
        }
    }

    /// Whose quotas and share the entry counts against.
    pub fn tenant(self, tenant: u64) -> Self {
        Self { tenant, ..self }
    }

    /// What the entry counts against the maximum weight. 0 stands for 1.
    pub fn weight(self, weight: u64) -> Self {
        Self {
            weight: weight.max(1),
            ..self
        }
    }

    /// Gives the entry an [`Id`].
    pub fn with_id(self) -> Self {
        Self {
            wants_id: true,
            ..self
        }
    }

    /// Breaks ties by this number, up to [`MAX_SEQUENCE`](super::MAX_SEQUENCE). Pass a popped entry's
    /// to put it back in its place. [`Refusal::Duplicate`] if an entry has it at this priority.
    pub fn sequence(self, sequence: u64) -> Self {
        Self {
            sequence: Some(sequence),
            ..self
        }
    }

    /// The entry expires this long after the push. On a manual clock, a nanosecond is one step.
    pub fn expires_in(self, life: Duration) -> Self {
        Self {
            expiry: Expiry::In(life),
            ..self
        }
    }

    /// The entry expires at this instant. [`Refusal::InvalidArgument`] on a manual clock.
    pub fn expires_at(self, instant: Instant) -> Self {
        Self {
            expiry: Expiry::At(instant),
            ..self
        }
    }

    /// The entry expires once [`now`](super::Queue::now) has reached this time. 0 is never.
    pub fn expires_at_time(self, time: u64) -> Self {
        Self {
            expiry: Expiry::Time(time),
            ..self
        }
    }

    /// Gives the entry a key, and an id. If an entry has that key, the push gets
    /// [`Refusal::Duplicate`], unless it says to [`replace`](Self::replace) it.
    pub fn key(self, key: K) -> Self {
        Self {
            key: Some(key),
            ..self
        }
    }

    /// Replaces the entry with this id, or gets [`Refusal::NotFound`]. Not together with a key.
    pub fn replaces(self, id: Id) -> Self {
        Self {
            replaces: Some(id),
            ..self
        }
    }

    /// Replaces the entry with the same key, if there is one. The push is judged as if that had left,
    /// and if it is refused, that entry stays.
    pub fn replace(self) -> Self {
        match self.replace {
            Replace::IfBetter => self,
            _ => Self {
                replace: Replace::Always,
                ..self
            },
        }
    }

    /// Replaces only an entry with a higher priority number, and else gets [`Refusal::Duplicate`].
    pub fn replace_if_better(self) -> Self {
        Self {
            replace: Replace::IfBetter,
            ..self
        }
    }

    /// Takes the sequence of the entry that it replaces. Not together with a sequence of its own.
    pub fn keep_sequence(self) -> Self {
        Self {
            keeps_sequence: true,
            ..self
        }
    }

    /// Whether it asks for an id, if it says nothing else.
    #[inline]
    pub(super) fn wants_id_if_bare(&self) -> Option<bool> {
        let is_bare = matches!(
            self,
            Self {
                key: None,
                tenant: 0,
                weight: 1,
                wants_id: _,
                sequence: None,
                keeps_sequence: false,
                expiry: Expiry::Time(0),
                replaces: None,
                replace: Replace::Never
            }
        );
        is_bare.then_some(self.wants_id)
    }

    /// The push in the rules' terms, but for its payload. `token` stands for its key.
    #[inline(always)] // The result then stays in registers.
    pub(super) fn request(
        &self,
        rules: &Rules,
        priority: u64,
        token: Option<u64>,
    ) -> Outcome<Request> {
        let sequence = match (self.sequence, self.keeps_sequence) {
            (None, false) => Sequence::Next,
            (None, true) => Sequence::Keep,
            (Some(own), false) => Sequence::At(own),
            (Some(_), true) => return Err(Refusal::InvalidArgument),
        };
        let predecessor = match (token, self.replaces) {
            (None, None) => Predecessor::None,
            (None, Some(id)) => Predecessor::Id(id.get()),
            (Some(token), None) => Predecessor::Key(token),
            (Some(_), Some(_)) => return Err(Refusal::InvalidArgument),
        };
        let time = match self.expiry {
            Expiry::Time(time) => (time != 0).then_some(time),
            // No time on the clock can say this.
            Expiry::In(Duration::ZERO) if rules.now() == 0 => {
                return Err(if rules.is_closed() {
                    Refusal::Closed
                } else {
                    Refusal::Expired
                });
            }
            Expiry::In(life) => Some(rules.now().saturating_add(nanoseconds(life))),
            Expiry::At(_) if rules.settings().manual_clock => return Err(Refusal::InvalidArgument),
            Expiry::At(instant) => Some(monotonic_time_of(instant)),
        };
        Ok(Request {
            tenant: self.tenant,
            weight: self.weight,
            // To the rules 0 is never, so the soonest that an entry can expire is 1.
            expires: time.map_or(0, |time| time.max(1)),
            sequence,
            predecessor,
            replace: self.replace,
            wants_id: self.wants_id || token.is_some(),
            ..Request::plain(priority, Word::from_pointer(std::ptr::null_mut()))
        })
    }
}

/// Which entries [`pop_with`](super::Queue::pop_with) may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Pop {
    pub(crate) due: bool,
    pub(crate) max_weight: Option<u64>,
}

impl Pop {
    /// Any.
    pub fn new() -> Self {
        Self::default()
    }

    /// Priorities are times on the queue's clock: takes only those that it has reached.
    pub fn due(self) -> Self {
        Self { due: true, ..self }
    }

    /// The most that the popped entries weigh together.
    pub fn max_weight(self, max_weight: u64) -> Self {
        Self {
            max_weight: Some(max_weight),
            ..self
        }
    }
}
