//! A first-in, first-out list of items that have left an order, kept on the stack and then in that
//! order's spare buckets.
//!
//! Emptying an end into a pile needs no allocation. A run holds at most MAX_LEN items and gives its
//! bucket back before the next is read, so by the time the pile needs a page, one has come free.

use super::bucket::Bucket;
use super::{Item, Order};
use crate::kernels::SLOTS;
use crate::memory::Pool;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// A run's worth, and one item from anywhere.
const ON_STACK: usize = SLOTS;
/// The last slot of a page holds the link to the next.
const PER_PAGE: usize = SLOTS - 1;

/// Every call must be given the same order, and the pile must be emptied before that is dropped.
pub struct Pile {
    pushed: usize,
    popped: usize,
    first_page: MaybeUninit<NonNull<Bucket>>,
    last_page: MaybeUninit<NonNull<Bucket>>,
    on_stack: [MaybeUninit<Item>; ON_STACK],
}

impl Pile {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            pushed: 0,
            popped: 0,
            first_page: MaybeUninit::uninit(),
            last_page: MaybeUninit::uninit(),
            on_stack: [const { MaybeUninit::uninit() }; ON_STACK],
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.pushed - self.popped
    }

    /// The spare buckets needed for items that do not come from an end of the order.
    pub(super) fn pages_for(items: usize) -> usize {
        items.saturating_sub(ON_STACK).div_ceil(PER_PAGE)
    }

    #[inline(always)]
    pub fn push(&mut self, order: &Order, item: Item) {
        self.push_from(&order.tree.buckets, item);
    }

    #[inline(always)]
    pub(super) fn push_from(&mut self, pages: &Pool<Bucket>, item: Item) {
        match self.on_stack.get_mut(self.pushed) {
            Some(place) => _ = place.write(item),
            None => self.push_to_page(pages, item),
        }
        self.pushed += 1;
    }

    fn push_to_page(&mut self, pages: &Pool<Bucket>, item: Item) {
        assert!(self.popped == 0, "a pile is filled, and then emptied");
        let slot = (self.pushed - ON_STACK) % PER_PAGE;
        // SAFETY: pages are the pile's alone, and `last_page` is set once an item is past the stack.
        unsafe {
            if slot == 0 {
                let page = pages.take();
                if self.pushed == ON_STACK {
                    self.first_page.write(page);
                } else {
                    let word = page.as_ptr().cast();
                    (self.last_page.assume_init().as_mut()).set(PER_PAGE, Item { word, ..item });
                }
                self.last_page.write(page);
            }
            self.last_page.assume_init().as_mut().set(slot, item);
        }
    }

    /// Visits the items of a pile from which none was popped.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(Item)) {
        assert!(self.popped == 0);
        let mut page = self.first_page;
        for index in 0..self.pushed {
            // SAFETY: the item was pushed, to the stack or to a page, and a full page that has a
            // successor is linked to it.
            visit(unsafe {
                match index.checked_sub(ON_STACK) {
                    None => self.on_stack[index].assume_init(),
                    Some(place) => {
                        if place > 0 && place % PER_PAGE == 0 {
                            page.write(next_page(page.assume_init()));
                        }
                        page.assume_init().as_ref().get(place % PER_PAGE)
                    }
                }
            });
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, order: &Order) -> Option<Item> {
        if self.len() == 0 {
            return None;
        }
        self.popped += 1;
        Some(match self.on_stack.get(self.popped - 1) {
            // SAFETY: the item was pushed.
            Some(item) => unsafe { item.assume_init() },
            None => self.pop_from_page(order),
        })
    }

    fn pop_from_page(&mut self, order: &Order) -> Item {
        let slot = (self.popped - 1 - ON_STACK) % PER_PAGE;
        // SAFETY: the item was pushed to the first page, which is linked to the next if items are
        // left, and is given back after its last item is read.
        unsafe {
            let page = self.first_page.assume_init();
            let item = page.as_ref().get(slot);
            if slot + 1 == PER_PAGE && self.len() > 0 {
                self.first_page.write(next_page(page));
            }
            if slot + 1 == PER_PAGE || self.len() == 0 {
                order.tree.buckets.give_back(page);
            }
            item
        }
    }
}

/// # Safety
/// The page must be a pile's, and not its last.
unsafe fn next_page(page: NonNull<Bucket>) -> NonNull<Bucket> {
    // SAFETY: `push_to_page` stored the link.
    unsafe { NonNull::new_unchecked(page.as_ref().get(PER_PAGE).word.cast()) }
}
