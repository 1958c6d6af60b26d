//! Pushes that wait. The rules keep the line and say whose turn it is.
//!
//! The thread that makes room also makes the push whose turn it is, and only then wakes its owner. If
//! the owner had to wake first, the line would still be there when the last one admitted came back
//! with its next item, and busy producers would need a context switch for every item from then on.
//!
//! A waiter's token in the line points to its [`Seat`]. Whatever a push drops stays in that waiter's
//! own victims, so that its callbacks run on its own thread.

use super::signal::{Signal, Wakeups};
use super::{Deadline, Guarded, Locked, Monitor, NEVER};
use crate::rules::{Outcome, Refusal, Ticket};
use std::cell::Cell;
use std::ptr::{self, NonNull};

const NOT_YET: Outcome = Err(Refusal::Timeout);

/// One waiting push. Any thread may make its attempts.
///
/// # Safety
/// `join` must put exactly its token in the line. An attempt with a ticket must not unwind, and must
/// leave the line unless it gives `Timeout`.
pub unsafe trait Pusher<Q: Guarded>: Send {
    /// Pushes if it is this one's turn and the entry fits. `Timeout` means not yet, and is not counted.
    fn attempt(
        &mut self,
        queue: &mut Q,
        ticket: Option<Ticket>,
        victims: &mut Q::Victims,
    ) -> Outcome;

    fn join(&mut self, queue: &mut Q, token: usize) -> Outcome<Ticket>;

    /// Counts the refusal of a push that gives up before it has joined.
    fn count_timeout(&mut self, queue: &mut Q);
}

type Attempt<'a, Q> = dyn FnMut(&mut Q) -> Outcome + Send + 'a;

struct Seat<'a, Q> {
    signal: Signal,
    /// There only while the owner sleeps. Without it, the owner is about to try by itself.
    attempt: Cell<Option<NonNull<Attempt<'a, Q>>>>,
    /// What another thread's attempt gave. Written before the signal is set.
    outcome: Cell<Outcome>,
}

/// Takes a waiter out of the line if a destructor unwinds through its wait.
struct Place<'a, Q: Guarded> {
    monitor: &'a Monitor<Q>,
    ticket: Option<Ticket>,
}

impl<Q: Guarded> Drop for Place<'_, Q> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            self.monitor.lock().leave_line(ticket, false);
        }
    }
}

/// Makes the pushes whose turn it is.
///
/// # Safety
/// The queue must be a monitor's, and locked.
pub(super) unsafe fn serve<Q: Guarded>(queue: &mut Q, wakeups: &mut Wakeups) {
    while queue.rules().has_waiters()
        && let Some(token) = queue.next_turn()
    {
        // SAFETY: a seat outlives its ticket, and an owner that has lent its attempt leaves all that
        // it borrows alone until the signal is set or it has the lock.
        unsafe {
            let seat = ptr::with_exposed_provenance::<Seat<'_, Q>>(token);
            if let Some(mut attempt) = (*seat).attempt.take() {
                (*seat).outcome.set(attempt.as_mut()(queue));
                wakeups.set(&raw const (*seat).signal);
            }
        }
    }
}

impl<Q: Guarded> Monitor<Q> {
    /// Waits up to `timeout` nanoseconds for the push's turn.
    #[inline]
    pub fn push_wait<'a>(
        &'a self,
        mut queue: Locked<'a, Q>,
        pusher: &mut impl Pusher<Q>,
        timeout: u64,
        victims: &mut Q::Victims,
        mut dispose: impl FnMut(Q::Victim),
    ) -> Outcome {
        let outcome = pusher.attempt(&mut queue, None, victims);
        if outcome == NOT_YET {
            return self.wait_in_line(queue, pusher, timeout, victims, dispose);
        }
        self.leave(queue, victims, &mut dispose);
        outcome
    }

    #[inline(never)]
    fn wait_in_line<'a>(
        &'a self,
        queue: Locked<'a, Q>,
        pusher: &mut impl Pusher<Q>,
        timeout: u64,
        victims: &mut Q::Victims,
        mut dispose: impl FnMut(Q::Victim),
    ) -> Outcome {
        queue.assert_is_of(self);
        let deadline = Deadline::after(timeout);
        // On unwinding these three end in reverse: the lock, the ticket, the seat.
        let seat = Seat {
            signal: Signal::default(),
            attempt: Cell::new(None),
            outcome: Cell::new(NOT_YET),
        };
        let mut place = Place {
            monitor: self,
            ticket: None,
        };
        let mut queue = queue;

        let outcome = loop {
            if deadline.has_passed() {
                match place.ticket {
                    Some(ticket) => queue.leave_line(ticket, true),
                    None => pusher.count_timeout(&mut queue),
                }
                break Err(Refusal::Timeout);
            }
            let token = ptr::from_ref(&seat).expose_provenance();
            let ticket = match place
                .ticket
                .map_or_else(|| pusher.join(&mut queue, token), Ok)
            {
                Ok(ticket) => *place.ticket.insert(ticket),
                Err(refusal) => break Err(refusal),
            };
            if !Q::has_victims(victims) {
                let alarm = queue.rules().wake_time(ticket).unwrap_or(NEVER);
                let mut attempt = |queue: &mut Q| pusher.attempt(queue, Some(ticket), victims);
                match self.sleep_in_line(queue, &seat, &mut attempt, alarm.min(deadline.0)) {
                    Some(locked) => queue = locked,
                    None if Q::has_victims(victims) => queue = self.lock(),
                    None => {
                        place.ticket = None;
                        return seat.outcome.get();
                    }
                }
                if seat.outcome.get() != NOT_YET {
                    break seat.outcome.get();
                }
            }
            if Q::has_victims(victims) {
                self.leave(queue, victims, &mut dispose);
                queue = self.lock();
            }
            match pusher.attempt(&mut queue, place.ticket, victims) {
                NOT_YET => {}
                outcome => break outcome,
            }
        };
        place.ticket = None;
        self.leave(queue, victims, &mut dispose);
        outcome
    }

    /// Lends the attempt to other threads, and sleeps. Gives the lock back, unless one of them has
    /// ended the wait.
    fn sleep_in_line(
        &self,
        queue: Locked<'_, Q>,
        seat: &Seat<'_, Q>,
        attempt: &mut Attempt<'_, Q>,
        until: u64,
    ) -> Option<Locked<'_, Q>> {
        // SAFETY: only the lifetime changes, and the seat has given it up before this returns.
        let attempt = unsafe {
            std::mem::transmute::<NonNull<Attempt<'_, Q>>, NonNull<Attempt<'_, Q>>>(attempt.into())
        };
        seat.attempt.set(Some(attempt));
        seat.signal.reset();
        drop(queue);
        if self.spinner.wait(&seat.signal, until) && seat.outcome.get() != NOT_YET {
            return None;
        }
        let queue = self.lock();
        seat.attempt.set(None);
        Some(queue)
    }
}
