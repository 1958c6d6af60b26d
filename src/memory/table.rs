//! A sparse array: equal pages under a directory. Any page can be freed, and pages can move, so a
//! few survivors pin only their own.
//!
//! A small table is one short page that doubles, in one block with its directory of one link.
//!
//! Invariant: the directory has a link for each index below `end`. A link is `None` or leads to
//! initialized elements, as far as `end`, that are the table's alone.

use super::{Block, Heap, NoMemory, Pool, prefetch};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

pub type Index = u32;
/// An index that no table has.
pub const NONE: Index = Index::MAX;

pub(super) const PAGE: usize = 256;
const SHORTEST_PAGE: usize = 4;
const MAX_PAGES: usize = NONE as usize / PAGE;

type Link<T> = Option<NonNull<T>>;

pub struct Table<T> {
    directory: NonNull<Link<T>>,
    end: Index,
    /// How many links to whole pages the directory has room for: 0 in a small table.
    max_pages: u32,
    /// Holds the directory.
    block: Option<Block>,
    pages: Pool<[T; PAGE]>,
}

// SAFETY: the table owns its elements, and shares nothing.
unsafe impl<T: Send> Send for Table<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Table<T> {}

impl<T: Default> Table<T> {
    pub fn new(heap: Heap) -> Self {
        const { assert!(!std::mem::needs_drop::<T>()) };
        Self {
            directory: NonNull::dangling(),
            end: 0,
            max_pages: 0,
            block: None,
            pages: Pool::new(heap),
        }
    }

    pub fn bytes(&self) -> usize {
        self.block.map_or(0, Block::size) + self.pages.bytes()
    }

    /// No index from here on exists.
    pub fn end(&self) -> Index {
        self.end
    }

    #[inline(always)]
    fn address(&self, index: Index) -> Option<NonNull<T>> {
        // SAFETY: these are the table's own.
        unsafe { address(self.directory, self.end, index) }
    }

    #[inline(always)]
    pub fn get(&self, index: Index) -> Option<&T> {
        // SAFETY: the invariant.
        self.address(index).map(|at| unsafe { at.as_ref() })
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: Index) -> Option<&mut T> {
        // SAFETY: the invariant.
        self.address(index).map(|mut at| unsafe { at.as_mut() })
    }

    /// For a loop of look-ups: its stores then cannot force the table's own fields to be read again.
    #[inline(always)]
    pub fn elements_mut(&mut self) -> ElementsMut<'_, T> {
        ElementsMut(self.directory, self.end, PhantomData)
    }

    #[inline(always)]
    pub fn prefetch(&self, index: Index) {
        self.address(index).inspect(|at| prefetch(at.as_ptr(), 1));
    }

    /// The indexes of the page that holds this one, as far as `end`.
    pub(super) fn page_of(&self, index: Index) -> Range<Index> {
        let start = index - index % PAGE as Index;
        start..self.end.min(start.saturating_add(PAGE as Index))
    }

    fn page(&self, number: usize) -> Option<(Range<Index>, &[T])> {
        let indexes = self.page_of((number * PAGE) as Index);
        let first = self.address(indexes.start)?;
        // SAFETY: the invariant.
        let elements = unsafe { std::slice::from_raw_parts(first.as_ptr(), indexes.len()) };
        Some((indexes, elements))
    }

    fn links(&self) -> usize {
        (self.end as usize).div_ceil(PAGE)
    }

    fn links_mut(&mut self) -> &mut [Link<T>] {
        // SAFETY: the invariant.
        unsafe { std::slice::from_raw_parts_mut(self.directory.as_ptr(), self.links()) }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Index, &T)> {
        let pages = (0..self.links()).filter_map(|number| self.page(number));
        pages.flat_map(|(indexes, elements)| indexes.zip(elements))
    }

    /// Makes the index exist.
    #[inline]
    pub fn ensure(&mut self, index: Index) -> Result<(), NoMemory> {
        match self.address(index) {
            Some(_) => Ok(()),
            None => self.add(index as usize),
        }
    }

    #[cold]
    fn add(&mut self, index: usize) -> Result<(), NoMemory> {
        if self.max_pages == 0 && index < PAGE / 2 {
            return self.lengthen_short_page(index + 1, || Ok(()));
        }
        let number = index / PAGE;
        if number >= self.max_pages as usize {
            let max_pages = (2 * number).clamp(4, MAX_PAGES).max(number + 1);
            self.widen_directory(max_pages, 0, || Ok(()))?;
        }
        if self.address(index as Index).is_none() {
            self.pages.ensure_spare(1)?;
            let page = self.pages.take().cast();
            // SAFETY: the page is spare, and the directory has room for the links.
            unsafe {
                fill(page, PAGE, &[]);
                (self.links()..number).for_each(|gap| self.directory.add(gap).write(None));
                self.directory.add(number).write(Some(page));
            }
            self.end = self.end.max(((number + 1) * PAGE) as Index);
        }
        Ok(())
    }

    /// Takes the memory for all indexes below `len`, and calls `then`. If either fails, the table is
    /// left as it was. Only the first page is touched.
    pub fn reserve(
        &mut self,
        len: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let pages = len.div_ceil(PAGE);
        if pages <= self.max_pages as usize {
            let beyond = (pages..self.links()).filter_map(|number| self.page(number));
            self.pages.reserve(pages + beyond.count(), then)
        } else if len <= self.end as usize {
            then()
        } else if len <= PAGE / 2 {
            self.lengthen_short_page(len, then)
        } else {
            self.widen_directory(pages, pages, then)
        }
    }

    fn lengthen_short_page(
        &mut self,
        len: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let len = len.next_power_of_two().max(SHORTEST_PAGE);
        assert!(self.max_pages == 0 && (self.end as usize..PAGE).contains(&len));
        let page_bytes = (len * size_of::<T>()).next_multiple_of(size_of::<Link<T>>());
        let block = allocate_if(self.pages.heap(), page_bytes + size_of::<Link<T>>(), then)?;
        // SAFETY: the block has room for the page and then its link.
        unsafe {
            let page = block.start::<T>();
            fill(page, len, self.page(0).map_or(&[], |(_, old)| old));
            self.directory = page.byte_add(page_bytes).cast();
            self.directory.write(Some(page));
            self.replace_block(Some(block));
        }
        self.end = len as Index;
        Ok(())
    }

    /// Makes room for `max_pages` links and `pages` pages. A short page becomes a whole one.
    fn widen_directory(
        &mut self,
        max_pages: usize,
        pages: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        if max_pages > MAX_PAGES {
            return Err(NoMemory);
        }
        assert!(max_pages >= self.links());
        let has_short_page = self.max_pages == 0 && self.end > 0;
        let (heap, mut block) = (self.pages.heap(), None);
        self.pages.reserve(pages.max(has_short_page.into()), || {
            block = Some(allocate_if(heap, max_pages * size_of::<Link<T>>(), then)?);
            Ok(())
        })?;
        let directory = block.ok_or(NoMemory)?.start::<Link<T>>();
        // SAFETY: the new block has room for the old links, and the page is spare.
        unsafe {
            directory.copy_from_nonoverlapping(self.directory, self.links());
            if has_short_page {
                let page = self.pages.take().cast();
                fill(page, PAGE, self.page(0).map_or(&[], |(_, old)| old));
                directory.write(Some(page));
                self.end = PAGE as Index;
            }
            (self.directory, self.max_pages) = (directory, max_pages as u32);
            self.replace_block(block);
        }
        Ok(())
    }

    /// Frees the pages that are not needed, and spare memory. Allocates nothing.
    pub fn shrink(&mut self, mut is_needed: impl FnMut(Range<Index>, &[T]) -> bool) {
        let mut end = 0;
        for number in 0..self.links() {
            let Some((indexes, elements)) = self.page(number) else {
                continue;
            };
            if is_needed(indexes.clone(), elements) {
                end = indexes.end;
            } else if let Some(page) = self.links_mut()[number].take()
                && self.max_pages > 0
            {
                // SAFETY: a whole page comes from the pool, and its only link is gone.
                unsafe { self.pages.give_back(page.cast()) };
            }
        }
        self.end = end;
        let whole_pages = if self.max_pages > 0 { self.links() } else { 0 };
        // SAFETY: the directory has the only link to each whole page. Without pages it is not needed.
        unsafe {
            let links = std::slice::from_raw_parts_mut(self.directory.as_ptr(), whole_pages);
            self.pages.shrink(|relocate| {
                (links.iter_mut().flatten()).for_each(|page| *page = relocate(page.cast()).cast());
            });
            if end == 0 {
                (self.directory, self.max_pages) = (NonNull::dangling(), 0);
                self.replace_block(None);
            }
        }
    }
}

