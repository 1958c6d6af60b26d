//! Every value is dropped exactly once, also when the caller's code panics.

use sbpq::{Departures, Direction, Options, Pop, Push, Queue};
use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

thread_local! {
    static ALIVE: Cell<i64> = const { Cell::new(0) };
    /// How many more times the caller's code runs before it panics.
    static FUSE: Cell<Option<u32>> = const { Cell::new(None) };
}

fn burn() {
    if FUSE.replace(FUSE.get().and_then(|it| it.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new("the fuse has burnt down"));
    }
}

/// As large as `P`.
#[derive(PartialEq, Eq)]
struct Tracked<P>(P);

impl<P> Tracked<P> {
    fn new(filling: P) -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(filling)
    }
}

impl<P> Drop for Tracked<P> {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        burn();
    }
}

impl<P: Clone> Clone for Tracked<P> {
    fn clone(&self) -> Self {
        burn();
        Self::new(self.0.clone())
    }
}

impl<P: Hash> Hash for Tracked<P> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        burn();
        self.0.hash(hasher);
    }
}

type Subject<P> = Queue<Tracked<P>, Tracked<u64>>;

fn value<P: Default>() -> Tracked<P> {
    Tracked::new(P::default())
}

fn full_queue<P: Default>() -> Subject<P> {
    let mut queue = Queue::keyed_with_options(200, Options::new().manual_clock(true));
    for number in 0..200 {
        let push = match number % 4 {
            0 => Push::new().key(Tracked::new(number)),
            1 => Push::new().tenant(1).expires_at_time(5),
            _ => Push::new(),
        };
        queue.push_with(10 + number, value(), push).unwrap();
    }
    queue
}

fn survives_panics<P: Default + Clone>() {
    let calls: [fn(&mut Subject<P>); 14] = [
        |queue| drop(queue.push(0, value())),
        |queue| drop(queue.push_displace(0, value())),
        |queue| drop(queue.push_with(0, value(), Push::new().key(Tracked::new(8)).replace())),
        |queue| {
            _ = queue.push_batch(&[1_u32; 150], Direction::LowestFirst, |_| {
                (burn(), value()).1
            })
        },
        |queue| _ = queue.pop_with(Pop::new(), 100, drop),
        |queue| _ = queue.remove_if(|entry| (burn(), entry.priority % 2 == 0).1),
        |queue| _ = queue.remove_tenant(1),
        |queue| _ = queue.set_time(5),
        |queue| queue.set_capacity(3),
        |queue| queue.reporting(|_, _| burn()).set_max_weight(3),
        |queue| queue.clear(),
        |queue| drop(queue.clone()),
        |queue| drop(std::mem::take(queue)),
        |queue| std::mem::take(queue).into_iter().take(100).for_each(drop),
    ];
    for (number, call) in calls.iter().enumerate() {
        for fuse in [0, 1, 2, 70, 220, 10_000] {
            let mut queue = full_queue();
            FUSE.set(Some(fuse));
            let panicked = catch_unwind(AssertUnwindSafe(|| call(&mut queue))).is_err();
            assert_eq!(
                panicked,
                FUSE.take().is_none(),
                "call {number}, fuse {fuse}"
            );
            queue.check_invariants();
            let held = queue.len() + queue.iter().filter(|entry| entry.key.is_some()).count();
            assert_eq!(ALIVE.get(), held as i64, "call {number}, fuse {fuse}");
            drop(queue);
            assert_eq!(ALIVE.get(), 0);
        }
    }
}

#[test]
fn a_panic_loses_nothing_and_drops_nothing_twice() {
    survives_panics::<()>();
    survives_panics::<Box<u8>>();
    survives_panics::<[u64; 5]>();
}

#[test]
fn plain_entries_have_left_before_a_bulk_pop_shows_them() {
    let mut queue = Queue::new(100);
    (0..100).for_each(|priority| assert!(queue.push(priority, value::<u8>()).is_ok()));
    FUSE.set(Some(2));
    assert!(catch_unwind(AssertUnwindSafe(|| queue.pop_up_to(u64::MAX, 100, drop))).is_err());
    assert_eq!((queue.len(), ALIVE.get()), (97, 97));
    drop(queue);
    assert_eq!(ALIVE.get(), 0);
}

