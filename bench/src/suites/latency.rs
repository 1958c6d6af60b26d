//! The time of single calls, from the typical one to the slowest.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::inputs::{MIDDLE, draw, falling, uniform};
use crate::isolate::isolated;
use crate::jobs::Checksum;
use crate::jobs::plain::Player;
use crate::library::Sbpq;
use crate::race::quantile;
use crate::report::{grouped, print_table};
use crate::rivals::{Ends, PLAIN};
use crate::runner::Runner;

const PHASES: [&str; 3] = ["push, filling", "push, evicting", "pop, draining"];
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
    ([filling, evicting, draining], sum)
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

pub fn run(runner: &Runner) -> Result<()> {
    let (options, api) = (runner.options, runner.builds[0]);
    let size = options.largest(1 << 20);
    let trials = if options.check {
        1
    } else {
        options.repeats.map_or(2, usize::from)
    };
    let library = |size, input: &[u64]| best_of(trials, || Box::new(Sbpq::new(api, size)), input);

    let input = priorities(size);
    let (spreads, expected) = library(size, &input)?;
    let mut entrants = vec![("sbpq", size, spreads)];
    if !options.quick {
        for rival in PLAIN.iter().filter(|rival| rival.serves(Ends::Both, size)) {
            let (spreads, checksum) = best_of(trials, || (rival.make)(size), &input)?;
            ensure!(
                checksum == expected,
                "latency: sbpq and {} gave different answers",
                rival.name
            );
            entrants.push((rival.name, size, spreads));
        }
    }
    if options.check {
        println!("latency: all {} queues agree", entrants.len());
        return Ok(());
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
    println!(
        "## Latency\n\nns for one call, page faults and a reading of the clock (about {} ns) included. \
         The larger queue shows whether the slowest call grows with the size.\n",
        spread(size, |_| ())[0]
    );
    print_table(
        &[
            &["Call", "Queue", "Size"][..],
            &QUANTILES.map(|(name, _)| name),
        ]
        .concat(),
        &rows,
    );
    Ok(())
}