impl<T> Table<T> {
    /// # Safety
    /// The new block must come from the table's heap, and nothing may use the old one again.
    unsafe fn replace_block(&mut self, block: Option<Block>) {
        if let Some(old) = std::mem::replace(&mut self.block, block) {
            // SAFETY: promised by the caller.
            unsafe { self.pages.heap().deallocate(old) };
        }
    }
}

/// # Safety
/// The directory and the end must be a table's.
#[inline(always)]
unsafe fn address<T>(directory: NonNull<Link<T>>, end: Index, index: Index) -> Option<NonNull<T>> {
    if index >= end {
        return None;
    }
    let (page, offset) = (index as usize / PAGE, index as usize % PAGE);
    // SAFETY: the invariant.
    unsafe { Some(directory.add(page).read()?.add(offset)) }
}

pub struct ElementsMut<'a, T>(NonNull<Link<T>>, Index, PhantomData<&'a mut T>);

impl<T> ElementsMut<'_, T> {
    #[inline(always)]
    pub fn at(&mut self, index: Index) -> &mut T {
        // SAFETY: the table is borrowed, so its directory and end are as they were.
        unsafe {
            address(self.0, self.1, index)
                .unwrap_or_else(|| missing())
                .as_mut()
        }
    }
}

/// A block that is given back at once if `then` fails.
fn allocate_if(
    heap: Heap,
    bytes: usize,
    then: impl FnOnce() -> Result<(), NoMemory>,
) -> Result<Block, NoMemory> {
    let block = heap.allocate(bytes)?;
    // SAFETY: nobody has seen the block.
    then().inspect_err(|_| unsafe { heap.deallocate(block) })?;
    Ok(block)
}

/// Moves the old elements in, and adds default ones.
///
/// # Safety
/// The page must be spare, with room for `len` elements. The old ones must not be used again.
unsafe fn fill<T: Default>(page: NonNull<T>, len: usize, old: &[T]) {
    // SAFETY: promised by the caller.
    unsafe {
        page.as_ptr()
            .copy_from_nonoverlapping(old.as_ptr(), old.len());
        (old.len()..len).for_each(|offset| page.add(offset).write(T::default()));
    }
}

#[cold]
fn missing() -> ! {
    panic!("sbpq: an index is missing from its table")
}

impl<T: Default> std::ops::Index<Index> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: Index) -> &T {
        self.get(index).unwrap_or_else(|| missing())
    }
}

impl<T: Default> std::ops::IndexMut<Index> for Table<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: Index) -> &mut T {
        self.get_mut(index).unwrap_or_else(|| missing())
    }
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        // SAFETY: the table is not used again.
        unsafe { self.replace_block(None) };
    }
}
