//! Equal pages under a directory: a [`super::Table`] without its type, so that this code is compiled
//! once. A small one is one short page that doubles, in one block with its directory of one link.
//!
//! Each `unsafe fn` that takes an `Element` must always be given the same.
//!
//! Invariant: the directory has a link for each index below `end`. A link is `None` or leads to
//! initialized elements, as far as `end`, that nothing else holds.

use super::chunks::Chunks;
use super::{Block, Heap, Index, NONE, NoMemory, Then};
use std::ops::Range;
use std::ptr::NonNull;

pub const PAGE: usize = 128;
const SHORTEST_PAGE: usize = 4;
const MAX_PAGES: usize = NONE as usize / PAGE;

pub type Link = Option<NonNull<u8>>;

#[derive(Clone, Copy)]
pub struct Element {
    pub size: usize,
    /// Writes default elements to these places of a page.
    pub initialize: unsafe fn(NonNull<u8>, Range<usize>),
}

pub struct Pages {
    directory: NonNull<Link>,
    end: Index,
    /// How many links to whole pages the directory has room for: 0 in a small table.
    max_pages: u32,
    /// Holds the directory.
    block: Option<Block>,
    whole_pages: Chunks,
}

impl Pages {
    #[inline]
    pub fn new(heap: Heap) -> Self {
        Self {
            directory: NonNull::dangling(),
            end: 0,
            max_pages: 0,
            block: None,
            whole_pages: Chunks::new(heap),
        }
    }

    pub fn bytes(&self) -> usize {
        self.block.map_or(0, Block::size) + self.whole_pages.bytes()
    }

    #[inline]
    pub fn directory(&self) -> (NonNull<Link>, Index) {
        (self.directory, self.end)
    }

    /// The indexes of the page that holds this one, as far as `end`.
    pub fn page_of(&self, index: Index) -> Range<Index> {
        let start = index - index % PAGE as Index;
        start..self.end.min(start.saturating_add(PAGE as Index))
    }

    pub fn links(&self) -> &[Link] {
        // SAFETY: the invariant.
        unsafe {
            std::slice::from_raw_parts(self.directory.as_ptr(), (self.end as usize).div_ceil(PAGE))
        }
    }

