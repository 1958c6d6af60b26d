//! Workloads with ids or tags, as lists of calls.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{Plan, SPAN, STRETCH, draw, rising, rng, stretch, warm_up, zipf};
use crate::jobs::features::{Call, Feature, Limits, Verb};
use crate::rivals::bounded::priority_of;
use crate::rivals::trees::{Keyed, KeyedBrie, Tree};

pub struct Replay {
    pub limits: Limits,
    pub plan: Plan<Vec<Call>>,
    /// Untimed pops of what is left.
    pub drain: Vec<Call>,
}

pub type Workload = (&'static str, fn(size: usize) -> Replay);

pub const IDS: [Workload; 3] = [
    ("timers", |size| timers(size, SPAN)),
    ("timers, many ties", |size| timers(size, 16)),
    ("dijkstra", dijkstra),
];
pub const TIMEOUTS: [Workload; 1] = [("one fixed timeout", fixed_timeout)];
pub const TENANTS: [Workload; 3] = [
    ("tenants, refuse", |size| {
        tenants(size, Feature::QuotaRefuses)
    }),
    ("tenants, replace", |size| {
        tenants(size, Feature::QuotaEvicts)
    }),
    ("weights", weights),
];
pub const HEAVY: [Workload; 2] = [
    ("plain entries", |size| heavy_refusals(size, 1..=1)),
    ("weighted entries", |size| heavy_refusals(size, 2..=9)),
];
pub const EXPIRY: [Workload; 2] = [
    ("one timeout", |size| expiring(size, |_, usual| usual)),
    ("random timeouts", |size| {
        expiring(size, |rng, usual| rng.u32(1..2 * usual))
    }),
];
pub const KEYS: [Workload; 2] = [("dijkstra", dijkstra_by_key), ("crawler", crawler)];
pub const FAIR: [Workload; 3] = [
    ("10 tenants", |size| fair(size, 10)),
    ("1,000 tenants", |size| fair(size, 1000)),
    ("100,000 tenants", |size| fair(size, 100_000)),
];

const POP: Call = Call {
    priority: 0,
    operand: 0,
    verb: Verb::Pop,
};

fn push(priority: u64, operand: u32) -> Call {
    Call {
        priority,
        operand,
        verb: Verb::Push,
    }
}

impl Replay {
    fn new(limits: Limits, setup: Vec<Call>, timed: Vec<Call>, left: usize) -> Self {
        Self {
            limits,
            plan: Plan {
                setup: vec![setup],
                calls: timed.len(),
                timed,
            },
            drain: vec![POP; left],
        }
    }
}

/// A queue of slots that writes down what is done to it.
struct Recorder {
    queue: KeyedBrie<usize>,
    keys: Vec<u128>,
    calls: Vec<Call>,
}

impl Recorder {
    fn new(slots: usize) -> Self {
        Self {
            queue: KeyedBrie::default(),
            keys: vec![0; slots],
            calls: Vec::new(),
        }
    }

    fn apply(&mut self, verb: Verb, slot: usize, priority: u64) {
        if verb != Verb::Push {
            self.queue.remove(self.keys[slot]);
        }
        if verb != Verb::Cancel {
            self.keys[slot] = self.queue.add(priority, slot);
        }
        self.calls.push(Call {
            priority,
            operand: slot as u32,
            verb,
        });
    }

    fn priority(&self, slot: usize) -> u64 {
        priority_of(self.keys[slot])
    }

    fn pop(&mut self) -> (u64, usize) {
        self.calls.push(POP);
        self.queue.pop_best()
    }
}

fn id_slots(size: usize) -> Limits {
    Limits {
        feature: Feature::Ids,
        size,
        limit: 0,
    }
}

/// In one event of ten a timer fires. In the others one is moved, or cancelled and set again. Each is
/// set less than `span` ticks ahead.
fn timers(size: usize, span: u64) -> Replay {
    let (mut rng, mut timers, mut now) = (rng(), Recorder::new(size), 0);
    (0..size).for_each(|slot| timers.apply(Verb::Push, slot, rng.u64(..span)));
    let mut events = |count| {
        for _ in 0..count {
            let (mut slot, mut verb, delay) = (rng.usize(..size), Verb::Push, rng.u64(..span));
            match rng.u8(..20) {
                ..2 => (now, slot) = timers.pop(),
                // A move to the same priority would leave the library nothing to do.
                11.. if timers.priority(slot) != now + delay => verb = Verb::Move,
                _ => timers.apply(Verb::Cancel, slot, 0),
            }
            timers.apply(verb, slot, now + delay);
        }
        std::mem::take(&mut timers.calls)
    };
    Replay::new(id_slots(size), events(STRETCH / 2), events(STRETCH), size)
}

/// Connections whose traffic pushes their timer back to one fixed timeout from now. About one timer in
/// twenty fires first, and is set again.
fn fixed_timeout(size: usize) -> Replay {
    const TICK: u64 = 1000;
    let (mut rng, mut timers, mut now) = (rng(), Recorder::new(size), 0);
    let timeout = 3 * TICK * size as u64;
    for slot in 0..size {
        now += TICK;
        timers.apply(Verb::Push, slot, now + timeout);
    }
    let mut events = |count| {
        for _ in 0..count {
            now += TICK;
            let (verb, slot) = match timers.queue.best_priority() <= now {
                true => (Verb::Push, timers.pop().1),
                false => (Verb::Move, rng.usize(..size)),
            };
            timers.apply(verb, slot, now + timeout);
        }
        std::mem::take(&mut timers.calls)
    };
    Replay::new(
        id_slots(size),
        events(warm_up(4 * size)),
        events(STRETCH),
        size,
    )
}

fn dijkstra(size: usize) -> Replay {
    searches(id_slots(size))
}

fn dijkstra_by_key(size: usize) -> Replay {
    searches(Limits {
        feature: Feature::Keys,
        size,
        limit: 0,
    })
}

/// The queue's calls in searches of random graphs of `size` nodes, with 8 edges out of each.
fn searches(limits: Limits) -> Replay {
    let mut rng = rng();
    let mut searches = |nodes: usize| {
        (0..nodes.div_ceil(limits.size))
            .flat_map(|_| search(limits, &mut rng))
            .collect()
    };
    Replay::new(limits, searches(warm_up(limits.size)), searches(STRETCH), 0)
}

/// With ids the caller keeps the distances. With keys it knows only which nodes are settled, and
/// offers the queue every edge to another.
fn search(
    Limits {
        feature,
        size: nodes,
        ..
    }: Limits,
    rng: &mut Rng,
) -> Vec<Call> {
    let (mut frontier, mut queued) = (Recorder::new(nodes), 1);
    let (mut distances, mut settled) = (vec![u64::MAX; nodes], vec![false; nodes]);
    let mut by_key = vec![push(0, 0)];
    distances[0] = 0;
    frontier.apply(Verb::Push, 0, 0);
    while queued > 0 {
        let (distance, node) = frontier.pop();
        by_key.push(POP);
        settled[node] = true;
        queued -= 1;
        for _ in 0..8 {
            let (neighbour, through) = (rng.usize(..nodes), distance + rng.u64(1..1 << 20));
            if !settled[neighbour] {
                by_key.push(push(through, neighbour as u32));
            }
            if through < distances[neighbour] {
                let unseen = std::mem::replace(&mut distances[neighbour], through) == u64::MAX;
                frontier.apply(
                    if unseen { Verb::Push } else { Verb::Move },
                    neighbour,
                    through,
                );
                queued += usize::from(unseen);
            }
        }
    }
    if feature == Feature::Keys {
        by_key
    } else {
        frontier.calls
    }
}

/// A frontier of `size` pages. Each one that is fetched links to one new page, and to four that are
/// queued, some far more often than others. A link may raise its page's rank.
fn crawler(size: usize) -> Replay {
    let (mut priority, mut rng) = (rising(size), rng().fork());
    let (mut frontier, mut pages) = (Recorder::new(size), (0..size as u32).collect::<Vec<_>>());
    (0..size).for_each(|slot| frontier.apply(Verb::Push, slot, priority()));
    let (mut setup, mut newest) = (frontier.calls.clone(), size as u32);
    let mut fetch = |count: usize| {
        let mut calls = Vec::new();
        for _ in 0..count {
            let (slot, rank) = (frontier.pop().1, priority());
            newest += 1;
            pages[slot] = newest;
            frontier.apply(Verb::Push, slot, rank);
            calls.extend([POP, push(rank, newest)]);
            for _ in 0..4 {
                let (slot, rank) = ((rng.f64().powi(3) * size as f64) as usize, priority());
                if rank < frontier.priority(slot) {
                    frontier.apply(Verb::Move, slot, rank);
                }
                calls.push(push(rank, pages[slot]));
            }
        }
        calls
    };
    setup.extend(fetch(warm_up(size) / 2));
    Replay::new(
        Limits {
            feature: Feature::Keys,
            size,
            limit: 0,
        },
        setup,
        fetch(STRETCH / 4),
        size,
    )
}

/// The plain overload workload, with a tag on each push.
fn tagged_overload(limits: Limits, mut tag: impl FnMut(&mut Rng) -> u32) -> Replay {
    let (size, mut priority, mut rng) = (limits.size, rising(limits.size), rng().fork());
    let mut push = || push(priority(), tag(&mut rng));
    let mut setup = draw(size, &mut push);
    let mut overload = |pushes: usize| draw(pushes / 2, || [push(), push(), POP]).into_flattened();
    // Expiry settles only once the first entries' lifetimes are over.
    let turnovers = if limits.feature == Feature::Expiry {
        3
    } else {
        1
    };
    setup.extend(overload(warm_up(turnovers * size)));
    Replay::new(limits, setup, overload(stretch(size)), 2 * size)
}

/// 1,000 tenants, of which the busiest sends a tenth of all. Each may hold a 64th of the queue.
fn tenants(size: usize, feature: Feature) -> Replay {
    tagged_overload(
        Limits {
            feature,
            size,
            limit: size as u64 / 64,
        },
        |rng| zipf(rng, 1.0, 1001.0),
    )
}

/// Weights of 64 to 4,096, about 1,000 on average, under a budget of 1,000 for each of `size`.
fn weights(size: usize) -> Replay {
    let limits = Limits {
        feature: Feature::Weights,
        size,
        limit: 1000 * size as u64,
    };
    tagged_overload(limits, |rng| zipf(rng, 64.0, 4097.0))
}

/// No limit but time: half of the entries expire, and the queue holds about `size`.
fn expiring(size: usize, lifetime: fn(&mut Rng, usual: u32) -> u32) -> Replay {
    let limits = Limits {
        feature: Feature::Expiry,
        size,
        limit: 0,
    };
    tagged_overload(limits, |rng| lifetime(rng, size as u32 / 4 * 3))
}

fn fair(size: usize, tenants: u32) -> Replay {
    let limits = Limits {
        feature: Feature::Fair,
        size,
        limit: tenants.into(),
    };
    tagged_overload(limits, |rng| zipf(rng, 1.0, f64::from(tenants + 1)))
}

/// Rounds of one heavy push and 16 pops and pushes of light entries. The heavy one is better than nine
/// entries in ten, but needs 95% of the budget. The first round is not timed, and a round counts as a call.
fn heavy_refusals(size: usize, weights: RangeInclusive<u32>) -> Replay {
    const ROUNDS: usize = 16;
    let mut rng = rng();
    let mut light = || push(rng.u64(..SPAN), rng.u32(weights.clone()));
    let mut setup = draw(size, &mut light);
    let limit = setup
        .iter()
        .map(|call| u64::from(call.operand))
        .sum::<u64>()
        / 100
        * 101;
    let heavy = push(SPAN / 10, (limit / 100 * 95) as u32);
    let mut round = || [vec![heavy], draw(16, || [POP, light()]).into_flattened()].concat();
    setup.extend(round());
    let limits = Limits {
        feature: Feature::Weights,
        size,
        limit,
    };
    let mut replay = Replay::new(limits, setup, draw(ROUNDS, round).concat(), size);
    replay.plan.calls = ROUNDS;
    replay
}
