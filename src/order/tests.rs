//! The order against a `BTreeMap`, on every vector level, with an allocator that often fails.

use super::*;

use crate::memory::{Hooks, Index};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;

const SHAPES: [fn(&mut fastrand::Rng, u64) -> u64; 11] = [
    |rng, _| rng.u64(..),
    |rng, _| rng.u64(..8),
    |rng, _| rng.u64(..3000),
    |_, step| step,
    |_, step| !step,
    |rng, step| step + rng.u64(..12),
    |rng, step| !(step + rng.u64(..12)),
    |_, _| u64::MAX,
    |_, _| 0,
    |rng, _| (rng.u64(..4) << 62) + rng.u64(..1000),
    |rng, _| rng.u64(..) >> rng.u32(..64),
];

#[derive(Default)]
struct Ledger {
    bytes: Cell<usize>,
    is_failing: Cell<bool>,
}

unsafe extern "C" fn allocate(ledger: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the context is the trace's ledger.
    let ledger = unsafe { &*ledger.cast::<Ledger>() };
    if ledger.is_failing.get() {
        return std::ptr::null_mut();
    }
    ledger.bytes.update(|bytes| bytes + size);
    // SAFETY: malloc takes any size.
    unsafe { libc::malloc(size) }
}

unsafe extern "C" fn deallocate(ledger: *mut c_void, memory: *mut c_void, size: usize) {
    // SAFETY: the context is the trace's ledger, and the memory is from malloc.
    unsafe {
        (*ledger.cast::<Ledger>())
            .bytes
            .update(|bytes| bytes - size);
        libc::free(memory);
    }
}

struct Trace {
    order: Order,
    /// A key's payload, and its record.
    model: BTreeMap<Key, (usize, Option<Index>)>,
    rng: fastrand::Rng,
}

fn weight_of(index: Index) -> u64 {
    u64::from(index % 7) + 1
}

impl Trace {
    fn read(&self, item: Item) -> (Key, (usize, Option<Index>)) {
        let word = item
            .record()
            .map_or(item.word, |index| self.order.record(index).word());
        // SAFETY: every word of a trace is made from a pointer.
        (
            item.key(),
            (unsafe { word.pointer() }.addr(), item.record()),
        )
    }

    fn expect_gone(&mut self, item: Item) {
        let (key, contents) = self.read(item);
        assert_eq!(self.model.remove(&key), Some(contents));
        item.record().map(|index| self.order.release(index));
    }

    fn insert(&mut self, key: Key, age: Age, is_recorded: bool) {
        let payload = self.rng.usize(..);
        let word = Word::from_pointer(std::ptr::without_provenance_mut(payload));
        let inserted = match is_recorded {
            true => self.order.insert_recorded(key, word, 0, age).map(Some),
            false => self.order.insert(key, word, age).map(|()| None),
        };
        _ = inserted.map(|record| self.model.insert(key, (payload, record)));
    }

    fn displace(&mut self, key: Key) {
        self.order.sort_end(End::Worst);
        let order = &mut self.order;
        if let Displacement::Done(old, _) =
            dispatch!(order.level, simd => order.try_displace(simd, key, Word::default()))
        {
            assert_eq!(self.model.pop_last().map(|(key, _)| key), Some(old));
            self.model.insert(key, (0, None));
        }
    }

    fn pop(&mut self, end: End) -> Option<Item> {
        let expected = if end == End::Best {
            self.model.first_key_value()
        } else {
            self.model.last_key_value()
        };
        let expected = expected.map(|(key, _)| *key);
        assert_eq!(self.order.peek(end).map(Item::key), expected);
        self.order.sort_end(end);
        let popped = self.order.pop_sorted_if(end, |_| true);
        assert_eq!(popped.map(Item::key), expected);
        popped
    }

    /// Cancels, moves or replaces the first item from `near` on.
    fn change(&mut self, near: Key, newest: Key) {
        let found = self
            .model
            .range(near..)
            .next()
            .map(|(key, contents)| (*key, *contents));
        let Some((key, (payload, Some(index)))) = found else {
            return;
        };
        assert_eq!(self.order.find_row(key).and_then(Row::record), Some(index));
        match self.rng.u32(..8) {
            0 => {
                if let Ok(new) = self.order.replace(index, key, Word::default(), 0, Age::Any) {
                    self.order.release(index);
                    self.model.insert(key, (0, Some(new)));
                }
            }
            1..3 if self.order.move_to(index, newest, Age::Newest).is_ok() => {
                self.model.remove(&key);
                self.model.insert(newest, (payload, Some(index)));
            }
            _ => {
                self.order.remove(index);
                assert!(self.order.find_row(key).is_none());
                self.expect_gone(Item::recorded(key, index));
            }
        }
    }

