//! The calls on items that have a record.

use super::middle::present;
use super::records::Location;
use super::{Age, Item, Key, Order, Record, Word};
use crate::kernels::{Simd, call_on_level};
use crate::memory::{Index, NoMemory, Slot};

impl Order {
    /// The index that the next new record gets.
    #[inline]
    pub fn next_record(&mut self) -> Result<Index, NoMemory> {
        self.records.next_index()
    }

    /// As `insert`. `tag` is the caller's.
    #[inline]
    pub fn insert_recorded(
        &mut self,
        key: Key,
        word: Word,
        tag: u32,
        age: Age,
    ) -> Result<Index, NoMemory> {
        let index = self.records.next_index()?;
        let location = self.place(Item::recorded(key, index), age)?;
        *self.records.occupy().1 = Record::new(key, word, tag, location);
        self.len += 1;
        Ok(index)
    }

    /// As `try_insert`, unless the record needs memory.
    #[inline(always)]
    pub fn try_insert_recorded<S: Simd>(
        &mut self,
        simd: S,
        key: Key,
        word: Word,
        tag: u32,
    ) -> Option<Index> {
        let index = self.records.vacancy()?;
        let location = self.try_place(simd, Item::recorded(key, index))?;
        *self.records.occupy().1 = Record::new(key, word, tag, location);
        self.len += 1;
        Some(index)
    }

    /// Inserts an item in place of a queued one, which is retired, and whose key it may have.
    pub fn replace(
        &mut self,
        old: Index,
        key: Key,
        word: Word,
        tag: u32,
        age: Age,
    ) -> Result<Index, NoMemory> {
        let (old_key, location) = self.queued_at(old);
        if key != old_key {
            let index = self.insert_recorded(key, word, tag, age)?;
            self.remove(old);
            return Ok(index);
        }
        let index = self.records.next_index()?;
        *self.records.occupy().1 = Record::new(key, word, tag, location);
        self.overwrite(old, location, Item::recorded(key, index));
        Ok(index)
    }

    /// As `replace`, with a plain item.
    pub fn replace_with_plain(
        &mut self,
        old: Index,
        key: Key,
        word: Word,
        age: Age,
    ) -> Result<(), NoMemory> {
        let (old_key, location) = self.queued_at(old);
        if key == old_key {
            self.overwrite(old, location, Item::plain(key, word));
        } else {
            self.insert(key, word, age)?;
            self.remove(old);
        }
        Ok(())
    }

    /// Gives a record's row to an item with the same key, and retires the record.
    fn overwrite(&mut self, old: Index, location: Location, item: Item) {
        self.records[old].retire();
        let [best, worst] = self.runs.each_mut().map(|run| &mut run.rows);
        let mut open = [best, worst, &mut self.inbox].into_iter();
        match open.find(|rows| rows.number() == location.bucket()) {
            Some(rows) => rows.overwrite(location.slot(), item),
            None => {
                let shelf = &mut present(&mut self.middle).shelf;
                let mut rows = shelf.take_out(location.bucket());
                rows.overwrite(location.slot(), item);
                shelf.put(rows);
            }
        }
    }

    /// Gives a queued item a new key. A failure leaves it as it was.
    pub fn move_to(&mut self, index: Index, key: Key, age: Age) -> Result<(), NoMemory> {
        if self.queued_at(index).0 == key {
            return Ok(());
        }
        let location = self.place(Item::recorded(key, index), age)?;
        // Making room may have moved the old row, which its record knows.
        self.remove(index);
        self.records[index].requeue(key, location);
        self.len += 1;
        Ok(())
    }

    /// As `move_to` with a newest key, unless that takes more than a free slot.
    #[inline(always)]
    pub fn try_move_to<S: Simd>(&mut self, simd: S, index: Index, key: Key) -> bool {
        let Some(location) = self.try_place(simd, Item::recorded(key, index)) else {
            return false;
        };
        self.finish_move(simd, index, key, location);
        true
    }

    /// The old row is looked up only now, since making room for the new one may have moved it.
    #[inline(always)]
    fn finish_move<S: Simd>(&mut self, simd: S, index: Index, key: Key, location: Location) {
        let record = &mut self.records[index];
        debug_assert!(record.is_queued());
        let (old_key, old_location) = (record.key(), record.location());
        record.requeue(key, location);
        self.free_row(simd, old_key, old_location);
    }

    /// Takes a queued item out, and retires its record.
    #[inline]
    pub fn remove(&mut self, index: Index) {
        let order = self;
        call_on_level!(order.level, |simd, order: &mut Order, index: Index| -> () {
            order.remove_with(simd, index);
        });
    }

    /// `remove`, for callers that are compiled for a level.
    #[inline(always)]
    pub fn remove_with<S: Simd>(&mut self, simd: S, index: Index) {
        let record = &mut self.records[index];
        debug_assert!(record.is_queued());
        record.retire();
        let (key, location) = (record.key(), record.location());
        self.len -= 1;
        self.free_row(simd, key, location);
    }

    /// `remove` and `release` in one, for an index that may be any.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, index: Index) -> Option<Record> {
        self.queued(index)?;
        let record = self.records.remove(index);
        self.len -= 1;
        self.free_row(simd, record.key(), record.location());
        Some(record)
    }

    #[inline(always)]
    fn free_row<S: Simd>(&mut self, simd: S, key: Key, location: Location) {
        let (number, slot) = (location.bucket(), location.slot());
        if number == self.runs[0].rows.number() {
            self.runs[0].remove(simd, slot);
        } else if number == self.runs[1].rows.number() {
            self.runs[1].remove(simd, slot);
        } else if (present(&mut self.middle).shelf).free_slot(location, &mut self.inbox) {
            self.mend(key);
        }
    }

    fn queued_at(&self, index: Index) -> (Key, Location) {
        let record = self.queued(index).expect("the record is queued");
        (record.key(), record.location())
    }

    #[inline]
    pub fn prefetch_record(&self, index: Index) {
        self.records.prefetch(index);
    }

    /// Any index will do.
    #[inline]
    pub fn queued(&self, index: Index) -> Option<&Record> {
        self.records.get(index).filter(|record| record.is_queued())
    }

    /// A queued or retired record.
    #[inline]
    pub fn record(&self, index: Index) -> &Record {
        let record = &self.records[index];
        debug_assert!(record.next_vacant().is_none());
        record
    }

    /// Frees a retired record, and gives what it held.
    #[inline(always)]
    pub fn release(&mut self, index: Index) -> Record {
        debug_assert!(self.records[index].is_retired());
        self.records.remove(index)
    }

    /// A retired record has room for a link, so that a list of them takes no memory.
    #[inline]
    pub fn set_link(&mut self, retired: Index, next: Index) {
        debug_assert!(self.records[retired].is_retired());
        self.records[retired].set_link(next);
    }

    #[inline]
    pub fn link(&self, retired: Index) -> Index {
        self.records[retired].link()
    }

    #[inline]
    pub fn records_in_use(&self) -> usize {
        self.records.len()
    }
}
