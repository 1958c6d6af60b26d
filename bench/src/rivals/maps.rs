//! The three B-trees behind one face, for the rivals that link several structures by their keys.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::ops::Bound::{Included, Unbounded};

use brie_tree::BTree;
use brie_tree::nonmax::NonMaxU128;

use super::features::Tagged;

/// Above every key.
pub const NO_KEY: u128 = u128::MAX;

/// Keys are distinct. Only a row that is there may be taken out.
pub trait Map: Default + 'static {
    fn insert(&mut self, key: u128, value: Tagged);
    fn remove(&mut self, key: u128) -> Tagged;
    fn pop_first(&mut self) -> (u128, Tagged);
    fn pop_last(&mut self) -> (u128, Tagged);
    /// [`NO_KEY`] when empty.
    fn first(&self) -> u128;
    /// 0 when empty.
    fn last(&self) -> u128;
}

#[derive(Default)]
pub struct StdMap(BTreeMap<u128, Tagged>);

impl Map for StdMap {
    #[inline(always)]
    fn insert(&mut self, key: u128, value: Tagged) {
        self.0.insert(key, value);
    }

    #[inline(always)]
    fn remove(&mut self, key: u128) -> Tagged {
        self.0.remove(&key).unwrap()
    }

    #[inline(always)]
    fn pop_first(&mut self) -> (u128, Tagged) {
        self.0.pop_first().unwrap()
    }

    #[inline(always)]
    fn pop_last(&mut self) -> (u128, Tagged) {
        self.0.pop_last().unwrap()
    }

    #[inline(always)]
    fn first(&self) -> u128 {
        self.0.first_key_value().map_or(NO_KEY, |(&key, _)| key)
    }

    #[inline(always)]
    fn last(&self) -> u128 {
        self.0.last_key_value().map_or(0, |(&key, _)| key)
    }
}

#[derive(Default)]
pub struct BrieMap(BTree<NonMaxU128, Tagged>);

impl Map for BrieMap {
    #[inline(always)]
    fn insert(&mut self, key: u128, value: Tagged) {
        self.0.insert_multi(NonMaxU128::new(key).unwrap(), value);
    }

    #[inline(always)]
    fn remove(&mut self, key: u128) -> Tagged {
        let key = NonMaxU128::new(key).unwrap();
        self.0.cursor_mut_at(Included(key)).remove().1
    }

    #[inline(always)]
    fn pop_first(&mut self) -> (u128, Tagged) {
        let (key, value) = self.0.cursor_mut().remove();
        (key.get(), value)
    }

    #[inline(always)]
    fn pop_last(&mut self) -> (u128, Tagged) {
        let mut cursor = self.0.cursor_mut_at(Unbounded);
        cursor.prev();
        let (key, value) = cursor.remove();
        (key.get(), value)
    }

    #[inline(always)]
    fn first(&self) -> u128 {
        self.0.iter().next().map_or(NO_KEY, |(key, _)| key.get())
    }

    #[inline(always)]
    fn last(&self) -> u128 {
        let mut cursor = self.0.cursor_at(Unbounded);
        cursor.prev();
        cursor.key().map_or(0, |key| key.get())
    }
}

/// An `absl::btree_map`, in place. Unlike the others it is not inlined: each step is a direct call.
#[repr(C)]
pub struct AbslMap([MaybeUninit<usize>; 3]);

#[repr(C)]
#[derive(Default)]
struct Row(u128, Tagged);

unsafe extern "C" {
    safe fn map_init(map: &mut AbslMap);
    safe fn map_destroy(map: &mut AbslMap);
    safe fn map_insert(map: &mut AbslMap, key: u128, value: Tagged);
    safe fn map_remove(map: &mut AbslMap, key: u128, out: &mut Row);
    safe fn map_pop_first(map: &mut AbslMap, out: &mut Row);
    safe fn map_pop_last(map: &mut AbslMap, out: &mut Row);
    safe fn map_first(map: &AbslMap) -> u128;
    safe fn map_last(map: &AbslMap) -> u128;
}

impl Default for AbslMap {
    fn default() -> Self {
        let mut map = Self([MaybeUninit::uninit(); 3]);
        map_init(&mut map);
        map
    }
}

impl Drop for AbslMap {
    fn drop(&mut self) {
        map_destroy(self);
    }
}

#[inline(always)]
fn row(take: impl FnOnce(&mut Row)) -> (u128, Tagged) {
    let mut row = Row::default();
    take(&mut row);
    (row.0, row.1)
}

impl Map for AbslMap {
    #[inline(always)]
    fn insert(&mut self, key: u128, value: Tagged) {
        map_insert(self, key, value);
    }

    #[inline(always)]
    fn remove(&mut self, key: u128) -> Tagged {
        row(|out| map_remove(self, key, out)).1
    }

    #[inline(always)]
    fn pop_first(&mut self) -> (u128, Tagged) {
        row(|out| map_pop_first(self, out))
    }

    #[inline(always)]
    fn pop_last(&mut self) -> (u128, Tagged) {
        row(|out| map_pop_last(self, out))
    }

    #[inline(always)]
    fn first(&self) -> u128 {
        map_first(self)
    }

    #[inline(always)]
    fn last(&self) -> u128 {
        map_last(self)
    }
}
