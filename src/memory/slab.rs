//! Values that keep a 32-bit index for life, in segments that never move.

use super::{Block, Heap, NoMemory};
use std::ptr::NonNull;

pub type Index = u32;
/// An index that no value has.
pub const NONE: Index = Index::MAX;

/// The number of slots in each of the first four segments. The size doubles after every four, so at
/// most a fifth of the slots has never been used.
const FIRST_SEGMENT: usize = 16;
/// Enough for just under 2^32 values.
const SEGMENTS: usize = 104;

/// A value that can stand in the slab's list of vacancies, and still be read there.
pub trait Slot: Copy + Default {
    fn vacate(&mut self, next_vacant: Index);
    /// What `vacate` was given, or `None` once the slot is filled.
    fn next_vacant(&self) -> Option<Index>;
}

struct Table<T> {
    /// Where slot 0 would be if each segment reached back that far. A segment's block is recorded
    /// after its last slot.
    origins: [*mut T; SEGMENTS],
    block: Block,
}

pub struct Slab<T> {
    heap: Heap,
    /// Dangles while there is no segment, so that an unused slab costs nothing.
    table: NonNull<Table<T>>,
    segments: u32,
    /// The slots below this index are initialized.
    end: Index,
    first_vacant: Index,
    len: Index,
}

fn capacity_of(segments: u32) -> usize {
    ((((4 + u64::from(segments % 4)) << (segments / 4)) - 4) * FIRST_SEGMENT as u64) as usize
}

/// The inverse of `capacity_of`: a float's exponent and the next two bits count quarters of doublings.
#[inline(always)]
fn segment_of(index: Index) -> usize {
    let quarters = |index: Index| {
        let place = i64::from(index) + 4 * FIRST_SEGMENT as i64;
        ((place as f64).to_bits() >> (f64::MANTISSA_DIGITS - 3)) as usize
    };
    quarters(index) - quarters(0)
}

