//! Ids, tenants, weights, expiry, keys and fair sharing, beside the same job built on each rival.

use anyhow::Result;

use crate::inputs::features::{
    EXPIRY, FAIR, HEAVY, IDS, KEYS, Replay, TENANTS, TIMEOUTS, Workload,
};
use crate::jobs::features::{ById, Limits, Replayer};
use crate::library::Sbpq;
use crate::race::{Contestant, Trial};
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::expiry::{TwoIndexedHeaps, TwoTrees};
use crate::rivals::fair::Fair;
use crate::rivals::features::{HashedHeap, on_trees};
use crate::rivals::indexed::{Indexed, Intrusive};
use crate::rivals::keys::{KeyedCrate, KeyedHeap, KeyedTree};
use crate::rivals::maps::{AbslMap, BrieMap, StdMap};
use crate::rivals::trees::{Brie, KeyedBrie, StdTree};
use crate::rivals::{
    ABSL, BRIE, BTREE_MAP, INDEXED_HEAP, INTRUSIVE_HEAP, MULTIMAP, PRIORITY_QUEUE, cpp,
};
use crate::runner::Runner;

const SIZES: [usize; 3] = [256, 16_384, 1 << 18];

type Rival = (&'static str, fn(Limits) -> Box<dyn Replayer>);

const TREES: [Rival; 4] = [
    (
        BRIE,
        on_trees::<KeyedBrie<_>, Brie<_>, KeyedBrie<_>, Brie<_>>,
    ),
    (ABSL, cpp::absl_replayer),
    (MULTIMAP, cpp::multimap_replayer),
    (
        BTREE_MAP,
        on_trees::<StdTree<_>, StdTree<_>, StdTree<_>, StdTree<_>>,
    ),
];
const HEAPS: [Rival; 3] = [
    (PRIORITY_QUEUE, |limits| {
        Box::new(ById::new(HashedHeap::default(), limits.size))
    }),
    (INDEXED_HEAP, |limits| {
        Box::new(ById::new(Indexed::<u64>::default(), limits.size))
    }),
    (INTRUSIVE_HEAP, |limits| {
        Box::new(Intrusive::new(limits.size))
    }),
];

fn trial(
    make: impl Fn(Limits) -> Box<dyn Replayer>,
    Replay {
        limits,
        plan,
        drain,
    }: &Replay,
) -> Trial {
    let mut queue = make(*limits);
    let setup = queue.replay(&plan.setup[0]);
    Trial::time(plan.calls, || queue.replay(&plan.timed))
        .and(setup)
        .and(queue.replay(drain))
}

fn grid(
    runner: &mut Runner,
    workloads: &[Workload],
    sizes: &[usize],
    rivals: &[Rival],
) -> Result<()> {
    for &(workload, replay) in workloads {
        for size in runner.options.sizes_of(workload, sizes) {
            let replay = &replay(size);
            let rivals = rivals.iter().map(|&(name, make)| {
                let role = if name == INTRUSIVE_HEAP {
                    Role::Specialist
                } else {
                    Role::WholeJob
                };
                Contestant::new(name, role, move || trial(make, replay))
            });
            runner.cell(
                (workload, size),
                |api| trial(|limits| Sbpq::replayer(api, limits), replay),
                rivals.collect(),
            )?;
        }
    }
    Ok(())
}

pub fn ids(runner: &mut Runner) -> Result<()> {
    grid(runner, &IDS, &SIZES, &[&TREES[..], &HEAPS].concat())?;
    let targets = [
        Target::against(Against::WholeJob).mean(1.7).each(1.0),
        Target::against(Against::All),
    ];
    let method = "ns per call. For Dijkstra the size is the graph's. The intrusive heap has no ids, \
                  and counts as a specialist.";
    runner.report("Timers and Dijkstra", method, &targets);
    Ok(())
}

pub fn timeouts(runner: &mut Runner) -> Result<()> {
    grid(
        runner,
        &TIMEOUTS,
        &[1000, 100_000],
        &[&TREES[..], &HEAPS].concat(),
    )?;
    let intrusive = Target::against(Against::Named(INTRUSIVE_HEAP));
    let method = "ns per call. Nineteen times in twenty, a timer is pushed back before it fires.";
    runner.report(
        "One fixed timeout",
        method,
        &[Target::against(Against::WholeJob), intrusive],
    );
    runner.judge(
        "1,000 timers",
        |cell| cell.size == 1000,
        intrusive.each(1.0),
    );
    runner.judge(
        "100,000 timers",
        |cell| cell.size == 100_000,
        intrusive.each(0.8),
    );
    Ok(())
}

pub fn tenants(runner: &mut Runner) -> Result<()> {
    grid(runner, &TENANTS, &SIZES, &TREES)?;
    let target = Target::against(Against::WholeJob).mean(2.0).each(1.3);
    runner.report(
        "Tenants and weights",
        "ns per call, under overload.",
        &[target],
    );
    Ok(())
}

pub fn heavy(runner: &mut Runner) -> Result<()> {
    runner.races_baseline = true;
    grid(
        runner,
        &HEAVY,
        &[runner.options.largest(1_000_000)],
        &TREES[..2],
    )?;
    let targets = [
        Target::against(Against::WholeJob),
        Target::against(Against::Baseline).each(50.0),
    ];
    let method = "ns for one refusal and the 16 pops and pushes that follow it. The entries that are \
                  worse than the heavy one, nine in ten, are not quite enough. The first refusal is not timed.";
    runner.report("A heavy push beside light entries", method, &targets);
    Ok(())
}

fn empty<Q: Replayer + Default + 'static>(_: Limits) -> Box<dyn Replayer> {
    Box::new(Q::default())
}

