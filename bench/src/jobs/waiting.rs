//! Jobs in which threads wait: for a time, for each other, or for the lock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use super::Checksum;
use super::threads::Shared;

/// Keeps the calling thread, and those that it starts, on the core that it is on.
pub fn pin_to_one_core() {
    // SAFETY: the set is a plain array of bits.
    unsafe {
        let mut cores = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &cores), 0);
    }
}

pub fn monotonic() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Timers on the monotonic clock.
pub trait Timers: Sync {
    fn set(&self, time: u64);
    /// Takes the earliest timer once it is due. One must be set.
    fn wait_until_due(&self) -> u64;
}

/// How many nanoseconds late each of `count` timers fires. They are set by the consumer itself, or by
/// another thread while the consumer sleeps on a timer that is far off.
pub fn lateness(timers: &impl Timers, count: usize, by_another_thread: bool) -> Vec<f64> {
    const DELAY: u64 = 200_000;
    let set = || timers.set(monotonic() + DELAY);
    let wait = || {
        let due = timers.wait_until_due();
        monotonic().checked_sub(due).expect("no timer is early") as f64
    };
    timers.set(monotonic() + 3600 * 1_000_000_000);
    if !by_another_thread {
        return (0..count).map(|_| set()).map(|()| wait()).collect();
    }
    scope(|scope| {
        let consumer = scope.spawn(|| (0..count).map(|_| wait()).collect());
        for _ in 0..count {
            sleep(Duration::from_nanos(2 * DELAY));
            set();
        }
        consumer.join().unwrap()
    })
}

/// One entry goes to another thread and back, so many times.
pub fn ping_pong(there: &impl Shared, back: &impl Shared, trips: u64) -> Checksum {
    scope(|scope| {
        scope.spawn(|| {
            while let Some(item) = there.pop_wait() {
                back.push_wait(item.priority, !item.payload);
            }
        });
        let mut sum = Checksum::default();
        for trip in 0..trips {
            there.push_wait(trip, trip);
            sum.add(back.pop_wait().unwrap_or_default());
        }
        there.close();
        sum
    })
}

/// The entries of a queue under [`push_batches`] that [`digest_best`] reads, and the most single pushes.
pub const KEPT: usize = 2048;

/// Pushes all the priorities in batches of `length`, with no pause.
pub fn push_batches(queue: &impl Shared, priorities: &[u64], length: usize) {
    priorities
        .chunks(length)
        .for_each(|batch| queue.push_many(batch, batch));
}

/// The nanoseconds of single pushes of priority 0, made now and then while `work` runs on another thread.
pub fn pushes_beside(queue: &impl Shared, work: impl FnOnce() + Send) -> Vec<f64> {
    let (done, mut times) = (AtomicBool::new(false), Vec::new());
    scope(|scope| {
        scope.spawn(|| {
            work();
            done.store(true, Relaxed);
        });
        while times.is_empty() || !done.load(Relaxed) && times.len() < KEPT {
            sleep(Duration::from_micros(100));
            let start = Instant::now();
            assert!(queue.push(0, 0));
            times.push(start.elapsed().as_nanos() as f64);
        }
    });
    times
}

/// Leaves out the single pushes, whose number depends on the scheduler.
pub fn digest_best(queue: &impl Shared) -> Checksum {
    let items = std::iter::from_fn(|| queue.pop()).filter(|item| item.priority > 0);
    let mut sum = Checksum::default();
    items.take(KEPT).for_each(|item| sum.add(item));
    sum
}
