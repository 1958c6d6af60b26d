//! The six plain workloads, and the shapes from which others are made.

use super::{Plan, STRETCH, draw, falling, rising, stretch, uniform, warm_up};
use crate::jobs::plain::{Burst, Script, Shape};
use crate::rivals::Ends;

pub const SIZES: [usize; 5] = [16, 256, 4096, 65_536, 1 << 20];

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub ends: Ends,
    pub plan: fn(size: usize) -> Plan<Script>,
}

pub const FILL_DRAIN: Workload = Workload {
    name: "fill-drain",
    ends: Ends::Best,
    plan: |size| fill_drain(size, uniform()),
};
pub const LEVELS: Workload = Workload {
    name: "levels",
    ends: Ends::Best,
    plan: levels,
};
pub const HOLD: Workload = Workload {
    name: "hold",
    ends: Ends::Best,
    plan: |size| steady(Shape::Hold, size, uniform()),
};
pub const EVICT: Workload = Workload {
    name: "evict",
    ends: Ends::Worst,
    plan: evict,
};
pub const OVERLOAD: Workload = Workload {
    name: "overload",
    ends: Ends::Both,
    plan: |size| steady(Shape::Overload, size, rising(size)),
};
pub const TOP_K: Workload = Workload {
    name: "top-k",
    ends: Ends::Worst,
    plan: top_k,
};

pub const WORKLOADS: [Workload; 6] = [FILL_DRAIN, LEVELS, HOLD, EVICT, OVERLOAD, TOP_K];

pub fn script(shape: Shape, pushes: usize, next: impl FnMut() -> u64) -> Script {
    Script {
        shape,
        priorities: draw(pushes, next),
        ..Script::default()
    }
}

/// Fills and drains a queue as often as it takes to make so many pushes.
pub fn rounds(size: usize, pushes: usize, next: impl FnMut() -> u64) -> Script {
    let bursts = vec![
        Burst {
            pushes: size,
            pops: size
        };
        pushes.div_ceil(size)
    ];
    Script {
        priorities: draw(bursts.len() * size, next),
        bursts,
        ..Script::default()
    }
}

pub fn fill_drain(size: usize, mut next: impl FnMut() -> u64) -> Plan<Script> {
    let setup = vec![rounds(size, warm_up(size), &mut next)];
    let timed = rounds(size, STRETCH, next);
    Plan {
        setup,
        calls: 2 * timed.priorities.len(),
        timed,
    }
}

/// Starts full.
pub fn steady(shape: Shape, size: usize, mut next: impl FnMut() -> u64) -> Plan<Script> {
    let setup = vec![
        script(Shape::Pushes, size, &mut next),
        script(shape, warm_up(size), &mut next),
    ];
    let pushes = stretch(size);
    let pops = match shape {
        Shape::Hold => pushes,
        Shape::Overload => pushes / 2,
        _ => 0,
    };
    Plan {
        setup,
        timed: script(shape, pushes, next),
        calls: pushes + pops,
    }
}

fn levels(size: usize) -> Plan<Script> {
    let mut next = uniform();
    fill_drain(size, || next() % 8)
}

fn evict(size: usize) -> Plan<Script> {
    steady(Shape::Pushes, size, falling(size))
}

/// Each item of a batch counts as a call.
fn top_k(size: usize) -> Plan<Script> {
    let mut next = uniform();
    let batch = (100 * size).min(1 << 22);
    let batches = (4 * STRETCH).div_ceil(batch);
    let setup = vec![rounds(size, warm_up(size), &mut next)];
    let batch_payloads = (0..batch as u64).collect();
    let timed = Script {
        batch_payloads,
        ..script(Shape::Batches, batches * batch, next)
    };
    Plan {
        setup,
        timed,
        calls: batches * (batch + size),
    }
}
