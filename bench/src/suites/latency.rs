//! The time of single calls, from the typical one to the slowest.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::inputs::{MIDDLE, draw, falling, uniform};
use crate::isolate::isolated;
use crate::jobs::Checksum;
use crate::jobs::plain::Player;
use crate::library::Sbpq;
use crate::page::grouped;
use crate::race::quantile;
use crate::rivals::{ABSL, BRIE, MIN_MAX, PLAIN, TWO_HEAPS};
use crate::runner::Runner;

/// Only the first touches new memory.
const PHASES: [&str; 4] = [
    "push, filling",
    "push, evicting",
    "pop, draining",
    "push, refilling",
];
const RIVALS: [&str; 4] = [BRIE, ABSL, MIN_MAX, TWO_HEAPS];
const QUANTILES: [(&str, f64); 4] = [
    ("p50", 0.5),
    ("p99", 0.99),
    ("p99.99", 0.9999),
    ("slowest", 1.0),
];

type Spread = [f64; QUANTILES.len()];

/// Each reading of the clock ends one call and starts the next.
fn spread(calls: usize, mut call: impl FnMut(usize)) -> Spread {
    // Not zeros, which would be paged in between the calls.
    let mut times = vec![f64::NAN; calls];
    let mut last = Instant::now();
    for (index, time) in times.iter_mut().enumerate() {
        call(index);
        let now = Instant::now();
        *time = (now - std::mem::replace(&mut last, now)).as_nanos() as f64;
    }
    QUANTILES.map(|(_, fraction)| quantile(&mut times, fraction))
}

fn trial(queue: &mut dyn Player, priorities: &[u64]) -> ([Spread; PHASES.len()], Checksum) {
    let (size, mut sum) = (priorities.len() / 2, Checksum::default());
    let mut push =
        |index: usize| sum.outcomes += u64::from(queue.push_one(priorities[index], index as u64));
    let (filling, evicting) = (
        spread(size, &mut push),
        spread(size, |index| push(size + index)),
    );
    let draining = spread(size, |_| sum.add(queue.pop_one().unwrap_or_default()));
    let refilling = spread(size, |index| {
        sum.outcomes += u64::from(queue.push_one(priorities[index], index as u64));
    });
    ([filling, evicting, draining, refilling], sum)
}

/// Keeps the least of each figure over the trials: an interrupt does not strike the same way twice.
fn best_of(
    trials: usize,
    make: impl Fn() -> Box<dyn Player>,
    priorities: &[u64],
) -> Result<([Spread; PHASES.len()], Checksum)> {
    let run = || isolated(|| trial(&mut *make(), priorities));
    let (mut least, checksum) = run()?;
    for _ in 1..trials {
        let (spreads, _) = run()?;
        for (least, &figure) in least
            .as_flattened_mut()
            .iter_mut()
            .zip(spreads.as_flattened())
        {
            *least = least.min(figure);
        }
    }
    Ok((least, checksum))
}

fn priorities(size: usize) -> Vec<u64> {
    let mut uniform = uniform();
    [draw(size, || MIDDLE + uniform()), draw(size, falling(size))].concat()
}

pub fn run(runner: &mut Runner) -> Result<()> {
    let (options, api) = (runner.options, runner.builds[0]);
    let size = options.largest(1 << 20);
    let trials = runner.repeats().unwrap_or(2);
    let library = |size, input: &[u64]| best_of(trials, || Box::new(Sbpq::new(api, size)), input);

    let input = priorities(size);
    let (spreads, expected) = library(size, &input)?;
    let mut entrants = vec![("sbpq", size, spreads)];
    if !options.quick {
        for rival in PLAIN.iter().filter(|rival| RIVALS.contains(&rival.name)) {
            let (spreads, checksum) = best_of(trials, || (rival.make)(size), &input)?;
            ensure!(
                checksum == expected,
                "latency: sbpq and {} gave different answers",
                rival.name
            );
            entrants.push((rival.name, size, spreads));
        }
    }
    entrants.insert(
        1,
        (
            "sbpq",
            4 * size,
            library(4 * size, &priorities(4 * size))?.0,
        ),
    );

    let mut rows = Vec::new();
    for (index, phase) in PHASES.into_iter().enumerate() {
        for &(name, size, spreads) in &entrants {
            let labels = [phase.into(), name.into(), grouped(size)];
            rows.push(
                labels
                    .into_iter()
                    .chain(spreads[index].map(|time| grouped(time as usize)))
                    .collect(),
            );
        }
    }
    let method = format!(
        "ns for one call, with a reading of the clock (about {} ns). Filling includes page faults. The \
         larger queue shows whether the slowest call grows with the size.",
        spread(size, |_| ())[0]
    );
    runner.introduce("Latency", &method);
    let header = [
        &["Call", "Queue", "Size"][..],
        &QUANTILES.map(|(name, _)| name),
    ]
    .concat();
    runner.page.table(&header, &rows);
    let worst = spreads[1..]
        .iter()
        .map(|&[_, _, p9999, _]| p9999)
        .fold(0.0, f64::max);
    runner.page.verdict(
        "Highest p99.99 after the first filling",
        &format!("{} ns", grouped(worst as usize)),
        "under 10,000",
        Some(worst < 10_000.0),
    );
    Ok(())
}
