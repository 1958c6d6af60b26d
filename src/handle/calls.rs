//! The calls, other than pushes and waits, that need more than one look at the queue or one change.

#![forbid(unsafe_code)]

use super::Handle;
use crate::order::End;
use crate::queue::{Outcome, Queue, Victims};
use crate::types::*;

impl Handle {
    /// Pops if that takes no lock and no sorting, and the entry is plain.
    #[inline(always)]
    pub fn try_pop_plain(&self, end: End) -> Option<Entry> {
        self.direct
            .get()
            .then(|| self.enter_directly().try_pop_plain(end))?
    }

    /// Without `hand_back`, the entry is dropped.
    #[inline(always)]
    pub fn cancel(&self, id: Id, hand_back: Option<impl FnOnce(Entry)>) -> Outcome {
        let entry = self.change(|queue| queue.cancel(id))?;
        match hand_back {
            Some(hand_back) => hand_back(entry),
            None => self.drop_entry(&entry, SBPQ_DROP_CANCELLED),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn reprioritize(&self, id: Id, priority: u64) -> Outcome {
        let mut queue = self.enter_to_change()?;
        let moved = queue.reprioritize(id, priority)?;
        let ready = moved.is_some_and(|moved| self.has_new_best(&mut queue, |best| best == moved));
        drop(queue);
        self.signal_ready(ready);
        Ok(())
    }

    /// For changes that can take entries out, which are then dropped for this reason.
    pub fn change_and_drop(
        &self,
        reason: DropReason,
        change: impl FnOnce(&mut Queue, &mut Victims),
    ) -> Outcome {
        let mut queue = self.enter_to_change()?;
        let mut victims = self.new_victims();
        change(&mut queue, &mut victims);
        self.leave(queue, &mut victims, reason);
        Ok(())
    }

    pub fn close(&self) -> Outcome {
        let was_open = self.change(|queue| Ok(queue.close()))?;
        self.signal_ready(was_open);
        Ok(())
    }

    /// Closing first keeps callbacks from adding entries that nobody would drop.
    pub(super) fn drop_all_for_good(&self) {
        assert!(
            !self.sweep.is_on_this_thread(),
            "sbpq: sbpq_free was called from a predicate"
        );
        if self.hears_drops() {
            _ = self.change_and_drop(SBPQ_DROP_CLEARED, |queue, victims| {
                queue.close();
                queue.clear(victims);
            });
        }
    }

    pub fn stats(&self) -> Outcome<Stats> {
        self.read(|queue| {
            let memory_bytes = self.allocator.held() as u64;
            Ok(Stats {
                memory_bytes,
                ..queue.stats()
            })
        })
    }
}
