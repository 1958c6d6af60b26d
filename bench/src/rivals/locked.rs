//! A mutex and two condition variables around a bounded queue. It counts its waiters, so as to make
//! no system call when there are none, signals after unlocking, and locks once for a batch.

use std::sync::{Condvar, Mutex, MutexGuard};

use super::bounded::{Bounded, Order};
use crate::jobs::Item;
use crate::jobs::plain::Queue;
use crate::jobs::threads::{BATCH, Shared};

const CONSUMERS: usize = 0;
const PRODUCERS: usize = 1;

struct State<O> {
    queue: Bounded<O>,
    closed: bool,
    /// By side, the waiters that have not been signalled. A spurious wake-up leaves it too high,
    /// which costs one needless signal.
    asleep: [usize; 2],
}

pub struct Locked<O> {
    state: Mutex<State<O>>,
    signals: [Condvar; 2],
}

type Guard<'a, O> = MutexGuard<'a, State<O>>;

impl<O: Order> Locked<O> {
    pub fn new(capacity: usize) -> Self {
        let state = State {
            queue: Bounded::new(capacity),
            closed: false,
            asleep: [0; 2],
        };
        Self {
            state: Mutex::new(state),
            signals: Default::default(),
        }
    }

    #[inline(always)]
    fn lock(&self) -> Guard<'_, O> {
        self.state.lock().unwrap()
    }

    #[inline(always)]
    fn lock_when(&self, side: usize, ready: impl Fn(&State<O>) -> bool) -> Guard<'_, O> {
        let mut state = self.lock();
        while !ready(&state) {
            state.asleep[side] += 1;
            state = self.signals[side].wait(state).unwrap();
        }
        state
    }

    #[inline(always)]
    fn unlock_and_wake(&self, mut state: Guard<O>, side: usize, most: usize) {
        let woken = state.asleep[side].min(most);
        state.asleep[side] -= woken;
        drop(state);
        (0..woken).for_each(|_| self.signals[side].notify_one());
    }
}

impl<O: Order<Value = u64>> Locked<O> {
    #[inline(always)]
    fn push_under(&self, mut state: Guard<O>, priority: u64, payload: u64) -> bool {
        let admitted = state.queue.push(priority, payload);
        self.unlock_and_wake(state, CONSUMERS, admitted.into());
        admitted
    }

    #[inline(always)]
    fn pop_under(&self, mut state: Guard<O>) -> Option<Item> {
        let item = state.queue.pop()?;
        self.unlock_and_wake(state, PRODUCERS, 1);
        Some(item)
    }
}

impl<O: Order<Value = u64> + Send> Shared for Locked<O> {
    #[inline(always)]
    fn push(&self, priority: u64, payload: u64) -> bool {
        self.push_under(self.lock(), priority, payload)
    }

    #[inline(always)]
    fn pop(&self) -> Option<Item> {
        self.pop_under(self.lock())
    }

    #[inline(always)]
    fn push_wait(&self, priority: u64, payload: u64) {
        self.push_under(
            self.lock_when(PRODUCERS, |state| !state.queue.is_full()),
            priority,
            payload,
        );
    }

    #[inline(always)]
    fn pop_wait(&self) -> Option<Item> {
        self.pop_under(self.lock_when(CONSUMERS, |state| {
            state.closed || state.queue.entries.len > 0
        }))
    }

    fn close(&self) {
        self.lock().closed = true;
        self.signals[CONSUMERS].notify_all();
    }

    fn push_many(&self, priorities: &[u64], payloads: &[u64]) {
        let mut state = self.lock();
        state.queue.push_many(priorities, payloads);
        self.unlock_and_wake(state, CONSUMERS, priorities.len());
    }

    fn pop_batch(&self) -> u64 {
        let mut state = self.lock();
        let sum = std::iter::from_fn(|| state.queue.pop())
            .take(BATCH)
            .map(|item| item.payload)
            .sum();
        self.unlock_and_wake(state, PRODUCERS, BATCH);
        sum
    }
}
