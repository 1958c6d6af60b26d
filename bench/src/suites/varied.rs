//! Inputs other than the plain suite's, against the whole-job rivals.

use anyhow::Result;

use super::plain::{cell, whole_job};
use crate::inputs::held_out::WORKLOADS;
use crate::inputs::plain::{fill_drain, steady};
use crate::inputs::uniform;
use crate::inputs::varied::{
    CLUSTERS, DISTRIBUTIONS, NEARLY_SORTED, ORDERED, SKEWED, Source, bursts, read_job_log,
};
use crate::jobs::plain::Shape;
use crate::report::Target;
use crate::results::Against;
use crate::rivals::Ends;
use crate::runner::Runner;

const SIZES: [usize; 3] = [40, 500, 10_000];
const HUGE: usize = 10_000_000;
const TARGET: Target = Target::against(Against::WholeJob).mean(2.8).each(1.7);

#[derive(Clone, Copy)]
enum Calls {
    FillDrain,
    Overload,
}

fn race(
    runner: &mut Runner,
    (input, source): (&str, impl Fn() -> Source),
    calls: Calls,
    size: usize,
) -> Result<()> {
    let (shape, plan): (_, fn(usize, Source) -> _) = match calls {
        Calls::FillDrain => ("fill-drain", fill_drain),
        Calls::Overload => ("overload", |size, source| {
            steady(Shape::Overload, size, source)
        }),
    };
    cell(
        runner,
        (&format!("{input}, {shape}"), Ends::Both, size),
        || plan(size, source()),
        whole_job,
    )
}

fn race_each_way(runner: &mut Runner, input: (&str, impl Fn() -> Source + Copy)) -> Result<()> {
    for calls in [Calls::FillDrain, Calls::Overload] {
        SIZES
            .into_iter()
            .try_for_each(|size| race(runner, input, calls, size))?;
    }
    Ok(())
}

pub fn run(runner: &mut Runner) -> Result<()> {
    match &runner.options.swf {
        Some(path) => {
            let times = read_job_log(path)?;
            let repeated = || -> Source {
                let mut times = times.clone().into_iter().cycle();
                Box::new(move || times.next().expect("a log has jobs"))
            };
            race_each_way(runner, ("job log", repeated))?;
        }
        None => eprintln!("varied: skipping the job log; name one with --swf PATH"),
    }
    DISTRIBUTIONS
        .into_iter()
        .try_for_each(|input| race_each_way(runner, input))?;
    for size in SIZES {
        cell(
            runner,
            ("bursts", Ends::Both, size),
            || bursts(size, uniform()),
            whole_job,
        )?;
    }
    race(runner, NEARLY_SORTED, Calls::FillDrain, HUGE)?;
    race(runner, SKEWED, Calls::FillDrain, HUGE)?;
    race(runner, CLUSTERS, Calls::Overload, HUGE)?;

    runner.report("Varied inputs", "ns per call.", &[TARGET]);
    Ok(())
}

pub fn ordered(runner: &mut Runner) -> Result<()> {
    runner.races_baseline = true;
    ORDERED
        .into_iter()
        .try_for_each(|input| race_each_way(runner, input))?;
    let targets = [
        Target::against(Against::WholeJob),
        Target::against(Against::Baseline).each(1.0),
    ];
    runner.report("Ordered inputs", "ns per call.", &targets);
    Ok(())
}

pub fn held_out(runner: &mut Runner) -> Result<()> {
    for (name, sizes, plan) in WORKLOADS {
        for &size in sizes {
            cell(runner, (name, Ends::Both, size), || plan(size), whole_job)?;
        }
    }
    let method = "ns per call, on inputs that the library was not tuned to.";
    runner.report("Held-out inputs", method, &[TARGET]);
    Ok(())
}
