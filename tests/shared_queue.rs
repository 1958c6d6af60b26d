//! `SharedQueue` on real threads. The waiting itself is shared with C, and tested there and under loom;
//! this is about what Rust adds: owned values, keys, destructors and panics.

use sbpq::{Direction, DropReason, Options, Pop, Push, Queue, Refusal, SharedQueue};
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, scope};
use std::time::{Duration, Instant};

/// A wake-up that is lost fails a test after this long.
const PATIENTLY: Option<Duration> = Some(Duration::from_secs(60));
const AT_ONCE: Option<Duration> = Some(Duration::ZERO);

fn await_waiters<T, K>(queue: &SharedQueue<T, K>, count: usize) {
    let start = Instant::now();
    while queue.inspect(Queue::waiters) != count {
        assert!(Some(start.elapsed()) < PATIENTLY);
        thread::sleep(Duration::from_millis(1));
    }
}

fn manual<T>(capacity: usize) -> SharedQueue<T> {
    SharedQueue::with_options(capacity, Options::new().manual_clock(true))
}

#[test]
fn every_value_arrives_once_and_each_producers_in_order() {
    let queue = &SharedQueue::new(3);
    let mut next = [0; 4];
    scope(|scope| {
        for producer in 0..4 {
            scope.spawn(move || {
                for item in 0..2000 {
                    let value = (producer, item, item.to_string());
                    queue.push_wait(0, value, Push::new(), PATIENTLY).unwrap();
                }
            });
        }
        for _ in 0..8000 {
            let (producer, item, text): (usize, u32, _) = queue.pop_wait(PATIENTLY).unwrap().value;
            assert_eq!((item, text), (next[producer], item.to_string()));
            next[producer] += 1;
        }
    });
    assert_eq!((next, queue.len()), ([2000; 4], 0));
}

#[test]
fn waiting_pushes_are_admitted_in_order_whatever_they_weigh() {
    let queue = &SharedQueue::new(9);
    queue.set_max_weight(3);
    queue.push(0, 0).unwrap();
    scope(|scope| {
        for (place, weight) in [3, 1, 2, 1].into_iter().enumerate() {
            scope.spawn(move || {
                queue
                    .push_wait(0, place + 1, Push::new().weight(weight), PATIENTLY)
                    .unwrap()
            });
            await_waiters(queue, place + 1);
        }
        let late = queue.push_wait(0, 9, Push::new(), AT_ONCE).unwrap_err();
        assert_eq!((late.value, late.reason), (9, Refusal::Timeout));
        assert_eq!(
            [(); 5].map(|()| queue.pop_wait(PATIENTLY).unwrap().value),
            [0, 1, 2, 3, 4]
        );
    });
    assert_eq!(queue.stats().rejected_full, 1);
}

#[test]
fn a_refused_waiter_gets_its_value_and_key_back() {
    let queue = SharedQueue::from(Queue::keyed(1));
    queue.push(0, vec![0]).unwrap();
    let wait = |timeout| {
        let refused = queue
            .push_wait(1, vec![7], Push::new().key("k".to_owned()), timeout)
            .unwrap_err();
        assert_eq!(
            (refused.value, refused.key.as_deref()),
            (vec![7], Some("k"))
        );
        refused.reason
    };
    assert_eq!(wait(Some(Duration::from_millis(2))), Refusal::Timeout);
    scope(|scope| {
        let waiter = scope.spawn(|| wait(PATIENTLY));
        await_waiters(&queue, 1);
        queue
            .push_with(0, vec![], Push::new().key("k".to_owned()))
            .unwrap_err();
        queue.close();
        assert_eq!(waiter.join().unwrap(), Refusal::Closed);
    });
    assert_eq!(queue.pop_wait(None).unwrap().value, [0]);
    assert_eq!(queue.pop_wait(None), Err(Refusal::Closed));
}

