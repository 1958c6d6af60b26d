//! Batches, whose values are made only for the numbers that may get in.

use super::sink::Sink;
use super::store::Store;
use super::{Pushed, Queue, Reporting};
use crate::batch::{self, Direction, Items, Number};
use crate::memory::NoMemory;
use crate::order::Word;

/// The values of a batch. Any `FnMut(usize) -> T` will do.
pub trait Values<T> {
    /// Makes the value of the item at this index. It is not asked for one that is sure to be refused.
    fn value(&mut self, index: usize) -> T;

    /// The queue has taken that value. Otherwise it is dropped.
    fn admitted(&mut self, _index: usize) {}
}

impl<T, F: FnMut(usize) -> T> Values<T> for F {
    #[inline]
    fn value(&mut self, index: usize) -> T {
        self(index)
    }
}

/// Stores the values of a batch as the filter asks for them.
struct Storing<'a, T, K, V> {
    store: &'a mut Store<T, K>,
    values: &'a mut V,
    /// Made, and neither admitted nor refused yet.
    pending: Option<Word>,
    admitted: usize,
}

impl<T, K, V: Values<T>> Items for Storing<'_, T, K, V> {
    #[inline]
    fn word(&mut self, index: usize) -> Result<Word, NoMemory> {
        let word = self
            .store
            .put_plain(self.values.value(index))
            .map_err(|_| NoMemory)?;
        Ok(*self.pending.insert(word))
    }

    #[inline]
    fn admitted(&mut self, index: usize) {
        self.pending = None;
        self.admitted += 1;
        self.values.admitted(index);
    }

    #[inline]
    fn refused(&mut self, _: Word) {
        if let Some(word) = self.pending.take() {
            // SAFETY: `word` put it, and the rules did not take it.
            drop(unsafe { self.store.take(word, false) });
        }
    }
}

impl<T, K, S: Sink<T, K>> Reporting<'_, T, K, S> {
    /// A deferring batch stops once entries have left, with [`Pushed::done`] short of its length.
    /// Take them, and push the rest.
    pub fn push_batch<N: Number>(
        mut self,
        numbers: &[N],
        direction: Direction,
        mut values: impl Values<T>,
    ) -> Pushed {
        let mut pushed = Pushed {
            done: 0,
            admitted: 0,
            stopped: None,
        };
        loop {
            self.run(|Queue { rules, store, .. }, victims| {
                let values = &mut values;
                let mut items = Storing {
                    store,
                    values,
                    pending: None,
                    admitted: 0,
                };
                let done = &mut pushed.done;
                pushed.stopped =
                    batch::push_from(rules, numbers, done, direction, &mut items, victims).err();
                pushed.admitted += items.admitted;
            });
            if S::DEFERS || pushed.done == numbers.len() || pushed.stopped.is_some() {
                return pushed;
            }
        }
    }
}

impl<T, K> Queue<T, K> {
    /// Does what [`push`](Self::push) would with each number's [priority](Number::to_priority) in
    /// turn, but refuses the hopeless ones a vector at a time, and makes no value for those.
    ///
    /// ```
    /// use sbpq::{Direction, Queue};
    ///
    /// let mut top = Queue::new(2);
    /// top.push_batch(&[0.3_f32, 0.9, f32::NAN, 0.5], Direction::HighestFirst, |index| index);
    /// assert!(top.drain().map(|entry| entry.value).eq([1, 3]));
    /// ```
    pub fn push_batch<N: Number>(
        &mut self,
        numbers: &[N],
        direction: Direction,
        values: impl Values<T>,
    ) -> Pushed {
        self.dropping().push_batch(numbers, direction, values)
    }
}
