//! A batch gives what pushing in turn gives.

use crate::pairs;
use sbpq::{Departures, Direction, Number, Options, Queue, Refusal, Stats};
use std::convert::identity;

fn counters<T>(queue: &Queue<T>) -> Stats {
    Stats {
        memory_bytes: 0,
        ..queue.stats()
    }
}

fn check<N: Number>(numbers: &[N]) {
    let limits = [
        (0, 9999),
        (1, 9999),
        (10, 9999),
        (64, 9999),
        (100, 9999),
        (700, 9999),
        (usize::MAX, 9999),
        (50, 20),
    ];
    for (direction, (capacity, quota)) in limits
        .into_iter()
        .flat_map(|it| [(Direction::LowestFirst, it), (Direction::HighestFirst, it)])
    {
        let [mut one, mut quiet, mut heard] = [(); 3].map(|()| Queue::new(capacity));
        [&mut one, &mut quiet, &mut heard]
            .into_iter()
            .for_each(|it| it.set_default_quota(quota));
        let (mut expected, mut evicted) = (Vec::new(), Vec::new());
        for numbers in [&numbers[..3], &numbers[3..70], &numbers[70..]] {
            let before = one.stats().admitted;
            for (index, number) in numbers.iter().enumerate() {
                _ = one
                    .reporting(|it, _| expected.push(it))
                    .push(number.to_priority(direction), index);
            }
            let pushed = quiet.push_batch(numbers, direction, identity);
            assert_eq!(
                pushed,
                heard
                    .reporting(|it, _| evicted.push(it))
                    .push_batch(numbers, direction, identity)
            );
            assert_eq!(
                (pushed.done, pushed.admitted as u64),
                (numbers.len(), one.stats().admitted - before)
            );
        }
        assert_eq!(evicted, expected);
        for many in [&mut quiet, &mut heard] {
            many.check_invariants();
            assert!(many.iter().eq(&one));
            assert_eq!(counters(many), counters(&one));
        }
    }
}

#[test]
fn every_type_in_both_directions() {
    let mut dice = fastrand::Rng::with_seed(1);
    let random: Vec<u64> = (0..3001).map(|_| dice.u64(..)).collect();
    let tied = random.iter().map(|it| (it % 41).wrapping_sub(20)).collect();
    let trending = (0..3001)
        .map(|it| (1 << 30) + it * 3 + random[it as usize] % 50)
        .collect();
    for bits in [tied, trending, random] {
        fn each<N>(bits: &[u64], number: fn(u64) -> N) -> Vec<N> {
            bits.iter().copied().map(number).collect()
        }
        check(&bits);
        check(&each(&bits, |it| it as i64));
        check(&each(&bits, |it| it as u32));
        check(&each(&bits, |it| it as i32));
        check(&each(&bits, f64::from_bits));
        check(&each(&bits, |it| f32::from_bits(it as u32)));
        check(&each(&bits, |it| it as i64 as f32 / 4.0));
    }
}

#[test]
fn no_value_is_made_for_a_hopeless_number() {
    let mut queue = Queue::new(10);
    let numbers: Vec<i32> = (0..1000).collect();
    queue.push_batch(&numbers[..20], Direction::LowestFirst, identity);
    let pushed = queue.push_batch(&numbers[9..], Direction::LowestFirst, |_| unreachable!());
    assert_eq!((pushed.admitted, queue.stats().rejected_full), (0, 1001));
}

#[test]
fn a_deferring_batch_stops_for_its_departures() {
    let (mut queue, mut departures) = (Queue::new(5), Departures::new());
    let numbers: Vec<u32> = (0..1000).collect();
    let (mut done, mut evicted) = (0, Vec::new());
    while done < numbers.len() {
        let first = done;
        done += queue
            .deferring(&mut departures)
            .push_batch(&numbers[first..], Direction::HighestFirst, |it| first + it)
            .done;
        evicted.extend(
            std::iter::from_fn(|| queue.next_departure(&mut departures)).map(|it| it.0.value),
        );
    }
    assert!(evicted.into_iter().eq(0..995));
}

#[test]
fn a_batch_meets_expiry_and_closing() {
    let mut queue = Queue::with_options(1, Options::new().fair_evicts(true));
    let soon = sbpq::Push::new().expires_in(std::time::Duration::from_millis(200));
    queue.push_with(0, 7, soon).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(
        queue
            .push_batch(&[5_u64; 100], Direction::LowestFirst, identity)
            .admitted,
        1
    );
    queue.close();
    let pushed = queue.push_batch(&[9_u64; 100], Direction::LowestFirst, identity);
    assert_eq!(
        (pushed.done, pushed.stopped, pairs(&queue)),
        (0, Some(Refusal::Closed), vec![(5, 0)])
    );
}
