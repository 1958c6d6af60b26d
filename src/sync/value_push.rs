//! How a [`Queue`] and its pushes plug into a monitor.

use super::{Guarded, Monitor, Pusher};
use crate::api::{Departures, DropReason, Entry, Id, Push, PushError, Queue, Refusal, Ticket};
use crate::rules::{self, Outcome};
use std::any::Any;
use std::hash::Hash;
use std::panic::{self, AssertUnwindSafe};

impl<T, K> Guarded for Queue<T, K> {
    type Victims = Departures;
    type Victim = (Entry<T, K>, DropReason);

    #[inline]
    fn rules(&self) -> &rules::Queue {
        self.rules()
    }

    fn next_turn(&mut self) -> Option<usize> {
        self.next_turn().map(|(_, token)| token)
    }

    fn leave_line(&mut self, ticket: Ticket, timed_out: bool) {
        self.leave_line(ticket, timed_out);
    }

    #[inline]
    fn has_victims(victims: &Departures) -> bool {
        !victims.is_empty()
    }

    #[inline]
    fn next_victim(&mut self, victims: &mut Departures) -> Option<Self::Victim> {
        self.next_departure(victims)
    }
}

/// One call's departures. Made before the lock is taken, it drops those that a panic leaves behind.
pub struct Leaving<'a, T, K> {
    monitor: &'a Monitor<Queue<T, K>>,
    pub departures: Departures,
}

impl<'a, T, K> From<&'a Monitor<Queue<T, K>>> for Leaving<'a, T, K> {
    #[inline]
    fn from(monitor: &'a Monitor<Queue<T, K>>) -> Self {
        Self {
            monitor,
            departures: Departures::new(),
        }
    }
}

impl<T, K> Drop for Leaving<'_, T, K> {
    #[inline]
    fn drop(&mut self) {
        if !self.departures.is_empty() {
            (self.monitor).leave(self.monitor.lock(), &mut self.departures, drop);
        }
    }
}

/// A value on its way into the queue.
pub struct ValuePush<T, K> {
    priority: u64,
    /// Gone once it is admitted, and after a panic.
    value: Option<T>,
    push: Push<K>,
    id: Option<Id>,
    /// From the key's `Hash` or `Eq`. It belongs to the owner, whichever thread made the attempt.
    panic: Option<Box<dyn Any + Send>>,
}

impl<T, K> ValuePush<T, K> {
    #[inline]
    pub fn new(priority: u64, value: T, push: Push<K>) -> Self {
        Self {
            priority,
            value: Some(value),
            push,
            id: None,
            panic: None,
        }
    }

    /// What the owner is told, once the wait has ended with this outcome.
    #[inline]
    pub fn finish(self, outcome: Outcome) -> Result<Option<Id>, PushError<T, K>> {
        if let Some(panic) = self.panic {
            panic::resume_unwind(panic);
        }
        match (outcome, self.value) {
            (Err(reason), Some(value)) => Err(PushError {
                value,
                reason,
                key: self.push.key,
            }),
            _ => Ok(self.id),
        }
    }
}

// SAFETY: `join_line` keeps the token. `push_in_turn` spends the ticket unless it gives `Timeout`, and
// after a panic that is done here.
unsafe impl<T: Send, K: Hash + Eq + Send> Pusher<Queue<T, K>> for ValuePush<T, K> {
    #[inline]
    fn attempt(
        &mut self,
        queue: &mut Queue<T, K>,
        ticket: Option<Ticket>,
        victims: &mut Departures,
    ) -> Outcome {
        let pushed = panic::catch_unwind(AssertUnwindSafe(|| {
            let value = self.value.take().expect("no attempt follows the last");
            (queue.deferring(victims)).push_in_turn(self.priority, value, &mut self.push, ticket)
        }));
        match pushed {
            Ok(Ok(id)) => {
                self.id = id;
                Ok(())
            }
            Ok(Err(refused)) => {
                self.value = Some(refused.value);
                Err(refused.reason)
            }
            Err(panic) => {
                self.panic = Some(panic);
                if let Some(ticket) = ticket {
                    queue.leave_line(ticket, false);
                }
                Err(Refusal::InvalidArgument)
            }
        }
    }

    fn join(&mut self, queue: &mut Queue<T, K>, token: usize) -> Outcome<Ticket> {
        queue.join_line(self.priority, &self.push, token)
    }

    fn count_timeout(&mut self, queue: &mut Queue<T, K>) {
        queue.count_timeout(self.priority, &self.push);
    }
}
