//! Priorities that are not uniform, and calls that come in bursts.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{MIDDLE, Plan, SPAN, STRETCH, draw, rng, warm_up};
use crate::jobs::plain::{Burst, Script};

pub type Source = Box<dyn FnMut() -> u64>;
pub type Distribution = (&'static str, fn() -> Source);

pub const NEARLY_SORTED: Distribution = ("nearly sorted", nearly_sorted);
pub const SKEWED: Distribution = ("skewed", skewed);
pub const CLUSTERS: Distribution = ("clusters", clusters);
pub const FLOAT_BITS: Distribution = ("float bits", float_bits);
pub const DISTRIBUTIONS: [Distribution; 4] = [NEARLY_SORTED, SKEWED, CLUSTERS, FLOAT_BITS];
pub const ORDERED: [Distribution; 3] = [
    ("sorted", || Box::new(counting(1))),
    ("reversed", || Box::new(counting(-1))),
    ("all equal", || Box::new(counting(0))),
];

fn counting(step: i64) -> impl FnMut() -> u64 {
    let mut last = MIDDLE;
    move || {
        last = last.strict_add_signed(step);
        last
    }
}

/// Timestamps that are out of order by a few places, and one in a hundred by up to a thousand.
fn nearly_sorted() -> Source {
    let (mut rng, mut clock) = (rng(), counting(1000));
    Box::new(move || {
        let most_late = if rng.u8(..100) == 0 { 1_000_000 } else { 4000 };
        clock() - rng.u64(..most_late)
    })
}

/// Every magnitude is as likely as any other, so small priorities tie often.
fn skewed() -> Source {
    let mut rng = rng();
    Box::new(move || rng.u64(..) >> rng.u32(1..64))
}

/// Sixteen clusters, each 65,536 wide, spread over the whole range.
fn clusters() -> Source {
    let mut rng = rng();
    let starts = draw(16, || rng.u64(..u64::MAX - SPAN));
    Box::new(move || starts[rng.usize(..starts.len())] + rng.u64(..1 << 16))
}

/// Normally distributed doubles, mapped as `sbpq_priority_from_f64` maps them.
fn float_bits() -> Source {
    let mut rng = rng();
    Box::new(move || {
        let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
        let value = radius * (std::f64::consts::TAU * rng.f64()).cos();
        if value < 0.0 {
            !value.to_bits()
        } else {
            value.to_bits() | 1 << 63
        }
    })
}

/// Up to `size` pushes, then up to `size` pops, so the queue is by turns full and empty.
pub fn bursts(size: usize, mut next: impl FnMut() -> u64) -> Plan<Script> {
    let mut rng = rng().fork();
    let mut script = |pushes: usize| {
        let burst = || Burst {
            pushes: rng.usize(1..=size),
            pops: rng.usize(1..=size),
        };
        let bursts = draw((2 * pushes).div_ceil(size), burst);
        let priorities = draw(bursts.iter().map(|burst| burst.pushes).sum(), &mut next);
        Script {
            priorities,
            bursts,
            ..Script::default()
        }
    };
    let (setup, timed) = (script(warm_up(size)), script(STRETCH));

    let mut held = 0;
    let mut calls_in = |script: &Script| -> usize {
        let calls = script.bursts.iter().map(|burst| {
            held = size.min(held + burst.pushes);
            // A burst of pops ends with the first that finds the queue empty.
            let pops = burst.pops.min(held + 1);
            held = held.saturating_sub(pops);
            burst.pushes + pops
        });
        calls.sum()
    };
    calls_in(&setup);
    Plan {
        calls: calls_in(&timed),
        setup: vec![setup],
        timed,
    }
}

/// The time that each job of a log asked for, as a priority.
pub fn read_job_log(path: &Path) -> Result<Vec<u64>> {
    let read = || times_asked(&std::fs::read_to_string(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn times_asked(log: &str) -> Result<Vec<u64>> {
    let jobs = log
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.starts_with(';') && !line.trim().is_empty());
    let times = jobs.map(|(line, number)| {
        let seconds = line
            .split_whitespace()
            .nth(8)
            .and_then(|column| column.parse::<i32>().ok());
        let seconds = seconds.with_context(|| format!("line {number} has no time in column 9"))?;
        Ok(MIDDLE.strict_add_signed(seconds.into()))
    });
    let times = times.collect::<Result<Vec<_>>>()?;
    ensure!(!times.is_empty(), "it has no jobs");
    Ok(times)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_log_gives_its_ninth_column() {
        let log = "; header\n\n1 0 0 0 0 0 0 0 60 7\n  2 0 0 0 0 0 0 0 -1 7\n";
        assert_eq!(times_asked(log).unwrap(), [MIDDLE + 60, MIDDLE - 1]);
    }

    #[test]
    fn a_bad_job_log_is_refused() {
        let error = |log| times_asked(log).unwrap_err().to_string();
        assert_eq!(error("; header\n1 2 3\n"), "line 2 has no time in column 9");
        assert_eq!(error("; header\n"), "it has no jobs");
    }
}
