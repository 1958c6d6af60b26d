//! Push and pop: the 30 cells on each vector level, and short-lived queues.

use anyhow::{Result, ensure};

use crate::inputs::plain::{SIZES, WORKLOADS, Workload, rounds};
use crate::inputs::{Plan, STRETCH, uniform};
use crate::jobs::Checksum;
use crate::jobs::plain::{Burst, Player, Script, Shape};
use crate::library::Sbpq;
use crate::options::Suite;
use crate::race::{Contestant, Trial};
use crate::report::{Target, print_verdicts};
use crate::results::Against;
use crate::rivals::{ABSL, BRIE, Ends, PLAIN, Rival};
use crate::runner::Runner;

const RIVALS_CPU: &str = env!("RIVALS_CPU");

/// Whether a rival takes part at a size.
type Entered = fn(&Rival, usize) -> bool;

/// The other rivals would take minutes on large queues, to decide no ratio.
pub fn whole_job(rival: &Rival, size: usize) -> bool {
    rival.ends == Ends::Both && (size <= 65_536 || [BRIE, ABSL].contains(&rival.name))
}

fn trial(queue: &mut dyn Player, plan: &Plan<Script>) -> Trial {
    let setup = plan.setup.iter().fold(Checksum::default(), |sum, script| {
        sum.then(queue.play(script))
    });
    let drain = Script {
        bursts: vec![Burst {
            pushes: 0,
            pops: usize::MAX,
        }],
        ..Script::default()
    };
    Trial::time(plan.calls, || queue.play(&plan.timed))
        .and(setup)
        .and(queue.play(&drain))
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
    let rivals = rivals.map(|rival| {
        Contestant::new(rival.name, rival.role(), move || {
            trial(&mut *(rival.make)(size), plan)
        })
    });
    runner.cell(
        (name, size),
        |api| trial(&mut Sbpq::new(api, size), plan),
        rivals.collect(),
    )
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

fn thirty_cells(
    runner: &mut Runner,
    title: &str,
    entered: Entered,
    targets: &[Target],
) -> Result<()> {
    grid(runner, &WORKLOADS, &SIZES, entered)?;
    let level = runner.builds[0].vector_level();
    let method =
        format!("ns per call. The library runs on {level}; the rivals are built for {RIVALS_CPU}.");
    runner.report(title, &method, targets);
    Ok(())
}

fn require_level(runner: &Runner, level: &str) -> Result<()> {
    let met = runner.builds.iter().all(|api| api.vector_level() == level);
    ensure!(
        met,
        "the {level} suite needs SBPQ_SIMD={level} and a CPU that has it"
    );
    Ok(())
}

pub fn native(runner: &mut Runner) -> Result<()> {
    let targets = [
        Target {
            against: Against::WholeJob,
            mean: Some(3.0),
            each: Some(2.0),
        },
        Target {
            against: Against::All,
            mean: Some(2.0),
            each: Some(1.0),
        },
    ];
    thirty_cells(runner, "Push and pop", |_, _| true, &targets)?;

    // On some CPUs a rival's AVX2 code beats its AVX-512 code, as `brie-tree`'s does on Zen 5.
    if let Some(cells) = runner.with_rivals_of(&Suite::Avx2.name()) {
        println!("Counting each rival's build for x86-64-v3 where that is faster:\n");
        targets
            .iter()
            .for_each(|target| print_verdicts(&cells, target));
        println!();
    }
    Ok(())
}

pub fn avx2(runner: &mut Runner) -> Result<()> {
    require_level(runner, "avx2")?;
    ensure!(
        RIVALS_CPU == "x86-64-v3",
        "the avx2 suite needs rivals built for x86-64-v3: use bench/run.sh"
    );
    let target = Target {
        against: Against::WholeJob,
        mean: Some(2.0),
        each: None,
    };
    thirty_cells(runner, "Push and pop on AVX2", whole_job, &[target])
}

pub fn portable(runner: &mut Runner) -> Result<()> {
    require_level(runner, "portable")?;
    let target = Target {
        against: Against::WholeJob,
        mean: None,
        each: Some(1.0),
    };
    thirty_cells(
        runner,
        "Push and pop on the portable path",
        |rival, _| rival.name == ABSL,
        &[target],
    )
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
    let target = Target {
        against: Against::WholeJob,
        mean: None,
        each: Some(1.5),
    };
    runner.report(
        "Short-lived queues",
        "ns to create a queue, push 16, pop 16 and free it.",
        &[target],
    );
    Ok(())
}
