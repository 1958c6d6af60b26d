//! Calls that hand entries back, in full.

#![forbid(unsafe_code)]

use super::{Handle, Out, OutArray};
use crate::order::End;
use crate::rules::{Entry, Id, Outcome, PopRequest, Queue, Reason, Refusal, Victims};

#[inline]
fn pop_into(queue: &mut Queue, end: End, victims: &mut Victims, out: Out<Entry>) -> Outcome {
    out.set(match (queue.try_pop_bare(end), end) {
        (Some(entry), _) => entry,
        (None, End::Best) => queue.pop(victims)?,
        (None, End::Worst) => queue.pop_end(end, victims)?,
    });
    Ok(())
}

#[inline]
fn write_count(popped: Outcome<usize>, count: Out<usize>) -> Outcome {
    count.set(popped.unwrap_or(0));
    popped.map(drop)
}

impl Handle {
    #[inline]
    pub(super) fn pop_one(&self, end: End, out: Out<Entry>) -> Outcome {
        self.change_and_drop(|queue, victims| pop_into(queue, end, victims, out))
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
    pub(crate) fn pop_wait(&self, out: Out<Entry>, timeout: u64) -> Outcome {
        let popped = self.pop_within(timeout, false, |queue, victims| {
            pop_into(queue, End::Best, victims, out)
        });
        match popped {
            Err(Refusal::Empty) => Err(Refusal::Timeout),
            popped => popped,
        }
    }

    pub(crate) fn pop_with(
        &self,
        request: &PopRequest,
        timeout: u64,
        out: OutArray<Entry>,
        count: Out<usize>,
    ) -> Outcome {
        let popped = self.pop_within(timeout, request.due, |queue, victims| {
            let popped = queue.pop_with(request, victims, |at, entry| out.set(at, entry));
            write_count(popped, count)
        });
        if popped == Err(Refusal::Busy) {
            count.set(0);
        }
        popped
    }

    #[inline]
    fn pop_within(
        &self,
        timeout: u64,
        due: bool,
        pop: impl Fn(&mut Queue, &mut Victims) -> Outcome,
    ) -> Outcome {
        if !self.may_wait(timeout)? {
            return self.change_and_drop(pop);
        }
        let dispose = |victim| self.drop_victim(victim);
        (self.monitor).pop_wait(due, timeout, &mut self.new_victims(), dispose, pop)
    }

    /// Whether a call with this timeout goes to the monitor.
    #[inline]
    pub(super) fn may_wait(&self, timeout: u64) -> Outcome<bool> {
        if timeout == 0 {
            return Ok(false);
        }
        let mode = self.checked_mode();
        match self.mode.is_shared() {
            true => mode.map(|_| true),
            false => Err(Refusal::InvalidArgument),
        }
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
