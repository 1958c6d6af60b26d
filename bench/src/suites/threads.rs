//! A shared queue, beside a mutex around each of the fastest whole-job rivals, and beside oneTBB.

use anyhow::Result;

use crate::inputs::{MIDDLE, SPAN, STRETCH, draw, drifting, uniform};
use crate::jobs::threads::{FLOOD_PERIOD, Job, Shared, fill, wake_ups};
use crate::library::ThreadSafe;
use crate::race::{Contestant, Statistic, Trial};
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::bounded::Order;
use crate::rivals::cpp::Tbb;
use crate::rivals::heaps::MinMax;
use crate::rivals::locked::Locked;
use crate::rivals::textbook::LinearScan;
use crate::rivals::trees::Brie;
use crate::rivals::{BRIE, LARGEST_SCAN, LINEAR_SCAN, MIN_MAX};
use crate::runner::Runner;

const SIZES: [usize; 2] = [256, 65_536];
const JOBS: [(&str, Job); 5] = [
    ("uncontended", Job::Uncontended),
    ("1 + 1", Job::Pipeline(1)),
    ("4 + 4", Job::Pipeline(4)),
    ("flood", Job::Flood(4)),
    ("batches", Job::Batches(4)),
];

/// A trial that is generic over the queue, so that a rival is inlined into it.
trait Test {
    fn on(&self, queue: impl Shared) -> Trial;
}

fn locked<'a, O>(name: &str, test: &'a impl Test, capacity: usize) -> Contestant<'a>
where
    O: Order<Value = u64> + Send,
{
    Contestant::new(&format!("mutex + {name}"), Role::WholeJob, move || {
        test.on(Locked::<O>::new(capacity))
    })
}

fn locked_rivals(test: &impl Test, size: usize, capacity: usize) -> Vec<Contestant<'_>> {
    let mut rivals = vec![
        locked::<Brie<u64>>(BRIE, test, capacity),
        locked::<MinMax>(MIN_MAX, test, capacity),
    ];
    if size <= LARGEST_SCAN {
        rivals.push(locked::<LinearScan>(LINEAR_SCAN, test, capacity));
    }
    rivals
}

struct Throughput {
    job: Job,
    filling: Vec<u64>,
    priorities: Vec<u64>,
}

impl Throughput {
    fn new(job: Job, size: usize) -> Self {
        let (filled, mut next): (_, Box<dyn FnMut() -> u64>) = match job {
            Job::Uncontended => (size, Box::new(uniform())),
            Job::Pipeline(_) => (0, Box::new(uniform())),
            // Later entries are due later, or the queue would silt up with the worst ones.
            Job::Batches(_) => (
                size / 2,
                Box::new(drifting(MIDDLE, (SPAN / size as u64) as i64)),
            ),
            Job::Flood(_) => (size, Box::new(uniform())),
        };
        let mut filling = draw(filled, &mut next);
        let mut pushes = 2 * STRETCH;
        if matches!(job, Job::Flood(_)) {
            pushes *= 2;
            // The queue starts with better entries than most of the flood.
            filling
                .iter_mut()
                .for_each(|priority| *priority /= FLOOD_PERIOD as u64);
        }
        Self {
            job,
            filling,
            priorities: draw(pushes, next),
        }
    }
}

impl Test for Throughput {
    fn on(&self, queue: impl Shared) -> Trial {
        fill(&queue, &self.filling);
        Trial::time(self.job.calls(self.priorities.len()), || {
            self.job.run(&queue, &self.priorities)
        })
    }
}

pub fn throughput(runner: &mut Runner) -> Result<()> {
    runner.statistic = Statistic::Median;
    runner.races_baseline = true;
    for (workload, job) in JOBS {
        for size in runner.options.sizes_of(workload, &SIZES) {
            let test = &Throughput::new(job, size);
            let capacity = job.capacity(size);
            let mut rivals = locked_rivals(test, size, capacity);
            rivals.push(Contestant::new("oneTBB", Role::Specialist, move || {
                test.on(Tbb::new(capacity))
            }));
            runner.cell(
                (workload, size),
                |api| test.on(ThreadSafe::new(api, capacity)),
                rivals,
            )?;
        }
    }
    let method = format!(
        "Wall-clock ns per call, on {} cores. The flood and the batches of 64 come from 4 threads. \
         oneTBB's queue has no bound and cannot sleep: it admits the whole flood, and waits by yielding.",
        std::thread::available_parallelism()?
    );
    let targets = [
        Target::against(Against::All).mean(2.0).each(1.3),
        Target::against(Against::Baseline).each(1.0),
    ];
    runner.report("Threads", &method, &targets);
    Ok(())
}

struct WakeUp;

impl Test for WakeUp {
    fn on(&self, queue: impl Shared) -> Trial {
        Trial::median_of(wake_ups(&queue, 400))
    }
}

pub fn wake_up(runner: &mut Runner) -> Result<()> {
    const SIZE: usize = 16;
    runner.statistic = Statistic::Median;
    if runner.options.selects("wake-up", SIZE) {
        runner.cell(
            ("wake-up", SIZE),
            |api| WakeUp.on(ThreadSafe::new(api, SIZE)),
            locked_rivals(&WakeUp, SIZE, SIZE),
        )?;
    }
    let method = "Median ns from a push to the return of a consumer that was asleep. oneTBB's queue has no such call.";
    runner.report(
        "Wake-ups",
        method,
        &[Target::against(Against::WholeJob).each(1.0)],
    );
    Ok(())
}
