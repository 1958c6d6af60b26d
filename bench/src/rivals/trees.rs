//! The Rust B-trees: `brie-tree`, as a multimap and keyed by (priority, sequence), and `BTreeMap`.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use brie_tree::nonmax::{NonMaxU64, NonMaxU128};
use brie_tree::{BTree, BTreeKey};

use super::bounded::{Order, Sequencer, priority_of};

/// An order that can also be walked and cut from its worst end.
pub trait Tree: Default {
    type Value: Copy;
    fn insert(&mut self, priority: u64, value: Self::Value);
    fn pop_best(&mut self) -> (u64, Self::Value);
    /// Gives the worst entry's value and the worst priority that is left, or 0.
    fn pop_worst(&mut self) -> (Self::Value, u64);
    fn worst_first(&self) -> impl Iterator<Item = (u64, Self::Value)>;
}

/// A tree that can also give up any entry, by its key.
pub trait Keyed: Tree {
    fn add(&mut self, priority: u64, value: Self::Value) -> u128;
    fn remove(&mut self, key: u128) -> Self::Value;
}

impl<T: Tree> Order for T {
    type Value = T::Value;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: T::Value) {
        Tree::insert(self, priority, value);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, T::Value) {
        Tree::pop_best(self)
    }

    #[inline(always)]
    fn replace_worst(&mut self, priority: u64, value: T::Value) -> (T::Value, u64) {
        let (victim, worst) = self.pop_worst();
        Tree::insert(self, priority, value);
        (victim, worst.max(priority))
    }
}

/// `brie-tree` reserves the highest key; no input here has the highest priority.
pub trait BrieKey: BTreeKey {
    /// The key of a new entry, which goes after all keys that equal it.
    fn new(priority: u64, sequencer: &mut Sequencer) -> Self;
    fn priority(self) -> u64;
}

impl BrieKey for NonMaxU64 {
    #[inline(always)]
    fn new(priority: u64, _: &mut Sequencer) -> Self {
        Self::new(priority).unwrap()
    }

    #[inline(always)]
    fn priority(self) -> u64 {
        self.get()
    }
}

impl BrieKey for NonMaxU128 {
    #[inline(always)]
    fn new(priority: u64, sequencer: &mut Sequencer) -> Self {
        Self::new(sequencer.key(priority)).unwrap()
    }

    #[inline(always)]
    fn priority(self) -> u64 {
        priority_of(self.get())
    }
}

pub struct Brie<V, K: BrieKey = NonMaxU64>(BTree<K, V>, Sequencer);
pub type KeyedBrie<V> = Brie<V, NonMaxU128>;

impl<V, K: BrieKey> Default for Brie<V, K> {
    fn default() -> Self {
        Self(BTree::new(), Sequencer::default())
    }
}

impl<V, K: BrieKey> Brie<V, K> {
    /// The tree must not be empty.
    pub fn best_priority(&self) -> u64 {
        self.0.cursor().key().unwrap().priority()
    }
}

impl<V: Copy, K: BrieKey> Tree for Brie<V, K> {
    type Value = V;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: V) {
        let key = K::new(priority, &mut self.1);
        self.0
            .cursor_mut_at(Excluded(key))
            .insert_before(key, value);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, V) {
        let (key, value) = self.0.cursor_mut().remove();
        (key.priority(), value)
    }

    #[inline(always)]
    fn pop_worst(&mut self) -> (V, u64) {
        let mut cursor = self.0.cursor_mut_at(Unbounded);
        cursor.prev();
        let (_, value) = cursor.remove();
        cursor.prev();
        (value, cursor.key().map_or(0, K::priority))
    }

    #[inline(always)]
    fn worst_first(&self) -> impl Iterator<Item = (u64, V)> {
        let mut cursor = self.0.cursor_at(Unbounded);
        std::iter::from_fn(move || {
            let (key, value) = cursor.prev().then(|| cursor.entry())??;
            Some((key.priority(), *value))
        })
    }
}

impl<V: Copy> Keyed for KeyedBrie<V> {
    #[inline(always)]
    fn add(&mut self, priority: u64, value: V) -> u128 {
        let key: NonMaxU128 = BrieKey::new(priority, &mut self.1);
        self.0.insert_multi(key, value);
        key.get()
    }

    #[inline(always)]
    fn remove(&mut self, key: u128) -> V {
        self.0
            .cursor_mut_at(Included(NonMaxU128::new(key).unwrap()))
            .remove()
            .1
    }
}

#[derive(Default)]
pub struct StdTree<V>(BTreeMap<u128, V>, Sequencer);

impl<V: Copy + Default> Tree for StdTree<V> {
    type Value = V;

    #[inline(always)]
    fn insert(&mut self, priority: u64, value: V) {
        self.add(priority, value);
    }

    #[inline(always)]
    fn pop_best(&mut self) -> (u64, V) {
        let (key, value) = self.0.pop_first().unwrap();
        (priority_of(key), value)
    }

    #[inline(always)]
    fn pop_worst(&mut self) -> (V, u64) {
        let (_, value) = self.0.pop_last().unwrap();
        (
            value,
            self.0
                .last_key_value()
                .map_or(0, |(&key, _)| priority_of(key)),
        )
    }

    #[inline(always)]
    fn worst_first(&self) -> impl Iterator<Item = (u64, V)> {
        self.0
            .iter()
            .rev()
            .map(|(&key, &value)| (priority_of(key), value))
    }
}

impl<V: Copy + Default> Keyed for StdTree<V> {
    #[inline(always)]
    fn add(&mut self, priority: u64, value: V) -> u128 {
        let key = self.1.key(priority);
        self.0.insert(key, value);
        key
    }

    #[inline(always)]
    fn remove(&mut self, key: u128) -> V {
        self.0.remove(&key).unwrap()
    }
}
