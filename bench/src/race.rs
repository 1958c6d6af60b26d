//! Times the contestants of one cell in turns, and checks that they agree.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::isolate::isolated;
use crate::jobs::Checksum;
use crate::results::{Figure, Role};

#[derive(Clone, Copy)]
pub struct Trial {
    pub nanoseconds: f64,
    pub checksum: Checksum,
}

impl Trial {
    pub fn time(calls: usize, work: impl FnOnce() -> Checksum) -> Self {
        let start = Instant::now();
        let checksum = work();
        Self {
            nanoseconds: start.elapsed().as_nanos() as f64 / calls as f64,
            checksum,
        }
    }

    /// The median of some timings, with their number as the digest.
    pub fn median_of(mut nanoseconds: Vec<f64>) -> Self {
        Self {
            checksum: Checksum {
                outcomes: nanoseconds.len() as u64,
                ..Checksum::default()
            },
            nanoseconds: quantile(&mut nanoseconds, 0.5),
        }
    }

    /// Adds the digest of untimed calls.
    pub fn and(self, untimed: Checksum) -> Self {
        Self {
            checksum: self.checksum.then(untimed),
            ..self
        }
    }
}

pub struct Contestant<'a> {
    pub name: String,
    pub role: Role,
    trial: Box<dyn Fn() -> Trial + 'a>,
}

impl<'a> Contestant<'a> {
    pub fn new(name: &str, role: Role, trial: impl Fn() -> Trial + 'a) -> Self {
        Self {
            name: name.into(),
            role,
            trial: Box::new(trial),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Noise only ever slows one thread.
    Fastest,
    /// The fastest trial of several threads is the one in which they happened not to meet.
    Median,
}

pub fn quantile(values: &mut [f64], fraction: f64) -> f64 {
    let rank = (values.len() as f64 * fraction) as usize;
    *values
        .select_nth_unstable_by(rank.min(values.len() - 1), f64::total_cmp)
        .1
}

impl Statistic {
    fn of(self, samples: &mut [f64]) -> f64 {
        quantile(samples, if self == Self::Median { 0.5 } else { 0.0 })
    }

    /// How far behind the best of its kind a rival may be after so many rounds, and still get another
    /// trial. A busy neighbour can slow one short trial severalfold, which must not put a contender out.
    fn margin(self, rounds: usize, elapsed: Duration) -> f64 {
        let short = elapsed < Duration::from_secs(2);
        match (self, rounds) {
            (Self::Median, 1) => f64::INFINITY,
            (Self::Median, _) => 2.0,
            (Self::Fastest, 1) if short => f64::INFINITY,
            (Self::Fastest, 2) if short => 2.0,
            (Self::Fastest, ..=3) => 1.4,
            (Self::Fastest, _) => 1.15,
        }
    }

    /// Long trials even out their own noise, so they get fewer rounds.
    fn has_enough(self, rounds: usize, elapsed: Duration) -> bool {
        let usual = if self == Self::Median { 5 } else { 3 };
        rounds == 9
            || rounds >= usual && elapsed > Duration::from_millis(1500)
            || elapsed > Duration::from_secs(10)
    }
}

/// Whether a rival is too far behind the best of its kind, whole-job or not, to decide any ratio.
fn is_out(figure: &Figure, figures: &[Figure], margin: f64) -> bool {
    let whole_job = |figure: &Figure| figure.role == Role::WholeJob;
    let leads = |other: &Figure| {
        other.role.is_rival()
            && whole_job(other) == whole_job(figure)
            && other.nanoseconds * margin < figure.nanoseconds
    };
    figure.role.is_rival() && figures.iter().any(leads)
}

/// Runs `repeats` rounds of trials, or else as many as the statistic needs.
pub fn race(
    contestants: &[Contestant],
    repeats: Option<usize>,
    statistic: Statistic,
) -> Result<Vec<Figure>> {
    let blank = |contestant: &Contestant| Figure {
        name: contestant.name.clone(),
        role: contestant.role,
        nanoseconds: 0.0,
        checksum: Checksum::default(),
    };
    let mut figures: Vec<_> = contestants.iter().map(blank).collect();
    let mut samples = vec![Vec::new(); contestants.len()];
    let mut entered: Vec<_> = (0..contestants.len()).collect();
    let start = Instant::now();
    for round in 1.. {
        for &index in &entered {
            let (figure, samples) = (&mut figures[index], &mut samples[index]);
            let trial = isolated(&contestants[index].trial).with_context(|| figure.name.clone())?;
            let repeatable = samples.is_empty() || agrees(figure, trial.checksum);
            ensure!(
                repeatable,
                "{} answered differently in two trials",
                figure.name
            );
            samples.push(trial.nanoseconds);
            (figure.nanoseconds, figure.checksum) = (statistic.of(samples), trial.checksum);
        }
        let elapsed = start.elapsed();
        if repeats.map_or(statistic.has_enough(round, elapsed), |repeats| {
            round == repeats
        }) {
            break;
        }
        let margin = statistic.margin(round, elapsed);
        entered.retain(|&index| !is_out(&figures[index], &figures, margin));
    }
    Ok(figures)
}

/// An unstable queue need only match in its priorities.
fn agrees(figure: &Figure, mut expected: Checksum) -> bool {
    if figure.role == Role::Unstable {
        expected.payloads = figure.checksum.payloads;
    }
    figure.checksum == expected
}

pub fn check_agreement(figures: &[Figure]) -> Result<()> {
    let first = &figures[0];
    for other in figures {
        ensure!(
            agrees(other, first.checksum),
            "{} and {} gave different answers",
            first.name,
            other.name
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees(role: Role, order: [(u64, u64); 3]) -> bool {
        let figure = |role, order: [(u64, u64); 3]| {
            let mut checksum = Checksum::default();
            order.into_iter().for_each(|item| checksum.add(item.into()));
            Figure {
                name: String::new(),
                role,
                nanoseconds: 1.0,
                checksum,
            }
        };
        check_agreement(&[
            figure(Role::Library, [(1, 0), (1, 1), (2, 2)]),
            figure(role, order),
        ])
        .is_ok()
    }

    #[test]
    fn only_an_unstable_rival_may_swap_ties_and_none_may_swap_priorities() {
        assert!(agrees(Role::WholeJob, [(1, 0), (1, 1), (2, 2)]));
        assert!(!agrees(Role::WholeJob, [(1, 1), (1, 0), (2, 2)]));
        assert!(!agrees(Role::Specialist, [(1, 1), (1, 0), (2, 2)]));
        assert!(agrees(Role::Unstable, [(1, 1), (1, 0), (2, 2)]));
        assert!(!agrees(Role::Unstable, [(1, 0), (2, 2), (1, 1)]));
    }
}
