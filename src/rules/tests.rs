//! The line and exact copies, under random calls. The other rules are held against a model in `tests/`.

use super::*;
use crate::order::Word;
use fastrand::Rng;

fn random_queue(dice: &mut Rng) -> Queue {
    let settings = Settings {
        quota_evicts: dice.bool(),
        fair_pops: dice.u8(..3) == 0,
        fair_evicts: dice.u8(..3) == 0,
        manual_clock: true,
    };
    Queue::new(Heap::SYSTEM, Level::chosen(), dice.usize(1..12), settings)
}

fn entries(queue: &Queue) -> Vec<Entry> {
    let mut entries = Vec::new();
    queue.list(None, usize::MAX, |_, entry| entries.push(entry));
    entries
}

fn random_id(queue: &Queue, dice: &mut Rng) -> Id {
    dice.choice(entries(queue)).map_or(1, |entry| entry.id)
}

fn random_request(queue: &Queue, dice: &mut Rng) -> Request {
    let mut request = Request::plain(dice.u64(..8), Word::default());
    request.wants_id = dice.bool();
    if dice.u8(..3) > 0 {
        (request.tenant, request.weight) = (dice.u64(..3), dice.u64(1..7));
    }
    if dice.u8(..5) == 0 {
        request.expires = queue.now() + dice.u64(..9);
    }
    (request.predecessor, request.replace) = match dice.u8(..8) {
        0 => (Predecessor::Id(random_id(queue, dice)), Replace::Always),
        1 => (Predecessor::Key(dice.u64(..4)), Replace::Never),
        2 | 3 => (Predecessor::Key(dice.u64(..4)), Replace::Always),
        _ => (Predecessor::None, Replace::Never),
    };
    request
}

/// Runs a call, and describes what it gives and drops.
fn run<T: std::fmt::Debug>(
    queue: &mut Queue,
    call: impl FnOnce(&mut Queue, &mut Victims) -> T,
) -> (T, Vec<(u64, u32)>) {
    let mut victims = Victims::new(true);
    let outcome = call(queue, &mut victims);
    let dropped = std::iter::from_fn(|| queue.next_victim(&mut victims));
    let mut dropped: Vec<_> = dropped.map(|(it, why)| (it.sequence, why as u32)).collect();
    dropped.sort_unstable();
    (outcome, dropped)
}

/// Any call but one of the line's. It tells what happened, but for ids, which copies need not share
/// for new entries.
fn random_call(queue: &mut Queue, dice: &mut Rng) -> String {
    let (request, id) = (random_request(queue, dice), random_id(queue, dice));
    let (tenant, is_set) = (dice.u64(..3), dice.u8(..3) > 0);
    let sequence = |entry: Entry| entry.sequence;
    let outcome = run(queue, |queue, victims| match dice.u8(..24) {
        0..=6 => queue.push(&request, victims).map(|it| it.sequence),
        7..=9 => queue.pop(victims).map(sequence),
        10..=12 => match queue.try_pop_bare(End::Best) {
            Some(entry) => Ok(entry.sequence),
            None => queue.pop(victims).map(sequence),
        },
        13 | 14 => queue.cancel(id).map(sequence),
        15 | 16 => queue.set_time(queue.now() + 1, victims).map(|()| 0),
        17 => (queue.set_quota(tenant, is_set.then_some(dice.usize(..5)))).map(|()| 0),
        18 => (queue.set_weight_quota(tenant, is_set.then_some(dice.u64(..20)))).map(|()| 0),
        19 => queue.set_share(tenant, dice.u32(1..4)).map(|()| 0),
        20 => queue.remove_tenant(tenant, victims).map(|it| it as u64),
        _ => {
            match dice.u8(..6) {
                0 => queue.set_capacity(dice.usize(..12), victims),
                1 => queue.set_default_quota(dice.usize(..12)),
                2 => queue.set_default_weight_quota(dice.u64(..40)),
                3 => queue.trim(),
                _ => queue.set_max_weight(dice.u64(..30), victims),
            }
            Ok(0)
        }
    });
    format!("{outcome:?}")
}

