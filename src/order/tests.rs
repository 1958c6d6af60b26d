//! The order against a `BTreeMap`, on every vector level.

use super::*;
use crate::memory::Allocator;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

const SHAPES: [fn(&mut fastrand::Rng, u64) -> u64; 10] = [
    |rng, _| rng.u64(..),
    |rng, _| rng.u64(..8),
    |rng, _| rng.u64(..3000),
    |_, step| step,
    |_, step| !step,
    |rng, step| step + rng.u64(..12),
    |rng, step| !(step + rng.u64(..12)),
    |_, _| u64::MAX,
    |rng, _| (rng.u64(..4) << 62) + rng.u64(..1000),
    |rng, _| rng.u64(..) >> rng.u32(..64),
];

fn run_trace(level: Level, seed: u64) {
    // SAFETY: there are no hooks, and the allocator outlives the order.
    let allocator = unsafe { Allocator::new(None) };
    // SAFETY: as above.
    let mut order = Order::new(unsafe { Heap::new((&allocator).into()) }, level);
    let mut model = BTreeMap::new();
    let mut rng = fastrand::Rng::with_seed(seed);
    let shape = SHAPES[seed as usize % SHAPES.len()];
    let phase_len = [100, 1000, 20_000][seed as usize / SHAPES.len() % 3];
    let (mut insert_share, mut way_out) = (0, 0);
    for step in 1..80_000 {
        if step % phase_len == 1 {
            insert_share = [90, 50, 50, 15][(step / phase_len % 4) as usize];
            way_out = rng.u32(..4);
            order.check_invariants();
            order.shrink();
            let (mut forward, mut backward) = (model.keys(), model.keys().rev());
            order.scan_from_best(None, |item| expect_next(&mut forward, item));
            order.scan_from_worst(|item| expect_next(&mut backward, item));
            assert_eq!((forward.next(), backward.next()), (None, None));
        }
        let probe = Key::new(shape(&mut rng, step), rng.u64(..step));
        if rng.u32(..100) < insert_share {
            let (key, age) = match rng.u32(..8) {
                0 if !model.contains_key(&probe) => (probe, Age::Any),
                _ => (Key::new(probe.priority(), step), Age::Newest),
            };
            let word = std::ptr::without_provenance_mut(step as usize);
            order.insert(Item { key, word }, age).unwrap();
            model.insert(key, word);
            continue;
        }
        let way = if way_out == 3 { rng.u32(..3) } else { way_out };
        if way < 2 {
            let end = [End::Best, End::Worst][way as usize];
            let expected = if way == 0 {
                model.pop_first()
            } else {
                model.pop_last()
            };
            let expected = expected.map(|(key, word)| Item { key, word });
            assert_eq!(order.peek(end), expected, "seed {seed}, step {step}");
            order.sort_end(end);
            assert_eq!(
                order.pop_sorted_if(end, |_| true),
                expected,
                "seed {seed}, step {step}"
            );
        } else if let Some((&key, _)) = model.range(probe..).next() {
            assert_eq!(
                order
                    .scan_from_best(Some(probe), ControlFlow::Break)
                    .unwrap()
                    .key,
                key
            );
            assert!(order.contains(key));
            order.remove(key);
            assert!(!order.contains(key));
            model.remove(&key);
        }
    }
    order.clear();
    order.shrink();
    assert_eq!(allocator.held(), 0);
}

fn expect_next<'a>(keys: &mut impl Iterator<Item = &'a Key>, item: Item) -> ControlFlow<()> {
    assert_eq!(keys.next(), Some(&item.key));
    ControlFlow::Continue(())
}

#[test]
fn order_matches_a_btree() {
    for level in Level::available() {
        (0..3 * SHAPES.len() as u64).for_each(|seed| run_trace(level, seed));
    }
}
