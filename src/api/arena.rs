//! Storage for values that do not fit a word: equal pages, so that growing moves at most one page.
//!
//! A slot's index is its page's number times the page length, plus its place. Each vacant slot is on
//! the free list. Every page before `open` has its full length.

use crate::memory::NoMemory;
use std::mem;

const NONE: usize = usize::MAX;
const PAGE_BYTES: usize = 16 << 10;

enum Slot<V> {
    Filled(V),
    Vacant { next: usize },
}

pub struct Arena<V> {
    pages: Vec<Vec<Slot<V>>>,
    first_vacant: usize,
    open: usize,
    /// The slots that the pages have memory for.
    slots: usize,
}

impl<V> Arena<V> {
    const PAGE: usize = PAGE_BYTES
        .div_ceil(size_of::<Slot<V>>())
        .next_power_of_two();

    pub const fn new() -> Self {
        Self {
            pages: Vec::new(),
            first_vacant: NONE,
            open: 0,
            slots: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.slots * size_of::<Slot<V>>() + self.pages.capacity() * size_of::<Vec<()>>()
    }

    #[inline]
    fn slot(&mut self, index: usize) -> &mut Slot<V> {
        &mut self.pages[index / Self::PAGE][index % Self::PAGE]
    }

    /// Gives the value back if memory has run out.
    #[inline]
    pub fn insert(&mut self, value: V) -> Result<usize, V> {
        let index = self.first_vacant;
        if index == NONE {
            return self.append(value);
        }
        match mem::replace(self.slot(index), Slot::Filled(value)) {
            Slot::Vacant { next } => self.first_vacant = next,
            Slot::Filled(_) => unreachable!("the free list holds only vacant slots"),
        }
        Ok(index)
    }

    fn append(&mut self, value: V) -> Result<usize, V> {
        let len_of = |page: Option<&Vec<_>>| page.map_or(0, Vec::len);
        while len_of(self.pages.get(self.open)) == Self::PAGE {
            self.open += 1;
        }
        let place = len_of(self.pages.get(self.open));
        // Only the first page starts small.
        let wanted = match self.open {
            0 => (2 * place).max(4).min(Self::PAGE),
            _ => Self::PAGE,
        };
        let has_room = self
            .pages
            .get(self.open)
            .is_some_and(|page| place < page.capacity());
        if !has_room && self.grow(self.open, wanted).is_err() {
            return Err(value);
        }
        self.pages[self.open].push(Slot::Filled(value));
        Ok(self.open * Self::PAGE + place)
    }

    /// Gives a page, which may be the next new one, memory for `slots`.
    fn grow(&mut self, number: usize, slots: usize) -> Result<(), NoMemory> {
        if number == self.pages.len() {
            self.pages.try_reserve(1).map_err(|_| NoMemory)?;
            self.pages.push(Vec::new());
        }
        let page = &mut self.pages[number];
        let before = page.capacity();
        page.try_reserve_exact(slots.saturating_sub(page.len()))
            .map_err(|_| NoMemory)?;
        self.slots += page.capacity() - before;
        Ok(())
    }

    #[inline]
    pub fn remove(&mut self, index: usize) -> V {
        let next = mem::replace(&mut self.first_vacant, index);
        match mem::replace(self.slot(index), Slot::Vacant { next }) {
            Slot::Filled(value) => value,
            Slot::Vacant { .. } => unreachable!("a value leaves once"),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> &V {
        match &self.pages[index / Self::PAGE][index % Self::PAGE] {
            Slot::Filled(value) => value,
            Slot::Vacant { .. } => unreachable!("a queued entry has a value"),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut V {
        match self.slot(index) {
            Slot::Filled(value) => value,
            Slot::Vacant { .. } => unreachable!("a queued entry has a value"),
        }
    }

    /// Takes the memory for `len` values in all.
    pub fn reserve(&mut self, len: usize) -> Result<(), NoMemory> {
        let pages = len.div_ceil(Self::PAGE);
        (0..pages).try_for_each(|number| self.grow(number, len.min(Self::PAGE)))
    }

    /// Frees the pages that hold no value.
    pub fn shrink(&mut self) {
        (self.first_vacant, self.open, self.slots) = (NONE, 0, 0);
        for (number, page) in self.pages.iter_mut().enumerate().rev() {
            if page.iter().all(|slot| matches!(slot, Slot::Vacant { .. })) {
                *page = Vec::new();
            }
            self.slots += page.capacity();
            for (place, slot) in page.iter_mut().enumerate().rev() {
                if let Slot::Vacant { next } = slot {
                    *next = mem::replace(&mut self.first_vacant, number * Self::PAGE + place);
                }
            }
        }
        if self.slots == 0 {
            self.pages = Vec::new();
        }
    }
}
