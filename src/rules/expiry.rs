//! Which entry expires next.
//!
//! Where all entries have one timeout, each expires no earlier than the one before, and a list keeps
//! them in order for nothing. An entry that would break the list's order goes into an `Order`
//! instead, with its time as the priority and its record's index as the tag.

use crate::index::list::{self, Linked, Links};
use crate::kernels::Level;
use crate::memory::{Heap, Index, NONE, NoMemory, Table};
use crate::order::{Age, Content, End, Item, Key, Order, Word};
use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Timer {
    at: u64,
    /// In the list; or, for one in the order, its own index and then its record there.
    links: Links,
}

impl Linked for Timer {
    fn links(&mut self) -> &mut Links {
        &mut self.links
    }
}

pub struct Expiries {
    timers: Table<Timer>,
    list: Links,
    /// Nothing in the list expires later.
    end_of_list: u64,
    others: Order,
    next_sequence: u64,
    /// Nothing expires earlier.
    lower_bound: u64,
}

impl Expiries {
    pub fn new(heap: Heap, level: Level) -> Self {
        Self {
            timers: Table::new(heap),
            list: list::EMPTY,
            end_of_list: 0,
            others: Order::new(heap, level),
            next_sequence: 0,
            lower_bound: u64::MAX,
        }
    }

    pub fn time_of(&self, index: Index) -> u64 {
        self.timers[index].at
    }

    pub fn prefetch(&self, index: Index) {
        self.timers.prefetch(index);
    }

    pub fn prefetch_neighbors(&self, index: Index) {
        match self.timers[index].links {
            [own, record] if own == index => self.others.prefetch_record(record),
            links => links.iter().for_each(|&it| self.timers.prefetch(it)),
        }
    }

    /// An entry that expires soon after the first, but late enough to be fetched in time.
    #[inline]
    pub fn soon_after(&self, first: Index) -> Option<Index> {
        match self.timers[first].links {
            [own, _] if own == first => {
                let item = self.others.sorted_items(End::Best).nth(2)?;
                Some(self.others.record(item.record()?).tag)
            }
            [_, next] => Some(self.timers.get(next)?.links[1]),
        }
    }

    #[inline(always)] // Each kind of push has its own copy.
    pub fn insert(&mut self, index: Index, at: u64) -> Result<(), NoMemory> {
        self.timers.ensure(index)?;
        if at >= self.end_of_list || self.list[0] == NONE {
            self.end_of_list = at;
            let links = list::push_last(&mut self.list, &mut self.timers, index);
            self.timers[index] = Timer { at, links };
        } else {
            let key = Key::new(at, self.next_sequence);
            let record = (self.others).insert_recorded(key, Word::default(), index, Age::Newest)?;
            self.next_sequence += 1;
            let links = [index, record];
            self.timers[index] = Timer { at, links };
        }
        self.lower_bound = self.lower_bound.min(at);
        Ok(())
    }

    #[inline(always)] // As `Books::depart`.
    pub fn remove(&mut self, index: Index) {
        match self.timers[index].links {
            [own, record] if own == index => {
                // Most leave by expiring, and so from the end.
                let is_it = |item: &Item| item.record() == Some(record);
                if self.others.pop_sorted_if(End::Best, is_it).is_none() {
                    self.others.remove(record);
                }
                self.others.release(record);
            }
            links => list::unlink(&mut self.list, &mut self.timers, index, links),
        }
    }

    /// The earlier of the list's first and this item of the order, with its time.
    #[inline]
    fn earlier(&self, item: Option<Item>) -> Option<(u64, Index)> {
        let listed = (self.timers.get(self.list[0])).map(|timer| (timer.at, self.list[0]));
        match item.map(|item| (item.key().priority(), item.content())) {
            Some((at, Content::Recorded(record))) if listed.is_none_or(|first| at < first.0) => {
                Some((at, self.others.record(record).tag))
            }
            _ => listed,
        }
    }

    pub fn earliest(&self) -> Option<u64> {
        self.earlier(self.others.peek(End::Best)).map(|(at, _)| at)
    }

    #[inline]
    pub fn may_have_expired(&self, now: u64) -> bool {
        now >= self.lower_bound
    }

    /// The entry that expired first, if any has. It stays here until `remove`.
    #[inline]
    pub fn first_expired(&mut self, now: u64) -> Option<Index> {
        let mut item = None;
        if self.others.len() > 0 {
            self.others.sort_end(End::Best);
            item = self.others.peek_sorted(End::Best);
        }
        let first = self.earlier(item);
        self.lower_bound = first.map_or(u64::MAX, |(at, _)| at);
        first.filter(|&(at, _)| at <= now).map(|(_, index)| index)
    }

    pub fn bytes(&self) -> usize {
        self.timers.bytes() + self.others.bytes()
    }

    pub fn shrink(&mut self, any_expires: impl Fn(Range<Index>) -> bool) {
        self.timers.shrink(|page, _| any_expires(page));
        self.others.shrink();
    }

    /// Panics if it is broken. Gives its entries.
    pub fn check_invariants(&self) -> Vec<Index> {
        self.others.check_invariants();
        let mut entries = list::check_invariants(self.list, |index| self.timers[index].links);
        let times = entries.iter().map(|&index| self.time_of(index));
        assert!(times.chain([self.end_of_list]).is_sorted());
        self.others.for_each(|item| {
            let Content::Recorded(record) = item.content() else {
                panic!("each timer has a record");
            };
            let index = self.others.record(record).tag;
            assert_eq!(self.timers[index].links, [index, record]);
            assert_eq!(self.time_of(index), item.key().priority());
            entries.push(index);
        });
        assert!(self.earliest().is_none_or(|at| at >= self.lower_bound));
        entries
    }
}
