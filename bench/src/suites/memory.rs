//! Bytes held, as `malloc` counts them: its own overhead and a container's spare room included.

use anyhow::Result;

use crate::inputs::plain::script;
use crate::inputs::{rising, rng};
use crate::isolate::isolated;
use crate::jobs::features::{Call, Feature, Limits, Verb};
use crate::jobs::plain::{Burst, Player, Script, Shape};
use crate::library::{Api, Sbpq};
use crate::report::{grouped, print_table, verdict};
use crate::rivals::bounded::Bounded;
use crate::rivals::textbook::TwoHeaps;
use crate::rivals::{Ends, PLAIN};
use crate::runner::Runner;

const MILLION: usize = 1_000_000;

fn in_use() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let counters = unsafe { libc::mallinfo2() };
    counters.uordblks + counters.hblkhd
}

/// The bytes that `work` leaves allocated.
fn left_by(work: impl FnOnce()) -> Result<usize> {
    isolated(|| {
        let before = in_use();
        work();
        in_use() - before
    })
}

fn leak<T>(queue: T) {
    std::mem::forget(std::hint::black_box(queue));
}

/// A rival's box holds the rival itself, but around the library's handle it would be an extra.
fn play_and_leak_library(api: &'static Api, capacity: usize, script: &Script) {
    let mut queue = Sbpq::new(api, capacity);
    queue.play(script);
    leak(queue);
}

fn play_and_leak(mut queue: Box<dyn Player>, script: &Script) {
    queue.play(script);
    leak(queue);
}

pub fn run(runner: &Runner) -> Result<()> {
    let api = runner.builds[0];
    println!("## Memory\n\nBytes as `malloc` counts them, with its overhead.\n");
    full_queues(api)?;
    tenants(api)?;
    dead_nodes(api)
}

fn full_queues(api: &'static Api) -> Result<()> {
    const SMALL_QUEUES: usize = 1000;
    let mut rng = rng();
    let [large, small] = [MILLION, 16].map(|size| script(Shape::Pushes, size, || rng.u64(..)));
    let measure = |fill: &dyn Fn(usize, &Script)| -> Result<_> {
        let per_entry = left_by(|| fill(MILLION, &large))? as f64 / MILLION as f64;
        let small = left_by(|| (0..SMALL_QUEUES).for_each(|_| fill(16, &small)))?;
        Ok((per_entry, small / SMALL_QUEUES))
    };
    let row = |name: &str, (per_entry, small)| {
        vec![name.into(), format!("{per_entry:.1}"), grouped(small)]
    };

    let (per_entry, small) = measure(&|size, script| play_and_leak_library(api, size, script))?;
    let mut rows = vec![row("sbpq", (per_entry, small))];
    for rival in PLAIN.iter().filter(|rival| rival.ends == Ends::Both) {
        rows.push(row(
            rival.name,
            measure(&|size, script| play_and_leak((rival.make)(size), script))?,
        ));
    }
    print_table(
        &[
            "Queue",
            &format!("Per entry, {} random ones", grouped(MILLION)),
            "A queue of 16",
        ],
        &rows,
    );
    println!(
        "- Per entry: {per_entry:.1} (target at most 40: {})",
        verdict(per_entry <= 40.0)
    );
    println!(
        "- A queue of 16: {} (target at most 2,560: {})\n",
        grouped(small),
        verdict(small <= 2560)
    );
    Ok(())
}

fn tenants(api: &'static Api) -> Result<()> {
    let (mut rng, mut rows, mut most) = (rng(), Vec::new(), 0);
    for size in [1000, 30_000, MILLION] {
        let push = |operand| Call {
            priority: rng.u64(..),
            operand,
            verb: Verb::Push,
        };
        let calls: Vec<_> = (1..=size as u32).map(push).collect();
        let mut row = vec![grouped(size)];
        for feature in [Feature::QuotaRefuses, Feature::QuotaEvicts] {
            let held = left_by(|| {
                let mut queue = Sbpq::replayer(
                    api,
                    Limits {
                        feature,
                        size,
                        limit: 10,
                    },
                );
                queue.replay(&calls);
                leak(queue);
            })?;
            most = most.max(held / size);
            row.push(grouped(held / size));
        }
        rows.push(row);
    }
    print_table(
        &[
            "Tenants with one entry",
            "Each, if quotas refuse",
            "Each, if quotas replace",
        ],
        &rows,
    );
    println!(
        "- A tenant and its entry: at most {most} (target under 256: {})\n",
        verdict(most < 256)
    );
    Ok(())
}

fn dead_nodes(api: &'static Api) -> Result<()> {
    const CAPACITY: usize = 100;
    let ever_better = (0..MILLION as u64).rev().collect();
    let pairs = vec![Burst { pushes: 1, pops: 1 }; MILLION];
    let scripts = [
        (
            "ever better",
            Script {
                shape: Shape::Pushes,
                priorities: ever_better,
                ..Script::default()
            },
        ),
        (
            "each popped at once",
            Script {
                priorities: (0..MILLION as u64).collect(),
                bursts: pairs,
                ..Script::default()
            },
        ),
        (
            "overload",
            script(Shape::Overload, MILLION, rising(CAPACITY)),
        ),
    ];
    let mut rows = Vec::new();
    for (name, script) in &scripts {
        let baseline = || Box::new(Bounded::<TwoHeaps>::new(CAPACITY));
        let mut queue = baseline();
        queue.play(script);
        let heaps = &queue.entries.order;
        let figures = [
            left_by(|| play_and_leak_library(api, CAPACITY, script))?,
            left_by(|| play_and_leak(baseline(), script))?,
            heaps.nodes(),
            heaps.dead_nodes,
            heaps.clean_ups,
        ];
        rows.push(
            [name.to_string()]
                .into_iter()
                .chain(figures.map(grouped))
                .collect(),
        );
    }
    println!(
        "After {} pushes to a queue of capacity {CAPACITY}:\n",
        grouped(MILLION)
    );
    print_table(
        &[
            "Pushes",
            "sbpq, bytes",
            "Two heaps, bytes",
            "Nodes",
            "Dead nodes",
            "Clean-ups",
        ],
        &rows,
    );
    Ok(())
}
