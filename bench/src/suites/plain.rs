//! Push and pop: the 30 cells, the sizes between them, and new and short-lived queues.

use anyhow::Result;

use crate::inputs::plain::{SIZES, WORKLOADS, Workload, rounds, script};
use crate::inputs::{Plan, STRETCH, uniform};
use crate::jobs::Checksum;
use crate::jobs::plain::{Burst, Player, Script, Shape};
use crate::library::Sbpq;
use crate::options::{Level, Suite};
use crate::race::{Contestant, Trial};
use crate::report::Target;
use crate::results::Against;
use crate::rivals::{ABSL, BRIE, Ends, MULTIMAP, PLAIN, Rival, TWO_HEAPS};
use crate::runner::Runner;

/// Whether a rival takes part at a size.
type Entered = fn(&Rival, usize) -> bool;

/// On large queues the others are several times behind, and would take minutes to decide no ratio.
fn contenders(rival: &Rival, size: usize) -> bool {
    match size {
        ..=65_536 => true,
        65_537..=1_048_576 => ![MULTIMAP, TWO_HEAPS].contains(&rival.name),
        _ => [BRIE, ABSL].contains(&rival.name),
    }
}

pub fn whole_job(rival: &Rival, size: usize) -> bool {
    rival.ends == Ends::Both && contenders(rival, size)
}

pub fn trial(mut play: impl FnMut(&Script) -> Checksum, plan: &Plan<Script>) -> Trial {
    let setup = plan
        .setup
        .iter()
        .fold(Checksum::default(), |sum, script| sum.then(play(script)));
    let drain = Script {
        bursts: vec![Burst {
            pushes: 0,
            pops: usize::MAX,
        }],
        ..Script::default()
    };
    Trial::time(plan.calls, || play(&plan.timed))
        .and(setup)
        .and(play(&drain))
}

pub fn contestant<'a>(rival: &'a Rival, size: usize, plan: &'a Plan<Script>) -> Contestant<'a> {
    Contestant::new(rival.name, rival.role(), move || {
        let mut queue = (rival.make)(size);
        trial(|script| queue.play(script), plan)
    })
}

/// Races those of the `entered` rivals that can do the workload.
pub fn cell(
    runner: &mut Runner,
    (name, ends, size): (&str, Ends, usize),
    plan: impl FnOnce() -> Plan<Script>,
    entered: Entered,
) -> Result<()> {
    if !runner.options.selects(name, size) {
        return Ok(());
    }
    let plan = &plan();
    let rivals = PLAIN
        .iter()
        .filter(|rival| entered(rival, size) && rival.serves(ends, size));
    let rivals = rivals.map(|rival| contestant(rival, size, plan));
    let library = |api| {
        let mut queue = Sbpq::new(api, size);
        trial(|script| queue.play(script), plan)
    };
    runner.cell((name, size), library, rivals.collect())
}

pub fn grid(
    runner: &mut Runner,
    workloads: &[Workload],
    sizes: &[usize],
    entered: Entered,
) -> Result<()> {
    for &Workload { name, ends, plan } in workloads {
        for &size in sizes {
            cell(runner, (name, ends, size), || plan(size), entered)?;
        }
    }
    Ok(())
}

pub fn thirty_cells(runner: &mut Runner) -> Result<()> {
    const TITLE: &str = "Push and pop";
    const METHOD: &str = "ns per call.";
    if runner.options.level == Some(Level::Portable) {
        runner.races_baseline = true;
        grid(runner, &WORKLOADS, &SIZES, |rival, _| rival.name == ABSL)?;
        let targets = [Against::Named(ABSL), Against::Baseline];
        runner.report(
            TITLE,
            METHOD,
            &targets.map(|against| Target::against(against).each(1.0)),
        );
        return Ok(());
    }
    let targets = [
        Target::against(Against::WholeJob).mean(3.5).each(2.0),
        Target::against(Against::All).mean(2.2).each(1.0),
    ];
    grid(runner, &WORKLOADS, &SIZES, contenders)?;
    runner.report(TITLE, METHOD, &targets);

    // On some CPUs a rival's AVX2 code beats its AVX-512 code, as `brie-tree`'s does on Zen 5.
    let both_builds = runner.with_rivals_of(&Suite::Plain.key(Some(Level::Avx2)));
    if let (None, Some(cells)) = (runner.options.level, both_builds) {
        for target in targets {
            target.judge(
                &mut runner.page,
                "With the rivals' AVX2 builds counted",
                &cells,
            );
        }
    }
    Ok(())
}

pub fn between(runner: &mut Runner) -> Result<()> {
    grid(runner, &WORKLOADS, &[64, 100, 1000], contenders)?;
    let ratios = [Against::WholeJob, Against::All].map(Target::against);
    runner.report(
        "Push and pop at 64 to 1,000 entries",
        "ns per call.",
        &ratios,
    );
    Ok(())
}

pub fn new_queue(runner: &mut Runner) -> Result<()> {
    let size = runner.options.largest(500_000);
    let plan = || Plan {
        setup: Vec::new(),
        timed: script(Shape::Pushes, size, uniform()),
        calls: size,
    };
    runner.races_baseline = true;
    cell(runner, ("fill", Ends::Best, size), plan, contenders)?;
    let targets = [
        Target::against(Against::WholeJob),
        Target::against(Against::Baseline).each(2.0),
    ];
    let method = "ns per push, in a process that has yet to touch the memory.";
    runner.report("Filling a new queue", method, &targets);
    Ok(())
}

pub fn lifetime(runner: &mut Runner) -> Result<()> {
    const SIZE: usize = 16;
    let plan = || {
        let mut next = uniform();
        let mut lives = |pushes| Script {
            shape: Shape::Lifetimes,
            ..rounds(SIZE, pushes, &mut next)
        };
        Plan {
            setup: vec![lives(STRETCH / 8)],
            timed: lives(STRETCH),
            calls: STRETCH / SIZE,
        }
    };
    cell(runner, ("lifetime", Ends::Both, SIZE), plan, |rival, _| {
        rival.name == ABSL
    })?;
    let target = Target::against(Against::Named(ABSL)).each(1.5);
    runner.report(
        "Short-lived queues",
        "ns to create a queue, push 16, pop 16 and free it.",
        &[target],
    );
    Ok(())
}
