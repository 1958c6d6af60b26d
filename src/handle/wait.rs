//! Calls that wait. Each tries again after every sleep, the last one too, so a timeout that races a
//! push or a pop loses nothing.

#![forbid(unsafe_code)]

use super::Handle;
use super::access::Access;
use super::monitor::Waiter;
use crate::order::End;
use crate::queue::{Outcome, Refusal, Request};
use crate::types::{Entry, Id, SBPQ_FOREVER};
use std::time::{Duration, Instant};

/// How often a call steps aside before it sleeps. In all that takes about as long as a wake-up.
const STEPS_ASIDE: u32 = if cfg!(loom) { 1 } else { 6 };

struct Timeout {
    nanoseconds: u64,
    /// The clock is not read unless the call has to wait.
    since: Option<Instant>,
    steps_aside: u32,
}

impl Timeout {
    /// Sleeps for a while, or fails if the time is up.
    #[inline(never)]
    fn sleep(&mut self, queue: &mut Access<'_>, waiter: Waiter) -> Outcome {
        let limit = match self.nanoseconds {
            0 => return Err(Refusal::Timeout),
            SBPQ_FOREVER => None,
            nanoseconds => {
                let waited = self.since.get_or_insert_with(Instant::now).elapsed();
                let left = Duration::from_nanos(nanoseconds).checked_sub(waited);
                Some(left.ok_or(Refusal::Timeout)?)
            }
        };
        let lock = queue.lock.take().expect("only thread-safe queues wait");
        self.steps_aside = self.steps_aside.saturating_add(1);
        *queue.lock = Some(match self.steps_aside {
            ..=STEPS_ASIDE => lock.step_aside(),
            _ => lock.sleep(waiter, limit),
        });
        Ok(())
    }
}

impl Handle {
    #[inline(always)]
    fn timeout(&self, nanoseconds: u64) -> Outcome<Timeout> {
        if nanoseconds != 0 && self.monitor.is_none() {
            return Err(Refusal::InvalidArgument);
        }
        Ok(Timeout {
            nanoseconds,
            since: None,
            steps_aside: 0,
        })
    }

    #[inline(always)]
    pub fn pop_wait(&self, nanoseconds: u64) -> Outcome<Entry> {
        let mut timeout = self.timeout(nanoseconds)?;
        let mut queue = self.enter()?;
        loop {
            match queue.pop(End::Best, u64::MAX) {
                Err(Refusal::Empty) => timeout.sleep(&mut queue, Waiter::Pop)?,
                outcome => {
                    queue.changed = outcome.is_ok();
                    return outcome;
                }
            }
        }
    }

    /// `give_id` is called before the queue is unlocked.
    #[inline(always)]
    pub fn push_wait(
        &self,
        request: &Request,
        nanoseconds: u64,
        give_id: impl FnOnce(Id),
    ) -> Outcome {
        let request = &Request {
            can_wait: true,
            ..*request
        };
        let mut timeout = self.timeout(nanoseconds)?;
        let mut queue = self.enter()?;
        let mut victims = self.new_victims();
        let admitted = loop {
            match queue.push(request, &mut victims) {
                Err(Refusal::Timeout) => {
                    let slept = timeout.sleep(&mut queue, Waiter::Push);
                    slept.inspect_err(|_| queue.count_timeout(request))?;
                }
                outcome => break outcome?,
            }
        };
        give_id(admitted.id);
        self.finish_push(queue, admitted, &mut victims);
        Ok(())
    }
}
