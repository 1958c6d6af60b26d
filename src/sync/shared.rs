//! The Rust queue that threads share.

mod settings;

use super::value_push::{Leaving, ValuePush};
use super::{ITEMS_PER_TURN, Locked, Monitor, NEVER};
use crate::api::{
    Departures, DropReason, Entry, EntryRef, Id, Move, NoKey, Options, Pop, Push, PushError,
    Pushed, Queue, Refusal, Reporting, Stats, Values,
};
use crate::batch::{Direction, Number};
use std::borrow::Borrow;
use std::fmt;
use std::hash::Hash;
use std::time::Duration;

type Listener<T, K> = Box<dyn Fn(Entry<T, K>, DropReason) + Send + Sync>;

/// A [`Queue`] that threads share, whose pushes can wait for room and whose pops can wait for an entry.
///
/// ```
/// use sbpq::{Push, SharedQueue};
///
/// let jobs = SharedQueue::new(4);
/// let total = std::thread::scope(|scope| {
///     let worker = scope.spawn(|| {
///         std::iter::from_fn(|| jobs.pop_wait(None).ok()).map(|job| job.value).sum::<u64>()
///     });
///     for job in 1..=100 {
///         jobs.push_wait(job % 3, job, Push::new(), None).unwrap();
///     }
///     jobs.close(); // the worker still gets what is queued
///     worker.join().unwrap()
/// });
/// assert_eq!(total, 5050);
/// ```
///
/// Each call takes effect at one instant, and does what [`Queue`]'s of the same name does. A timeout of
/// `None` never runs out.
///
/// Entries that leave without being a call's result are dropped by that call with the queue unlocked,
/// so their destructors may use it. Closures and a key's `Hash` and `Eq` run with the queue locked,
/// and would deadlock if they used it. Any of these may panic: the queue is not poisoned, and the entries
/// that the call has yet to dispose of are dropped.
///
/// It can be shared if its values can be sent:
///
/// ```compile_fail,E0277
/// let queue = sbpq::SharedQueue::<std::rc::Rc<u8>>::new(1);
/// std::thread::scope(|scope| _ = scope.spawn(|| queue.len()));
/// ```
pub struct SharedQueue<T, K = NoKey> {
    monitor: Monitor<Queue<T, K>>,
    listener: Option<Listener<T, K>>,
}

#[inline]
fn nanoseconds(timeout: Option<Duration>) -> u64 {
    timeout.map_or(NEVER, |timeout| {
        timeout.as_nanos().try_into().unwrap_or(NEVER)
    })
}

/// Shares a queue that is already set up, such as one from [`Queue::keyed`]. Its line of waiting pushes
/// starts empty.
impl<T, K> From<Queue<T, K>> for SharedQueue<T, K> {
    fn from(mut queue: Queue<T, K>) -> Self {
        queue.forget_waiters();
        Self {
            // SAFETY: the line is empty, and no `&mut Queue` is ever lent out.
            monitor: unsafe { Monitor::new(queue) },
            listener: None,
        }
    }
}

/// An unbounded queue.
impl<T, K> Default for SharedQueue<T, K> {
    fn default() -> Self {
        Queue::keyed(usize::MAX).into()
    }
}

/// Takes no lock, and so shows no entry. For those, see [`SharedQueue::inspect`].
impl<T, K> fmt::Debug for SharedQueue<T, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SharedQueue")
            .finish_non_exhaustive()
    }
}

impl<T> SharedQueue<T> {
    /// A queue that keeps the best `capacity` entries.
    pub fn new(capacity: usize) -> Self {
        Queue::new(capacity).into()
    }

    /// As [`new`](Self::new), with fair sharing, a manual clock or quotas that evict.
    pub fn with_options(capacity: usize, options: Options) -> Self {
        Queue::with_options(capacity, options).into()
    }
}

