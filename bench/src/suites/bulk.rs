//! Calls on many entries, beside absl.

use anyhow::Result;

use crate::inputs::{STRETCH, draw, rng};
use crate::jobs::Checksum;
use crate::jobs::bulk::{Bulk, Operation};
use crate::library::{Api, Sbpq};
use crate::page::grouped;
use crate::race::{Contestant, Trial};
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::{ABSL, cpp};
use crate::runner::Runner;

const SIZES: [usize; 3] = [256, 16_384, 1 << 20];
const OPERATIONS: [(&str, Operation); 5] = [
    ("pop_many", Operation::PopMany),
    ("list", Operation::List),
    ("remove_if", Operation::RemoveIf),
    ("clear", Operation::Clear),
    ("set_capacity", Operation::SetCapacity),
];

fn full_queue(api: &'static Api, priorities: &[u64]) -> Sbpq {
    let queue = Sbpq::new(api, priorities.len());
    queue.push_array(
        priorities,
        &(0..priorities.len() as u64).collect::<Vec<_>>(),
    );
    queue
}

/// Small queues are timed a few at a time, to hide the clock's own cost.
fn trial(
    operation: Operation,
    size: usize,
    priorities: &[u64],
    make: impl Fn(&[u64]) -> Box<dyn Bulk>,
) -> Trial {
    let apply = |operation: Operation, queues: &mut [Box<dyn Bulk>]| {
        queues.iter_mut().fold(Checksum::default(), |sum, queue| {
            sum.then(operation.apply(&mut **queue, size))
        })
    };
    let mut total = Trial {
        nanoseconds: 0.0,
        checksum: Checksum::default(),
    };
    let entries = operation.entries(priorities.len());
    for group in priorities.chunks(size.max(16_384)) {
        let mut queues: Vec<_> = group.chunks(size).map(&make).collect();
        let part = Trial::time(entries, || apply(operation, &mut queues));
        total = total
            .and(part.checksum)
            .and(apply(Operation::PopMany, &mut queues));
        total.nanoseconds += part.nanoseconds;
    }
    total
}

pub fn run(runner: &mut Runner) -> Result<()> {
    for (workload, operation) in OPERATIONS {
        for size in runner.options.sizes_of(workload, &SIZES) {
            let mut rng = rng();
            let priorities = &draw(size.max(STRETCH), || rng.u64(..));
            let absl = Contestant::new(ABSL, Role::WholeJob, || {
                trial(operation, size, priorities, cpp::absl_bulk)
            });
            let library = |api| {
                trial(operation, size, priorities, |priorities| {
                    Box::new(full_queue(api, priorities))
                })
            };
            runner.cell((workload, size), library, vec![absl])?;
        }
    }
    let method = "ns per entry. `pop_many` and `list` go through the queue in pages of 256; `remove_if` \
                  removes half, and `set_capacity` evicts half.";
    let against_absl = Target::against(Against::WholeJob);
    runner.report("Bulk calls", method, &[against_absl]);
    for (workload, least) in [
        ("pop_many", 1.2),
        ("set_capacity", 1.2),
        ("remove_if", 1.2),
        ("list", 0.7),
        ("clear", 1.0),
    ] {
        runner.judge(
            workload,
            |cell| cell.workload == workload,
            against_absl.each(least),
        );
    }
    let paging: Vec<_> = runner
        .cells
        .iter()
        .filter(|cell| cell.workload == "list")
        .collect();
    if let [.., small, large] = paging[..] {
        // Halfway, on a log scale, between linear (1) and quadratic (the ratio of the sizes).
        let limit = (large.size as f64 / small.size as f64).sqrt();
        let growth = large.time() / small.time();
        runner.page.verdict(
            &format!(
                "An entry of list at {}, over one at {}",
                grouped(large.size),
                grouped(small.size)
            ),
            &format!("{growth:.2}x"),
            &format!("under {limit:.0}x"),
            Some(growth < limit),
        );
    }
    Ok(())
}
