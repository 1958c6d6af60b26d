//! What waiting costs: due timers, long lines of waiters, one core for two threads, and a busy lock.

use std::sync::Barrier;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::inputs::{draw, falling};
use crate::jobs::Checksum;
use crate::jobs::threads::Shared;
use crate::jobs::waiting::{
    KEPT, Timers, digest_best, lateness, pin_to_one_core, ping_pong, push_batches, pushes_beside,
};
use crate::library::{Api, ThreadSafe};
use crate::page::grouped;
use crate::race::{Contestant, Statistic, Trial, quantile};
use crate::report::Target;
use crate::results::{Against, Cell, Role};
use crate::rivals::alarm::TimedWait;
use crate::rivals::heaps::MinMax;
use crate::rivals::locked::Locked;
use crate::runner::Runner;

pub fn due(runner: &mut Runner) -> Result<()> {
    const RIVAL: &str = "pthread_cond_timedwait";
    fn trial(timers: &impl Timers, by_another_thread: bool) -> Trial {
        Trial::median_of(lateness(timers, 200, by_another_thread))
    }
    runner.statistic = Statistic::Median;
    for (workload, by_another) in [
        ("set before the wait", false),
        ("set during the wait", true),
    ] {
        if runner.options.selects(workload, 2) {
            let rival = Contestant::new(RIVAL, Role::WholeJob, || {
                trial(&*TimedWait::new(), by_another)
            });
            let library = |api| trial(&ThreadSafe::new(api, usize::MAX), by_another);
            runner.cell((workload, 2), library, vec![rival])?;
        }
    }
    let method = "Median ns from a timer's time to the return of the consumer that waited for it, the \
                  kernel's timer slack included.";
    runner.report(
        "Waiting until due",
        method,
        &[Target::against(Against::Named(RIVAL)).each(1.0)],
    );
    Ok(())
}

const TENANTS: u64 = 10;
const HEAVIEST: u64 = 8;

/// Producers wait in line for a budget that holds one entry at a time, and this thread pops.
fn line_that_moves(api: &'static Api, waiters: usize) -> Trial {
    const ITEMS: usize = 4000;
    pin_to_one_core();
    let (queue, started) = (
        &ThreadSafe::new(api, usize::MAX),
        &Barrier::new(waiters + 1),
    );
    queue.set_limits(HEAVIEST, 1);
    let mut expected = vec![0; waiters];
    let mut consume = |items: usize| {
        for _ in 0..items {
            let item = queue.pop_wait().expect("it is open");
            let next = &mut expected[item.priority as usize];
            assert_eq!(
                item.payload, *next,
                "a producer's entries come once each, in order"
            );
            *next += 1;
        }
        Checksum::default()
    };
    scope(|scope| {
        for producer in 0..waiters as u64 {
            scope.spawn(move || {
                started.wait();
                (0..).find(|&item| {
                    let turn = producer + item;
                    !queue.push_wait_as(producer, item, 1 + turn % TENANTS, HEAVIEST - turn % 4)
                })
            });
        }
        started.wait();
        let _closer = queue.closer();
        consume(ITEMS / 2);
        Trial::time(ITEMS, || consume(ITEMS))
    })
}

/// Producers wait on the quotas of tenants whose entries never leave, while this thread pushes and pops.
fn line_that_stands(api: &'static Api, waiters: usize) -> Trial {
    let (queue, started) = (
        &ThreadSafe::new(api, usize::MAX),
        &Barrier::new(waiters + 1),
    );
    queue.set_limits(1000 * HEAVIEST, 1);
    (1..=TENANTS).for_each(|tenant| assert!(queue.push_wait_as(u64::MAX, 0, tenant, 1)));
    scope(|scope| {
        for producer in 0..waiters as u64 {
            scope.spawn(move || {
                started.wait();
                assert!(!queue.push_wait_as(0, 0, 1 + producer % TENANTS, 1 + producer % HEAVIEST));
            });
        }
        started.wait();
        let _closer = queue.closer();
        sleep(Duration::from_millis(30));
        // By the clock, because a library that wakes every waiter is thousands of times slower.
        let (start, mut items) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_millis(20) {
            for item in items..items + 64 {
                queue.push_wait(item, !item);
                assert_eq!(queue.pop(), Some((item, !item).into()));
            }
            items += 64;
        }
        let nanoseconds = start.elapsed().as_nanos() as f64 / items as f64;
        Trial {
            nanoseconds,
            checksum: Checksum::default(),
        }
    })
}