impl<T, K> SharedQueue<T, K> {
    /// Hands `hear` each entry that a call would drop, on that call's thread, with the queue unlocked.
    /// It does not hear of those that are left when the queue itself is dropped.
    ///
    /// ```
    /// use sbpq::{DropReason, SharedQueue};
    ///
    /// let (report, shed) = std::sync::mpsc::channel();
    /// let queue = SharedQueue::new(1).on_drop(move |entry, why| _ = report.send((entry.value, why)));
    /// queue.push(9, "report")?;
    /// queue.push(1, "checkout")?;
    /// assert_eq!(shed.try_recv(), Ok(("report", DropReason::Evicted)));
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    #[must_use]
    pub fn on_drop(self, hear: impl Fn(Entry<T, K>, DropReason) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Box::new(hear)),
            ..self
        }
    }

    /// Ends the sharing.
    pub fn into_inner(self) -> Queue<T, K> {
        self.monitor.into_inner()
    }

    /// Shows the queue at one instant, for peeks, searches, limits and counters.
    ///
    /// ```
    /// let queue = sbpq::SharedQueue::new(8);
    /// queue.push(3, "search")?;
    /// assert_eq!(queue.inspect(|queue| queue.peek().map(|best| *best.value)), Some("search"));
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    #[inline]
    pub fn inspect<R>(&self, look: impl FnOnce(&Queue<T, K>) -> R) -> R {
        look(&self.monitor.read())
    }

    /// How many entries are queued.
    pub fn len(&self) -> usize {
        self.inspect(Queue::len)
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.inspect(Queue::is_empty)
    }

    /// The state and the counters.
    pub fn stats(&self) -> Stats {
        self.inspect(Queue::stats)
    }

    /// The time on the queue's clock.
    pub fn now(&self) -> u64 {
        self.inspect(Queue::now)
    }

    #[inline]
    fn dispose(&self, (entry, reason): (Entry<T, K>, DropReason)) {
        if let Some(hear) = &self.listener {
            hear(entry, reason);
        }
    }

    /// Makes a call that may drop entries.
    #[inline]
    fn change<R>(&self, call: impl FnOnce(Reporting<'_, T, K, &mut Departures>) -> R) -> R {
        self.change_under(Monitor::lock, call)
    }

    #[inline]
    fn change_under<'a, R>(
        &'a self,
        lock: impl FnOnce(&'a Monitor<Queue<T, K>>) -> Locked<'a, Queue<T, K>>,
        call: impl FnOnce(Reporting<'_, T, K, &mut Departures>) -> R,
    ) -> R {
        let leaving = &mut Leaving::from(&self.monitor);
        let departures = &mut leaving.departures;
        let mut queue = lock(&self.monitor);
        let result = call(queue.deferring(departures));
        (self.monitor).leave(queue, departures, |victim| self.dispose(victim));
        result
    }

    /// Pushes without waiting, ahead of any that wait. A full queue evicts for a better entry.
    #[inline]
    pub fn push(&self, priority: u64, value: T) -> Result<(), PushError<T, K>> {
        self.change(|queue| queue.push(priority, value))
    }

    /// As [`Queue::push_batch`]. Other threads get their turns between stretches of the batch. Values are
    /// made, and refused ones dropped, with the queue locked.
    pub fn push_batch<N: Number>(
        &self,
        numbers: &[N],
        direction: Direction,
        mut values: impl Values<T>,
    ) -> Pushed {
        let (mut done, mut admitted) = (0, 0);
        loop {
            let stretch = &numbers[done..numbers.len().min(done + ITEMS_PER_TURN)];
            let rest = Skipping(done, &mut values);
            let turn = self.change_under(Monitor::lock_after_others, |queue| {
                queue.push_batch(stretch, direction, rest)
            });
            (done, admitted) = (done + turn.done, admitted + turn.admitted);
            if done == numbers.len() || turn.stopped.is_some() {
                return Pushed {
                    done,
                    admitted,
                    ..turn
                };
            }
        }
    }

    /// Takes out the next entry, without waiting.
    #[inline]
    pub fn pop(&self) -> Option<Entry<T, K>> {
        self.change(|queue| queue.pop())
    }

    /// Takes out the worst entry, without waiting.
    pub fn pop_worst(&self) -> Option<Entry<T, K>> {
        self.change(|queue| queue.pop_worst())
    }

    /// Waits for an entry. Gives [`Refusal::Timeout`], or [`Refusal::Closed`] once the queue is closed
    /// and empty. Waiting pops are served in no promised order.
    #[inline]
    pub fn pop_wait(&self, timeout: Option<Duration>) -> Result<Entry<T, K>, Refusal> {
        self.wait_for(false, timeout, |queue, departures| {
            let popped = queue.deferring(departures).pop();
            popped.ok_or(if queue.is_closed() {
                Refusal::Closed
            } else {
                Refusal::Empty
            })
        })
    }

    /// Waits until the queue's clock reaches the priority of an entry, even one that is pushed or moved
    /// meanwhile. Gives [`Refusal::Timeout`], or [`Refusal::Closed`] as soon as the queue is closed and
    /// nothing is due.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let timers = sbpq::SharedQueue::new(usize::MAX);
    /// let (now, millisecond) = (timers.now(), 1_000_000);
    /// timers.push(now + 3_600_000 * millisecond, "in an hour")?;
    /// timers.push(now + 5 * millisecond, "soon")?;
    /// assert_eq!(timers.pop_due(None)?.value, "soon");
    /// assert_eq!(timers.pop_due(Some(Duration::ZERO)), Err(sbpq::Refusal::Timeout));
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    pub fn pop_due(&self, timeout: Option<Duration>) -> Result<Entry<T, K>, Refusal> {
        self.wait_for(true, timeout, |queue, departures| {
            let mut popped = None;
            (queue.deferring(departures))
                .pop_with(Pop::new().due(), 1, |entry| popped = Some(entry))?;
            popped.ok_or(Refusal::Empty)
        })
    }

    /// Waits for one entry that `pop` allows, then appends up to `max` of them to `popped`, and says how
    /// many. Gives [`Refusal::Timeout`], or at once [`Refusal::TooHeavy`] or [`Refusal::Closed`].
    ///
    /// ```
    /// use sbpq::{Pop, Push, SharedQueue};
    ///
    /// let messages = SharedQueue::new(100);
    /// for text in ["four", "three", "seventeen"] {
    ///     messages.push_with(0, text, Push::new().weight(text.len() as u64))?;
    /// }
    /// let mut packet = Vec::new();
    /// assert_eq!(messages.pop_with(Pop::new().max_weight(10), 64, None, &mut packet), Ok(2));
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    pub fn pop_with(
        &self,
        pop: Pop,
        max: usize,
        timeout: Option<Duration>,
        popped: &mut Vec<Entry<T, K>>,
    ) -> Result<usize, Refusal> {
        self.wait_for(pop.due, timeout, |queue, departures| {
            (queue.deferring(departures)).pop_with(pop, max, |entry| popped.push(entry))
        })
    }

    /// Appends to `popped` up to `max` entries whose priority is at most `limit`, without waiting.
    pub fn pop_up_to(&self, limit: u64, max: usize, popped: &mut Vec<Entry<T, K>>) -> usize {
        self.change(|queue| queue.pop_up_to(limit, max, |entry| popped.push(entry)))
    }

    #[inline]
    fn wait_for<R>(
        &self,
        due: bool,
        timeout: Option<Duration>,
        pop: impl FnMut(&mut Queue<T, K>, &mut Departures) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let dispose = |victim| self.dispose(victim);
        let leaving = &mut Leaving::from(&self.monitor);
        let departures = &mut leaving.departures;
        (self.monitor).pop_wait(
            self.monitor.lock(),
            due,
            nanoseconds(timeout),
            departures,
            dispose,
            pop,
        )
    }

    /// Takes out the entry with this id.
    pub fn cancel(&self, id: Id) -> Option<Entry<T, K>> {
        self.monitor.lock().cancel(id)
    }

    /// As [`Queue::reprioritize`].
    pub fn reprioritize(&self, id: Id, priority: u64) -> Result<(), Refusal> {
        self.monitor.lock().reprioritize(id, priority)
    }

    /// As [`Queue::reprioritize_with`].
    pub fn reprioritize_with(&self, id: Id, priority: u64, how: Move) -> Result<(), Refusal> {
        self.monitor.lock().reprioritize_with(id, priority, how)
    }

    /// As [`Queue::remove_if`].
    pub fn remove_if(
        &self,
        is_chosen: impl FnMut(EntryRef<'_, T, K>) -> bool,
    ) -> Result<usize, Refusal> {
        self.change(|queue| queue.remove_if(is_chosen))
    }

    /// As [`Queue::remove_tenant`].
    pub fn remove_tenant(&self, tenant: u64) -> Result<usize, Refusal> {
        self.change(|queue| queue.remove_tenant(tenant))
    }

    /// Drops the entries that are queued at this instant.
    pub fn clear(&self) {
        self.change(|queue| queue.clear());
    }

    /// Ends pushes, and every wait. What is queued can still be popped.
    pub fn close(&self) {
        self.monitor.lock().close();
    }
}

impl<T, K: Hash + Eq> SharedQueue<T, K> {
    /// As [`Queue::push_with`]. It does not wait, and goes ahead of any that do.
    #[inline]
    pub fn push_with(
        &self,
        priority: u64,
        value: T,
        push: Push<K>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        self.change(|queue| queue.push_with(priority, value, push))
    }

    /// Waits in line for room, and never evicts. Gives [`Refusal::Timeout`], or any other refusal as
    /// soon as waiting cannot help.
    ///
    /// Waiting pushes are admitted in the order in which they came, so a heavy one holds up lighter
    /// ones. One that its tenant's quota keeps out holds up only that tenant's, and one that replaces an
    /// entry and fits does not wait. The thread that makes room completes the push, hence `Send`.
    ///
    /// ```
    /// use sbpq::{Push, Refusal, SharedQueue};
    /// use std::time::Duration;
    ///
    /// let queue = SharedQueue::new(1);
    /// queue.push(9, "report")?;
    /// let timeout = Some(Duration::from_millis(1));
    /// let refused = queue.push_wait(1, "checkout", Push::new(), timeout).unwrap_err();
    /// assert_eq!((refused.value, refused.reason), ("checkout", Refusal::Timeout));
    /// # Ok::<(), sbpq::Refusal>(())
    /// ```
    #[inline]
    pub fn push_wait(
        &self,
        priority: u64,
        value: T,
        push: Push<K>,
        timeout: Option<Duration>,
    ) -> Result<Option<Id>, PushError<T, K>>
    where
        T: Send,
        K: Send,
    {
        let mut push = ValuePush::new(priority, value, push);
        let dispose = |victim| self.dispose(victim);
        let leaving = &mut Leaving::from(&self.monitor);
        let departures = &mut leaving.departures;
        let outcome = (self.monitor).push_wait(
            self.monitor.lock(),
            &mut push,
            nanoseconds(timeout),
            departures,
            dispose,
        );
        push.finish(outcome)
    }

    /// Takes out the entry with this key.
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Entry<T, K>>
    where
        K: Borrow<Q>,
    {
        self.monitor.lock().remove(key)
    }
}

/// The values of a batch, past those that are done.
struct Skipping<'a, V>(usize, &'a mut V);

impl<T, V: Values<T>> Values<T> for Skipping<'_, V> {
    #[inline]
    fn value(&mut self, index: usize) -> T {
        self.1.value(self.0 + index)
    }

    #[inline]
    fn admitted(&mut self, index: usize) {
        self.1.admitted(self.0 + index);
    }
}