#[test]
fn a_waiter_replaces_by_key_and_hears_of_it_on_its_own_thread() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&heard);
    let queue = SharedQueue::from(Queue::keyed(9)).on_drop(move |entry, reason| {
        log.lock()
            .unwrap()
            .push((entry.value, reason, thread::current().id()));
    });
    queue.set_max_weight(2);
    queue.push(0, "other").unwrap();
    queue.push_with(5, "old", Push::new().key('k')).unwrap();
    let replacing = Push::new().key('k').replace().weight(2);
    scope(|scope| {
        let waiter = scope.spawn(|| queue.push_wait(5, "new", replacing, PATIENTLY).unwrap());
        let thread = waiter.thread().id();
        await_waiters(&queue, 1);
        queue.pop().unwrap();
        let entry = queue.remove(&'k').unwrap();
        assert_eq!((entry.value, entry.id), ("new", waiter.join().unwrap()));
        assert_eq!(
            *heard.lock().unwrap(),
            [("old", DropReason::Replaced, thread)]
        );
    });
}

#[test]
fn due_pops_follow_the_manual_clock_and_a_budget() {
    let queue = manual(9);
    for (time, weight) in [(10, 2), (11, 2), (12, 2), (30, 9)] {
        queue
            .push_with(time, (), Push::new().weight(weight))
            .unwrap();
    }
    let take =
        |timeout| queue.pop_with(Pop::new().due().max_weight(5), 9, timeout, &mut Vec::new());
    assert_eq!(take(Some(Duration::from_millis(1))), Err(Refusal::Timeout));
    scope(|scope| {
        let consumer = scope.spawn(|| take(PATIENTLY));
        queue.set_time(20).unwrap();
        assert_eq!(consumer.join().unwrap(), Ok(2));
    });
    assert_eq!(take(AT_ONCE), Ok(1));
    queue.set_time(30).unwrap();
    assert_eq!(take(PATIENTLY), Err(Refusal::TooHeavy));
}

#[test]
fn a_timer_that_is_moved_forward_wakes_its_consumer() {
    let queue = SharedQueue::new(9);
    let id = queue
        .push_with(u64::MAX, (), Push::new().with_id())
        .unwrap()
        .unwrap();
    scope(|scope| {
        let consumer = scope.spawn(|| (queue.pop_due(PATIENTLY).unwrap().priority, queue.now()));
        thread::sleep(Duration::from_millis(5));
        let due = queue.now() + 5_000_000;
        queue.reprioritize(id, due).unwrap();
        let (priority, woke) = consumer.join().unwrap();
        assert!(priority == due && (due..due + 30_000_000_000).contains(&woke));
    });
}

#[test]
fn a_batch_longer_than_a_turn_keeps_its_indexes_and_reports_every_eviction() {
    let evicted = Arc::new(Mutex::new(0));
    let count = Arc::clone(&evicted);
    let queue = SharedQueue::new(3).on_drop(move |_, _| *count.lock().unwrap() += 1);
    let numbers: Vec<i32> = (0..10_000).collect();
    let pushed = queue.push_batch(&numbers, Direction::HighestFirst, |index| index);
    assert_eq!(
        (pushed.done, pushed.admitted, pushed.stopped),
        (10_000, 10_000, None)
    );
    assert_eq!(*evicted.lock().unwrap(), 9997);
    assert!(
        queue
            .into_inner()
            .drain()
            .map(|entry| entry.value)
            .eq([9999, 9998, 9997])
    );
}

/// Pushes an empty one when it is dropped.
struct Echo(Weak<SharedQueue<Echo>>);

impl Drop for Echo {
    fn drop(&mut self) {
        if let Some(queue) = self.0.upgrade() {
            queue.push(7, Self(Weak::new())).unwrap();
        }
    }
}

#[test]
fn destructors_may_use_the_queue() {
    let queue = Arc::new(manual(100));
    for _ in 0..40 {
        let echo = Echo(Arc::downgrade(&queue));
        queue
            .push_with(1, echo, Push::new().expires_at_time(1))
            .unwrap();
    }
    queue.set_time(1).unwrap();
    assert_eq!((queue.len(), queue.pop().unwrap().priority), (40, 7));
}

struct Bomb(bool);

impl Drop for Bomb {
    fn drop(&mut self) {
        assert!(!self.0, "the value's destructor panics");
    }
}

