//! The safe Rust API: the rules, with owned values and keys in place of words.
//!
//! `store` states the invariant that the unsafe code here rests on. The caller's code, be it a
//! closure, `Drop`, `Hash` or `Clone`, runs only while the queue is consistent, so any of it may panic.

mod arena;
mod batches;
mod collection;
mod copy;
mod keys;
mod limits;
mod line;
mod options;
mod pop;
mod push;
mod sink;
mod store;
mod types;
mod view;

pub use crate::rules::{
    MAX_SEQUENCE, Move, Obstacle, Reason as DropReason, Refusal, SavedQueue, SavedTenant,
    Settings as Options, Stats, TenantStats, Ticket,
};
pub use batches::Values;
pub use collection::{Drain, IntoIter};
pub use options::{Pop, Push};
pub use sink::{Departures, Report, Reporting};
pub use types::{Entry, EntryRef, Id, NoKey, Probe, PushError, Pushed};
pub use view::Iter;

use crate::kernels::{Level, call_on_level};
use crate::memory::Heap;
use crate::rules::Queue as Rules;
use keys::Keys;
use store::Store;

/// A stable bounded priority queue of `T`, whose entries may have keys of type `K`.
///
/// The best entry has the lowest priority, and among equals it is the first that was pushed. A full
/// queue evicts its worst entry for a better one, and refuses any other. Entries that leave without
/// being a call's result are dropped, unless the call is made through [`reporting`](Self::reporting)
/// or [`deferring`](Self::deferring).
///
/// ```
/// let mut queue = sbpq::Queue::new(2);
/// queue.push(7, "report").unwrap();
/// queue.push(1, "checkout").unwrap();
/// queue.push(3, "search").unwrap(); // evicts the report
///
/// let best = queue.pop().unwrap();
/// assert_eq!((best.priority, best.value), (1, "checkout"));
/// assert_eq!(format!("{queue:?}"), r#"[(3, "search")]"#);
/// ```
///
/// A value no larger than a pointer lies in the entry itself, and larger ones share pages. Running out
/// of memory is a refusal like any other.
///
/// The queue is `Send` and `Sync` exactly if its values and keys are:
///
/// ```compile_fail,E0277
/// let queue = sbpq::Queue::from([(1, std::rc::Rc::new(0))]);
/// std::thread::spawn(move || drop(queue));
/// ```
///
/// ```compile_fail,E0277
/// let queue = sbpq::Queue::from([(1, std::cell::Cell::new(0))]);
/// std::thread::scope(|scope| _ = scope.spawn(|| queue.len()));
/// ```
///
/// A value on loan cannot leave, and one that borrows cannot outlive its source:
///
/// ```compile_fail,E0502
/// let mut queue = sbpq::Queue::from([(1, Box::new(0))]);
/// let best = queue.peek().unwrap();
/// queue.pop();
/// println!("{}", best.value);
/// ```
///
/// ```compile_fail,E0597
/// let mut queue = sbpq::Queue::new(1);
/// {
///     let number = 0;
///     _ = queue.push(1, &number);
/// }
/// queue.pop();
/// ```
pub struct Queue<T, K = NoKey> {
    rules: Rules,
    store: Store<T, K>,
    keys: Keys,
    /// Tells this queue's `Departures` from others'. 0 until it has had any.
    serial: u64,
}

impl<T> Queue<T> {
    /// A queue that keeps the best `capacity` entries. Allocates nothing, whatever the capacity.
    #[inline]
    pub fn new(capacity: usize) -> Self {
        Self::keyed(capacity)
    }

    /// A queue with no limit on its length.
    pub fn unbounded() -> Self {
        Self::new(usize::MAX)
    }

    /// As [`new`](Self::new), with fair sharing, a manual clock or quotas that evict.
    pub fn with_options(capacity: usize, options: Options) -> Self {
        Self::keyed_with_options(capacity, options)
    }
}

impl<T, K> Queue<T, K> {
    /// As [`new`](Queue::new), for entries that may have a [`key`](Push::key).
    #[inline]
    pub fn keyed(capacity: usize) -> Self {
        Self::keyed_with_options(capacity, Options::new())
    }

    /// As [`with_options`](Queue::with_options), for entries that may have a [`key`](Push::key).
    #[inline]
    pub fn keyed_with_options(capacity: usize, options: Options) -> Self {
        Self::around(Rules::new(Heap::SYSTEM, Level::chosen(), capacity, options))
    }

    /// The rules must be empty.
    #[inline]
    fn around(rules: Rules) -> Self {
        debug_assert!(rules.is_empty());
        let keys = match Store::<T, K>::HAS_KEYS {
            true => Keys::seeded(),
            false => Keys::default(),
        };
        Self {
            rules,
            store: Store::new(),
            keys,
            serial: 0,
        }
    }

    #[inline]
    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// What the queue was made with.
    pub fn options(&self) -> Options {
        self.rules.settings()
    }

    /// How many entries are queued.
    #[inline]
    pub fn len(&self) -> usize {
        self.rules.len()
    }

    /// Whether none is.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Ends pushes, which get [`Refusal::Closed`] from now on. What is queued can still be popped.
    pub fn close(&mut self) {
        self.rules.close();
    }

    /// Whether [`close`](Self::close) has been called.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.rules.is_closed()
    }

    /// Moves the entry with this id behind all that have the new priority, unless it has that already.
    /// Nothing is evicted. Can give [`Refusal::NotFound`] and [`Refusal::NoMemory`]. O(log n).
    #[inline]
    pub fn reprioritize(&mut self, id: Id, priority: u64) -> Result<(), Refusal> {
        match try_reprioritize(&mut self.rules, id.get(), priority) {
            true => Ok(()),
            false => self.reprioritize_with(id, priority, Move::new()),
        }
    }

    /// As [`reprioritize`](Self::reprioritize), but only to a better priority, or keeping the sequence.
    /// The latter can give [`Refusal::Duplicate`].
    pub fn reprioritize_with(&mut self, id: Id, priority: u64, how: Move) -> Result<(), Refusal> {
        self.rules.reprioritize(id.get(), priority, how).map(drop)
    }

    /// Panics if the queue's structure is broken. For tests: O(n).
    #[doc(hidden)]
    pub fn check_invariants(&mut self) {
        self.rules.check_invariants();
    }
}

#[inline]
fn try_reprioritize(rules: &mut Rules, id: u64, priority: u64) -> bool {
    call_on_level!(rules.level(), |simd,
                                   rules: &mut Rules,
                                   id: u64,
                                   priority: u64|
     -> bool {
        rules.try_reprioritize(simd, id, priority)
    })
}

/// The vector instructions in use, for diagnosis: "avx512", "avx2", "neon" or "portable".
///
/// They are the best that the CPU has, unless the environment variable `SBPQ_SIMD`, which is read once,
/// names lower ones.
pub fn simd() -> &'static str {
    Level::chosen().name().to_str().unwrap_or_default()
}
