//! Times the contestants of one cell in turns, and checks that they agree.

use std::time::Instant;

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

/// A rival this far behind the best whole-job one decides no ratio, and gets no further trial. A busy
/// neighbour can slow a trial by nearly 2x, which must not put a contender out.
const OUT_OF_THE_RACE: f64 = 2.5;

pub fn race(
    contestants: &[Contestant],
    repeats: usize,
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
    let fraction = if statistic == Statistic::Median {
        0.5
    } else {
        0.0
    };
    let mut cut_off = f64::INFINITY;
    for _ in 0..repeats {
        for ((contestant, figure), samples) in
            contestants.iter().zip(&mut figures).zip(&mut samples)
        {
            if figure.role != Role::Library && figure.nanoseconds > cut_off {
                continue;
            }
            let trial = isolated(&contestant.trial).with_context(|| figure.name.clone())?;
            let repeatable = samples.is_empty() || agrees(figure, trial.checksum);
            ensure!(
                repeatable,
                "{} answered differently in two trials",
                figure.name
            );
            samples.push(trial.nanoseconds);
            (figure.nanoseconds, figure.checksum) = (quantile(samples, fraction), trial.checksum);
        }
        if statistic == Statistic::Fastest {
            let whole_job = figures
                .iter()
                .filter(|figure| figure.role == Role::WholeJob);
            cut_off = whole_job.fold(cut_off, |least, rival| {
                least.min(rival.nanoseconds * OUT_OF_THE_RACE)
            });
        }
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
