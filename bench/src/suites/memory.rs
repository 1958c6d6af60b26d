//! Bytes held from `malloc` or mapped directly, with its overhead and a container's spare room.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use anyhow::Result;

use crate::inputs::plain::script;
use crate::inputs::{rising, rng};
use crate::isolate::isolated;
use crate::jobs::features::{ById, Call, Feature, Limits, Replayer, Verb};
use crate::jobs::plain::{Burst, Player, Script, Shape};
use crate::library::{Api, Sbpq};
use crate::page::{Page, grouped, three_digits};
use crate::rivals::bounded::Bounded;
use crate::rivals::indexed::Indexed;
use crate::rivals::textbook::TwoHeaps;
use crate::rivals::{Ends, PLAIN};
use crate::runner::Runner;

const MILLION: usize = 1_000_000;

fn in_use() -> usize {
    // Read onto the stack, so as to leave the heap as it is.
    let mut status = [0; 4096];
    let length = File::open("/proc/self/status").and_then(|mut file| file.read(&mut status));
    let status = String::from_utf8_lossy(&status[..length.expect("Linux")]);
    let field = status
        .split_whitespace()
        .skip_while(|&word| word != "VmData:")
        .nth(1);
    let mapped = 1024
        * field
            .and_then(|field| field.parse::<usize>().ok())
            .expect("VmData in KiB");
    // SAFETY: it only reads the allocator's counters.
    let counters = unsafe { libc::mallinfo2() };
    mapped - counters.arena + counters.uordblks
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

pub fn run(runner: &mut Runner) -> Result<()> {
    let api = runner.builds[0];
    runner.introduce(
        "Memory",
        "Bytes from `malloc`, with its overhead, and bytes mapped directly.",
    );
    full_queues(api, &mut runner.page)?;
    ids(api, &mut runner.page)?;
    tenants(api, &mut runner.page)?;
    dead_nodes(api, &mut runner.page)
}

fn at_most(page: &mut Page, measure: &str, bytes: f64, most: usize) {
    let target = format!("at most {}", grouped(most));
    page.verdict(
        measure,
        &three_digits(bytes),
        &target,
        Some(bytes <= most as f64),
    );
}

/// The bytes of a queue after a push of a random priority with each of these operands.
fn after_pushes(make: impl FnOnce() -> Box<dyn Replayer>, operands: Range<usize>) -> Result<usize> {
    let mut rng = rng();
    let push = |operand| Call {
        priority: rng.u64(..),
        operand: operand as u32,
        verb: Verb::Push,
    };
    let calls: Vec<_> = operands.map(push).collect();
    left_by(|| {
        let mut queue = make();
        queue.replay(&calls);
        leak(queue);
    })
}

fn ids(api: &'static Api, page: &mut Page) -> Result<()> {
    let (mut rows, mut library) = (Vec::new(), 0.0);
    for size in [1000, 30_000, MILLION] {
        let limits = Limits {
            feature: Feature::Ids,
            size,
            limit: 0,
        };
        // The table in which the caller keeps the ids is not the queue's.
        let per_entry = |make: &dyn Fn() -> Box<dyn Replayer>, id_bytes: usize| {
            anyhow::Ok(after_pushes(make, 0..size)? as f64 / size as f64 - id_bytes as f64)
        };
        library = per_entry(&|| Sbpq::replayer(api, limits), size_of::<u64>())?;
        let heap = per_entry(
            &|| Box::new(ById::new(Indexed::<u64>::default(), size)),
            size_of::<u32>(),
        )?;
        rows.push(vec![
            grouped(size),
            three_digits(library),
            three_digits(heap),
        ]);
    }
    page.table(
        &["Entries with an id", "Each, sbpq", "Each, indexed heap"],
        &rows,
    );
    at_most(
        page,
        "Bytes for each of a million entries with an id",
        library,
        80,
    );
    Ok(())
}

fn full_queues(api: &'static Api, page: &mut Page) -> Result<()> {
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
    page.table(
        &[
            "Queue",
            &format!("Per entry, {} random ones", grouped(MILLION)),
            "A queue of 16",
        ],
        &rows,
    );
    at_most(
        page,
        "Bytes for each of a million plain entries",
        per_entry,
        40,
    );
    at_most(page, "Bytes for a queue of 16", small as f64, 2560);
    Ok(())
}

fn tenants(api: &'static Api, page: &mut Page) -> Result<()> {
    let (mut rows, mut most) = (Vec::new(), 0);
    for size in [1000, 30_000, MILLION] {
        let mut row = vec![grouped(size)];
        for feature in [Feature::QuotaRefuses, Feature::QuotaEvicts] {
            let limits = Limits {
                feature,
                size,
                limit: 10,
            };
            let held = after_pushes(|| Sbpq::replayer(api, limits), 1..size + 1)?;
            most = most.max(held / size);
            row.push(grouped(held / size));
        }
        rows.push(row);
    }
    page.table(
        &[
            "Tenants with one entry",
            "Each, if quotas refuse",
            "Each, if quotas replace",
        ],
        &rows,
    );
    at_most(
        page,
        "Most bytes for a tenant and its entry",
        most as f64,
        255,
    );
    Ok(())
}

fn dead_nodes(api: &'static Api, page: &mut Page) -> Result<()> {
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
    page.paragraph(&format!(
        "After {} pushes to a queue of capacity {CAPACITY}:",
        grouped(MILLION)
    ));
    page.table(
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
