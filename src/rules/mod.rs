//! The rules: admission, limits, ids, tenants, keys, time, fairness, counters and the line of waiting
//! pushes. This layer calls nobody: entries that must be dropped are left in a [`Victims`].
//!
//! An entry takes one of three forms, the cheapest that will do:
//!
//! | Form | Has | Is kept in |
//! |---|---|---|
//! | plain | a priority and a payload | a row of the order |
//! | id only | an id too | a row and a record of the order |
//! | detailed | a tenant, weight, key or expiry | those, and the columns of `details` |
//!
//! Where quotas evict or tenants are treated fairly, every entry is detailed.
//!
//! The data, from the bottom up, is `tenants`, `fairness`, `expiry`, `names` and `line`; then `details`; then
//! `books`. The other files are the calls of [`Queue`].
//!
//! A push or a pop is dozens of small steps. They are forced inline where a count of instructions
//! showed the compiler calling them, which loses what the caller knows of the request.

#![forbid(unsafe_code)]

mod admission;
mod books;
mod details;
mod eviction;
mod expiry;
mod fairness;
mod id_only;
mod limits;
mod line;
mod names;
mod plain;
mod pops;
mod removal;
mod report;
mod saving;
mod tenants;
mod terms;
#[cfg(test)]
mod tests;
mod time;
mod views;
mod waiting;

pub use line::Ticket;
pub use plain::Shortcut;
pub use removal::Victims;
pub use saving::{SavedEntry, SavedQueue, SavedTenant};
pub use terms::*;
pub use views::View;

use crate::index::random_tag;
use crate::kernels::Level;
use crate::memory::{Boxed, Heap, NoMemory};
use crate::order::{Content, End, Item, Order};
use books::Books;
use details::Details;
use fairness::Measure;
use tenants::Tally;

/// Pops are not counted: they are what these leave of the admissions.
#[derive(Clone, Copy, Default)]
struct Counters {
    cancelled: u64,
    removed: u64,
    cleared: u64,
    expired: u64,
    replaced: u64,
    reprioritized: u64,
    rejected_expired: u64,
}

pub struct Queue {
    order: Order,
    /// A plain push fits, with no more checks, while the length is below this.
    plain_room: usize,
    /// The length at which a plain push needs no check but against the worst entry.
    plain_full: usize,
    next_sequence: u64,
    next_tag: u32,
    settings: Settings,
    closed: bool,
    peak_len: usize,
    tally: Tally,
    counters: Counters,
    books: Books,
    capacity: usize,
    max_weight: u64,
    default_quota: usize,
    default_weight_quota: u64,
    manual_time: u64,
    waiters: u32,
    /// How many pushes have joined the line.
    arrivals: u64,
    heap: Heap,
}

impl Queue {
    #[inline]
    pub fn new(heap: Heap, level: Level, capacity: usize, settings: Settings) -> Self {
        let mut queue = Self {
            order: Order::new(heap, level),
            plain_room: 0,
            plain_full: 0,
            next_sequence: 0,
            next_tag: random_tag(),
            settings,
            closed: false,
            peak_len: 0,
            tally: Tally::default(),
            counters: Counters::default(),
            books: Books::default(),
            capacity,
            max_weight: u64::MAX,
            default_quota: usize::MAX,
            default_weight_quota: u64::MAX,
            manual_time: 0,
            waiters: 0,
            arrivals: 0,
            heap,
        };
        queue.update_plain_limits();
        queue
    }

    /// Makes the details if this is their first use.
    #[inline(always)]
    fn use_details(&mut self) -> Result<&mut Details, NoMemory> {
        if self.books.details.is_none() {
            self.make_details()?;
        }
        Ok(self.books.details_mut())
    }

    #[cold]
    fn make_details(&mut self) -> Result<(), NoMemory> {
        let details = Details::new(self.heap, self.level(), self.settings)?;
        self.books.details = Some(Boxed::new(self.heap, details)?);
        self.measure_what_is_limited();
        Ok(())
    }

    /// Loads are ranked only by a measure that has had a limit, since most queues limit only one.
    fn measure_what_is_limited(&mut self) {
        if let Some(details) = &mut self.books.details {
            if self.capacity < usize::MAX {
                details.measure(Measure::Entries);
            }
            if self.max_weight < u64::MAX {
                details.measure(Measure::Weight);
            }
        }
    }

    #[inline]
    pub fn level(&self) -> Level {
        self.order.level()
    }

    #[inline]
    pub fn settings(&self) -> Settings {
        self.settings
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.order.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    #[inline]
    pub fn weight(&self) -> u64 {
        (self.len() as u64).wrapping_add(self.books.extra_weight)
    }

    /// The sequence that the next entry gets, unless it names its own.
    #[inline]
    pub fn next_sequence(&self) -> u64 {
        self.next_sequence
    }

    pub fn get(&self, id: Id) -> Outcome<Entry> {
        let index = self.books.find(&self.order, id).ok_or(Refusal::NotFound)?;
        Ok(self.books.entry_at(&self.order, index))
    }

    pub fn find(&self, key: u64) -> Outcome<Entry> {
        let details = self.books.details.as_deref().ok_or(Refusal::NotFound)?;
        let index = details.keys.find(key).ok_or(Refusal::NotFound)?;
        Ok(self.books.entry_at(&self.order, index))
    }

    /// The entry that a queued item stands for.
    #[inline]
    pub fn entry(&self, item: Item) -> Entry {
        self.books.entry(&self.order, item)
    }

    pub fn expires_of(&self, id: Id) -> Option<u64> {
        self.books.expiry_of(self.books.find(&self.order, id)?)
    }

    /// Gives `emit` the first `max` entries past a (priority, sequence), each with its number, and
    /// says how many there were.
    #[inline]
    pub fn list(
        &self,
        after: Option<(u64, u64)>,
        max: usize,
        mut emit: impl FnMut(usize, Entry),
    ) -> usize {
        self.list_rows(after, max, |at, row| match row.item().content() {
            // Apart, so that a plain entry stays in registers.
            Content::Plain(payload) => emit(at, Entry::plain(row.key(), payload)),
            Content::Recorded(_) => emit(at, self.entry(row.item())),
        })
    }

    #[inline(never)]
    pub fn best_sequence(&mut self) -> Option<u64> {
        self.sort_end(End::Best);
        Some(self.order.peek_sorted(End::Best)?.key().sequence())
    }

    /// Whether the entry that this push has just put in is the best, or the first to expire.
    #[inline]
    pub fn calls_for_ready(&mut self, request: &Request, admitted: Admitted) -> bool {
        self.best_sequence() == Some(admitted.sequence)
            || request.expires != 0 && self.next_expiry() == Some(request.expires)
    }
}
