//! The promise of `sbpq_reserve`, under patterns that leave nodes as empty as they can be while the
//! queue stays at its reserved size.

use sbpq::capi::{Id, SBPQ_OK};

use crate::common::dice::Dice;
use crate::common::heap::Faults;
use crate::common::keys::{Keys, Shape};
use crate::common::op::{Op, Setup};
use crate::common::phase::{Kind, Profile};
use crate::common::trace::{Plan, Trace};
use crate::runner::seeds;

/// Of every `period` entries in a row, `kept` stay. Each pair sits near some threshold of merging.
const COMBS: [(usize, usize); 8] = [
    (1, 2),
    (1, 3),
    (9, 32),
    (1, 4),
    (1, 8),
    (1, 32),
    (17, 64),
    (33, 96),
];

fn len(trace: &Trace) -> usize {
    trace.driver.with_model(|model| model.entries.len())
}

/// The ids that a comb takes out of the order.
fn combed(trace: &Trace, (kept, period): (usize, usize)) -> Vec<Id> {
    trace.driver.with_model(|model| {
        let places = model.entries.values().enumerate();
        let taken = places.filter(|(place, _)| place * kept % period >= kept);
        taken.map(|(_, item)| item.id).collect()
    })
}

fn thin_and_refill(seed: u64, size: usize, rounds: usize) {
    let mut dice = Dice::seeded(seed);
    let setup = Setup {
        capacity: dice.pick(&[size, usize::MAX]),
        thread_safe: dice.one_in(3),
        quota_evicts: dice.one_in(3),
        fair_pops: dice.one_in(4),
        fair_evicts: dice.one_in(4),
        on_drop: dice.one_in(2),
        hooks: true,
        ..Setup::default()
    };
    let plan = Plan {
        profile: Profile::Ids,
        size,
        setup,
        reenters: false,
        faults: Faults::None,
    };
    println!("{plan:?}");
    let trace = Trace::start(plan, Dice::seeded(!seed));
    trace.generator().phase.ids = 4;
    // The promise also holds for a reservation that is made late.
    (0..dice.pick(&[0, size / 2])).for_each(|_| trace.make(Kind::Push));
    assert_eq!(trace.driver.apply(Op::Reserve(size)), SBPQ_OK);
    let heap_calls = trace.driver.heap.calls.get();

    let comb = COMBS[seed as usize % COMBS.len()];
    for round in 0..rounds {
        let mut keys = Keys::new(dice.pick(&Shape::ALL), &mut dice);
        trace.generator().phase.keys = keys.clone();
        trace.generator().phase.own_sequences = dice.pick(&[0, 0, 0, 2]);
        while len(&trace) < size {
            trace.make(Kind::Push);
        }
        let moves = dice.one_in(3);
        for id in combed(&trace, comb) {
            let priority = trace.driver.with_model(|model| keys.next(&mut dice, model));
            let hand_back = dice.one_in(2);
            let op = match moves {
                true => Op::Reprioritize(id, priority, None),
                false => Op::Cancel { id, hand_back },
            };
            assert_eq!(trace.driver.apply(op), SBPQ_OK);
        }
        if round == rounds - 2 {
            trace.make(dice.pick(&[Kind::Clear, Kind::PopMany, Kind::PopWorst]));
        }
    }
    assert_eq!(trace.driver.heap.calls.get(), heap_calls);
    assert!(trace.finish().reserved_calls > 0);
}

on_every_level! {
    fn a_small_reservation_never_allocates() {
        const SIZES: [usize; 13] = [1, 2, 16, 17, 33, 63, 64, 65, 97, 128, 129, 193, 300];
        for seed in seeds(52) {
            thin_and_refill(seed, SIZES[seed as usize % SIZES.len()], 12);
        }
    }

    fn a_large_reservation_never_allocates() {
        for seed in seeds(8) {
            thin_and_refill(seed, [1_100, 2_500, 5_000][seed as usize % 3], 7);
        }
    }
}