    fn pile_up(&mut self) {
        let mut pile = Pile::new();
        if self.order.records_in_use() == 0 && self.rng.bool() {
            let count = self.rng.usize(..=self.order.len() / 2);
            self.order.discard_worst(count);
            (0..count).for_each(|_| _ = self.model.pop_last());
            let expect = |_, key, _| assert_eq!(self.model.pop_first().unwrap().0, key);
            assert_eq!(self.order.pop_plain_up_to(u64::MAX, count, expect), count);
        } else if self.rng.bool() {
            let end = [End::Best, End::Worst][self.rng.usize(..2)];
            for _ in 0..self.rng.usize(..=self.order.len()) {
                self.order.sort_end(end);
                let item = self.order.pop_sorted_if(end, |_| true).unwrap();
                pile.push(&mut self.order, item);
            }
        } else {
            let kept = self.rng.u64(1..20);
            let is_chosen = |key: Key| !key.sequence.is_multiple_of(kept);
            let removed = self
                .order
                .remove_if(|row, _| is_chosen(row.key()), Some(&mut pile));
            let chosen = self.model.keys().filter(|key| is_chosen(**key)).count();
            assert_eq!(pile.len(), removed.map_or(0, |_| chosen));
        }
        self.order.shrink();
        while let Some(item) = pile.pop(&mut self.order) {
            self.expect_gone(item);
        }
    }

    fn audit(&mut self, from: Key) {
        self.order.check_invariants();
        let mut expected = self
            .model
            .range(from..)
            .map(|(key, contents)| (*key, *contents));
        self.order.list_rows(Some(from), usize::MAX, |_, row| {
            assert_eq!(Some(self.read(row.item())), expected.next())
        });
        assert_eq!(expected.next(), None);
        let worse = self.model.range(from.next()..);
        let weight: u64 = worse
            .map(|(_, (_, record))| record.map_or(1, weight_of))
            .sum();
        assert!(self.order.worse_weigh_at_least(from, weight, weight_of));
        assert!(!self.order.worse_weigh_at_least(from, weight + 1, weight_of));
    }
}

fn run_trace(level: Level, seed: u64) {
    let ledger = Ledger::default();
    let context = std::ptr::from_ref(&ledger).cast_mut().cast();
    let hooks = Hooks {
        allocate,
        deallocate,
        context,
    };
    let mut trace = Trace {
        // SAFETY: the hooks and their ledger outlive the order.
        order: Order::new(unsafe { Heap::with_hooks((&hooks).into()) }, level),
        model: BTreeMap::new(),
        rng: fastrand::Rng::with_seed(seed),
    };
    let mut rng = trace.rng.fork();
    let shape = SHAPES[seed as usize % SHAPES.len()];
    let phase_len = [100, 600, 10_000][seed as usize / SHAPES.len() % 3];
    let (mut insert_share, mut recorded_share, mut way_out) = (0, 0, 0);
    for step in 1..40_000 {
        let (probe, newest) = (
            Key::new(shape(&mut rng, step), rng.u64(..step)),
            Key::new(shape(&mut rng, step), step),
        );
        if step % phase_len == 1 {
            insert_share = [90, 60, 50, 15][(step / phase_len % 4) as usize];
            (recorded_share, way_out) = ([0, 50, 100][rng.usize(..3)], rng.u32(..6));
        }
        if rng.u64(..phase_len / 4) == 0 {
            trace.audit(if rng.bool() { probe } else { Key::MIN });
            ledger.is_failing.set(rng.u32(..4) == 0);
            match rng.u32(..12) {
                0 => trace.pile_up(),
                1..5 => trace.order.shrink(),
                _ => {}
            }
            assert_eq!(trace.order.bytes(), ledger.bytes.get());
        }
        if rng.u32(..100) < insert_share {
            let is_old = rng.u32(..8) == 0 && !trace.model.contains_key(&probe);
            let (key, age) = if is_old {
                (probe, Age::Any)
            } else {
                (newest, Age::Newest)
            };
            trace.insert(key, age, rng.u32(..100) < recorded_share);
            continue;
        }
        match if way_out > 3 { rng.u32(..4) } else { way_out } {
            2 => trace.change(
                Key::new(shape(&mut rng, probe.sequence), probe.sequence),
                newest,
            ),
            3 => trace.displace(newest),
            end => {
                let popped = trace.pop([End::Best, End::Worst][end as usize]);
                popped.into_iter().for_each(|item| trace.expect_gone(item));
            }
        }
    }
    while let Some(item) = trace.pop(End::Best) {
        trace.expect_gone(item);
    }
    trace.order.shrink();
    assert_eq!(ledger.bytes.get(), 0);
}

#[test]
fn order_matches_a_btree() {
    for (round, level) in (0..).zip(Level::available()) {
        let seeds = 3 * SHAPES.len() as u64;
        for seed in round * seeds..(round + 1) * seeds {
            println!("seed {seed} on {level:?}");
            run_trace(level, seed);
        }
    }
}
