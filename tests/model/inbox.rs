//! Every call, made while the order has work pending, with each of its allocations failing in turn.
//!
//! Pushes to the middle wait in an inbox, and cancels leave thin buckets to be merged. The call that
//! catches up on this may want memory, though it may be a pop or a cancel, which cannot fail.

use crate::common::dice::Dice;
use crate::common::driver::Reach;
use crate::common::heap::Faults;
use crate::common::keys::{Keys, Shape};
use crate::common::op::Op;
use crate::common::phase::{Aim, Kind, Profile, Weights};
use crate::common::trace::{Plan, Trace};
use crate::runner::seeds;

/// Those whose pushes mostly land between the two ends.
const SHAPES: [Shape; 4] = [
    Shape::Uniform32,
    Shape::Converging,
    Shape::Clusters,
    Shape::Levels,
];
const INBOX: usize = 64;

/// Brings the queue back to about its size, leaves it no spare memory, and then gives it work.
fn stir(trace: &Trace, size: usize, dice: &mut Dice) {
    let driver = &trace.driver;
    driver.heap.faults.set(Faults::None);
    driver.apply(Op::SetCapacity(usize::MAX));
    driver.apply(Op::SetMaxWeight(u64::MAX));
    driver.apply(Op::SetDefaultQuota(usize::MAX));
    driver.apply(Op::SetDefaultWeightQuota(u64::MAX));
    let len = driver.with_model(|model| model.entries.len());
    (len..size).for_each(|_| trace.make(Kind::Push));
    (size..len).for_each(|_| trace.make(dice.pick(&[Kind::Pop, Kind::PopWorst])));
    driver.apply(Op::Trim);
    (0..dice.pick(&[1, 9, INBOX - 1, INBOX, INBOX + 1])).for_each(|_| trace.make(Kind::Push));
    (0..dice.pick(&[0, 1, 5, 33])).for_each(|_| trace.make(Kind::Cancel));
    if dice.one_in(2) {
        let len = driver.with_model(|model| model.entries.len());
        driver.apply(Op::SetCapacity(len));
    }
}

fn starve_every_call(seed: u64, profile: Profile, size: usize) -> Reach {
    let mut dice = Dice::seeded(seed);
    let mut plan = Plan::draw(&mut dice, profile, size);
    (plan.setup.hooks, plan.faults, plan.reenters) = (true, Faults::None, false);
    println!("{plan:?}");
    let trace = Trace::start(plan, Dice::seeded(!seed));
    {
        let phase = &mut trace.generator().phase;
        phase.keys = Keys::new(dice.pick(&SHAPES), &mut dice);
        (phase.aim, phase.own_sequences) = (Aim::Anywhere, 0);
        if profile != Profile::Plain {
            phase.ids = 4;
        }
        if matches!(phase.weights, Weights::Huge) {
            phase.weights = Weights::Skewed;
        }
    }
    let heap = &trace.driver.heap;
    let mut kinds = [profile.everyday(), profile.upheavals()].concat();
    kinds.dedup();
    for kind in kinds {
        for spared in 0.. {
            stir(&trace, size, &mut dice);
            let failures = heap.failures.get();
            heap.fail_after(spared, dice.pick(&[1, u64::MAX]));
            // A call that takes from an end reaches the pending work only once the run there is spent.
            let is_pop = matches!(kind, Kind::Pop | Kind::PopWorst | Kind::PopWait);
            (0..if is_pop { INBOX + 2 } else { 2 }).for_each(|_| trace.make(kind));
            if heap.failures.get() == failures || spared == 8 {
                break;
            }
        }
    }
    stir(&trace, size, &mut dice);
    heap.fail_after(0, u64::MAX);
    while trace.driver.with_model(|model| !model.entries.is_empty()) {
        trace.make(dice.pick(&[Kind::PopMany, Kind::PopWorst, Kind::Cancel]));
    }
    trace.finish()
}

fn starve(sizes: &[usize], count: u64) {
    let mut all = Reach::default();
    for seed in seeds(count) {
        let profile = [Profile::Ids, Profile::Full, Profile::Plain][seed as usize % 3];
        all.add(starve_every_call(
            seed,
            profile,
            sizes[seed as usize % sizes.len()],
        ));
    }
    println!("reached {all:?}");
    assert!(all.failed_allocations > 0);
}

on_every_level! {
    fn calls_starve_as_the_tree_begins() { starve(&[60, 64, 100, 127, 130, 192, 256, 300], 24) }
    fn calls_starve_in_a_deep_tree() { starve(&[2_500, 5_000], 3) }
}
