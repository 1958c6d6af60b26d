//! Ways to find values that live in a table and are named by their index there.
//!
//! The links lie in the caller's tables, so that leaving an index never needs memory, and no index
//! is ever rebuilt in one call. A library's maps promise neither, and ignore the allocator hooks.

#![forbid(unsafe_code)]

mod hashed;
pub mod list;
mod ordered;
mod ranking;
mod seed;
#[cfg(test)]
mod tests;

pub use hashed::{Chained, HashIndex, Link};
pub use ordered::{Node, Tree};
pub use ranking::{Rank, Ranking};
pub use seed::random_tag;
