//! Ids, tenants and weights, beside the same job built on each rival.

use anyhow::Result;

use crate::inputs::features::{Replay, WORKLOADS};
use crate::jobs::features::{ById, Feature, Limits, Replayer};
use crate::library::Sbpq;
use crate::race::{Contestant, Trial};
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::features::{IndexedHeap, on_trees};
use crate::rivals::trees::{Brie, KeyedBrie, StdTree};
use crate::rivals::{ABSL, BRIE, BTREE_MAP, MULTIMAP, cpp};
use crate::runner::Runner;

pub const TARGET: Target = Target {
    against: Against::All,
    mean: Some(2.0),
    each: Some(1.3),
};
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
const INDEXED_HEAP: Rival = ("priority-queue", |limits| {
    Box::new(ById::new(IndexedHeap::default(), limits.size))
});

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

pub fn run(runner: &mut Runner) -> Result<()> {
    for (workload, replay) in WORKLOADS {
        for size in SIZES
            .into_iter()
            .filter(|&size| runner.options.selects(workload, size))
        {
            let replay = &replay(size);
            let heap = (replay.limits.feature == Feature::Ids).then_some(INDEXED_HEAP);
            let rivals = TREES.into_iter().chain(heap);
            let rivals = rivals.map(|(name, make)| {
                Contestant::new(name, Role::WholeJob, move || trial(make, replay))
            });
            runner.cell(
                (workload, size),
                |api| trial(|limits| Sbpq::replayer(api, limits), replay),
                rivals.collect(),
            )?;
        }
    }
    runner.report(
        "Ids, tenants and weights",
        "ns per call. For Dijkstra the size is the graph's.",
        &[TARGET],
    );
    Ok(())
}
