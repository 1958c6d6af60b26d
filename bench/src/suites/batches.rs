//! Batches of numbers as callers hold them: top-k of floats, and batches that are nearly all refused.

use std::hint::black_box;

use anyhow::Result;

use crate::inputs::{draw, rng};
use crate::jobs::Checksum;
use crate::jobs::bulk::{Bulk, Entry};
use crate::jobs::plain::Queue;
use crate::library::{Api, Number, Sbpq};
use crate::page::grouped;
use crate::race::{Contestant, Trial};
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::bounded::Bounded;
use crate::rivals::cpp::{TOP_K, select};
use crate::rivals::heaps::MinMax;
use crate::runner::Runner;

/// One queue serves all the queries, as one heap does for the rivals.
fn library_top_k(api: &'static Api, numbers: &[f32], length: usize, k: usize) -> Checksum {
    let (mut queue, mut out) = (Sbpq::new(api, k), vec![Entry::default(); k]);
    let mut sum = Checksum::default();
    for query in numbers.chunks(length) {
        queue.push_numbers(query, false);
        let count = queue.pop_many(&mut out);
        out[..count]
            .iter()
            .for_each(|entry| sum.add((0, entry.payload).into()));
    }
    sum
}

pub fn top_k(runner: &mut Runner) -> Result<()> {
    let mut rng = rng();
    let numbers = draw(4_000_000, || rng.f32());
    for k in [10, 100, 1000] {
        let workload = &format!("top {}", grouped(k));
        for length in runner
            .options
            .sizes_of(workload, &[1000, 10_000, 100_000, 1_000_000])
        {
            let numbers = &numbers[..numbers.len().min(400 * length)];
            let rivals = TOP_K.map(|(name, role, selector)| {
                Contestant::new(name, role, move || {
                    Trial::time(numbers.len(), || select(selector, numbers, length, k))
                })
            });
            let library =
                |api| Trial::time(numbers.len(), || library_top_k(api, numbers, length, k));
            runner.cell((workload, length), library, rivals.into())?;
        }
    }
    let targets = [
        Target::against(Against::WholeJob).mean(2.5).each(1.0),
        Target::against(Against::All),
    ];
    let method = "ns per `float`, to find the lowest of so many and hand them out in order. The reservoir, \
                  which filters with vectors and needs room for twice as many, counts as a specialist.";
    runner.report("Top-k of floats", method, &targets);
    Ok(())
}

const CAPACITY: usize = 100;
const ITEMS: usize = 1 << 24;
/// Ranks are below this, so that every type holds them exactly.
const RANKS: i32 = 1 << 24;

/// Gives the sum of the array's words, with the widest loads that this CPU has.
#[inline(never)]
fn read<N: Number>(numbers: &[N]) -> u64 {
    // SAFETY: numbers have no padding, and any bits are a `u64`.
    let (_, words, _) = unsafe { numbers.align_to::<u64>() };
    words.iter().fold(0, |sum, &word| sum.wrapping_add(word))
}

fn digest_payloads(queue: &mut impl Queue) -> Checksum {
    let mut sum = Checksum::default();
    std::iter::from_fn(|| queue.pop()).for_each(|item| sum.add((0, item.payload).into()));
    sum
}

/// `number` turns a rank into a number that `push` ranks the same.
fn refuse<N: Number>(
    runner: &mut Runner,
    workload: &str,
    number: fn(i32) -> N,
    push: impl Fn(&Sbpq, &[N], &[u64]),
) -> Result<()> {
    for size in runner.options.sizes_of(workload, &[4096, 1 << 18, ITEMS]) {
        let mut rng = rng();
        // The queue starts with entries that about one item in 100,000 beats.
        let ranks = [(CAPACITY, RANKS / 100_000), (size, RANKS)]
            .map(|(count, limit)| draw(count, || rng.i32(0..limit) as u64));
        let held: &Vec<_> = &ranks[0].iter().map(|&rank| number(rank as i32)).collect();
        // On a cache line's boundary, or else the speed of a load would be down to `malloc`.
        let mut storage = vec![number(0); size + 16];
        let start = storage.as_ptr().align_offset(64);
        let offered = &mut storage[start..][..size];
        (offered.iter_mut().zip(&ranks[1])).for_each(|(item, &rank)| *item = number(rank as i32));
        let offered = &*offered;
        let positions = &(0..size as u64).collect::<Vec<_>>();

        let mut model = Bounded::<MinMax>::new(CAPACITY);
        model.push_many(&ranks[0], positions);
        (0..=ITEMS / size).for_each(|_| model.push_many(&ranks[1], positions));
        let expected = digest_payloads(&mut model);

        let passes = |pass: &dyn Fn()| {
            pass();
            Trial::time(ITEMS, || {
                (0..ITEMS / size).for_each(|_| pass());
                Checksum::default()
            })
        };
        let library = |api| {
            let mut queue = Sbpq::new(api, CAPACITY);
            push(&queue, held, positions);
            passes(&|| push(&queue, offered, positions)).and(digest_payloads(&mut queue))
        };
        let reading = || passes(&|| _ = black_box(read(black_box(offered)))).and(expected);
        runner.cell(
            (workload, size),
            library,
            vec![Contestant::new("reading", Role::WholeJob, reading)],
        )?;
    }
    Ok(())
}

pub fn refusal(runner: &mut Runner) -> Result<()> {
    fn lowest<N: Number>(queue: &Sbpq, numbers: &[N], _: &[u64]) {
        queue.push_numbers(numbers, false);
    }
    fn highest<N: Number>(queue: &Sbpq, numbers: &[N], _: &[u64]) {
        queue.push_numbers(numbers, true);
    }
    refuse(runner, "push_many", |rank| rank as u64, Sbpq::push_array)?;
    if runner.builds.iter().all(|api| !api.is_0_1()) {
        refuse(runner, "u64", |rank| rank as u64, lowest)?;
        refuse(runner, "i64", |rank| i64::from(rank - RANKS / 2), lowest)?;
        refuse(runner, "f64", |rank| f64::from(rank - RANKS / 2), lowest)?;
        refuse(runner, "u32", |rank| rank as u32, lowest)?;
        refuse(runner, "i32", |rank| rank - RANKS / 2, lowest)?;
        refuse(runner, "f32", |rank| (rank - RANKS / 2) as f32, lowest)?;
        refuse(
            runner,
            "f32, highest first",
            |rank| (RANKS / 2 - rank) as f32,
            highest,
        )?;
    }
    let method = "ns per item of an aligned array of the given size, offered again and again to a full queue of 100 that \
                  refuses nearly all, beside summing the array. Within 1.25x of that is a ratio of 0.8.";
    runner.report(
        "Refused batches",
        method,
        &[Target::against(Against::Named("reading")).each(0.8)],
    );
    Ok(())
}
