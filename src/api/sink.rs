//! Where entries go that leave a queue without being a call's result.

use super::store::Store;
use super::{DropReason, Entry, Queue};
use crate::order::{Key, Word};
use crate::rules::{self, Shortcut, Victims};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// It cannot be named outside the crate.
pub trait Sink<T, K> {
    /// Whether the victims of one `run` are still there after it.
    const DEFERS: bool = false;

    /// Makes one call to the rules, and sees to its victims. The result must own what it took from
    /// the store, so that it is dropped if a victim panics.
    fn run<R>(
        &mut self,
        queue: &mut Queue<T, K>,
        call: impl FnOnce(&mut Queue<T, K>, &mut Victims) -> R,
    ) -> R;

    /// Sees to the one victim of a shortcut.
    ///
    /// # Safety
    /// The plain entry has just left the queue's rules.
    unsafe fn evicted(&mut self, queue: &mut Queue<T, K>, key: Key, word: Word);
}

/// Drops the victims that are left, also while a panic unwinds.
struct Cleanup<'a, T, K> {
    queue: &'a mut Queue<T, K>,
    victims: &'a mut Victims,
}

impl<T, K> Cleanup<'_, T, K> {
    fn next(&mut self) -> Option<(Entry<T, K>, DropReason)> {
        let (entry, reason) = self.queue.rules.next_victim(self.victims)?;
        // SAFETY: the victims are from this queue's rules, which give each once.
        Some((unsafe { self.queue.store.take_entry(entry) }, reason))
    }

    #[inline(never)]
    fn hand_over(&mut self, mut hear: impl FnMut(Entry<T, K>, DropReason)) {
        while let Some((entry, reason)) = self.next() {
            hear(entry, reason);
        }
    }
}

impl<T, K> Drop for Cleanup<'_, T, K> {
    #[inline]
    fn drop(&mut self) {
        if !self.victims.is_empty() {
            self.hand_over(|_, _| {});
        }
    }
}

/// Hands each entry to a function, before the call returns.
#[derive(Debug)]
pub struct Report<F> {
    pub(super) hear: F,
    /// False if the function only drops them, which may then be left undone.
    pub(super) listens: bool,
}

impl<T, K, F: FnMut(Entry<T, K>, DropReason)> Sink<T, K> for Report<F> {
    #[inline]
    fn run<R>(
        &mut self,
        queue: &mut Queue<T, K>,
        call: impl FnOnce(&mut Queue<T, K>, &mut Victims) -> R,
    ) -> R {
        let victims = &mut Victims::new(self.listens || Store::<T, K>::NEEDS_TAKING);
        let mut cleanup = Cleanup { queue, victims };
        let result = call(cleanup.queue, cleanup.victims);
        if !cleanup.victims.is_empty() {
            cleanup.hand_over(&mut self.hear);
        }
        result
    }

    #[inline]
    unsafe fn evicted(&mut self, queue: &mut Queue<T, K>, key: Key, word: Word) {
        // SAFETY: promised by the caller.
        let entry = unsafe { queue.store.take_entry(rules::Entry::plain(key, word)) };
        (self.hear)(entry, DropReason::Evicted);
    }
}

/// Entries that left a queue in one call, and wait for [`Queue::next_departure`]. However many they
/// are, keeping them takes no memory, so it cannot fail.
///
/// Take them all before this is dropped or used for another queue, or their values leak.
pub struct Departures {
    victims: Victims,
    /// The `serial` of the queue that they left.
    origin: u64,
}

impl Departures {
    /// None yet.
    #[inline]
    pub fn new() -> Self {
        Self {
            victims: Victims::new(true),
            origin: 0,
        }
    }

    /// Whether all have been taken.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.victims.is_empty()
    }

    #[cold]
    fn start_afresh<T, K>(&mut self, queue: &mut Queue<T, K>) {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        if queue.serial == 0 {
            queue.serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        }
        while queue.next_departure(self).is_some() {}
        self.victims = Victims::new(true);
    }
}

impl Default for Departures {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Departures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Departures").finish_non_exhaustive()
    }
}

impl<T, K> Sink<T, K> for &mut Departures {
    const DEFERS: bool = true;