/// Whether the last of these pushes, behind the others, should end its wait now.
fn should_go(queue: &Queue, line: &[Request]) -> bool {
    let (own, ahead) = line.split_last().unwrap();
    let holds_up = |(at, other): (usize, &Request)| {
        let is_head = ahead[..at].iter().all(|it| it.tenant != other.tenant);
        let probe = queue.probe(other);
        let is_parked = probe.outcome == Err(Refusal::Timeout) && probe.obstacle == Obstacle::Quota;
        other.tenant == own.tenant || is_head && !is_parked
    };
    let probe = queue.probe(own);
    match probe.outcome {
        Ok(()) => probe.replaces != 0 || !ahead.iter().enumerate().any(holds_up),
        Err(refusal) => refusal != Refusal::Timeout,
    }
}

#[test]
fn the_line_names_exactly_the_waiters_that_can_go() {
    let mut released = 0;
    for seed in 0..300 {
        let dice = &mut Rng::with_seed(seed);
        let queue = &mut random_queue(dice);
        let (mut tickets, mut line) = (Vec::new(), Vec::new());
        for step in 0..300 {
            if step == 299 {
                queue.close();
            } else if dice.u8(..5) < 2 {
                let request = random_request(queue, dice);
                line.push(request);
                let should_go = should_go(queue, &line);
                let (outcome, _) = run(queue, |queue, it| queue.push_in_turn(&request, it));
                assert_eq!(outcome != Err(Refusal::Timeout), should_go, "seed {seed}");
                match should_go {
                    true => _ = line.pop(),
                    false => tickets.push(queue.join_line(&request, Word::default()).unwrap()),
                }
            } else if dice.u8(..20) == 0 && !line.is_empty() {
                let at = dice.usize(..line.len());
                line.remove(at);
                queue.leave_line(tickets.remove(at), true);
            } else {
                random_call(queue, dice);
            }
            while let Some((ticket, _)) = queue.next_turn() {
                // Sometimes other calls get ahead of a waiter that has been woken.
                let is_overtaken = dice.u8(..6) == 0;
                if is_overtaken {
                    random_call(queue, dice);
                }
                let at = tickets.iter().position(|&it| it == ticket).unwrap();
                let should_go = should_go(queue, &line[..=at]);
                assert!(should_go || is_overtaken, "seed {seed}");
                let (outcome, _) = run(queue, |queue, victims| queue.retry(ticket, victims));
                let has_gone = outcome != Err(Refusal::Timeout);
                assert!(has_gone || !should_go, "seed {seed}");
                if has_gone {
                    line.remove(at);
                    tickets.remove(at);
                    released += 1;
                }
            }
            let is_stuck = |at| should_go(queue, &line[..=at]);
            assert!(!(0..line.len()).any(is_stuck), "seed {seed}, step {step}");
            assert_eq!(queue.waiters(), line.len());
            queue.check_invariants();
        }
    }
    assert!(released > 5000, "{released}");
}

#[test]
fn the_first_in_line_watches_for_the_next_expiry() {
    let queue = &mut Queue::new(Heap::SYSTEM, Level::chosen(), 1, Settings::default());
    let later = queue.now() + 3_600_000_000_000;
    let request = |priority, expires| Request {
        expires,
        ..Request::plain(priority, Word::default())
    };
    let victims = &mut Victims::new(false);
    queue.push(&request(5, later + 9), victims).unwrap();
    let mut join = |expires| {
        queue
            .join_line(&request(0, expires), Word::default())
            .unwrap()
    };
    let (first, second) = (join(0), join(later + 20));
    assert_eq!(queue.wake_time(first), Some(later + 9));
    assert_eq!(queue.wake_time(second), Some(later + 20));
    assert!(queue.next_turn().is_none());

    queue.push(&request(4, later), victims).unwrap();
    assert_eq!(queue.next_turn().map(|it| it.0), Some(first));
    assert_eq!(queue.retry(first, victims), Err(Refusal::Timeout));
    assert_eq!(queue.wake_time(first), Some(later));
    assert!(queue.next_turn().is_none());

    queue.leave_line(first, false);
    assert_eq!(queue.next_turn().map(|it| it.0), Some(second));
    assert_eq!(queue.wake_time(second), Some(later));
    assert_eq!(queue.retry(first, victims), Err(Refusal::InvalidArgument));
}

