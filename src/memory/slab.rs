//! Values that keep a 32-bit index for life: a table, with a list through its vacant slots.

#![forbid(unsafe_code)]

use super::pages::PAGE;
use super::table::ElementsMut;
use super::{Heap, Index, NONE, NoMemory, Table};
use std::ops::Range;

/// A value that can stand in the slab's list of vacancies, and still be read there.
pub trait Slot: Default {
    fn vacate(&mut self, next_vacant: Index);
    /// What `vacate` was given, or `None` once the slot is filled.
    fn next_vacant(&self) -> Option<Index>;
}

pub struct Slab<T> {
    table: Table<T>,
    first_vacant: Index,
    len: Index,
    /// Every index below this one exists.
    first_gap: Index,
}

impl<T: Slot> Slab<T> {
    pub fn new(heap: Heap) -> Self {
        Self {
            table: Table::new(heap),
            first_vacant: NONE,
            len: 0,
            first_gap: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    /// The index that the next `occupy` will give, if that takes no memory.
    #[inline]
    pub fn vacancy(&self) -> Option<Index> {
        self.table.get(self.first_vacant).map(|_| self.first_vacant)
    }

    /// The index that the next `occupy` will give. That call then needs no memory.
    #[inline]
    pub fn next_index(&mut self) -> Result<Index, NoMemory> {
        if self.first_vacant == NONE {
            self.fill_gap()?;
        }
        Ok(self.first_vacant)
    }

    #[cold]
    fn fill_gap(&mut self) -> Result<(), NoMemory> {
        while self.has_page_of(self.first_gap) {
            self.first_gap = self.table.page_of(self.first_gap).end;
        }
        self.table.ensure(self.first_gap)?;
        self.list_all(self.first_gap..self.table.page_of(self.first_gap).end);
        Ok(())
    }

    /// Counts the slot that `next_index` named as filled. The caller must fill it.
    #[inline]
    pub fn occupy(&mut self) -> (Index, &mut T) {
        let index = self.first_vacant;
        let slot = &mut self.table[index];
        self.first_vacant = slot.next_vacant().unwrap_or(NONE);
        self.len += 1;
        (index, slot)
    }

    /// Gives what the slot held.
    #[inline]
    pub fn remove(&mut self, index: Index) -> T
    where
        T: Clone,
    {
        let slot = &mut self.table[index];
        debug_assert!(slot.next_vacant().is_none());
        let value = slot.clone();
        slot.vacate(std::mem::replace(&mut self.first_vacant, index));
        self.len -= 1;
        value
    }

    #[cold]
    #[inline(never)]
    fn list_all(&mut self, indexes: Range<Index>) {
        for index in indexes.rev() {
            self.table[index].vacate(std::mem::replace(&mut self.first_vacant, index));
        }
    }

    /// The slot, filled or vacant, if there is one.
    #[inline]
    pub fn get(&self, index: Index) -> Option<&T> {
        self.table.get(index)
    }

    #[inline]
    pub fn get_mut(&mut self, index: Index) -> Option<&mut T> {
        self.table.get_mut(index)
    }

    #[inline]
    pub fn elements_mut(&mut self) -> ElementsMut<'_, T> {
        self.table.elements_mut()
    }

    #[inline]
    pub fn prefetch(&self, index: Index) {
        self.table.prefetch(index);
    }

    pub fn has_page_of(&self, index: Index) -> bool {
        self.table.get(index).is_some()
    }

    /// No slot has this index or a higher one.
    pub fn end(&self) -> Index {
        self.table.end()
    }

    pub fn filled(&self) -> impl Iterator<Item = (Index, &T)> {
        let slots = self.table.iter();
        slots.filter(|(_, slot)| slot.next_vacant().is_none())
    }

    /// As [`Table::reserve`]: after it, holding `len` values takes no allocation.
    pub fn reserve(
        &mut self,
        len: usize,
        then: impl FnOnce() -> Result<(), NoMemory>,
    ) -> Result<(), NoMemory> {
        let old_end = self.table.end();
        self.table.reserve(len, then)?;
        if old_end < PAGE as Index {
            self.list_all(old_end..self.table.end());
        }
        Ok(())
    }

    /// Frees the pages that have no filled slot. The lowest vacancies are used first from now on.
    #[cold]
    #[inline(never)]
    pub fn shrink(&mut self) {
        let is_filled = |slot: &T| slot.next_vacant().is_none();
        self.table.shrink(|_, page| page.iter().any(is_filled));
        (self.first_vacant, self.first_gap) = (NONE, 0);
        for start in (0..self.table.end()).step_by(PAGE).rev() {
            if self.has_page_of(start) {
                for index in self.table.page_of(start).rev() {
                    if !is_filled(&self.table[index]) {
                        self.list_all(index..index + 1);
                    }
                }
            }
        }
    }
}

impl<T: Slot> std::ops::Index<Index> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: Index) -> &T {
        &self.table[index]
    }
}

impl<T: Slot> std::ops::IndexMut<Index> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, index: Index) -> &mut T {
        &mut self.table[index]
    }
}
