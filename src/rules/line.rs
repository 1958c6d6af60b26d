//! The line of waiting pushes, as plain data: who waits, and who must be looked at after a change.
//!
//! Each tenant's waiters form a lane, in order of arrival. The head of a lane is either parked, because
//! its tenant's quota keeps it out, or contends for the turn, which the earliest contender has. Any
//! other waiter is looked at only once a change puts it up for review. The rolls below let each change
//! find those waiters without passing the rest.

use super::terms::{Id, Predecessor, Request};
use crate::index::{Node, Tree};
use crate::memory::{Heap, Index, NoMemory, Slab, Slot, Table};
use crate::order::Word;

/// Names a waiter for as long as it is in line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket {
    place: Index,
    arrival: u64,
}

/// An ordered set of waiters. Each is sorted by a group and a value, and then by arrival.
#[derive(Clone, Copy)]
enum Roll {
    /// Everybody.
    Arrivals,
    /// Everybody, grouped by tenant.
    Lanes,
    /// The heads of lanes: the contenders in one group, and the parked by tenant in another.
    Heads,
    /// Those heavier than 1, by weight: in all, and grouped by tenant.
    Weights,
    TenantWeights,
    /// On a manual clock, those that expire, by time.
    Expiries,
    /// Those that may replace an entry, by its key or its id.
    Targets,
    /// Those that have a predecessor and so need no turn, by their `Need`.
    Needs,
    Review,
}

const ROLLS: usize = Roll::Review as usize + 1;

/// A kind, a group and a value.
type Rank = (u8, u64, u64);

const CONTENDS: Rank = (0, 0, 0);
const PARKED: u8 = 1;
const BY_KEY: u8 = 0;
const BY_ID: u8 = 1;
const OF_ROOM: u8 = 0;
const OF_QUOTA: [u8; 2] = [1, 2];

/// What a waiter lacks though its predecessor would leave.
#[derive(Clone, Copy)]
pub enum Need {
    /// So much more weight than the predecessor's.
    Room(u64),
    /// So much more of its tenant's weight, and perhaps one more of its tenant's entries.
    Quota { weight: u64, place: bool },
}

#[derive(Clone, Copy)]
pub struct Waiter {
    pub request: Request,
    pub token: Word,
    /// It has been told to retry, and has not yet done so.
    pub is_called: bool,
    arrival: u64,
}

#[derive(Clone, Copy, Default)]
struct Place {
    waiter: Option<Waiter>,
    next_vacant: Index,
}

impl Slot for Place {
    fn vacate(&mut self, next_vacant: Index) {
        (self.waiter, self.next_vacant) = (None, next_vacant);
    }

    fn next_vacant(&self) -> Option<Index> {
        self.waiter.is_none().then_some(self.next_vacant)
    }
}

pub struct Line {
    places: Slab<Place>,
    /// One for each place in each roll.
    nodes: Table<Node<(Rank, u64)>>,
    rolls: [Tree; ROLLS],
    /// The first in line sleeps no longer than until this time.
    pub alarm: u64,
}

fn node_of(place: Index, roll: Roll) -> Index {
    place * ROLLS as Index + roll as Index
}

fn place_of(node: Index) -> Index {
    node / ROLLS as Index
}

