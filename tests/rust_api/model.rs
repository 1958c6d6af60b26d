//! Random calls against a sorted vector, for each way in which values and keys are stored.

use sbpq::{Departures, DropReason, Entry, Id, Options, Push, Queue, Refusal};
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    priority: u64,
    number: u32,
    key: Option<u32>,
    id: Option<Id>,
    expires: Option<u64>,
}

/// Best first.
struct Model {
    rows: Vec<Row>,
    capacity: usize,
    now: u64,
    dropped: Vec<(u32, DropReason)>,
}

impl Model {
    fn expire(&mut self) {
        let mut expired: Vec<Row> = self
            .rows
            .extract_if(.., |row| row.expires.is_some_and(|it| it <= self.now))
            .collect();
        expired.sort_by_key(|row| row.expires);
        self.dropped
            .extend(expired.iter().map(|row| (row.number, DropReason::Expired)));
    }

    fn evict(&mut self) {
        let evicted = self.rows.drain(self.capacity.min(self.rows.len())..).rev();
        self.dropped
            .extend(evicted.map(|row| (row.number, DropReason::Evicted)));
    }

    fn insert(&mut self, row: Row) {
        self.rows.insert(
            self.rows.partition_point(|it| it.priority <= row.priority),
            row,
        );
    }

    fn push(&mut self, row: Row, replaces: bool) -> Result<(), Refusal> {
        self.expire();
        if let Some(old) = self
            .rows
            .iter()
            .position(|it| it.key.is_some() && it.key == row.key)
        {
            if !replaces {
                return Err(Refusal::Duplicate);
            }
            self.dropped
                .push((self.rows.remove(old).number, DropReason::Replaced));
        }
        if self.rows.partition_point(|it| it.priority <= row.priority) >= self.capacity {
            return Err(Refusal::Full);
        }
        self.insert(row);
        self.evict();
        Ok(())
    }
}

/// How a number is made into a value and a key, and read back.
struct Forms<T, K> {
    value: fn(u32) -> T,
    number: fn(&T) -> u32,
    key: fn(u32) -> Option<K>,
}

