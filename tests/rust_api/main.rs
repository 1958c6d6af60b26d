//! `sbpq::Queue` as a Rust program sees it. The rules have a fuller model of their own, through the C
//! interface: these tests are about values and keys, and about each call reaching the right rule.

mod batches;
mod features;
mod memory;
mod model;
mod ownership;

use sbpq::{Entry, Queue};

/// The (priority, value) pairs, best first.
fn pairs<T: Clone, K>(queue: &Queue<T, K>) -> Vec<(u64, T)> {
    queue
        .iter()
        .map(|entry| (entry.priority, entry.value.clone()))
        .collect()
}

fn values<T, K>(entries: impl IntoIterator<Item = Entry<T, K>>) -> Vec<T> {
    entries.into_iter().map(|entry| entry.value).collect()
}
