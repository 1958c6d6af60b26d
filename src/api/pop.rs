//! Pops, and the other calls that take entries out.

use super::sink::Sink;
use super::{Entry, EntryRef, Id, Pop, Queue, Refusal, Reporting};
use crate::kernels::call_on_level;
use crate::order::End;
use crate::rules::{self, Outcome, PopRequest, Queue as Rules};

#[inline]
fn try_cancel_bare(rules: &mut Rules, id: u64) -> Option<rules::Entry> {
    call_on_level!(rules.level(), |simd,
                                   rules: &mut Rules,
                                   id: u64|
     -> Option<rules::Entry> {
        rules.try_cancel_bare_with(simd, id)
    })
}

#[allow(missing_docs)]
impl<T, K, S: Sink<T, K>> Reporting<'_, T, K, S> {
    #[inline(always)] // The entry then stays in registers.
    fn pop_from(self, end: End) -> Option<Entry<T, K>> {
        match self.queue.rules.try_pop_bare(end) {
            // SAFETY: it has just been popped.
            Some(entry) => Some(unsafe { self.queue.store.take_entry(entry) }),
            None => self.pop_by_the_rules(end),
        }
    }

    #[inline(never)]
    fn pop_by_the_rules(mut self, end: End) -> Option<Entry<T, K>> {
        self.run(|Queue { rules, store, .. }, victims| {
            let entry = match end {
                End::Best => rules.pop(victims),
                End::Worst => rules.pop_end(end, victims),
            };
            // SAFETY: it has just been popped.
            entry.ok().map(|entry| unsafe { store.take_entry(entry) })
        })
    }

    #[inline]
    pub fn pop(self) -> Option<Entry<T, K>> {
        self.pop_from(End::Best)
    }

    #[inline]
    pub fn pop_worst(self) -> Option<Entry<T, K>> {
        self.pop_from(End::Worst)
    }

    pub fn pop_due(mut self) -> Option<Entry<T, K>> {
        let mut popped = None;
        _ = self.pop_into(Pop::new().due(), 1, |entry| popped = Some(entry));
        popped
    }

    fn pop_into(
        &mut self,
        pop: Pop,
        max: usize,
        mut take: impl FnMut(Entry<T, K>),
    ) -> Outcome<usize> {
        let max_weight = pop.max_weight.unwrap_or(u64::MAX);
        let request = PopRequest {
            max,
            due: pop.due,
            max_weight,
        };
        self.run(|Queue { rules, store, .. }, victims| {
            rules.pop_with(&request, victims, |_, entry| {
                // SAFETY: it has just been popped.
                take(unsafe { store.take_entry(entry) })
            })
        })
    }

    pub fn pop_with(
        mut self,
        pop: Pop,
        max: usize,
        take: impl FnMut(Entry<T, K>),
    ) -> Result<usize, Refusal> {
        self.pop_into(pop, max, take)
    }

    pub fn pop_many(
        mut self,
        max: usize,
        max_weight: Option<u64>,
    ) -> Result<Vec<Entry<T, K>>, Refusal> {
        // Each entry weighs at least 1.
        let by_weight = max_weight
            .and_then(|it| usize::try_from(it).ok())
            .unwrap_or(usize::MAX);
        let mut popped = Vec::new();
        let most = max.min(self.queue.len()).min(by_weight);
        popped
            .try_reserve_exact(most)
            .map_err(|_| Refusal::NoMemory)?;
        match self.pop_into(
            Pop {
                due: false,
                max_weight,
            },
            max,
            |entry| popped.push(entry),
        ) {
            Err(Refusal::TooHeavy) => Err(Refusal::TooHeavy),
            _ => Ok(popped),
        }
    }

    pub fn pop_up_to(mut self, limit: u64, max: usize, mut take: impl FnMut(Entry<T, K>)) -> usize {
        let popped = self.run(|Queue { rules, store, .. }, victims| {
            rules.pop_up_to(limit, max, victims, |_, entry| {
                // SAFETY: it has just been popped.
                take(unsafe { store.take_entry(entry) })
            })
        });
        popped.unwrap_or(0)
    }

    pub fn remove_if(
        mut self,
        mut is_chosen: impl FnMut(EntryRef<'_, T, K>) -> bool,
    ) -> Result<usize, Refusal> {
        self.run(|Queue { rules, store, .. }, victims| {
            // SAFETY: the rules ask about every entry before they move any, and the loan ends sooner.
            rules.remove_viewed_if(|view, _| is_chosen(unsafe { store.lend(view) }), victims)
        })
    }

    pub fn remove_tenant(mut self, tenant: u64) -> Result<usize, Refusal> {
        self.run(|queue, victims| queue.rules.remove_tenant(tenant, victims))
    }

    pub fn clear(mut self) {
        self.run(|queue, victims| queue.rules.clear(victims));
    }
}

