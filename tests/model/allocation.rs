//! Fails each allocation of a trace in turn. The driver audits the whole queue after every call
//! that met a failure, and counts every payload and byte back at the end.

use sbpq::capi::SBPQ_NO_MEMORY;

use crate::common::dice::Dice;
use crate::common::heap::Faults;
use crate::common::phase::Profile;
use crate::common::trace::Plan;
use crate::runner::seeds;
use crate::traces::wander;

/// Makes `count` allocations in a row fail, starting at each in turn.
fn fail_in_turn(profile: Profile, size: usize, traces: u64, count: u64) {
    let (mut failed, mut reported) = (0, 0);
    for seed in seeds(traces) {
        for first in 0.. {
            let mut dice = Dice::seeded(seed ^ count << 32);
            let mut plan = Plan::draw(&mut dice, profile, size);
            (plan.setup.hooks, plan.faults) = (true, Faults::Span { first, count });
            match profile {
                Profile::Full => plan.setup.combine(seed + count),
                _ => plan.setup.quota_evicts = profile == Profile::Mixed && seed % 2 == 0,
            }
            let reach = wander(plan, dice, 300 + 3 * size);
            if reach.failed_allocations == 0 {
                break;
            }
            failed += 1;
            reported += u64::from(reach.statuses.contains(&SBPQ_NO_MEMORY));
        }
    }
    println!("reached {failed} points of failure, {reported} of them with SBPQ_NO_MEMORY");
    assert!(reported > 0);
}

on_every_level! {
    fn each_allocation_of_a_mixed_trace_fails() { fail_in_turn(Profile::Mixed, 150, 2, 1) }
    fn each_allocation_of_a_full_trace_fails() { fail_in_turn(Profile::Full, 150, 5, 1) }
    fn memory_runs_out_at_each_point_of_a_full_trace() { fail_in_turn(Profile::Full, 100, 4, 40) }
    fn each_allocation_of_a_plain_tree_fails() { fail_in_turn(Profile::Plain, 1_500, 2, 1) }
    fn each_allocation_of_a_tree_with_ids_fails() { fail_in_turn(Profile::Ids, 1_200, 1, 1) }
}
