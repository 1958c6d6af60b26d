//! Random traces at every size, for each part of the API that has a path of its own.

use sbpq::capi::*;

use crate::common::column::Format;
use crate::common::dice::Dice;
use crate::common::driver::Reach;
use crate::common::keys::{Keys, Shape};
use crate::common::op::{Op, Setup};
use crate::common::phase::{GROW, Profile, THIN, Tenants, Weights};
use crate::common::trace::{Plan, Trace};
use crate::runner::{runs_every_seed, seeds};

const TINY: &[usize] = &[0, 1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33];
const SMALL: &[usize] = &[48, 63, 64, 65, 100, 127, 128, 129, 200, 256, 400];
const MEDIUM: &[usize] = &[700, 1_500, 4_096];
const LARGE: &[usize] = &[20_000, 45_000];

/// Runs phases of all kinds, and fills the queue again whenever they have left it low.
pub fn wander(plan: Plan, dice: Dice, steps: usize) -> Reach {
    println!("{plan:?}");
    let trace = Trace::start(plan, dice);
    let mut done = 0;
    while done < steps {
        trace.turn();
        let len = trace.driver.with_model(|model| model.entries.len());
        let mut generator = trace.generator();
        let mut length = 1 + generator.dice.below((plan.size + 30).min(steps / 6));
        if len < plan.size / 2 && (done == 0 || generator.dice.one_in(2)) {
            (generator.phase.motion, generator.phase.calm) = (GROW, 250);
            length = plan.size - len;
        }
        generator.may_close = done > steps / 8 * 7;
        drop(generator);
        trace.run(length);
        done += length;
    }
    trace.finish()
}

/// Runs `count` traces of `steps` calls, and checks that they met `statuses` and filled a queue.
fn explore(
    profile: Profile,
    sizes: &[usize],
    count: u64,
    steps: usize,
    statuses: &[Status],
) -> Reach {
    let mut all = Reach::default();
    for seed in seeds(count) {
        let size = sizes[seed as usize % sizes.len()];
        let mut dice = Dice::seeded(seed ^ (steps as u64 + profile as u64) << 32);
        let mut plan = Plan::draw(&mut dice, profile, size);
        if profile == Profile::Full {
            // The numbers of sizes are odd, so in the end each size meets each combination.
            plan.setup.combine(seed);
        }
        all.add(wander(plan, dice, steps));
    }
    println!("reached {all:?}");
    if runs_every_seed() {
        assert!(all.peak_len >= *sizes.last().unwrap() as u64 / 2, "{all:?}");
        let missing = statuses.iter().find(|one| !all.statuses.contains(one));
        assert_eq!(missing, None, "a status never came up");
    }
    all
}

const PLAIN_STATUSES: &[Status] = &[SBPQ_OK, SBPQ_FULL, SBPQ_EMPTY];
const ID_STATUSES: &[Status] = &[SBPQ_FULL, SBPQ_NOT_FOUND, SBPQ_DUPLICATE];
const OTHER_STATUSES: &[Status] = &[
    SBPQ_OVER_QUOTA,
    SBPQ_TIMEOUT,
    SBPQ_CLOSED,
    SBPQ_INVALID_ARGUMENT,
    SBPQ_NO_MEMORY,
    SBPQ_BUSY,
];

const NEWER_STATUSES: &[Status] = &[
    SBPQ_EXPIRED,
    SBPQ_TOO_HEAVY,
    SBPQ_OVER_QUOTA,
    SBPQ_NO_MEMORY,
];

/// Traces with every feature, under every combination of flags, which drop for every reason.
fn explore_fully(sizes: &[usize], traces_of_each: u64, steps: usize) {
    let count = traces_of_each * Setup::COMBINATIONS;
    let reach = explore(Profile::Full, sizes, count, steps, NEWER_STATUSES);
    let all = SBPQ_DROP_EVICTED..=SBPQ_DROP_REPLACED;
    assert!(!runs_every_seed() || reach.reasons.into_iter().eq(all));
}