#[test]
fn a_panic_while_plain_entries_are_popped_leaves_the_rest_queued() {
    let calls: [fn(&mut Subject<u8>); 2] = [
        |queue| _ = queue.pop_with(Pop::new(), 300, drop),
        |queue| _ = queue.pop_up_to(u64::MAX, 300, drop),
    ];
    for (call, fuse) in calls
        .into_iter()
        .flat_map(|call| [0, 3, 70].map(|fuse| (call, fuse)))
    {
        let mut queue = Subject::default();
        queue.extend((0..300).map(|priority| (priority, value())));
        FUSE.set(Some(fuse));
        assert!(catch_unwind(AssertUnwindSafe(|| call(&mut queue))).is_err());
        queue.check_invariants();
        assert!(
            queue
                .drain()
                .map(|entry| entry.priority)
                .eq(u64::from(fuse) + 1..300)
        );
        assert_eq!(ALIVE.get(), 0);
    }
}

#[test]
fn a_panic_in_a_predicate_removes_nothing() {
    let mut queue = full_queue::<u8>();
    FUSE.set(Some(150));
    assert!(catch_unwind(AssertUnwindSafe(|| queue.remove_if(|_| (burn(), true).1))).is_err());
    assert_eq!(queue.len(), 200);
}

#[test]
fn departures_answer_only_their_own_queue() {
    let (mut queue, mut other) = (full_queue::<Box<u8>>(), full_queue::<Box<u8>>());
    let (mut departures, mut others) = (Departures::new(), Departures::new());
    queue.deferring(&mut departures).clear();
    assert!(other.next_departure(&mut departures).is_none());
    other.deferring(&mut others).set_capacity(199);
    assert!(other.next_departure(&mut departures).is_none());
    assert!(other.next_departure(&mut others).is_some());
    drop(other);

    queue.shrink_to_fit();
    queue.push(1, value()).unwrap();
    assert_eq!(
        queue.next_departure(&mut departures).unwrap().0.priority,
        10
    );
    // Using it again drops the rest.
    queue.deferring(&mut departures).expire();
    assert_eq!(ALIVE.get(), 1);
}

#[test]
fn what_is_written_through_a_loan_stays() {
    let mut queue = Queue::unbounded();
    for number in 0..1000 {
        let push = if number % 2 == 0 {
            Push::new()
        } else {
            Push::new().with_id()
        };
        queue
            .push_with(number * 7 % 1000, Cell::new(Some(Box::new(0))), push)
            .unwrap();
    }
    let bump = |cell: &Cell<Option<Box<u32>>>| cell.set(cell.take().map(|it| Box::new(*it + 1)));
    queue.iter().for_each(|entry| bump(entry.value));
    queue.for_each(|entry| bump(entry.value));
    bump(queue.peek().unwrap().value);
    let mut counts = Vec::new();
    let chosen = |entry: sbpq::EntryRef<'_, _>| (bump(entry.value), entry.priority >= 500).1;
    assert_eq!(
        queue
            .reporting(|entry, _| counts.push(entry.value.take()))
            .remove_if(chosen),
        Ok(500)
    );
    counts.extend(queue.drain().rev().map(|entry| entry.value.take()));
    assert_eq!(counts.pop(), Some(Some(Box::new(4))));
    assert_eq!(counts, vec![Some(Box::new(3)); 999]);
}

#[test]
fn threads_share_loans() {
    let queue: Queue<_> = (0..100).map(|it| (it, AtomicU64::new(0))).collect();
    std::thread::scope(|scope| {
        for entries in [queue.iter(), queue.iter()] {
            scope.spawn(|| entries.for_each(|it| _ = it.value.fetch_add(1, Ordering::Relaxed)));
        }
    });
    assert!(queue.into_iter().all(|entry| entry.value.into_inner() == 2));
}

#[test]
fn values_keep_their_alignment() {
    #[derive(Clone, Copy, Default)]
    #[repr(align(256))]
    struct Aligned<P>(P);
    fn check<T: Default>() {
        let queue: Queue<T> = (0..300).map(|it| (it, T::default())).collect();
        assert!(
            queue
                .iter()
                .all(|entry| std::ptr::from_ref(entry.value).is_aligned())
        );
        assert_eq!(queue.into_iter().count(), 300);
    }
    check::<Aligned<()>>();
    check::<Aligned<u8>>();
    check::<u128>();
}