impl Line {
    pub fn new(heap: Heap) -> Self {
        Self {
            places: Slab::new(heap),
            nodes: Table::new(heap),
            rolls: Default::default(),
            alarm: u64::MAX,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.places.len() == 0
    }

    pub fn waiter(&self, place: Index) -> &Waiter {
        self.places[place].waiter.as_ref().expect("it waits")
    }

    pub fn waiter_mut(&mut self, place: Index) -> &mut Waiter {
        self.places[place].waiter.as_mut().expect("it waits")
    }

    pub fn ticket(&self, place: Index) -> Ticket {
        let arrival = self.waiter(place).arrival;
        Ticket { place, arrival }
    }

    pub fn find(&self, ticket: Ticket) -> Option<Index> {
        let waiter = self.places.get(ticket.place)?.waiter.as_ref()?;
        (waiter.arrival == ticket.arrival).then_some(ticket.place)
    }

    /// `None` takes the waiter off the roll.
    fn enroll(&mut self, place: Index, roll: Roll, rank: Option<Rank>) {
        let key = rank.map(|rank| (rank, self.waiter(place).arrival));
        self.rolls[roll as usize].set(&mut self.nodes, node_of(place, roll), key);
    }

    fn rank(&self, place: Index, roll: Roll) -> Option<Rank> {
        let node = &self.nodes[node_of(place, roll)];
        node.is_in_tree().then(|| node.key().0)
    }

    fn first_of(&self, roll: Roll) -> Option<(Index, Rank)> {
        let node = self.rolls[roll as usize].first()?;
        Some((place_of(node), self.nodes[node].key().0))
    }

    /// The first waiter from this rank and arrival on, if it is of the same kind and group.
    fn first_from(&self, roll: Roll, rank: Rank, arrival: u64) -> Option<Index> {
        let tree = &self.rolls[roll as usize];
        let mut node = tree.first()?;
        // Every call asks about tenant 0, which ranks lowest, and so needs no search.
        if self.nodes[node].key() < (rank, arrival) {
            node = tree.first_from(&self.nodes, (rank, arrival))?;
        }
        let ((kind, group, _), _) = self.nodes[node].key();
        ((kind, group) == (rank.0, rank.1)).then(|| place_of(node))
    }

    pub fn first(&self) -> Option<Index> {
        self.first_of(Roll::Arrivals).map(|(place, _)| place)
    }

    pub fn head_of(&self, tenant: u64) -> Option<Index> {
        self.first_from(Roll::Lanes, (0, tenant, 0), 0)
    }

    pub fn first_contender(&self) -> Option<Index> {
        let (place, rank) = self.first_of(Roll::Heads)?;
        (rank == CONTENDS).then_some(place)
    }

    /// `arrival` must be above that of all before. The waiter is put up for review.
    pub fn join(
        &mut self,
        (request, token): (&Request, Word),
        arrival: u64,
        is_manual_clock: bool,
    ) -> Result<Ticket, NoMemory> {
        let place = self.places.next_index()?;
        if place >= Index::MAX / ROLLS as Index {
            return Err(NoMemory);
        }
        self.nodes.ensure(node_of(place, Roll::Arrivals))?;
        self.nodes.ensure(node_of(place, Roll::Review))?;
        self.places.occupy().1.waiter = Some(Waiter {
            request: *request,
            token,
            is_called: false,
            arrival,
        });
        let (tenant, weight) = (request.tenant, request.weight);
        if self.head_of(tenant).is_none() {
            self.enroll(place, Roll::Heads, Some(CONTENDS));
        }
        self.enroll(place, Roll::Arrivals, Some((0, 0, 0)));
        self.enroll(place, Roll::Lanes, Some((0, tenant, 0)));
        if weight > 1 {
            self.enroll(place, Roll::Weights, Some((0, 0, weight)));
            self.enroll(place, Roll::TenantWeights, Some((0, tenant, weight)));
        }
        if is_manual_clock && request.expires != 0 {
            self.enroll(place, Roll::Expiries, Some((0, 0, request.expires)));
        }
        self.set_predecessor(place, request.predecessor);
        Ok(Ticket { place, arrival })
    }

    /// It puts a waiter that may replace an entry up for review.
    pub fn set_predecessor(&mut self, place: Index, predecessor: Predecessor) {
        self.waiter_mut(place).request.predecessor = predecessor;
        let target = match predecessor {
            Predecessor::Id(id) => Some((BY_ID, id, 0)),
            _ => predecessor.key().map(|key| (BY_KEY, key, 0)),
        };
        self.enroll(place, Roll::Targets, target);
        if target.is_some() {
            self.review(place);
        }
    }

    pub fn leave(&mut self, place: Index) {
        let tenant = self.waiter(place).request.tenant;
        if self.first() == Some(place) {
            self.alarm = u64::MAX;
        }
        let was_head = self.rank(place, Roll::Heads).is_some();
        self.set_need(place, None);
        for (tree, node) in self.rolls.iter_mut().zip(node_of(place, Roll::Arrivals)..) {
            tree.set(&mut self.nodes, node, None);
        }
        self.places.remove(place);
        if was_head && let Some(next) = self.head_of(tenant) {
            self.enroll(next, Roll::Heads, Some(CONTENDS));
        }
    }

    /// For the head of a lane that its tenant's quota keeps out.
    pub fn park(&mut self, place: Index) {
        let tenant = self.waiter(place).request.tenant;
        self.enroll(place, Roll::Heads, Some((PARKED, tenant, 0)));
    }

    /// For a head that is parked, though it may no longer be kept out.
    pub fn unpark(&mut self, place: Index) {
        if self.rank(place, Roll::Heads).is_some() {
            self.enroll(place, Roll::Heads, Some(CONTENDS));
        }
    }

    pub fn set_need(&mut self, place: Index, need: Option<Need>) {
        let tenant = self.waiter(place).request.tenant;
        let old = self.rank(place, Roll::Needs);
        let new = need.map(|need| match need {
            Need::Room(weight) => (OF_ROOM, 0, weight),
            Need::Quota { weight, place } => (OF_QUOTA[usize::from(place)], tenant, weight),
        });
        self.enroll(place, Roll::Needs, new);
        // Only the least need of a group is reviewed, so when it goes the next must be.
        if let Some((kind, ..)) = old.filter(|old| old.0 != OF_ROOM && Some(*old) != new) {
            self.review_least_need(kind, tenant);
        }
    }

    fn review_least_need(&mut self, kind: u8, tenant: u64) {
        if let Some(place) = self.first_from(Roll::Needs, (kind, tenant, 0), 0) {
            self.review(place);
        }
    }

    fn review(&mut self, place: Index) {
        self.enroll(place, Roll::Review, Some((0, 0, 0)));
    }

    /// Reviews each waiter of a group, from a value on.
    fn review_from(&mut self, roll: Roll, mut rank: Rank) {
        let mut arrival = 0;
        while let Some(place) = self.first_from(roll, rank, arrival) {
            (rank, arrival) = self.nodes[node_of(place, roll)].key();
            arrival += 1;
            self.review(place);
        }
    }

    /// Reviews the waiters, of one tenant or of all, that weigh more than this.
    pub fn review_heavier(&mut self, tenant: Option<u64>, weight: u64) {
        let (roll, from) = match (tenant, weight) {
            (_, u64::MAX) => return,
            (None, 0) => (Roll::Arrivals, 0),
            (Some(_), 0) => (Roll::Lanes, 0),
            (None, _) => (Roll::Weights, weight + 1),
            (Some(_), _) => (Roll::TenantWeights, weight + 1),
        };
        self.review_from(roll, (0, tenant.unwrap_or(0), from));
    }

    /// The tenant holds less, or may hold more.
    pub fn quota_eased(&mut self, tenant: u64) {
        if let Some(place) = self.first_from(Roll::Heads, (PARKED, tenant, 0), 0) {
            self.unpark(place);
        }
        if self.first_of(Roll::Needs).is_some() {
            (OF_QUOTA.into_iter()).for_each(|kind| self.review_least_need(kind, tenant));
        }
    }

    pub fn key_arrived(&mut self, key: u64) {
        self.review_from(Roll::Targets, (BY_KEY, key, 0));
    }

    /// A waiter with the entry's key only needs more from now on, so it can be left asleep.
    pub fn entry_left(&mut self, tenant: u64, id: Id) {
        self.quota_eased(tenant);
        self.review_from(Roll::Targets, (BY_ID, id, 0));
    }

    /// Takes a waiter to be looked at: one that is up for review, has expired by this time on a manual
    /// clock, or needs no more than this free weight.
    pub fn next_to_review(&mut self, manual_time: u64, free_weight: u64) -> Option<Index> {
        let bounds = [
            (Roll::Review, 0),
            (Roll::Expiries, manual_time),
            (Roll::Needs, free_weight),
        ];
        let (roll, place) = bounds.into_iter().find_map(|(roll, bound)| {
            let (place, rank) = self.first_of(roll)?;
            (rank <= (0, 0, bound)).then_some((roll, place))
        })?;
        self.enroll(place, roll, None);
        Some(place)
    }

    /// A failure, also of `then`, keeps no memory.
    #[cold]
    pub fn reserve(
        &mut self,
        waiters: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        (self.places).reserve(waiters, || self.nodes.reserve(waiters * ROLLS, then))
    }

    pub fn bytes(&self) -> usize {
        self.places.bytes() + self.nodes.bytes()
    }

    pub fn shrink(&mut self) {
        self.places.shrink();
        let waits = |node| (self.places.get(place_of(node))).is_some_and(|it| it.waiter.is_some());
        self.nodes.shrink(|mut page, _| page.any(waits));
    }

    /// Panics if it is broken. Gives how many wait, and how many of those name an id.
    pub fn check_invariants(&self) -> (usize, usize) {
        let rolls = self.rolls.map(|tree| tree.check_invariants(&self.nodes));
        let waiters = self.places.len();
        assert_eq!(rolls[Roll::Arrivals as usize].len(), waiters);
        assert_eq!(rolls[Roll::Lanes as usize].len(), waiters);
        for &node in rolls.iter().flatten() {
            assert_eq!(
                self.nodes[node].key().1,
                self.waiter(place_of(node)).arrival
            );
        }
        let mut naming_ids = 0;
        for (place, _) in self.places.filled() {
            let request = &self.waiter(place).request;
            let is_head = self.head_of(request.tenant) == Some(place);
            assert_eq!(self.rank(place, Roll::Heads).is_some(), is_head);
            naming_ids += usize::from(matches!(request.predecessor, Predecessor::Id(_)));
        }
        (waiters, naming_ids)
    }
}