/// Top-k: batches far longer than the queue, and than one turn at its lock.
fn keep_the_best(seed: u64, shape: Shape, format: Option<Format>, length: usize) {
    let mut dice = Dice::seeded(seed);
    let mut keys = Keys::new(shape, &mut dice);
    keys.format = format.unwrap_or(keys.format);
    let size = dice.pick(&[0, 1, 16, 64, 100, 1_000]);
    let mut plan = Plan::draw(&mut dice, Profile::Plain, size);
    (plan.setup.capacity, plan.setup.thread_safe) = (size, dice.one_in(2));
    let trace = Trace::start(plan, dice);
    trace.generator().phase.keys = keys;
    // Untyped items leave a threshold that no number of the type may stand for.
    for (length, is_typed) in [(length, seed % 5 < 2), (length + seed as usize, true)] {
        let batch = |model: &_| {
            trace
                .generator()
                .push_many(model, length, is_typed && format.is_some())
        };
        trace.driver.apply(trace.driver.with_model(batch));
        trace.run(20);
    }
    trace.finish();
}

on_every_level! {
    fn plain_tiny() { explore(Profile::Plain, TINY, 96, 600, PLAIN_STATUSES); }
    fn plain_small() { explore(Profile::Plain, SMALL, 66, 3_000, PLAIN_STATUSES); }
    fn plain_medium() { explore(Profile::Plain, MEDIUM, 12, 20_000, PLAIN_STATUSES); }
    fn plain_large() { explore(Profile::Plain, LARGE, 2, 150_000, &[]); }

    fn ids_tiny() { explore(Profile::Ids, TINY, 60, 600, ID_STATUSES); }
    fn ids_small() { explore(Profile::Ids, SMALL, 44, 3_000, ID_STATUSES); }
    fn ids_medium() { explore(Profile::Ids, MEDIUM, 9, 20_000, ID_STATUSES); }
    fn ids_large() { explore(Profile::Ids, LARGE, 2, 120_000, &[]); }

    fn mixed_tiny() { explore(Profile::Mixed, TINY, 104, 600, OTHER_STATUSES); }
    fn mixed_small() { explore(Profile::Mixed, SMALL, 33, 3_000, OTHER_STATUSES); }
    fn mixed_medium() { explore(Profile::Mixed, MEDIUM, 6, 20_000, &[]); }
    fn mixed_large() { explore(Profile::Mixed, &LARGE[..1], 2, 80_000, &[]); }

    fn full_tiny() { explore_fully(TINY, 7, 600) }
    fn full_small() { explore_fully(SMALL, 2, 2_500) }
    fn full_medium() { explore(Profile::Full, MEDIUM, 8, 15_000, &[]); }
    fn full_large() { explore(Profile::Full, &LARGE[..1], 2, 60_000, &[]); }

    fn long_batches_keep_the_best() {
        for seed in seeds(Shape::ALL.len() as u64) {
            keep_the_best(seed, Shape::ALL[seed as usize % Shape::ALL.len()], None, 4_096);
        }
    }

    fn typed_batches_keep_the_best() {
        use Shape::*;
        const SHAPES: [Shape; 7] = [Typed, Typed, Typed, Uniform64, Floats, AtEnds, Edges];
        for seed in seeds((SHAPES.len() * Format::COUNT) as u64) {
            let (shape, format) = (SHAPES[seed as usize % SHAPES.len()], Format::numbered(seed as usize));
            keep_the_best(seed, shape, Some(format), if seed % 11 == 0 { 4_096 } else { 700 });
        }
    }

    /// The queue may remember what parts of it weigh, so other calls come between heavy pushes.
    fn heavy_pushes_are_weighed_exactly() {
        use crate::common::phase::Kind::{Cancel, Pop, PopWorst, Push, RemoveIf, Replace, Reprioritize, Trim};
        for seed in seeds(6) {
            let (mut dice, size) = (Dice::seeded(seed), [300, 1_200][seed as usize % 2]);
            let mut plan = Plan::draw(&mut dice, Profile::Mixed, size);
            (plan.setup.capacity, plan.reenters) = (usize::MAX, false);
            let trace = Trace::start(plan, Dice::seeded(!seed));
            let mut generator = trace.generator();
            (generator.phase.weights, generator.phase.ids) = (Weights::Small, 3);
            generator.phase.motion = &[Push, Push, Push, Cancel, Reprioritize, Replace, Pop, PopWorst];
            generator.phase.calm = usize::MAX;
            drop(generator);
            trace.driver.apply(Op::SetMaxWeight(3 * size as u64));
            for round in 1..=120 {
                let len = trace.driver.with_model(|model| model.entries.len());
                (len..size).for_each(|_| trace.make(Push));
                trace.run(dice.skewed(100));
                if dice.one_in(20) {
                    trace.make(dice.pick(&[RemoveIf, Trim]));
                }
                let heavy = |model: &_| trace.generator().heavy_push(model, round % 12 != 0);
                if trace.driver.apply(Op::Push(trace.driver.with_model(heavy))) == SBPQ_OK {
                    // It is now the worst, and would leave no room for the others.
                    trace.make(PopWorst);
                }
            }
            trace.finish();
        }
    }

    /// Far more tenants come and go than stay known, and some come back.
    fn idle_tenants_are_forgotten_in_time() {
        use crate::common::phase::Kind::{Pop, Push, Replace, SetQuota, SetShare, Tick};
        for seed in seeds(4) {
            let mut dice = Dice::seeded(seed);
            let mut plan = Plan::draw(&mut dice, Profile::Full, 24);
            plan.setup.combine(seed);
            (plan.setup.capacity, plan.reenters) = (24, false);
            let trace = Trace::start(plan, dice);
            for tenants in [Tenants::OneOff, Tenants::UpTo(20_000)] {
                let mut generator = trace.generator();
                (generator.phase.tenants, generator.phase.calm) = (tenants, usize::MAX);
                generator.phase.motion = &[Push, Push, Push, Push, Push, Replace, Pop, Tick];
                drop(generator);
                for _ in 0..100 {
                    trace.run(90);
                    trace.make([SetShare, SetQuota][seed as usize % 2]);
                }
            }
            assert!(trace.driver.with_model(|model| model.tenants.is_in_doubt()));
            trace.finish();
        }
    }

    /// Leaves nothing to chance: each shape of keys fills a tree, overloads it and empties it.
    fn every_shape_fills_and_drains() {
        use crate::common::phase::Kind::{Pop, PopWorst};
        const SIZE: usize = 1_500;
        for seed in seeds(3 * Shape::ALL.len() as u64) {
            let shape = Shape::ALL[seed as usize % Shape::ALL.len()];
            let drains = [(Profile::Plain, &[Pop][..]), (Profile::Plain, &[PopWorst]), (Profile::Ids, THIN)];
            let (profile, drain) = drains[seed as usize % drains.len()];
            let mut dice = Dice::seeded(seed);
            let keys = Keys::new(shape, &mut dice);
            let mut plan = Plan::draw(&mut dice, profile, SIZE);
            (plan.reenters, plan.faults) = (false, Default::default());
            let trace = Trace::start(plan, dice);
            trace.generator().phase.keys = keys;
            trace.generator().phase.calm = usize::MAX;
            if profile == Profile::Ids {
                trace.generator().phase.ids = 4;
                trace.generator().phase.own_sequences = 0;
            }
            for (motion, steps) in [(GROW, SIZE * 4 / 3), (drain, SIZE * 8 / 5)] {
                trace.generator().phase.motion = motion;
                trace.run(steps);
            }
            assert_eq!(trace.driver.with_model(|model| model.entries.len()), 0);
            assert!(trace.finish().peak_len >= SIZE as u64);
        }
    }
}
