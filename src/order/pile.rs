//! A first-in, first-out list of items that have left an order, kept on the stack and then in that
//! order's spare buckets. Those stay on its shelf, each with the number of the next as its note.
//!
//! Emptying an end into a pile needs no allocation. A run holds at most 64 items, and leaves a bucket
//! spare when it is refilled, so by the time the pile needs a page, one has come free.

#![forbid(unsafe_code)]

use super::middle::present;
use super::shelf::Shelf;
use super::{Item, Order};
use crate::kernels::SLOTS;
use crate::memory::{Index, NONE};
use arrayvec::ArrayVec;

/// Every call must be given the same order, or it panics.
pub struct Pile {
    on_stack: ArrayVec<Item, SLOTS>,
    /// How many items have gone to pages.
    paged: usize,
    popped: usize,
    first_page: Index,
    last_page: Index,
    /// The serial of the order that has the pages.
    owner: u64,
}

impl Pile {
    #[inline]
    pub fn new() -> Self {
        Self {
            on_stack: ArrayVec::new_const(),
            paged: 0,
            popped: 0,
            first_page: NONE,
            last_page: NONE,
            owner: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.on_stack.len() + self.paged - self.popped
    }

    /// The spare buckets needed for items that do not come from an end of the order.
    pub(super) fn pages_for(items: usize) -> usize {
        items.div_ceil(SLOTS).saturating_sub(1)
    }

    /// A pile is filled, and then emptied. After that it is as new.
    #[inline]
    pub fn push(&mut self, order: &mut Order, item: Item) {
        debug_assert_eq!(self.popped, 0);
        if self.on_stack.try_push(item).is_err() {
            self.push_to_page(order, item);
        }
    }

    fn push_to_page(&mut self, order: &mut Order, item: Item) {
        if self.paged == 0 {
            self.owner = present(&mut order.middle).serial;
        }
        self.shelf(order);
        if self.paged.is_multiple_of(SLOTS) {
            let page = order.new_rows().expect("a bucket has come free");
            let shelf = &mut present(&mut order.middle).shelf;
            let page = shelf.put(page);
            match self.paged {
                0 => self.first_page = page,
                _ => shelf.set_note(self.last_page, page.into()),
            }
            self.last_page = page;
        }
        (present(&mut order.middle).shelf).set(self.last_page, self.paged % SLOTS, item);
        self.paged += 1;
    }

    fn shelf<'a>(&self, order: &'a Order) -> &'a Shelf {
        let middle = order
            .middle
            .as_deref()
            .filter(|middle| middle.serial == self.owner);
        &middle.expect("sbpq: a pile belongs to another queue").shelf
    }

    /// Visits the items of a pile from which none was popped.
    pub fn for_each(&self, order: &Order, mut visit: impl FnMut(Item)) {
        debug_assert_eq!(self.popped, 0);
        self.on_stack.iter().copied().for_each(&mut visit);
        let mut page = self.first_page;
        for start in (0..self.paged).step_by(SLOTS) {
            let shelf = self.shelf(order);
            (0..SLOTS.min(self.paged - start))
                .for_each(|slot| visit(shelf.contents(page).0.get(slot)));
            page = shelf.note(page) as Index;
        }
    }

    #[inline]
    pub fn pop(&mut self, order: &mut Order) -> Option<Item> {
        let left = self.len().checked_sub(1)?;
        let item = match self.on_stack.get(self.popped) {
            Some(&item) => item,
            None => self.read_page(order),
        };
        self.popped += 1;
        if left == 0 {
            self.on_stack.clear();
            (self.paged, self.popped) = (0, 0);
        }
        Some(item)
    }

    fn read_page(&mut self, order: &mut Order) -> Item {
        let (shelf, page, slot) = (self.shelf(order), self.first_page, self.popped % SLOTS);
        let item = shelf.contents(page).0.get(slot);
        if slot + 1 == SLOTS || self.len() == 1 {
            self.first_page = shelf.note(page) as Index;
            order.free_shelved(page);
        }
        item
    }
}