    #[inline]
    fn run<R>(
        &mut self,
        queue: &mut Queue<T, K>,
        call: impl FnOnce(&mut Queue<T, K>, &mut Victims) -> R,
    ) -> R {
        if queue.serial == 0 || !self.is_empty() {
            self.start_afresh(queue);
        }
        self.origin = queue.serial;
        call(queue, &mut self.victims)
    }

    #[inline]
    unsafe fn evicted(&mut self, queue: &mut Queue<T, K>, key: Key, word: Word) {
        self.run(queue, |queue, victims| {
            let shortcut = Shortcut::Evicted(key, word);
            _ = (queue.rules).finish_plain_push(shortcut, key.priority(), word, victims);
        });
    }
}

/// A queue for the length of one call, with a place for the entries that the call makes leave.
///
/// [`Queue::reporting`] and [`Queue::deferring`] make one. Its methods are those of [`Queue`] that can
/// make entries leave, and are described there.
#[must_use = "it does nothing until one of its methods is called"]
pub struct Reporting<'q, T, K, S> {
    pub(super) queue: &'q mut Queue<T, K>,
    pub(super) sink: S,
}

impl<T, K, S: Sink<T, K>> Reporting<'_, T, K, S> {
    #[inline]
    pub(super) fn run<R>(&mut self, call: impl FnOnce(&mut Queue<T, K>, &mut Victims) -> R) -> R {
        self.sink.run(self.queue, call)
    }
}

impl<T, K, S> fmt::Debug for Reporting<'_, T, K, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reporting").finish_non_exhaustive()
    }
}

impl<T, K> Queue<T, K> {
    /// Has the next call hand the entries that it would drop to `hear`, each with its reason: first
    /// the expired, then the replaced one, then the evicted, worst first. If `hear` panics, the rest
    /// are dropped.
    ///
    /// ```
    /// use sbpq::{DropReason, Queue};
    ///
    /// let mut queue = Queue::new(1);
    /// queue.push(9, "report")?;
    /// let mut shed = Vec::new();
    /// queue.reporting(|entry, reason| shed.push((entry.value, reason))).push(1, "checkout")?;
    /// assert_eq!(shed, [("report", DropReason::Evicted)]);
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    #[inline]
    pub fn reporting<F>(&mut self, hear: F) -> Reporting<'_, T, K, Report<F>>
    where
        F: FnMut(Entry<T, K>, DropReason),
    {
        Reporting {
            queue: self,
            sink: Report {
                hear,
                listens: true,
            },
        }
    }

    #[inline]
    pub(super) fn dropping(&mut self) -> Reporting<'_, T, K, impl Sink<T, K> + use<T, K>> {
        let sink = Report {
            hear: |_: Entry<T, K>, _: DropReason| {},
            listens: false,
        };
        Reporting { queue: self, sink }
    }

    /// Has the next call leave the entries that it would drop in `departures`, so that the caller can
    /// see to them after releasing a lock, or call the queue while doing so. Any that `departures`
    /// still holds from this queue are dropped.
    ///
    /// ```
    /// use sbpq::{Departures, Queue};
    ///
    /// let mut queue = Queue::from_iter([(1, "a"), (2, "b")]);
    /// let mut departures = Departures::new();
    /// queue.deferring(&mut departures).clear();
    /// while let Some((entry, _)) = queue.next_departure(&mut departures) {
    ///     queue.push(entry.priority + 10, entry.value)?;
    /// }
    /// assert_eq!(queue.pop().unwrap().priority, 11);
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    #[inline]
    pub fn deferring<'q>(
        &'q mut self,
        departures: &'q mut Departures,
    ) -> Reporting<'q, T, K, &'q mut Departures> {
        Reporting {
            queue: self,
            sink: departures,
        }
    }

    /// The next of the entries that a [`deferring`](Self::deferring) call made leave. `None` also if
    /// they left another queue.
    #[inline(always)] // The entry is then not copied.
    pub fn next_departure(
        &mut self,
        departures: &mut Departures,
    ) -> Option<(Entry<T, K>, DropReason)> {
        if departures.origin != self.serial {
            return None;
        }
        let (entry, reason) = self.rules.next_victim(&mut departures.victims)?;
        // SAFETY: no other queue has this serial, and the rules give each victim once.
        Some((unsafe { self.store.take_entry(entry) }, reason))
    }
}