    /// Makes the index exist.
    #[inline(never)]
    pub unsafe fn add(&mut self, element: Element, index: usize) -> Result<(), NoMemory> {
        // SAFETY: the element is promised by the caller. The new page is spare, and the directory has room
        // for the links.
        unsafe {
            if self.max_pages == 0 && index < PAGE / 2 {
                return self.lengthen_short_page(element, index + 1, &mut || Ok(()));
            }
            let number = index / PAGE;
            if number >= self.max_pages as usize {
                let max_pages = (2 * number).clamp(4, MAX_PAGES).max(number + 1);
                self.widen_directory(element, max_pages, 0, &mut || Ok(()))?;
            }
            if self.links().get(number).is_none_or(Option::is_none) {
                self.whole_pages.ensure_spare(PAGE * element.size, 1)?;
                let page = self.whole_pages.take(PAGE * element.size);
                (element.initialize)(page, 0..PAGE);
                (self.links().len()..number).for_each(|gap| self.directory.add(gap).write(None));
                self.directory.add(number).write(Some(page));
                self.end = self.end.max(((number + 1) * PAGE) as Index);
            }
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    pub unsafe fn reserve(
        &mut self,
        element: Element,
        len: usize,
        then: Then,
    ) -> Result<(), NoMemory> {
        let pages = len.div_ceil(PAGE);
        // SAFETY: promised by the caller.
        unsafe {
            if pages <= self.max_pages as usize {
                let beyond = self.links().iter().skip(pages).flatten().count();
                (self.whole_pages).reserve(PAGE * element.size, pages + beyond, then)
            } else if len <= self.end as usize {
                then()
            } else if len <= PAGE / 2 {
                self.lengthen_short_page(element, len, then)
            } else {
                self.widen_directory(element, pages, pages, then)
            }
        }
    }

    /// Moves the short page's elements, if any, to a spare page of `len`.
    unsafe fn outgrow_short_page(&mut self, element: Element, page: NonNull<u8>, len: usize) {
        let old_len = std::mem::replace(&mut self.end, len as Index) as usize;
        // SAFETY: the invariant held for the old length, and the new page has room.
        unsafe {
            if old_len > 0
                && let Some(old) = self.directory.read()
            {
                page.copy_from_nonoverlapping(old, old_len * element.size);
            }
            (element.initialize)(page, old_len..len);
        }
    }

    unsafe fn lengthen_short_page(
        &mut self,
        element: Element,
        len: usize,
        then: Then,
    ) -> Result<(), NoMemory> {
        let len = len.next_power_of_two().max(SHORTEST_PAGE);
        assert!(self.max_pages == 0 && (self.end as usize..PAGE).contains(&len));
        let page_bytes = (len * element.size).next_multiple_of(size_of::<Link>());
        let block = allocate_if(
            self.whole_pages.heap(),
            page_bytes + size_of::<Link>(),
            then,
        )?;
        // SAFETY: the block has room for the page and then its link.
        unsafe {
            self.outgrow_short_page(element, block.start(), len);
            self.directory = block.start::<u8>().add(page_bytes).cast();
            self.directory.write(Some(block.start()));
            self.replace_block(Some(block));
        }
        Ok(())
    }

    /// Makes room for `max_pages` links and `pages` pages. A short page becomes a whole one.
    unsafe fn widen_directory(
        &mut self,
        element: Element,
        max_pages: usize,
        pages: usize,
        then: Then,
    ) -> Result<(), NoMemory> {
        if max_pages > MAX_PAGES {
            return Err(NoMemory);
        }
        assert!(max_pages >= self.links().len());
        let has_short_page = self.max_pages == 0 && self.end > 0;
        let (heap, size, mut block) = (self.whole_pages.heap(), PAGE * element.size, None);
        // SAFETY: the new block has room for the old links, and the page is spare.
        unsafe {
            self.whole_pages
                .reserve(size, pages.max(has_short_page.into()), &mut || {
                    block = Some(allocate_if(heap, max_pages * size_of::<Link>(), then)?);
                    Ok(())
                })?;
            let directory = block.ok_or(NoMemory)?.start::<Link>();
            directory.copy_from_nonoverlapping(self.directory, self.links().len());
            if has_short_page {
                let page = self.whole_pages.take(size);
                self.outgrow_short_page(element, page, PAGE);
                directory.write(Some(page));
            }
            (self.directory, self.max_pages) = (directory, max_pages as u32);
            self.replace_block(block);
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    pub unsafe fn shrink(
        &mut self,
        element: Element,
        is_needed: &mut dyn FnMut(Range<Index>, NonNull<u8>) -> bool,
    ) {
        let mut end = 0;
        // SAFETY: the directory has the only link to each page, and a whole one comes from the pool.
        // Without pages the directory is not needed.
        unsafe {
            for number in 0..self.links().len() {
                let (indexes, link) = (
                    self.page_of((number * PAGE) as Index),
                    self.directory.add(number),
                );
                match link.read() {
                    Some(page) if is_needed(indexes.clone(), page) => end = indexes.end,
                    Some(page) if self.max_pages > 0 => {
                        link.write(None);
                        self.whole_pages.give_back(page);
                    }
                    _ => {}
                }
            }
            self.end = end;
            let whole = if self.max_pages > 0 {
                self.links().len()
            } else {
                0
            };
            let links = std::slice::from_raw_parts_mut(self.directory.as_ptr(), whole);
            self.whole_pages
                .shrink(PAGE * element.size, &mut |relocate| {
                    (links.iter_mut().flatten()).for_each(|page| *page = relocate(*page));
                });
            if end == 0 {
                (self.directory, self.max_pages) = (NonNull::dangling(), 0);
                self.replace_block(None);
            }
        }
    }

    /// # Safety
    /// The new block must come from the same heap, and nothing may use the old one again.
    unsafe fn replace_block(&mut self, block: Option<Block>) {
        if let Some(old) = std::mem::replace(&mut self.block, block) {
            // SAFETY: promised by the caller.
            unsafe { self.whole_pages.heap().deallocate(old) };
        }
    }
}

/// A block that is given back at once if `then` fails.
fn allocate_if(heap: Heap, bytes: usize, then: Then) -> Result<Block, NoMemory> {
    let block = heap.allocate(bytes)?;
    // SAFETY: nobody has seen the block.
    then().inspect_err(|_| unsafe { heap.deallocate(block) })?;
    Ok(block)
}

impl Drop for Pages {
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: the pages are not used again.
        unsafe { self.replace_block(None) };
    }
}