pub fn expiry(runner: &mut Runner) -> Result<()> {
    let rivals: [Rival; 4] = [
        (BRIE, empty::<TwoTrees<BrieMap>>),
        (ABSL, empty::<TwoTrees<AbslMap>>),
        (BTREE_MAP, empty::<TwoTrees<StdMap>>),
        (INDEXED_HEAP, empty::<TwoIndexedHeaps>),
    ];
    grid(runner, &EXPIRY, &SIZES, &rivals)?;
    let method = "ns per push or pop. A manual clock moves before each pop, and half of the entries expire. \
                  Each rival is two of its kind, cross-linked.";
    runner.report(
        "Expiry",
        method,
        &[Target::against(Against::WholeJob).mean(2.0).each(2.0)],
    );
    Ok(())
}

pub fn keys(runner: &mut Runner) -> Result<()> {
    let rivals: [Rival; 5] = [
        (BRIE, empty::<KeyedTree<BrieMap>>),
        (ABSL, empty::<KeyedTree<AbslMap>>),
        (BTREE_MAP, empty::<KeyedTree<StdMap>>),
        (PRIORITY_QUEUE, empty::<KeyedCrate>),
        (INDEXED_HEAP, empty::<KeyedHeap>),
    ];
    grid(runner, &KEYS, &SIZES, &rivals)?;
    let method =
        "ns per call. Each rival has a hash map beside it. For Dijkstra the size is the graph's.";
    let target = Target::against(Against::WholeJob).mean(1.7).each(1.2);
    runner.report("Insert or improve by key", method, &[target]);
    Ok(())
}

pub fn fair(runner: &mut Runner) -> Result<()> {
    let rivals: [Rival; 3] = [
        (BRIE, |limits| Box::new(Fair::<BrieMap>::new(limits.size))),
        (ABSL, |limits| Box::new(Fair::<AbslMap>::new(limits.size))),
        (BTREE_MAP, |limits| {
            Box::new(Fair::<StdMap>::new(limits.size))
        }),
    ];
    grid(runner, &FAIR, &SIZES, &rivals)?;
    let method = "ns per call, under overload with both fair flags. Each rival is one tree for each tenant, \
                  under two indexed heaps of tenants.";
    runner.report(
        "Fair sharing",
        method,
        &[Target::against(Against::WholeJob).mean(2.0).each(1.2)],
    );
    Ok(())
}
