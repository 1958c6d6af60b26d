//! The traits that a collection has, and the iterators that take entries out.

use super::store::Store;
use super::{Entry, EntryRef, Iter, NoKey, Queue, Refusal};
use std::fmt;
use std::iter::FusedIterator;
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Drops the values best first. If one panics, the others are still dropped.
impl<T, K> Drop for Queue<T, K> {
    fn drop(&mut self) {
        if Store::<T, K>::NEEDS_DROP && !self.is_empty() {
            self.clear();
        }
    }
}

impl<T: UnwindSafe, K: UnwindSafe> UnwindSafe for Queue<T, K> {}

impl<T: RefUnwindSafe, K: RefUnwindSafe> RefUnwindSafe for Queue<T, K> {}

/// An unbounded queue.
impl<T, K> Default for Queue<T, K> {
    fn default() -> Self {
        Self::keyed(usize::MAX)
    }
}

/// Shows priorities and values, best first.
impl<T: fmt::Debug, K> fmt::Debug for Queue<T, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.iter().map(|entry| (entry.priority, entry.value));
        formatter.debug_list().entries(pairs).finish()
    }
}

/// Queues are equal if they hold, in the same order, entries with equal priorities, values, keys,
/// tenants and weights.
impl<T: PartialEq, K: PartialEq> PartialEq for Queue<T, K> {
    fn eq(&self, other: &Self) -> bool {
        fn contents<'q, T, K>(entry: EntryRef<'q, T, K>) -> EntryRef<'q, T, K> {
            Entry {
                sequence: 0,
                id: None,
                ..entry
            }
        }
        self.len() == other.len() && self.iter().map(contents).eq(other.iter().map(contents))
    }
}

impl<T: Eq, K: Eq> Eq for Queue<T, K> {}

/// Pushes each (priority, value), and drops those that are refused. Panics if memory runs out.
impl<T, K> Extend<(u64, T)> for Queue<T, K> {
    fn extend<I: IntoIterator<Item = (u64, T)>>(&mut self, pairs: I) {
        for (priority, value) in pairs {
            if let Err(refused) = self.push(priority, value) {
                assert_ne!(refused.reason, Refusal::NoMemory, "{refused}");
            }
        }
    }
}

/// An unbounded queue of these (priority, value) pairs.
impl<T> FromIterator<(u64, T)> for Queue<T> {
    fn from_iter<I: IntoIterator<Item = (u64, T)>>(pairs: I) -> Self {
        let mut queue = Self::unbounded();
        queue.extend(pairs);
        queue
    }
}

/// An unbounded queue of these (priority, value) pairs.
impl<T, const N: usize> From<[(u64, T); N]> for Queue<T> {
    fn from(pairs: [(u64, T); N]) -> Self {
        Self::from_iter(pairs)
    }
}

impl<'q, T, K> IntoIterator for &'q Queue<T, K> {
    type Item = EntryRef<'q, T, K>;
    type IntoIter = Iter<'q, T, K>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T, K> IntoIterator for Queue<T, K> {
    type Item = Entry<T, K>;
    type IntoIter = IntoIter<T, K>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter(self)
    }
}

impl<T, K> Queue<T, K> {
    /// Pops one entry at each step. Those that it does not reach stay queued.
    pub fn drain(&mut self) -> Drain<'_, T, K> {
        Drain(self)
    }
}

/// Pops a queue's entries: the next from the front, and the worst from the back.
#[derive(Clone, Debug)]
pub struct IntoIter<T, K = NoKey>(Queue<T, K>);

/// As [`IntoIter`], for a borrowed queue. [`Queue::drain`] makes one.
#[derive(Debug)]
#[must_use = "it pops only as far as it is iterated; `clear` drops all entries"]
pub struct Drain<'q, T, K = NoKey>(&'q mut Queue<T, K>);

macro_rules! popping_iterator {
    ($iterator:ty) => {
        impl<T, K> Iterator for $iterator {
            type Item = Entry<T, K>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.0.pop()
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let may_expire = self.0.next_expiry().is_some();
                (
                    if may_expire { 0 } else { self.0.len() },
                    Some(self.0.len()),
                )
            }
        }

        impl<T, K> DoubleEndedIterator for $iterator {
            #[inline]
            fn next_back(&mut self) -> Option<Self::Item> {
                self.0.pop_worst()
            }
        }

        impl<T, K> FusedIterator for $iterator {}
    };
}

popping_iterator!(IntoIter<T, K>);
popping_iterator!(Drain<'_, T, K>);
