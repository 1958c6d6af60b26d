//! The clock, and taking out what has expired.

use super::{Outcome, Queue, Reason, Refusal, Victims};
use crate::order::End;

impl Queue {
    #[inline]
    pub fn now(&self) -> u64 {
        match self.settings.manual_clock {
            true => self.manual_time,
            false => crate::clock::monotonic(),
        }
    }

    pub fn next_expiry(&self) -> Option<u64> {
        (self.books.expiring > 0).then(|| self.books.details().expiries.earliest())?
    }

    /// The best priority, which is when the next entry is due.
    pub fn next_due(&self) -> Option<u64> {
        Some(self.order.peek_row(End::Best)?.key().priority())
    }

    pub fn set_time(&mut self, now: u64, victims: &mut Victims) -> Outcome {
        if !self.settings.manual_clock {
            return Err(Refusal::InvalidArgument);
        }
        self.manual_time = self.manual_time.max(now);
        self.begin(false, victims);
        Ok(())
    }

    /// Takes out what has expired, and says how many.
    pub fn expire(&mut self, victims: &mut Victims) -> usize {
        let before = self.len();
        self.begin(false, victims);
        before - self.len()
    }

    /// Begins a call by taking out what has expired. Gives the time if the caller needs it; if nobody
    /// does, the clock is not read.
    #[inline(always)]
    pub(super) fn begin(&mut self, needs_time: bool, victims: &mut Victims) -> u64 {
        if self.books.expiring == 0 {
            return if needs_time { self.now() } else { 0 };
        }
        let now = self.now();
        if self.books.details().expiries.may_have_expired(now) {
            self.take_expired(now, victims);
        }
        now
    }

    #[inline(never)]
    fn take_expired(&mut self, now: u64, victims: &mut Victims) {
        while let Some(index) = self.books.details_mut().expiries.first_expired(now) {
            if self.books.outgrows_cache()
                && let Some(soon) = self.books.details().expiries.soon_after(index)
            {
                self.order.prefetch_record(soon);
                self.books.details().prefetch(soon);
            }
            self.drop_recorded(index, Reason::Expired, victims);
        }
    }
}