pub fn waiters(runner: &mut Runner) -> Result<()> {
    type Line = fn(&'static Api, usize) -> Trial;
    runner.statistic = Statistic::Median;
    for (workload, line) in [
        ("taking turns", line_that_moves as Line),
        ("held by quotas", line_that_stands),
    ] {
        for waiters in runner.options.sizes_of(workload, &[1, 100, 1000]) {
            runner.cell((workload, waiters), |api| line(api, waiters), Vec::new())?;
        }
    }
    let method = "ns for one entry to be pushed and popped, by the number of threads that wait to push, with \
                  mixed weights and tenants. When they take turns, the budget holds one entry and all run on one \
                  core, so that a lone producer sleeps for each entry too. When quotas hold them, another \
                  tenant's entries go by.";
    runner.report("Lines of waiters", method, &[]);
    for cells in runner
        .cells
        .chunk_by(|one, next| one.workload == next.workload)
    {
        let times = || cells.iter().map(Cell::time);
        let spread = times().fold(0.0, f64::max) / times().fold(f64::INFINITY, f64::min);
        let measure = format!("Waiters {}, slowest over fastest", cells[0].workload);
        let met = (cells.len() > 1).then_some(spread <= 2.0);
        runner
            .page
            .verdict(&measure, &format!("{spread:.2}x"), "at most 2x", met);
    }
    Ok(())
}

pub fn one_core(runner: &mut Runner) -> Result<()> {
    const RIVAL: &str = "condition variable";
    const TRIPS: usize = 5000;
    fn trial<Q: Shared>(make: impl Fn() -> Q) -> Trial {
        pin_to_one_core();
        let (there, back) = (make(), make());
        Trial::time(TRIPS, || ping_pong(&there, &back, TRIPS as u64))
    }
    (runner.statistic, runner.races_baseline) = (Statistic::Median, true);
    if runner.options.selects("ping-pong", 1) {
        let rival = Contestant::new(RIVAL, Role::WholeJob, || trial(|| Locked::<MinMax>::new(1)));
        runner.cell(
            ("ping-pong", 1),
            |api| trial(|| ThreadSafe::new(api, 1)),
            vec![rival],
        )?;
    }
    let method = "ns for an entry to go to another thread and back, with both pinned to one core. Within 1.5x \
                  of the rival is a ratio of 0.67.";
    runner.report(
        "Two threads on one core",
        method,
        &[Target::against(Against::Named(RIVAL)).each(0.67)],
    );
    Ok(())
}

pub fn beside_a_batch(runner: &mut Runner) -> Result<()> {
    /// The items that the library pushes before it lets go of the lock.
    const TURN: usize = 4096;
    const BATCH: usize = 16 * TURN;
    const CAPACITY: usize = 2 * KEPT;
    const ONE_TURN: &str = "one turn";
    fn trial(queue: &impl Shared, priorities: &[u64], fraction: f64) -> Trial {
        let mut waits = pushes_beside(queue, || push_batches(queue, priorities, BATCH));
        Trial {
            nanoseconds: quantile(&mut waits, fraction),
            checksum: digest_best(queue),
        }
    }
    (runner.statistic, runner.races_baseline) = (Statistic::Median, true);
    let priorities = &draw(
        runner.options.largest(1 << 22).max(4 * BATCH),
        falling(CAPACITY),
    );
    let api = runner.builds[0];
    for (workload, fraction) in [("median", 0.5), ("p99", 0.99)] {
        let one_turn = Contestant::new(ONE_TURN, Role::Specialist, || {
            let queue = ThreadSafe::new(api, CAPACITY);
            let nanoseconds = Trial::time(priorities.len() / TURN, || {
                push_batches(&queue, priorities, BATCH);
                Checksum::default()
            })
            .nanoseconds;
            Trial {
                nanoseconds,
                checksum: digest_best(&queue),
            }
        });
        let library = |api| trial(&ThreadSafe::new(api, CAPACITY), priorities, fraction);
        runner.cell((workload, BATCH), library, vec![one_turn])?;
    }
    let method = format!(
        "ns for a single push while another thread pushes batches of this size without a pause, beside the time \
         that one turn of {} items takes.",
        grouped(TURN)
    );
    let turn = Target::against(Against::Named(ONE_TURN));
    runner.report("A push beside a looping batch", &method, &[turn]);
    runner.judge(
        "The median",
        |cell| cell.workload == "median",
        turn.each(1.0),
    );
    Ok(())
}
