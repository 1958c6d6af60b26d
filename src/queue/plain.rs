//! Shortcuts for plain entries. Each settles the common case from two cached limits, or changes
//! nothing and leaves the call to the full rules.

use super::records::{key_of, plain_entry, record_of};
use super::{Outcome, Queue, Refusal, Request, Victims};
use crate::kernels::{self, SLOTS, Simd, slots_of};
use crate::memory::prefetch;
use crate::order::{Age, End, Item, Order, Word};
use crate::types::Entry;

/// How many priorities ahead a batch is fetched while admissions are made. A stretch of refusals is
/// left to the CPU's own prefetcher, which such hints slow down.
const READ_AHEAD: usize = 512;
/// With more hopefuls than this in a block, payloads are worth fetching ahead.
const DENSE: u32 = 2;

pub enum Shortcut {
    Admitted,
    /// Admitted, in place of this plain entry.
    Evicted(Item),
    Refused,
    Undecided,
}

#[inline(always)]
fn is_plain(item: &Item) -> bool {
    record_of(*item).is_none()
}

#[inline(always)]
fn prefetch_payloads(payloads: &[Word], block_start: usize, hopeful: u64) {
    if hopeful.count_ones() > DENSE {
        let ahead = payloads.as_ptr().wrapping_add(block_start + 2 * SLOTS);
        prefetch(ahead, size_of::<[Word; SLOTS]>());
    }
}

impl Queue {
    /// Must follow whatever lowers a limit, closes the queue or adds weight beyond 1.
    #[inline(always)]
    pub(super) fn update_plain_limits(&mut self) {
        let quota = self.tenants.find(0, self.len()).quota;
        let by_weight = usize::try_from(self.max_weight - self.extra_weight).unwrap_or(usize::MAX);
        (self.plain_room, self.plain_full) = (0, usize::MAX);
        if !self.closed && !self.quota_evicts {
            self.plain_room = self.capacity.min(quota).min(by_weight);
            if self.capacity < quota {
                self.plain_full = self.capacity;
            }
        }
    }

    /// The entry that a plain push must beat, if that is all there is to decide.
    #[inline(always)]
    fn worst_if_full(&self) -> Option<Item> {
        (self.len() == self.plain_full).then(|| self.order.peek_sorted(End::Worst))?
    }

    #[inline(always)]
    pub fn try_push_plain<S: Simd>(&mut self, simd: S, priority: u64, word: Word) -> Shortcut {
        self.try_push_through(
            priority,
            word,
            #[inline(always)]
            |order, item| order.try_insert(simd, item, Age::Newest),
        )
    }

    /// For callers that are not compiled for a level.
    #[inline(always)]
    pub fn try_push_plain_on_any_level(&mut self, priority: u64, word: Word) -> Shortcut {
        self.try_push_through(priority, word, Order::try_insert_newest)
    }

    #[inline(always)]
    fn try_push_through(
        &mut self,
        priority: u64,
        word: Word,
        try_insert: impl FnOnce(&mut Order, Item) -> bool,
    ) -> Shortcut {
        let mut evicted = None;
        if self.len() >= self.plain_room {
            let Some(worst) = self.worst_if_full() else {
                return Shortcut::Undecided;
            };
            if priority >= worst.key.priority() {
                self.tally.rejected_full += 1;
                return Shortcut::Refused;
            }
            evicted = self.order.pop_sorted_if(End::Worst, is_plain);
            if evicted.is_none() {
                return Shortcut::Undecided;
            }
        }
        let key = key_of(priority, self.next_sequence, false);
        if !try_insert(&mut self.order, Item { key, word }) {
            if evicted.is_some() {
                self.order.undo_pop_worst();
            }
            return Shortcut::Undecided;
        }
        self.next_sequence += 1;
        self.count_admission();
        evicted.map_or(Shortcut::Admitted, |item| {
            self.tally.evicted += 1;
            Shortcut::Evicted(item)
        })
    }

    #[inline(always)]
    pub fn try_pop_plain(&mut self, end: End) -> Option<Entry> {
        self.order.pop_sorted_if(end, is_plain).map(plain_entry)
    }

    /// Pushes plain items from the start of the arrays, and tells `admit` the index of each that gets
    /// in. Stops early to have victims dropped. Gives how many items it dealt with.
    #[inline(always)]
    pub fn push_many<S: Simd>(
        &mut self,
        simd: S,
        (priorities, payloads): (&[u64], &[Word]),
        admit: impl Fn(usize),
        victims: &mut Victims,
    ) -> Outcome<usize> {
        let mut done = 0;
        // A block evicts at most SLOTS entries, which an empty `victims` holds without memory.
        while done < priorities.len() && victims.is_empty() {
            let (refused, hopeful) = self.next_hopefuls(simd, &priorities[done..]);
            let block = SLOTS.min(priorities.len() - done - refused);
            done += refused;
            prefetch_payloads(payloads, done, hopeful);
            let mut pushed = 0;
            for slot in slots_of(hopeful) {
                let (priority, payload) = (priorities[done + slot], payloads[done + slot]);
                let shortcut = self.try_push_plain(simd, priority, payload);
                match self.finish_plain_push(shortcut, priority, payload, victims) {
                    Ok(()) => admit(done + slot),
                    Err(Refusal::Full | Refusal::OverQuota) => {}
                    Err(failure) => {
                        self.tally.rejected_full += (refused + slot - pushed) as u64;
                        return Err(failure);
                    }
                }
                pushed += 1;
            }
            self.tally.rejected_full += (refused + block - pushed) as u64;
            done += block;
        }
        Ok(done)
    }

    /// How many priorities, in whole blocks, are sure to be refused, and which of the next block may
    /// not be.
    #[inline(always)]
    fn next_hopefuls<S: Simd>(&self, simd: S, priorities: &[u64]) -> (usize, u64) {
        let mut refused = 0;
        if let Some(worst) = self.worst_if_full() {
            for block in priorities.as_chunks::<SLOTS>().0 {
                match kernels::below_unsigned(simd, block, worst.key.priority()) {
                    0 => refused += SLOTS,
                    hopeful => {
                        prefetch(block.as_ptr().wrapping_add(READ_AHEAD), size_of_val(block));
                        return (refused, hopeful);
                    }
                }
            }
        }
        let missing = SLOTS.saturating_sub(priorities.len() - refused);
        (refused, u64::MAX.unbounded_shr(missing as u32))
    }

    /// Does what a shortcut has left to do.
    #[inline(always)]
    pub fn finish_plain_push(
        &mut self,
        shortcut: Shortcut,
        priority: u64,
        payload: Word,
        victims: &mut Victims,
    ) -> Outcome {
        match shortcut {
            Shortcut::Admitted => Ok(()),
            Shortcut::Evicted(item) => {
                victims.add(&self.order, item);
                Ok(())
            }
            Shortcut::Refused => Err(Refusal::Full),
            Shortcut::Undecided => self
                .push(&Request::plain(priority, payload), victims)
                .map(drop),
        }
    }
}
