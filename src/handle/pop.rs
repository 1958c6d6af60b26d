//! Calls that hand entries back, in full.

#![forbid(unsafe_code)]

use super::mode::Mode;
use super::{Handle, Out, OutArray, status_of};
use crate::order::End;
use crate::rules::{Entry, Id, Outcome, PopRequest, Queue, Reason, Refusal, Victims};
use crate::sync::Locked;
use crate::types::{SBPQ_EMPTY, SBPQ_OK, SBPQ_TIMEOUT, Status};

#[inline]
fn pop_into(queue: &mut Queue, end: End, victims: &mut Victims, out: Out<Entry>) -> Outcome {
    out.set(match end {
        End::Best => queue.pop(victims)?,
        End::Worst => queue.pop_end(end, victims)?,
    });
    Ok(())
}

#[inline]
fn write_count(popped: Outcome<usize>, count: Out<usize>) -> Outcome {
    count.set(popped.unwrap_or(0));
    popped.map(drop)
}

impl Handle {
    /// On an unlocked queue, the shortcut has been tried.
    #[inline]
    pub(super) fn pop_one<const WORST: bool>(&self, out: Out<Entry>) -> Status {
        match self.mode.is(Mode::Shared) {
            true => self.pop_locked::<WORST>(out),
            false => self.pop_by_the_rules(if WORST { End::Worst } else { End::Best }, out),
        }
    }

    #[inline(never)]
    fn pop_locked<const WORST: bool>(&self, out: Out<Entry>) -> Status {
        let end = if WORST { End::Worst } else { End::Best };
        let mut queue = self.monitor.lock();
        match queue.try_pop_bare(end) {
            Some(entry) => out.set(entry),
            None => return status_of(self.pop_under(queue, end, out)),
        }
        SBPQ_OK
    }

    #[inline(never)]
    fn pop_by_the_rules(&self, end: End, out: Out<Entry>) -> Status {
        status_of(self.change_and_drop(|queue, victims| pop_into(queue, end, victims, out)))
    }

    #[inline(never)]
    fn pop_under(&self, mut queue: Locked<'_, Queue>, end: End, out: Out<Entry>) -> Outcome {
        let victims = &mut self.new_victims();
        let popped = pop_into(&mut queue, end, victims, out);
        (self.monitor).leave(queue, victims, &mut self.disposer());
        popped
    }

    /// Goes on after `popped` entries.
    #[inline]
    pub(super) fn pop_rest_up_to(
        &self,
        limit: u64,
        out: OutArray<Entry>,
        count: Out<usize>,
        popped: usize,
    ) -> Outcome {
        count.set(0);
        self.change_and_drop(|queue, victims| {
            let emit = |at, entry| out.set(popped + at, entry);
            let all = match queue.pop_up_to(limit, out.len() - popped, victims, emit) {
                Err(_) if popped > 0 => Ok(popped),
                more => more.map(|more| popped + more),
            };
            write_count(all, count)
        })
    }

    pub(crate) fn pop_many(&self, out: OutArray<Entry>, count: Out<usize>) -> Outcome {
        count.set(0);
        self.change_and_drop(|queue, victims| {
            let popped = queue.pop_many(out.len(), victims, |at, entry| out.set(at, entry));
            write_count(popped, count)
        })
    }

    #[inline]
    pub(crate) fn pop_wait(&self, out: Out<Entry>, timeout: u64) -> Status {
        let mut queue = match self.lock_to_wait(timeout) {
            Ok(Some(queue)) => queue,
            Err(refusal) => return refusal as Status,
            Ok(None) => {
                return match self.pop_by_the_rules(End::Best, out) {
                    SBPQ_EMPTY => SBPQ_TIMEOUT,
                    status => status,
                };
            }
        };
        match queue.try_pop_bare(End::Best) {
            Some(entry) => out.set(entry),
            None => {
                return status_of(self.wait_to_pop(queue, false, timeout, |queue, victims| {
                    pop_into(queue, End::Best, victims, out)
                }));
            }
        }
        SBPQ_OK
    }

    pub(crate) fn pop_with(
        &self,
        request: &PopRequest,
        timeout: u64,
        out: OutArray<Entry>,
        count: Out<usize>,
    ) -> Outcome {
        let lock = self.lock_to_wait(timeout);
        if !matches!(lock, Err(Refusal::InvalidArgument)) {
            count.set(0);
        }
        let pop = |queue: &mut Queue, victims: &mut Victims| {
            let popped = queue.pop_with(request, victims, |at, entry| out.set(at, entry));
            write_count(popped, count)
        };
        match lock? {
            Some(queue) => self.wait_to_pop(queue, request.due, timeout, pop),
            None => self.change_and_drop(pop),
        }
    }

    #[inline(never)]
    fn wait_to_pop(
        &self,
        queue: Locked<'_, Queue>,
        due: bool,
        timeout: u64,
        pop: impl Fn(&mut Queue, &mut Victims) -> Outcome,
    ) -> Outcome {
        let victims = &mut self.new_victims();
        (self.monitor).pop_wait(queue, due, timeout, victims, self.disposer(), pop)
    }

    /// Cancels. Without `out`, the entry is dropped.
    #[inline]
    pub(super) fn take(&self, id: Id, out: Option<Out<Entry>>) -> Outcome {
        let entry = self.change(|queue| queue.cancel(id))?;
        match out {
            Some(out) => out.set(entry),
            None => self.drop_victim((entry, Reason::Cancelled)),
        }
        Ok(())
    }
}