impl<T, K> Queue<T, K> {
    /// Takes out the best entry, or with fair pops that of the tenant whose turn it is. O(log n).
    #[inline]
    pub fn pop(&mut self) -> Option<Entry<T, K>> {
        self.dropping().pop()
    }

    /// Takes out the worst entry. O(log n).
    #[inline]
    pub fn pop_worst(&mut self) -> Option<Entry<T, K>> {
        self.dropping().pop_worst()
    }

    /// Takes out the best entry if its priority, as a time, is not past [`now`](Self::now). O(log n).
    ///
    /// ```
    /// use sbpq::{Options, Queue};
    ///
    /// let mut timers = Queue::with_options(usize::MAX, Options::new().manual_clock(true));
    /// timers.push(timers.now() + 30, "retry")?;
    /// assert_eq!(timers.pop_due(), None);
    /// timers.set_time(30)?;
    /// assert_eq!(timers.pop_due().unwrap().value, "retry");
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    pub fn pop_due(&mut self) -> Option<Entry<T, K>> {
        self.dropping().pop_due()
    }

    /// Pops up to `max` entries, at least 1, into `take`, and stops before the first that `pop` rules
    /// out. Says how many, or why there was none: [`Refusal::TooHeavy`], [`Refusal::Closed`] or
    /// [`Refusal::Empty`]. Allocates nothing. O(log n) for each entry.
    pub fn pop_with(
        &mut self,
        pop: Pop,
        max: usize,
        take: impl FnMut(Entry<T, K>),
    ) -> Result<usize, Refusal> {
        self.dropping().pop_with(pop, max, take)
    }

    /// Pops up to `max` entries that together weigh at most `max_weight`. O(log n) for each.
    ///
    /// Gives [`Refusal::TooHeavy`] if the next entry alone weighs more, and can give
    /// [`Refusal::NoMemory`]. Neither pops anything.
    pub fn pop_many(
        &mut self,
        max: usize,
        max_weight: Option<u64>,
    ) -> Result<Vec<Entry<T, K>>, Refusal> {
        self.dropping().pop_many(max, max_weight)
    }

    /// Pops up to `max` entries whose priority is at most `limit` into `take`, best first, and says how
    /// many. O(log n) for each.
    pub fn pop_up_to(&mut self, limit: u64, max: usize, take: impl FnMut(Entry<T, K>)) -> usize {
        self.dropping().pop_up_to(limit, max, take)
    }

    /// Takes out the entry with this id. O(log n).
    #[inline]
    pub fn cancel(&mut self, id: Id) -> Option<Entry<T, K>> {
        let entry = match try_cancel_bare(&mut self.rules, id.get()) {
            Some(entry) => entry,
            None => self.rules.cancel_by_the_rules(id.get()).ok()?,
        };
        // SAFETY: it has just left.
        Some(unsafe { self.store.take_entry(entry) })
    }

    /// Asks about each entry once, in no promised order, then drops those that were chosen and says
    /// how many. After [`Refusal::NoMemory`] or a panic in `is_chosen`, none is dropped.
    ///
    /// O(n), and O(log n) for each entry dropped.
    pub fn remove_if(
        &mut self,
        is_chosen: impl FnMut(EntryRef<'_, T, K>) -> bool,
    ) -> Result<usize, Refusal> {
        self.dropping().remove_if(is_chosen)
    }

    /// Drops a tenant's entries and says how many. Can give [`Refusal::NoMemory`]. O(log n) for each,
    /// but O(n) for tenant 0.
    pub fn remove_tenant(&mut self, tenant: u64) -> Result<usize, Refusal> {
        self.dropping().remove_tenant(tenant)
    }

    /// Drops all entries, best first.
    pub fn clear(&mut self) {
        self.dropping().clear();
    }
}
