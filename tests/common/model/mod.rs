//! The single-threaded contract over sorted maps, with none of the library's code or ideas.
//!
//! The contract leaves the values of ids and sequences to the queue. A new entry therefore carries
//! stand-ins, which sort as the real ones must, until [`Model::learn`] is told the real ones.
//!
//! This file keeps the entries. [`calls`] says what each call does, [`admission`] who gets in and
//! who goes for it, [`turns`] whom a fair pop serves, and [`tenants`] who is known.

mod admission;
mod calls;
mod tenants;
mod turns;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use sbpq::capi::*;

use super::op::{End, Item, Place, Setup};
pub use tenants::{MOST_IDLE, Tenant, Tenants, Traffic};

/// Stand-in sequences start here, far above any that a trace can make the queue give.
pub const STAND_IN: u64 = 0xFFFF << 48;
/// No machine has room for this many entries.
pub const IMPOSSIBLE_RESERVE: usize = usize::MAX / 16;

/// An entry that is dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropped {
    pub item: Item,
    pub reason: DropReason,
    /// Neighbours that have the same may be dropped in any order.
    pub tie: Option<u64>,
}

/// What a call must do.
#[derive(Debug, Default)]
pub struct Outcome {
    pub status: Status,
    /// The entries written to the caller, in order.
    pub written: Vec<Item>,
    /// The entries dropped, in order.
    pub dropped: Vec<Dropped>,
    /// Whether `on_ready` must be called.
    pub ready: bool,
    /// The id written to the caller, or 0.
    pub id: Id,
    /// What `sbpq_expire` says of the next expiry.
    pub next: Option<u64>,
    /// What `sbpq_probe` may say is in the way.
    pub obstacles: &'static [Obstacle],
}

