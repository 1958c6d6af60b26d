//! What a queue is asked to do: one trait for each kind of job, and the loops that drive it.
//!
//! The `repr(C)` types are mirrored in `cpp/`.

pub mod bulk;
pub mod features;
pub mod plain;
pub mod threads;
mod types;
pub mod waiting;

pub use types::{Checksum, Item, Span};