fn saved_entries(queue: &Queue) -> Vec<SavedEntry> {
    let mut saved = Vec::new();
    queue.list_rows(None, usize::MAX, |_, row| {
        let view = queue.view(row);
        let (key, expires) = queue.key_and_expiry(&view);
        let (entry, expires) = (view.entry, expires.unwrap_or(0));
        saved.push(SavedEntry {
            entry,
            key,
            expires,
        });
    });
    saved
}

fn copy_of(queue: &Queue) -> Queue {
    let mut copy = Queue::restore(Heap::SYSTEM, queue.level(), &queue.save()).unwrap();
    (queue.saved_tenants()).for_each(|tenant| copy.restore_tenant(&tenant).unwrap());
    (saved_entries(queue).iter()).for_each(|entry| copy.restore_entry(entry).unwrap());
    copy
}

#[test]
fn a_copy_keeps_the_ids_and_goes_on_as_the_original_does() {
    for seed in 0..300 {
        let dice = &mut Rng::with_seed(seed);
        let queue = &mut random_queue(dice);
        (0..60).for_each(|_| _ = random_call(queue, dice));
        let copy = &mut copy_of(queue);
        for entry in entries(queue).iter().filter(|entry| entry.id != 0) {
            let found = copy.get(entry.id).unwrap();
            assert_eq!((found.id, found.sequence), (entry.id, entry.sequence));
        }
        for _ in 0..60 {
            copy.check_invariants();
            let stats = |queue: &Queue| Stats {
                memory_bytes: 0,
                ..queue.stats()
            };
            assert_eq!(stats(copy), stats(queue));
            assert!((0..3).all(|it| copy.tenant_stats(it) == queue.tenant_stats(it)));
            assert_eq!(
                random_call(copy, &mut dice.clone()),
                random_call(queue, dice)
            );
        }
    }
}

#[test]
fn a_restore_refuses_what_no_queue_could_have_held() {
    let mut queue = Queue::new(Heap::SYSTEM, Level::chosen(), 2, Settings::default());
    let request = Request {
        predecessor: Predecessor::Key(7),
        ..Request::plain(1, Word::default())
    };
    queue.push(&request, &mut Victims::new(false)).unwrap();
    let mut saved = queue.save();
    (saved.stats.admitted, saved.next_sequence) = (5, 5);
    let mut copy = Queue::restore(Heap::SYSTEM, queue.level(), &saved).unwrap();
    let first = saved_entries(&queue)[0];
    copy.restore_entry(&first).unwrap();
    let mut restore = |sequence, id, key, weight| {
        let entry = Entry {
            sequence,
            id,
            weight,
            ..first.entry
        };
        copy.restore_entry(&SavedEntry {
            entry,
            key,
            ..first
        })
    };
    assert_eq!(restore(0, 0, None, 1), Err(Refusal::Duplicate));
    assert_eq!(restore(1, first.entry.id, None, 1), Err(Refusal::Duplicate));
    assert_eq!(restore(1, 9, Some(7), 1), Err(Refusal::Duplicate));
    assert_eq!(restore(5, 0, None, 1), Err(Refusal::InvalidArgument));
    assert_eq!(restore(1, 0, Some(8), 1), Err(Refusal::InvalidArgument));
    assert_eq!(restore(1, 0, None, 0), Err(Refusal::InvalidArgument));
    assert_eq!(restore(1, 0, None, u64::MAX), Err(Refusal::InvalidArgument));
    assert_eq!(restore(1, u64::MAX, None, 1), Ok(()));
    assert_eq!(restore(2, 0, None, 1), Err(Refusal::InvalidArgument));
    copy.check_invariants();
    assert!(copy.get(u64::MAX).is_ok() && copy.stats().memory_bytes < 16_384);
    saved.stats.evicted = 6;
    assert!(Queue::restore(Heap::SYSTEM, queue.level(), &saved).is_err());
}
