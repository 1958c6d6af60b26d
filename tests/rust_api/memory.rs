//! What allocates, and what happens when that fails.

use sbpq::{Departures, Direction, Push, Queue, Refusal};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static FAILS_FROM: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Counting;

// SAFETY: it passes each call on, or fails it.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if CALLS.replace(CALLS.get() + 1) >= FAILS_FROM.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: promised by the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: promised by the caller.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Lets `allowed` allocations succeed, and says how many were tried.
fn with_memory<R>(allowed: usize, call: impl FnOnce() -> R) -> (R, usize) {
    CALLS.set(0);
    FAILS_FROM.set(allowed);
    let result = call();
    FAILS_FROM.set(usize::MAX);
    (result, CALLS.get())
}

fn allocations_for<T: Default>(len: u64) -> usize {
    let fill = || Queue::from_iter((0..len).map(|it| (it * 7919 % len, T::default())));
    with_memory(usize::MAX, fill).1
}

#[test]
fn small_values_take_no_memory_and_large_ones_share_pages() {
    assert_eq!(allocations_for::<String>(0), 0);
    let rows = allocations_for::<()>(5000);
    assert_eq!(allocations_for::<usize>(5000), rows);
    assert_eq!(allocations_for::<(u8, u16)>(5000), rows);
    assert!(allocations_for::<[u64; 4]>(5000) < rows + 30);
}

#[test]
fn a_reservation_covers_large_values() {
    for len in [1, 5, 100, 300, 1000] {
        let mut queue = Queue::new(len);
        queue.try_reserve(len).unwrap();
        let (count, calls) = with_memory(usize::MAX, || {
            queue.extend((0..5000).rev().map(|it| (it, [it; 3])));
            queue.drain().count()
        });
        assert_eq!((count, calls), (len, 0));
    }
    let mut queue = Queue::<String>::unbounded();
    assert_eq!(queue.try_reserve(usize::MAX), Err(Refusal::NoMemory));
}

#[test]
fn shrinking_frees_the_pages_of_values() {
    let mut queue: Queue<_> = (0..50_000).map(|it| (it, [it; 8])).collect();
    let before = queue.stats().memory_bytes;
    assert!(before > 50_000 * 64);
    queue.pop_many(49_999, None).unwrap();
    assert_eq!(with_memory(0, || queue.shrink_to_fit()).1, 0);
    assert!(queue.stats().memory_bytes < before / 10);
    queue.extend((0..2000).map(|it| (it, [it; 8])));
    assert!(
        queue
            .into_iter()
            .all(|entry| entry.value == [entry.priority; 8])
    );
}

#[test]
fn a_push_without_memory_hands_everything_back() {
    let mut queue = Queue::keyed(usize::MAX);
    let mut failures = 0;
    for number in 0..3000_u64 {
        let push = if number % 2 == 0 {
            Push::new().key(number)
        } else {
            Push::new()
        };
        for allowed in 0.. {
            let (pushed, _) = with_memory(allowed, || {
                queue.push_with(number * 31 % 997, [number; 3], push)
            });
            let Err(error) = pushed else { break };
            let key = (number % 2 == 0).then_some(number);
            assert_eq!(
                (error.reason, error.value, error.key),
                (Refusal::NoMemory, [number; 3], key)
            );
            assert_eq!(queue.stats().admitted, number);
            failures += 1;
        }
    }
    assert!(failures > 10);
    queue.check_invariants();
    assert!(
        (0..3000)
            .step_by(2)
            .all(|key| queue.find(&key).unwrap().value == &[key; 3])
    );
}

#[test]
fn any_other_refusal_comes_before_a_lack_of_memory() {
    let mut queue = Queue::new(0);
    let (pushed, _) = with_memory(0, || queue.push(1, [0_u64; 3]));
    assert_eq!(
        (pushed.unwrap_err().reason, queue.stats().rejected_full),
        (Refusal::Full, 1)
    );
    queue.close();
    let (pushed, _) = with_memory(0, || queue.push_with(1, [0; 3], Push::new().with_id()));
    assert_eq!(pushed.unwrap_err().reason, Refusal::Closed);
}

#[test]
fn a_batch_without_memory_says_how_far_it_came() {
    let numbers: Vec<u64> = (0..3000).collect();
    let mut queue = Queue::unbounded();
    let (pushed, _) = with_memory(8, || {
        queue.push_batch(&numbers, Direction::LowestFirst, |it| [it; 3])
    });
    assert_eq!(pushed.stopped, Some(Refusal::NoMemory));
    assert!(pushed.done > 0 && pushed.done == pushed.admitted);
    assert!(queue.drain().map(|entry| entry.value[0]).eq(0..pushed.done));
}

#[test]
fn entries_leave_without_memory() {
    let mut queue: Queue<_> = (0..10_000)
        .map(|it| (it * 7919 % 10_000, [it; 3]))
        .collect();
    let (popped, _) = with_memory(0, || queue.pop_many(5, None));
    assert_eq!((popped, queue.len()), (Err(Refusal::NoMemory), 10_000));
    let (in_order, _) = with_memory(0, || {
        let mut departures = Departures::new();
        queue.deferring(&mut departures).clear();
        std::iter::from_fn(|| queue.next_departure(&mut departures))
            .map(|it| it.0.priority)
            .eq(0..10_000)
    });
    assert!(in_order);
}
