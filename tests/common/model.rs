//! The single-threaded contract over a sorted map, with none of the library's code or ideas.
//!
//! The contract leaves the values of ids and sequences to the queue. A new entry therefore carries
//! stand-ins, which sort as the real ones must, until [`Model::learn`] is told the real ones.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::ops::Bound;

use sbpq::*;

use super::op::{End, Item, Key, Op, Push, Setup, Via};

/// Stand-in sequences start here, far above any that a trace can make the queue give.
pub const STAND_IN: u64 = 0xFFFF << 48;
/// No machine has room for this many entries.
pub const IMPOSSIBLE_RESERVE: usize = usize::MAX / 16;

/// What a call must do.
#[derive(Debug, Default)]
pub struct Outcome {
    pub status: Status,
    /// The entries written to the caller, in order.
    pub written: Vec<Item>,
    /// The entries dropped, in order.
    pub dropped: Vec<(Item, DropReason)>,
    /// Whether `on_ready` must be called.
    pub ready: bool,
}

impl Outcome {
    fn of(status: Status) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    fn writing(written: Vec<Item>) -> Self {
        Self {
            written,
            ..Self::default()
        }
    }

    fn dropping(items: Vec<Item>, reason: DropReason) -> Self {
        Self {
            dropped: items.into_iter().map(|item| (item, reason)).collect(),
            ..Self::default()
        }
    }
}

/// The counters that are kept both in total and per tenant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub weight: u64,
    pub admitted: u64,
    pub rejected_full: u64,
    pub rejected_quota: u64,
    pub evicted: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub traffic: Traffic,
    pub peak_len: u64,
    pub popped: u64,
    pub cancelled: u64,
    pub removed: u64,
    pub cleared: u64,
    pub reprioritized: u64,
}

#[derive(Default)]
pub struct Tenant {
    pub keys: BTreeSet<Key>,
    pub quota: Option<usize>,
    pub traffic: Traffic,
}