#[test]
fn a_waiter_whose_victim_panics_leaves_the_line() {
    let queue = SharedQueue::new(9);
    queue.set_max_weight(2);
    queue.push(0, Bomb(false)).unwrap();
    let brief = Push::new().expires_in(Duration::from_millis(200));
    queue.push_with(1, Bomb(true), brief).unwrap();
    let heavy = || {
        queue
            .push_wait(0, Bomb(false), Push::new().weight(2), PATIENTLY)
            .is_ok()
    };
    assert!(catch_unwind(AssertUnwindSafe(heavy)).is_err());
    assert_eq!(queue.inspect(Queue::waiters), 0);
    assert!(
        queue
            .push_wait(0, Bomb(false), Push::new(), AT_ONCE)
            .is_ok()
    );
}

#[test]
fn a_key_that_panics_does_so_on_its_owners_thread() {
    static IS_ARMED: AtomicBool = AtomicBool::new(false);
    #[derive(PartialEq, Eq)]
    struct Key;
    impl Hash for Key {
        fn hash<H: Hasher>(&self, _: &mut H) {
            assert!(!IS_ARMED.load(Relaxed), "the key's hash panics");
        }
    }

    let queue = SharedQueue::from(Queue::keyed(1));
    queue.push(0, "first").unwrap();
    scope(|scope| {
        let doomed = scope.spawn(|| {
            queue
                .push_wait(0, "doomed", Push::new().key(Key), PATIENTLY)
                .is_ok()
        });
        await_waiters(&queue, 1);
        let next = scope.spawn(|| queue.push_wait(0, "next", Push::new(), PATIENTLY).is_ok());
        await_waiters(&queue, 2);
        IS_ARMED.store(true, Relaxed);
        assert_eq!(queue.pop().unwrap().value, "first");
        assert!(doomed.join().is_err() && next.join().unwrap());
    });
    assert_eq!(queue.pop().unwrap().value, "next");
}

#[test]
fn a_panic_leaks_none_of_a_calls_victims() {
    let value = Arc::new(());
    let queue = SharedQueue::new(40).on_drop(|_, reason| assert_ne!(reason, DropReason::Cleared));
    let make = |index| {
        (index < 43)
            .then(|| Arc::clone(&value))
            .expect("the batch panics")
    };
    let numbers: Vec<u32> = (0..50).collect();
    let batch = || queue.push_batch(&numbers, Direction::HighestFirst, make);
    assert!(catch_unwind(AssertUnwindSafe(batch)).is_err());
    assert_eq!((queue.len(), Arc::strong_count(&value)), (40, 41));
    assert!(catch_unwind(AssertUnwindSafe(|| queue.clear())).is_err());
    assert_eq!((queue.len(), Arc::strong_count(&value)), (0, 1));
}

#[test]
fn a_reservation_covers_a_waiting_push() {
    let queue = SharedQueue::new(1);
    queue.try_reserve(1).unwrap();
    let reserved = queue.stats().memory_bytes;
    queue.push(1, [1_u64; 3]).unwrap();
    scope(|scope| {
        scope.spawn(|| queue.push_wait(1, [2; 3], Push::new(), PATIENTLY).unwrap());
        await_waiters(&queue, 1);
        queue.pop().unwrap();
    });
    assert_eq!(queue.stats().memory_bytes, reserved);
}

#[test]
fn a_panic_under_the_lock_poisons_nothing() {
    let queue = SharedQueue::new(9);
    queue.push(1, ()).unwrap();
    let sweep = || queue.remove_if(|_| panic!("the predicate panics"));
    assert!(catch_unwind(AssertUnwindSafe(sweep)).is_err());
    assert_eq!(queue.pop_wait(AT_ONCE).unwrap().priority, 1);
}

/// Its tokens would be taken for pointers.
#[test]
fn a_line_from_before_the_sharing_is_forgotten() {
    let mut queue = Queue::new(1);
    queue.push(1, ()).unwrap();
    queue.join_line(2, &Push::new(), 8).unwrap();
    let queue = SharedQueue::from(queue);
    assert!(queue.pop().is_some() && queue.is_empty());
    assert_eq!(queue.inspect(Queue::waiters), 0);
}
