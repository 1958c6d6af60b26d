//! The line of waiting pushes, for callers that bring their own way to sleep and wake.

use super::{Id, Obstacle, Probe, Push, Queue, Refusal, Ticket};
use crate::order::Word;
use crate::rules::{Outcome, Request};
use std::hash::Hash;
use std::ptr;

/// # Waiting
///
/// A queue never sleeps, but it keeps the line of pushes that wait for room, and says whose turn it
/// is. [`SharedQueue`](crate::SharedQueue) adds threads to that; an async runtime can add tasks.
impl<T, K: Hash + Eq> Queue<T, K> {
    fn request_for(&self, priority: u64, push: &Push<K>) -> Outcome<Request> {
        let token = push.key.as_ref().map(|key| self.token_for(key).number);
        push.request(&self.rules, priority, token)
    }

    /// What [`push_in_turn`](Self::push_in_turn) would meet if nobody else waited. Changes and counts
    /// nothing, so expired entries still take room.
    pub fn probe(&self, priority: u64, push: &Push<K>) -> Probe {
        let probe = self
            .request_for(priority, push)
            .map(|request| self.rules.probe(&request));
        Probe {
            verdict: probe.and_then(|probe| probe.outcome),
            obstacle: probe.map_or(Obstacle::None, |probe| probe.obstacle),
            replaces: probe.ok().and_then(|probe| Id::new(probe.replaces)),
        }
    }

    /// Counts a refusal for a push that gives up without having joined the line.
    pub fn count_timeout(&mut self, priority: u64, push: &Push<K>) {
        _ = self
            .request_for(priority, push)
            .and_then(|request| self.rules.count_timeout(&request));
    }

    /// Takes a place in the line, after [`push_in_turn`](Self::push_in_turn) has said "not yet". The
    /// value stays with the caller. `waiter` is any number by which the caller can wake it. Can give
    /// [`Refusal::NoMemory`].
    ///
    /// ```
    /// use sbpq::{Push, Queue};
    ///
    /// let (mut queue, mut push) = (Queue::new(1), Push::new());
    /// queue.push(5, "a")?;
    /// let value = queue.push_in_turn(1, "b", &mut push, None).unwrap_err().value;
    /// let ticket = queue.join_line(1, &push, 42)?;
    /// queue.pop();
    /// assert_eq!(queue.next_turn(), Some((ticket, 42)));
    /// queue.push_in_turn(1, value, &mut push, Some(ticket))?;
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    pub fn join_line(
        &mut self,
        priority: u64,
        push: &Push<K>,
        waiter: usize,
    ) -> Result<Ticket, Refusal> {
        let waiter = Word::from_pointer(ptr::without_provenance_mut(waiter));
        self.rules
            .join_line(&self.request_for(priority, push)?, waiter)
    }
}

impl<T, K> Queue<T, K> {
    /// A waiter to wake, which should then try again with its ticket. Ask until `None` after every
    /// call that changes the queue or the line. O(log waiters).
    pub fn next_turn(&mut self) -> Option<(Ticket, usize)> {
        let (ticket, waiter) = self.rules.next_turn()?;
        // SAFETY: `join_line` made the word from a pointer.
        Some((ticket, unsafe { waiter.pointer() }.addr()))
    }

    /// Gives up a place in the line. With `timed_out`, that counts as a refusal.
    pub fn leave_line(&mut self, ticket: Ticket, timed_out: bool) {
        self.rules.leave_line(ticket, timed_out);
    }

    /// When a waiter should try again unwoken, because something expires then. Ask before each sleep.
    pub fn wake_time(&self, ticket: Ticket) -> Option<u64> {
        self.rules.wake_time(ticket)
    }

    /// Whether any push is in the line.
    #[inline]
    pub fn has_waiters(&self) -> bool {
        self.rules.has_waiters()
    }

    /// How many pushes are in the line.
    pub fn waiters(&self) -> usize {
        self.rules.waiters()
    }

    pub(crate) fn reserve_line(&mut self, waiters: usize) -> Outcome {
        self.rules.reserve_with_line(0, waiters)
    }

    /// Empties the line, as a forked child must.
    pub fn forget_waiters(&mut self) {
        self.rules.forget_waiters();
    }
}