#[derive(Default)]
pub struct Model {
    pub setup: Setup,
    pub entries: BTreeMap<Key, Item>,
    pub tenants: BTreeMap<u64, Tenant>,
    pub counters: Counters,
    pub capacity: usize,
    pub max_weight: u64,
    pub default_quota: usize,
    pub closed: bool,
    /// The largest reservation since the last trim.
    pub reserved: usize,
    /// One more than the highest sequence ever held.
    pub sequence_floor: u64,
    /// New entries that are still to be learned, oldest first. Some may have left again.
    pub unlearned: Vec<Item>,
    /// The last entries to leave, newest first: a source of stale ids and put-backs.
    pub departed: VecDeque<Item>,
    /// Ids by payload, whose order, unlike that of ids, is the same in every run.
    pub ids_by_payload: BTreeMap<usize, Id>,
    keys_by_id: BTreeMap<Id, Key>,
    ids_ever: HashSet<Id>,
    stand_ins: u64,
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            tenants: BTreeMap::from([(0, Tenant::default())]),
            capacity: setup.capacity,
            max_weight: u64::MAX,
            default_quota: usize::MAX,
            ..Self::default()
        }
    }

    /// Applies any call but a valid batch push, whose items the driver applies one by one.
    pub fn apply(&mut self, op: &Op) -> Outcome {
        if self.is_invalid(op) {
            return Outcome::of(SBPQ_INVALID_ARGUMENT);
        }
        let outcome = self.apply_valid(op).unwrap_or_else(Outcome::of);
        let leavers = outcome.dropped.iter().map(|(item, _)| item);
        for item in leavers.chain(&outcome.written) {
            self.forget_if_idle(item.tenant);
        }
        if let Op::Push(Push { tenant, .. }) | Op::UnsetQuota(tenant) = *op {
            self.forget_if_idle(tenant);
        }
        outcome
    }

    pub fn is_invalid(&self, op: &Op) -> bool {
        let bad_timeout = |timeout| timeout != 0 && !self.setup.thread_safe;
        match op {
            Op::Misuse(_) => true,
            Op::PopWait { timeout } => bad_timeout(*timeout),
            Op::PushMany {
                reports, payloads, ..
            } => !reports && !payloads.is_empty() && self.setup.hears_drops(),
            Op::Push(push) => {
                let too_high = |own| own > SBPQ_MAX_SEQUENCE && own >= self.sequence_floor;
                push.sequence.is_some_and(too_high)
                    || matches!(push.via, Via::Wait { timeout } if bad_timeout(timeout))
            }
            _ => false,
        }
    }

    /// Whether a failed allocation may turn this call into `SBPQ_NO_MEMORY`.
    pub fn may_need_memory(&self, op: &Op) -> bool {
        !self.is_invalid(op)
            && match op {
                Op::Push(push) => self.victims_of(push).is_ok(),
                Op::Reprioritize(id, _) => self.keys_by_id.contains_key(id),
                Op::RemoveIf(_) | Op::SetQuota(..) | Op::Reserve(_) => true,
                _ => false,
            }
    }

    /// Replaces the stand-ins of `guess` with the values that the queue gave it.
    pub fn learn(&mut self, guess: &Item, real: Item) {
        assert!(real.sequence < STAND_IN, "{real:?} looks like a stand-in");
        let mut expected = self.unlink(guess.key());
        if guess.sequence >= STAND_IN {
            assert!(real.sequence >= self.sequence_floor, "{real:?} is not new");
            expected.sequence = real.sequence;
        }
        if guess.id == STAND_IN {
            let is_new = real.id != 0 && self.ids_ever.insert(real.id);
            assert!(is_new, "the id of {real:?} is not new");
            expected.id = real.id;
        }
        assert_eq!(real, expected, "a new entry");
        self.sequence_floor = self.sequence_floor.max(real.sequence + 1);
        self.link(real);
    }

    pub fn end(&self, end: End) -> Option<&Item> {
        match end {
            End::Best => self.entries.values().next(),
            End::Worst => self.entries.values().next_back(),
        }
    }

    pub fn quota_of(&self, tenant: u64) -> usize {
        let own = self.tenants.get(&tenant).and_then(|tenant| tenant.quota);
        own.unwrap_or(self.default_quota)
    }

    /// Whether every entry has tenant 0 and weight 1.
    pub fn is_simple(&self) -> bool {
        let len = self.entries.len();
        self.tenants[&0].keys.len() == len && self.counters.traffic.weight == len as u64
    }

    fn apply_valid(&mut self, op: &Op) -> Result<Outcome, Status> {
        let nothing = if self.closed && self.entries.is_empty() {
            SBPQ_CLOSED
        } else {
            SBPQ_EMPTY
        };
        Ok(match *op {
            Op::Push(ref push) => self.push(push)?,
            Op::Peek(end) => Outcome::writing(vec![*self.end(end).ok_or(nothing)?]),
            Op::Pop(end) => self.pop(vec![self.end(end).ok_or(nothing)?.key()]),
            Op::PopWait { .. } if self.entries.is_empty() && !self.closed => Err(SBPQ_TIMEOUT)?,
            Op::PopWait { .. } => self.apply_valid(&Op::Pop(End::Best))?,
            Op::PopMany { limit, max } => {
                let due = self.entries.range(..=(limit.unwrap_or(u64::MAX), u64::MAX));
                due.clone().next().ok_or(nothing)?;
                self.pop(due.take(max).map(|(key, _)| *key).collect())
            }
            Op::List { after, max } => {
                let start = after.map_or(Bound::Unbounded, Bound::Excluded);
                let rest = self.entries.range((start, Bound::Unbounded));
                Outcome::writing(rest.take(max).map(|(_, item)| *item).collect())
            }
            Op::Get(id) => Outcome::writing(vec![self.entries[&self.key_of(id)?]]),
            Op::Cancel { id, hand_back } => {
                let items = self.take(vec![self.key_of(id)?]);
                self.counters.cancelled += 1;
                match hand_back {
                    true => Outcome::writing(items),
                    false => Outcome::dropping(items, SBPQ_DROP_CANCELLED),
                }
            }
            Op::Reprioritize(id, priority) => self.reprioritize(self.key_of(id)?, priority),
            Op::RemoveIf(filter) => {
                let matching = self.entries.values().filter(|item| filter.matches(item));
                let items = self.take(matching.map(Item::key).collect());
                self.counters.removed += items.len() as u64;
                Outcome::dropping(items, SBPQ_DROP_REMOVED)
            }
            Op::Clear | Op::Free => {
                self.closed |= matches!(op, Op::Free);
                let items = self.take(self.entries.keys().copied().collect());
                self.counters.cleared += items.len() as u64;
                Outcome::dropping(items, SBPQ_DROP_CLEARED)
            }
            Op::Close => Outcome {
                ready: !std::mem::replace(&mut self.closed, true),
                ..Outcome::default()
            },
            Op::Reserve(IMPOSSIBLE_RESERVE..) => Err(SBPQ_NO_MEMORY)?,
            _ => self.configure(op),
        })
    }

    fn configure(&mut self, op: &Op) -> Outcome {
        match *op {
            Op::SetCapacity(capacity) => self.capacity = capacity,
            Op::SetMaxWeight(weight) => self.max_weight = weight,
            Op::SetDefaultQuota(quota) => self.default_quota = quota,
            Op::SetQuota(tenant, quota) => self.tenant(tenant).quota = Some(quota),
            Op::UnsetQuota(tenant) => self.tenant(tenant).quota = None,
            Op::Reserve(entries) => self.reserved = self.reserved.max(entries),
            Op::Trim => self.reserved = 0,
            _ => unreachable!("{op:?} is not a setting"),
        }
        let mut evicted = Vec::new();
        while self.entries.len() > self.capacity || self.counters.traffic.weight > self.max_weight {
            evicted.extend(self.evict(vec![self.end(End::Worst).unwrap().key()]));
        }
        Outcome::dropping(evicted, SBPQ_DROP_EVICTED)
    }

    fn is_at_quota(&self, tenant: u64) -> bool {
        let len = self.tenants.get(&tenant).map_or(0, |own| own.keys.len());
        len >= self.quota_of(tenant)
    }

    /// The entries that must go for this push to be admitted, in the order of their dropping.
    fn victims_of(&self, push: &Push) -> Result<Vec<Key>, Status> {
        let key = (push.priority, push.sequence.unwrap_or(u64::MAX));
        let weight = push.weight.max(1);
        let waits = matches!(push.via, Via::Wait { .. });
        let never_fits = self.capacity == 0 || weight > self.max_weight;
        if self.closed {
            return Err(SBPQ_CLOSED);
        } else if self.entries.contains_key(&key) {
            return Err(SBPQ_DUPLICATE);
        } else if self.quota_of(push.tenant) == 0 {
            return Err(SBPQ_OVER_QUOTA);
        }
        let mut victims = Vec::new();
        if self.is_at_quota(push.tenant) && !waits {
            let own_worst = *self.tenants[&push.tenant].keys.last().unwrap();
            if !self.setup.quota_evicts || own_worst < key {
                return Err(SBPQ_OVER_QUOTA);
            }
            victims.push(own_worst);
        }
        if never_fits {
            return Err(SBPQ_FULL);
        } else if waits && self.is_at_quota(push.tenant) {
            return Err(SBPQ_TIMEOUT);
        }
        let quota_victim = victims.first().copied();
        let freed = quota_victim.map_or(0, |key| self.entries[&key].weight);
        let mut others_weight = self.counters.traffic.weight - freed;
        let worse = self.entries.range(key..).rev();
        let mut worse = worse.filter(|(key, _)| Some(**key) != quota_victim);
        while self.entries.len() - victims.len() >= self.capacity
            || others_weight > self.max_weight - weight
        {
            if waits {
                return Err(SBPQ_TIMEOUT);
            }
            let (key, victim) = worse.next().ok_or(SBPQ_FULL)?;
            others_weight -= victim.weight;
            victims.push(*key);
        }
        Ok(victims)
    }

    fn push(&mut self, push: &Push) -> Result<Outcome, Status> {
        let tenant = push.tenant;
        let victims = self.victims_of(push).inspect_err(|&status| match status {
            SBPQ_OVER_QUOTA => self.count(tenant, |traffic| traffic.rejected_quota += 1),
            SBPQ_TIMEOUT if self.is_at_quota(tenant) => {
                self.count(tenant, |traffic| traffic.rejected_quota += 1);
            }
            SBPQ_FULL | SBPQ_TIMEOUT => self.count(tenant, |traffic| traffic.rejected_full += 1),
            _ => {}
        })?;
        let evicted = self.evict(victims);
        let item = Item {
            priority: push.priority,
            sequence: push.sequence.unwrap_or_else(|| self.stand_in_sequence()),
            payload: push.payload,
            id: if push.wants_id { STAND_IN } else { 0 },
            tenant,
            weight: push.weight.max(1),
        };
        let ready = self.place(item);
        self.count(tenant, |traffic| traffic.admitted += 1);
        self.counters.peak_len = self.counters.peak_len.max(self.entries.len() as u64);
        let outcome = match push.via {
            Via::Displace => Outcome::writing(evicted),
            _ => Outcome::dropping(evicted, SBPQ_DROP_EVICTED),
        };
        Ok(Outcome { ready, ..outcome })
    }

    fn reprioritize(&mut self, key: Key, priority: u64) -> Outcome {
        let mut outcome = Outcome::default();
        if key.0 != priority {
            let mut item = self.unlink(key);
            (item.priority, item.sequence) = (priority, self.stand_in_sequence());
            outcome.ready = self.place(item);
            self.counters.reprioritized += 1;
        }
        outcome
    }

    /// Adds an entry with stand-ins, and says whether it is the best.
    fn place(&mut self, item: Item) -> bool {
        self.link(item);
        self.unlearned.push(item);
        self.end(End::Best) == Some(&item)
    }

    fn pop(&mut self, keys: Vec<Key>) -> Outcome {
        self.counters.popped += keys.len() as u64;
        Outcome::writing(self.take(keys))
    }

    fn evict(&mut self, keys: Vec<Key>) -> Vec<Item> {
        let items = self.take(keys);
        for item in &items {
            self.count(item.tenant, |traffic| traffic.evicted += 1);
        }
        items
    }

    fn take(&mut self, keys: Vec<Key>) -> Vec<Item> {
        let items: Vec<_> = keys.into_iter().map(|key| self.unlink(key)).collect();
        if let Some(last) = items.last().filter(|item| item.sequence < STAND_IN) {
            self.departed.truncate(15);
            self.departed.push_front(*last);
        }
        items
    }

    fn link(&mut self, item: Item) {
        self.entries.insert(item.key(), item);
        self.tenant(item.tenant).keys.insert(item.key());
        self.count(item.tenant, |traffic| traffic.weight += item.weight);
        if item.id != 0 {
            self.keys_by_id.insert(item.id, item.key());
            self.ids_by_payload.insert(item.payload, item.id);
        }
    }

    fn unlink(&mut self, key: Key) -> Item {
        let item = self.entries.remove(&key).unwrap();
        self.tenant(item.tenant).keys.remove(&key);
        self.count(item.tenant, |traffic| traffic.weight -= item.weight);
        if item.id != 0 {
            self.keys_by_id.remove(&item.id);
            self.ids_by_payload.remove(&item.payload);
        }
        item
    }

    fn stand_in_sequence(&mut self) -> u64 {
        self.stand_ins += 1;
        STAND_IN + self.stand_ins
    }

    fn key_of(&self, id: Id) -> Result<Key, Status> {
        self.keys_by_id.get(&id).copied().ok_or(SBPQ_NOT_FOUND)
    }

    fn tenant(&mut self, tenant: u64) -> &mut Tenant {
        self.tenants.entry(tenant).or_default()
    }

    fn count(&mut self, tenant: u64, change: impl Fn(&mut Traffic)) {
        change(&mut self.counters.traffic);
        change(&mut self.tenant(tenant).traffic);
    }

    fn forget_if_idle(&mut self, tenant: u64) {
        let is_idle = |known: &Tenant| known.keys.is_empty() && known.quota.is_none();
        if tenant != 0 && self.tenants.get(&tenant).is_some_and(is_idle) {
            self.tenants.remove(&tenant);
        }
    }
}
