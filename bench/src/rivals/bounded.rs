//! Makes a bounded queue of any stable order, with the worst priority cached so that a refusal is
//! one compare. Capacities are above zero.

use crate::jobs::Item;
use crate::jobs::plain::Queue;

/// Entries by priority, first in, first out among equals.
pub trait Order: Default {
    type Value: Copy;
    fn insert(&mut self, priority: u64, value: Self::Value);
    /// The order must not be empty.
    fn pop_best(&mut self) -> (u64, Self::Value);
    /// Swaps the worst entry for a better one. Gives its value and the new worst priority.
    fn replace_worst(&mut self, priority: u64, value: Self::Value) -> (Self::Value, u64);
}

#[derive(Default)]
pub struct Tracked<O> {
    pub order: O,
    pub len: usize,
    /// 0 when empty.
    pub worst: u64,
}

impl<O: Order> Tracked<O> {
    #[inline(always)]
    pub fn insert(&mut self, priority: u64, value: O::Value) {
        self.order.insert(priority, value);
        self.count_in(priority);
    }

    #[inline(always)]
    pub fn count_in(&mut self, priority: u64) {
        self.len += 1;
        self.worst = self.worst.max(priority);
    }

    #[inline(always)]
    pub fn pop_best(&mut self) -> Option<(u64, O::Value)> {
        self.len = self.len.checked_sub(1)?;
        if self.len == 0 {
            self.worst = 0;
        }
        Some(self.order.pop_best())
    }

    #[inline(always)]
    pub fn replace_worst(&mut self, priority: u64, value: O::Value) -> O::Value {
        let victim;
        (victim, self.worst) = self.order.replace_worst(priority, value);
        victim
    }
}

pub struct Bounded<O> {
    pub entries: Tracked<O>,
    capacity: usize,
}

impl<O: Order> Bounded<O> {
    pub fn new(capacity: usize) -> Self {
        Self {
            entries: Tracked::default(),
            capacity,
        }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len == self.capacity
    }
}

impl<O: Order<Value = u64>> Queue for Bounded<O> {
    #[inline(always)]
    fn another(&self) -> Self {
        Self::new(self.capacity)
    }

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> bool {
        if !self.is_full() {
            self.entries.insert(priority, payload);
        } else if priority < self.entries.worst {
            self.entries.replace_worst(priority, payload);
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.entries.pop_best().map(Item::from)
    }

    #[inline(always)]
    fn push_many(&mut self, priorities: &[u64], payloads: &[u64]) {
        let mut next = priorities.len().min(self.capacity - self.entries.len);
        for (&priority, &payload) in priorities[..next].iter().zip(payloads) {
            self.entries.insert(priority, payload);
        }
        while let Some(refused) = priorities[next..]
            .iter()
            .position(|&p| p < self.entries.worst)
        {
            next += refused;
            self.entries.replace_worst(priorities[next], payloads[next]);
            next += 1;
        }
    }
}

/// Packs (priority, sequence) into one integer, which compares without a branch.
#[derive(Default)]
pub struct Sequencer(u64);

impl Sequencer {
    #[inline(always)]
    pub fn key(&mut self, priority: u64) -> u128 {
        self.0 += 1;
        u128::from(priority) << 64 | u128::from(self.0)
    }
}

#[inline(always)]
pub fn priority_of(key: u128) -> u64 {
    (key >> 64) as u64
}

/// The key with the same sequence at another priority.
#[inline(always)]
pub fn with_priority(key: u128, priority: u64) -> u128 {
    u128::from(priority) << 64 | u128::from(key as u64)
}