impl<T: Slot> Slab<T> {
    pub fn new(heap: Heap) -> Self {
        Self {
            heap,
            table: NonNull::dangling(),
            segments: 0,
            end: 0,
            first_vacant: NONE,
            len: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// How many slots there are, filled or vacant.
    pub fn end(&self) -> Index {
        self.end
    }

    /// The index that the next `occupy` will give. That call then needs no memory.
    #[inline(always)]
    pub fn next_index(&mut self) -> Result<Index, NoMemory> {
        if self.first_vacant != NONE {
            return Ok(self.first_vacant);
        }
        self.reserve(self.end as usize + 1)?;
        Ok(self.end)
    }

    /// Counts the slot that `next_index` named as filled. The caller must fill it.
    #[inline(always)]
    pub fn occupy(&mut self) -> (Index, &mut T) {
        let index = self.first_vacant.min(self.end);
        if index == self.end {
            self.extend();
        }
        self.len += 1;
        // SAFETY: the index is below `end`, and the slab is borrowed exclusively.
        let slot = unsafe { self.address(index).as_mut() };
        self.first_vacant = slot.next_vacant().expect("listed slots are vacant");
        (index, slot)
    }

    #[cold]
    fn extend(&mut self) {
        assert!((self.end as usize) < capacity_of(self.segments));
        let mut slot = T::default();
        slot.vacate(NONE);
        // SAFETY: the index is within the segments.
        unsafe { self.address(self.end).write(slot) };
        self.end += 1;
    }

    /// Gives what the slot held.
    #[inline(always)]
    pub fn remove(&mut self, index: Index) -> T {
        self.len -= 1;
        self.list_vacant(index)
    }

    #[inline(always)]
    fn list_vacant(&mut self, index: Index) -> T {
        let next = std::mem::replace(&mut self.first_vacant, index);
        let slot = &mut self[index];
        let value = *slot;
        slot.vacate(next);
        value
    }

    /// The slot, filled or vacant, if there is one.
    #[inline(always)]
    pub fn get(&self, index: Index) -> Option<&T> {
        // SAFETY: slots below `end` are initialized.
        (index < self.end).then(|| unsafe { self.address(index).as_ref() })
    }

    pub fn filled(&self) -> impl Iterator<Item = (Index, &T)> {
        let slots = (0..self.end).map(|index| (index, &self[index]));
        slots.filter(|(_, slot)| slot.next_vacant().is_none())
    }

    /// # Safety
    /// The index must be within the segments.
    #[inline(always)]
    unsafe fn address(&self, index: Index) -> NonNull<T> {
        // SAFETY: the segment exists, and the offset from its origin lands inside it.
        unsafe {
            let origin = self.table.as_ref().origins.get_unchecked(segment_of(index));
            NonNull::new_unchecked(origin.wrapping_add(index as usize))
        }
    }

    /// Fails if indexes cannot count this many slots.
    pub fn check_size(&self, slots: usize) -> Result<(), NoMemory> {
        (slots <= capacity_of(SEGMENTS as u32))
            .then_some(())
            .ok_or(NoMemory)
    }

    #[inline(never)]
    pub fn reserve(&mut self, slots: usize) -> Result<(), NoMemory> {
        self.check_size(slots)?;
        let before = capacity_of(self.segments);
        while capacity_of(self.segments) < slots {
            self.add_segment()
                .inspect_err(|_| self.free_segments_past(before))?;
        }
        Ok(())
    }

    #[cold]
    fn add_segment(&mut self) -> Result<(), NoMemory> {
        let first = capacity_of(self.segments);
        let slots = capacity_of(self.segments + 1) - first;
        let bytes = slots.checked_mul(size_of::<T>()).ok_or(NoMemory)?;
        let block = (self.heap).allocate(bytes.saturating_add(size_of::<Block>()))?;
        // SAFETY: the table is written before it is read, a block that finds no table goes back, and
        // a block has room for its record after the slots.
        unsafe {
            if self.segments == 0 {
                let table = self.heap.allocate(size_of::<Table<T>>());
                let block = table.inspect_err(|_| self.heap.deallocate(block))?;
                let origins = [std::ptr::null_mut(); SEGMENTS];
                self.table = block.start();
                self.table.write(Table { origins, block });
            }
            let start = block.start::<T>().as_ptr();
            start.add(slots).cast::<Block>().write_unaligned(block);
            self.table.as_mut().origins[self.segments as usize] = start.wrapping_sub(first);
        }
        self.segments += 1;
        Ok(())
    }

    /// Frees the segments past the last filled slot, and has low slots fill first from now on.
    pub fn shrink(&mut self) {
        while self.end > 0 && self[self.end - 1].next_vacant().is_some() {
            self.end -= 1;
        }
        self.first_vacant = NONE;
        for index in (0..self.end).rev() {
            if self[index].next_vacant().is_some() {
                self.list_vacant(index);
            }
        }
        self.free_segments_past(self.end as usize);
    }
}

impl<T> Slab<T> {
    /// `slots` must be at least `end`.
    #[cold]
    fn free_segments_past(&mut self, slots: usize) {
        while self.segments > 0 && capacity_of(self.segments - 1) >= slots {
            let end = capacity_of(self.segments);
            self.segments -= 1;
            // SAFETY: no slot of the segment can be reached, nor the table once no segment is left.
            unsafe {
                let origin = self.table.as_ref().origins[self.segments as usize];
                let block = origin.wrapping_add(end).cast::<Block>().read_unaligned();
                self.heap.deallocate(block);
                if self.segments == 0 {
                    self.heap.deallocate(self.table.as_ref().block);
                }
            }
        }
    }
}

impl<T: Slot> std::ops::Index<Index> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: Index) -> &T {
        self.get(index).expect("the index is in the slab")
    }
}

impl<T: Slot> std::ops::IndexMut<Index> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: Index) -> &mut T {
        assert!(index < self.end, "the index is in the slab");
        // SAFETY: slots below `end` are initialized, and the slab is borrowed exclusively.
        unsafe { self.address(index).as_mut() }
    }
}

impl<T> Drop for Slab<T> {
    fn drop(&mut self) {
        self.end = 0;
        self.free_segments_past(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_segment_starts_where_the_last_ends() {
        for segment in 0..SEGMENTS {
            let (first, end) = (capacity_of(segment as u32), capacity_of(segment as u32 + 1));
            assert_eq!(segment_of(first as Index), segment);
            assert_eq!(segment_of(end as Index - 1), segment);
        }
        assert!(capacity_of(SEGMENTS as u32) < NONE as usize);
    }
}