impl Outcome {
    pub fn of(status: Status) -> Self {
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

    fn dropping(dropped: Vec<Dropped>) -> Self {
        Self {
            dropped,
            ..Self::default()
        }
    }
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
    pub replaced: u64,
    pub rejected_expired: u64,
}

/// What the queue knows of an entry, but `sbpq_entry` does not show.
#[derive(Clone, Copy, Default, PartialEq)]
struct Hidden {
    key: Option<u64>,
    expires: u64,
}

#[derive(Default)]
pub struct Model {
    pub setup: Setup,
    pub entries: BTreeMap<Place, Item>,
    pub weight: u64,
    pub tenants: Tenants,
    pub counters: Counters,
    pub capacity: usize,
    pub max_weight: u64,
    pub closed: bool,
    pub now: u64,
    pub expiring: BTreeSet<(u64, Place)>,
    pub places_by_key: BTreeMap<u64, Place>,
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
    /// The mark of fair pops.
    mark: u128,
    hidden: HashMap<Place, Hidden>,
    places_by_id: BTreeMap<Id, Place>,
    ids_ever: HashSet<Id>,
    stand_ins: u64,
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            capacity: setup.capacity,
            max_weight: u64::MAX,
            ..Self::default()
        }
    }

    /// Replaces the stand-ins of `guess` with the values that the queue gave it.
    pub fn learn(&mut self, guess: &Item, real: Item) {
        assert!(real.sequence < STAND_IN, "{real:?} looks like a stand-in");
        let (mut expected, hidden) = self.unlink(guess.place());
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
        self.link(real, hidden);
    }

    pub fn end(&self, end: End) -> Option<&Item> {
        match end {
            End::Best => self.entries.values().next(),
            End::Worst => self.entries.values().next_back(),
        }
    }

    pub fn with_id(&self, id: Id) -> Option<&Item> {
        self.places_by_id.get(&id).map(|place| &self.entries[place])
    }

    pub fn with_key(&self, key: u64) -> Option<&Item> {
        let place = self.places_by_key.get(&key)?;
        Some(&self.entries[place])
    }

    /// The earliest `expires`.
    pub fn next_expiry(&self) -> Option<u64> {
        self.expiring.first().map(|(time, _)| *time)
    }

    /// Whether every entry is of the kind that `sbpq_reserve` covers.
    pub fn is_simple(&self) -> bool {
        let len = self.entries.len();
        self.tenants.get(0).places.len() == len
            && self.weight == len as u64
            && self.hidden.is_empty()
    }

    /// Takes out the entries that have expired.
    pub fn expire(&mut self) -> Vec<Dropped> {
        let mut dropped = Vec::new();
        while let Some(&(time, place)) = self.expiring.first().filter(|(time, _)| *time <= self.now)
        {
            let tie = Some(time);
            let expired = self.drop_one(place, SBPQ_DROP_EXPIRED);
            dropped.push(Dropped { tie, ..expired });
        }
        dropped
    }

    /// Adds an entry with stand-ins, and says whether it is the best.
    fn place(&mut self, item: Item, hidden: Hidden) -> bool {
        self.link(item, hidden);
        self.unlearned.push(item);
        self.end(End::Best) == Some(&item)
    }

    fn take(&mut self, place: Place) -> Item {
        let (item, _) = self.unlink(place);
        if item.sequence < STAND_IN {
            self.departed.truncate(15);
            self.departed.push_front(item);
        }
        item
    }

    /// Takes out an entry, and counts it under this reason.
    fn drop_one(&mut self, place: Place, reason: DropReason) -> Dropped {
        let item = self.take(place);
        match reason {
            SBPQ_DROP_EVICTED => self.count(item.tenant, |traffic| traffic.evicted += 1),
            SBPQ_DROP_EXPIRED => self.count(item.tenant, |traffic| traffic.expired += 1),
            SBPQ_DROP_CANCELLED => self.counters.cancelled += 1,
            SBPQ_DROP_REMOVED => self.counters.removed += 1,
            SBPQ_DROP_CLEARED => self.counters.cleared += 1,
            _ => self.counters.replaced += 1,
        }
        let tie = (reason == SBPQ_DROP_REMOVED).then_some(0);
        Dropped { item, reason, tie }
    }

    fn drop_all(&mut self, places: Vec<Place>, reason: DropReason) -> Vec<Dropped> {
        let drop_one = |place| self.drop_one(place, reason);
        places.into_iter().map(drop_one).collect()
    }

    fn link(&mut self, item: Item, hidden: Hidden) {
        let place = item.place();
        assert_eq!(self.entries.insert(place, item), None);
        self.weight += item.weight;
        self.tenants.change(item.tenant, |tenant| {
            tenant.places.insert(place);
            tenant.weight += item.weight;
        });
        if item.id != 0 {
            self.places_by_id.insert(item.id, place);
            self.ids_by_payload.insert(item.payload, item.id);
        }
        if let Some(key) = hidden.key {
            self.places_by_key.insert(key, place);
        }
        if hidden.expires != 0 {
            self.expiring.insert((hidden.expires, place));
        }
        if hidden != Hidden::default() {
            self.hidden.insert(place, hidden);
        }
    }

    fn unlink(&mut self, place: Place) -> (Item, Hidden) {
        let item = self.entries.remove(&place).unwrap();
        self.weight -= item.weight;
        self.tenants.change(item.tenant, |tenant| {
            tenant.places.remove(&place);
            tenant.weight -= item.weight;
        });
        if item.id != 0 {
            self.places_by_id.remove(&item.id);
            self.ids_by_payload.remove(&item.payload);
        }
        if self.hidden.is_empty() {
            return (item, Hidden::default());
        }
        let hidden = self.hidden.remove(&place).unwrap_or_default();
        if let Some(key) = hidden.key {
            self.places_by_key.remove(&key);
        }
        self.expiring.remove(&(hidden.expires, place));
        (item, hidden)
    }

    fn stand_in_sequence(&mut self) -> u64 {
        self.stand_ins += 1;
        STAND_IN + self.stand_ins
    }

    fn count(&mut self, tenant: u64, change: impl Fn(&mut Traffic)) {
        change(&mut self.counters.traffic);
        (self.tenants).change(tenant, |tenant| change(&mut tenant.traffic));
    }
}