fn run<T: Clone + PartialEq + Debug, K: Clone + Hash + Eq + Debug>(
    forms: &Forms<T, K>,
    seed: u64,
    scale: usize,
) {
    let mut dice = fastrand::Rng::with_seed(seed);
    let mut queue = Queue::keyed_with_options(scale, Options::new().manual_clock(true));
    let mut model = Model {
        rows: Vec::new(),
        capacity: scale,
        now: 0,
        dropped: Vec::new(),
    };
    let same = |entry: Option<Entry<T, K>>, row: Option<Row>| {
        let expected = row.map(|it| {
            (
                it.priority,
                (forms.value)(it.number),
                it.key.and_then(forms.key),
                it.id,
            )
        });
        assert_eq!(
            entry.map(|it| (it.priority, it.value, it.key, it.id)),
            expected,
            "seed {seed}"
        );
    };
    for number in 0..6000 {
        let mut dropped = Vec::new();
        let mut hear =
            |entry: Entry<T, K>, reason| dropped.push(((forms.number)(&entry.value), reason));
        let (priority, key) = (dice.u64(..scale as u64), dice.u32(..scale as u32));
        let mut row = Row {
            priority,
            number,
            key: None,
            id: None,
            expires: None,
        };
        let chosen = (!model.rows.is_empty()).then(|| dice.usize(..model.rows.len()));
        let chosen = chosen.and_then(|place| Some((place, model.rows[place].id?)));
        match (dice.u32(..100), chosen) {
            (..25, _) => {
                let pushed = queue.reporting(hear).push(priority, (forms.value)(number));
                assert_eq!(pushed.map_err(Refusal::from), model.push(row, false));
            }
            (25..60, _) => {
                let (mut push, replaces) = (Push::new().with_id(), dice.bool());
                if let Some(real) = (forms.key)(key).filter(|_| dice.u8(..4) > 0) {
                    (push, row.key) = (push.key(real), Some(key));
                    push = if replaces { push.replace() } else { push };
                }
                if seed % 2 == 1 && dice.bool() {
                    // No two are equal, so that the order of expiry is fixed.
                    let time = (model.now / 6000 + dice.u64(1..9)) * 6000 + u64::from(number);
                    (push, row.expires) = (push.expires_at_time(time), Some(time));
                }
                let mut departures = Departures::new();
                let pushed = queue.deferring(&mut departures).push_with(
                    priority,
                    (forms.value)(number),
                    push,
                );
                while let Some((entry, reason)) = queue.next_departure(&mut departures) {
                    hear(entry, reason);
                }
                row.id = pushed.as_ref().map_or(None, |id| *id);
                let pushed = pushed.map(drop).map_err(|error| {
                    assert_eq!(
                        (error.value, error.key),
                        ((forms.value)(number), row.key.and_then(forms.key))
                    );
                    error.reason
                });
                assert_eq!(pushed, model.push(row, replaces));
            }
            (60..70, _) => same(
                queue.pop(),
                (!model.rows.is_empty()).then(|| model.rows.remove(0)),
            ),
            (70..74, _) => same(queue.pop_worst(), model.rows.pop()),
            (74..80, Some((place, id))) => {
                same(queue.cancel(id), Some(model.rows.remove(place)));
                assert!(queue.get(id).is_none());
            }
            (80..86, Some((place, id))) if model.rows[place].priority != priority => {
                queue.reprioritize(id, priority).unwrap();
                *queue.get_mut(id).unwrap() = (forms.value)(number);
                let moved = Row {
                    priority,
                    number,
                    ..model.rows.remove(place)
                };
                model.insert(moved);
            }
            (86..92, _) => {
                let Some(real) = (forms.key)(key) else {
                    continue;
                };
                let place = model.rows.iter().position(|it| it.key == Some(key));
                same(
                    queue.find(&real).map(Entry::cloned),
                    place.map(|it| model.rows[it]),
                );
                same(queue.remove(&real), place.map(|it| model.rows.remove(it)));
            }
            (92, _) => {
                model.now += 1000;
                queue.reporting(hear).set_time(model.now).unwrap();
                model.expire();
            }
            (93, _) => {
                model.capacity = dice.usize(scale * 3 / 4..=scale);
                queue.reporting(hear).set_capacity(model.capacity);
                model.evict();
            }
            (94, _) => {
                let count = queue.remove_if(|entry| (forms.number)(entry.value) % 50 == key % 50);
                assert_eq!(
                    count,
                    Ok(model
                        .rows
                        .extract_if(.., |it| it.number % 50 == key % 50)
                        .count())
                );
            }
            (95, _) if dice.u8(..4) == 0 => queue = queue.clone(),
            (96, _) => queue.shrink_to_fit(),
            (97, _) => {
                queue.check_invariants();
                assert_eq!(queue.iter().count(), model.rows.len());
                queue
                    .iter()
                    .zip(&model.rows)
                    .for_each(|(entry, row)| same(Some(entry.cloned()), Some(*row)));
                let mut sum = 0;
                queue.for_each(|entry| sum += (forms.number)(entry.value));
                assert_eq!(sum, model.rows.iter().map(|it| it.number).sum());
            }
            _ => {}
        }
        assert_eq!(dropped, std::mem::take(&mut model.dropped), "seed {seed}");
        assert_eq!(queue.len(), model.rows.len());
        same(queue.peek().map(Entry::cloned), model.rows.first().copied());
        same(
            queue.peek_worst().map(Entry::cloned),
            model.rows.last().copied(),
        );
    }
}

fn check<T: Clone + PartialEq + Debug, K: Clone + Hash + Eq + Debug>(
    value: fn(u32) -> T,
    number: fn(&T) -> u32,
    key: fn(u32) -> Option<K>,
) {
    for (seed, scale) in [(0, 5), (1, 40), (2, 700), (3, 700)] {
        run(&Forms { value, number, key }, seed, scale);
    }
}

#[test]
fn values_in_the_row() {
    check(Box::new, |it| **it, |_| None::<sbpq::NoKey>);
}

#[test]
fn values_with_padding_and_keys_in_the_row() {
    check(
        |it| (it as u16, true),
        |it| it.0.into(),
        |it| Some(it as u16),
    );
}

#[test]
fn large_values_and_keys() {
    check(
        |it| it.to_string(),
        |it| it.parse().unwrap(),
        |it| Some(it.to_string()),
    );
}

#[test]
fn keys_whose_hashes_collide() {
    #[derive(Clone, Debug, PartialEq, Eq)]
    struct Colliding(u32);
    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            hasher.write_u32(self.0 / 4);
        }
    }
    check(|it| it, |it| *it, |it| Some(Colliding(it)));
}
