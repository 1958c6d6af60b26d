//! Jobs for a queue that threads share. Their order depends on the scheduler, so most checksums
//! are sums: they show that each payload left exactly once.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use super::{Checksum, Item};

pub const BATCH: usize = 64;
/// A flooding thread pops once in this many pushes.
pub const FLOOD_PERIOD: usize = 32;

pub trait Shared: Sync {
    fn push(&self, priority: u64, payload: u64) -> bool;
    fn pop(&self) -> Option<Item>;
    /// Waits for room.
    fn push_wait(&self, priority: u64, payload: u64);
    /// `None` once the queue is closed and empty.
    fn pop_wait(&self) -> Option<Item>;
    fn close(&self);
    fn push_many(&self, priorities: &[u64], payloads: &[u64]);
    /// Pops up to [`BATCH`] entries, and gives the sum of their payloads.
    fn pop_batch(&self) -> u64;
}

#[derive(Clone, Copy)]
pub enum Job {
    /// One thread pops, and pushes the popped priority plus the next of the input.
    Uncontended,
    /// So many producers under back-pressure, and as many consumers.
    Pipeline(usize),
    /// So many threads push to a full queue, and seldom pop.
    Flood(usize),
    /// So many threads each push a batch and pop a batch.
    Batches(usize),
}

impl Job {
    pub fn run(self, queue: &impl Shared, priorities: &[u64]) -> Checksum {
        match self {
            Self::Uncontended => hold(queue, priorities),
            Self::Pipeline(pairs) => pipeline(queue, priorities, pairs),
            Self::Flood(threads) => flood(queue, priorities, threads),
            Self::Batches(threads) => batches(queue, priorities, threads),
        }
    }

    /// Batches get room for all that can be in flight, so that no payload is evicted.
    pub fn capacity(self, size: usize) -> usize {
        if let Self::Batches(threads) = self {
            size + threads * BATCH
        } else {
            size
        }
    }

    pub fn calls(self, pushes: usize) -> usize {
        if matches!(self, Self::Flood(_)) {
            pushes + pushes / FLOOD_PERIOD
        } else {
            2 * pushes
        }
    }
}

/// Deals the input out to `threads` threads, and sums their results.
fn share_out(priorities: &[u64], threads: usize, work: impl Fn(&[u64]) -> u64 + Sync) -> u64 {
    scope(|scope| {
        let shares = priorities.chunks(priorities.len().div_ceil(threads));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap())
            .sum()
    })
}

fn payload_of(priority: u64) -> u64 {
    priority & 0xFFFF_FFFF
}

fn hold(queue: &impl Shared, increments: &[u64]) -> Checksum {
    let mut sum = Checksum::default();
    for &increment in increments {
        let Some(item) = queue.pop() else { break };
        sum.add(item);
        sum.outcomes += u64::from(queue.push(item.priority + increment, increment));
    }
    sum
}

fn pipeline(queue: &impl Shared, priorities: &[u64], pairs: usize) -> Checksum {
    let consume = || {
        std::iter::from_fn(|| queue.pop_wait())
            .map(|item| item.payload)
            .sum::<u64>()
    };
    let payloads = scope(|scope| {
        let consumers: Vec<_> = (0..pairs).map(|_| scope.spawn(consume)).collect();
        share_out(priorities, pairs, |share| {
            share
                .iter()
                .for_each(|&priority| queue.push_wait(priority, payload_of(priority)));
            0
        });
        queue.close();
        consumers
            .into_iter()
            .map(|consumer| consumer.join().unwrap())
            .sum()
    });
    Checksum {
        payloads,
        ..Checksum::default()
    }
}

/// Which pushes are admitted depends on the scheduler, so this digests how many pops gave a whole
/// entry.
fn flood(queue: &impl Shared, priorities: &[u64], threads: usize) -> Checksum {
    let outcomes = share_out(priorities, threads, |share| {
        let served = share.chunks(FLOOD_PERIOD).filter(|chunk| {
            for &priority in *chunk {
                queue.push(priority, payload_of(priority));
            }
            queue
                .pop()
                .is_some_and(|item| item.payload == payload_of(item.priority))
        });
        served.count() as u64
    });
    Checksum {
        outcomes,
        ..Checksum::default()
    }
}

fn batches(queue: &impl Shared, priorities: &[u64], threads: usize) -> Checksum {
    let popped = share_out(priorities, threads, |share| {
        let exchange = |batch: &[u64; BATCH]| {
            queue.push_many(batch, &batch.map(payload_of));
            queue.pop_batch()
        };
        share.as_chunks().0.iter().map(exchange).sum()
    });
    let left: u64 = std::iter::from_fn(|| queue.pop())
        .map(|item| item.payload)
        .sum();
    Checksum {
        payloads: popped + left,
        ..Checksum::default()
    }
}

pub fn fill(queue: &impl Shared, priorities: &[u64]) {
    for &priority in priorities {
        queue.push(priority, payload_of(priority));
    }
}

/// The nanoseconds from each of `count` pushes to the return of a consumer that was asleep.
pub fn wake_ups(queue: &impl Shared, count: usize) -> Vec<f64> {
    const TIME_TO_FALL_ASLEEP: Duration = Duration::from_micros(200);
    let start = Instant::now();
    let now = || start.elapsed().as_nanos() as u64;
    scope(|scope| {
        let consumer = scope.spawn(|| {
            let woken = std::iter::from_fn(|| queue.pop_wait());
            woken.map(|item| (now() - item.payload) as f64).collect()
        });
        for _ in 0..count {
            sleep(TIME_TO_FALL_ASLEEP);
            queue.push_wait(0, now());
        }
        queue.close();
        consumer.join().unwrap()
    })
}
