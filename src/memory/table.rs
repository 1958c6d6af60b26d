//! A sparse array in equal pages. Any page can be freed, and pages can move, so a few survivors pin only
//! their own.

use super::pages::{Element, Link, PAGE, Pages};
use super::{Heap, NoMemory, once, prefetch};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

pub type Index = u32;
/// An index that no table has.
pub const NONE: Index = Index::MAX;

/// The pages are only ever given `ELEMENT`, so theirs are `T`s. Each `unsafe` block here rests on that.
pub struct Table<T>(Pages, PhantomData<T>);

// SAFETY: the table owns its elements, and shares nothing.
unsafe impl<T: Send> Send for Table<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Table<T> {}

impl<T: Default> Table<T> {
    const ELEMENT: Element = {
        assert!(!std::mem::needs_drop::<T>() && size_of::<T>() > 0);
        assert!(align_of::<T>() <= super::CACHE_LINE);
        Element {
            size: size_of::<T>(),
            initialize: initialize::<T>,
        }
    };

    #[inline]
    pub fn new(heap: Heap) -> Self {
        Self(Pages::new(heap), PhantomData)
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// No index from here on exists.
    pub fn end(&self) -> Index {
        self.0.directory().1
    }

    #[inline]
    fn address(&self, index: Index) -> Option<NonNull<T>> {
        // SAFETY: the directory is the table's own.
        unsafe { address(self.0.directory(), index) }
    }

    #[inline]
    pub fn get(&self, index: Index) -> Option<&T> {
        // SAFETY: the element is initialized, and borrowed with the table.
        self.address(index).map(|at| unsafe { at.as_ref() })
    }

    #[inline]
    pub fn get_mut(&mut self, index: Index) -> Option<&mut T> {
        // SAFETY: as in `get`.
        self.address(index).map(|mut at| unsafe { at.as_mut() })
    }

    /// For a loop of look-ups: its stores then cannot force the table's own fields to be read again.
    #[inline]
    pub fn elements_mut(&mut self) -> ElementsMut<'_, T> {
        ElementsMut(self.0.directory(), PhantomData)
    }

    #[inline]
    pub fn prefetch(&self, index: Index) {
        self.address(index).inspect(|at| prefetch(at.as_ptr(), 1));
    }

    /// The indexes of the page that holds this one, as far as `end`.
    pub(super) fn page_of(&self, index: Index) -> Range<Index> {
        self.0.page_of(index)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Index, &T)> {
        let starts = (0..self.end())
            .step_by(PAGE)
            .filter(|&start| self.get(start).is_some());
        starts.flat_map(|start| self.page_of(start).map(|index| (index, &self[index])))
    }

    /// Makes the index exist.
    #[inline]
    pub fn ensure(&mut self, index: Index) -> Result<(), NoMemory> {
        match self.address(index) {
            Some(_) => Ok(()),
            None => self.add(index),
        }
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, index: Index) -> Result<(), NoMemory> {
        // SAFETY: the element is the table's.
        unsafe { self.0.add(Self::ELEMENT, index as usize) }
    }

    /// Takes the memory for all indexes below `len`, and calls `then`. If either fails, the table is
    /// left as it was. Only the first page is touched.
    pub fn reserve(
        &mut self,
        len: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        // SAFETY: the element is the table's.
        unsafe { self.0.reserve(Self::ELEMENT, len, &mut once(then)) }
    }

    /// Frees the pages that are not needed, and spare memory. Allocates nothing.
    pub fn shrink(&mut self, mut is_needed: impl FnMut(Range<Index>, &[T]) -> bool) {
        // SAFETY: the element is the table's, and a page has one for each of its indexes.
        unsafe {
            self.0.shrink(Self::ELEMENT, &mut |indexes, page| {
                let elements = std::slice::from_raw_parts(page.cast().as_ptr(), indexes.len());
                is_needed(indexes, elements)
            });
        }
    }
}

/// # Safety
/// The page must have room for these places.
#[cold]
unsafe fn initialize<T: Default>(page: NonNull<u8>, places: Range<usize>) {
    // SAFETY: promised by the caller.
    places.for_each(|place| unsafe { page.cast::<T>().add(place).write(T::default()) });
}

/// # Safety
/// The directory and its end must be those of a table of `T`.
#[inline]
unsafe fn address<T>((directory, end): (NonNull<Link>, Index), index: Index) -> Option<NonNull<T>> {
    if index >= end {
        return None;
    }
    let (page, offset) = (index as usize / PAGE, index as usize % PAGE);
    // SAFETY: there is a link for each index below the end, and an element if there is a page.
    unsafe { Some(directory.add(page).read()?.cast::<T>().add(offset)) }
}

pub struct ElementsMut<'a, T>((NonNull<Link>, Index), PhantomData<&'a mut T>);

impl<T> ElementsMut<'_, T> {
    #[inline]
    pub fn at(&mut self, index: Index) -> &mut T {
        // SAFETY: the table is borrowed, so its directory and end are as they were.
        unsafe { address(self.0, index).unwrap_or_else(|| missing()).as_mut() }
    }
}

#[cold]
#[inline(never)]
fn missing() -> ! {
    panic!("sbpq: an index is missing from its table")
}

impl<T: Default> std::ops::Index<Index> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: Index) -> &T {
        self.get(index).unwrap_or_else(|| missing())
    }
}

impl<T: Default> std::ops::IndexMut<Index> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: Index) -> &mut T {
        self.get_mut(index).unwrap_or_else(|| missing())
    }
}
