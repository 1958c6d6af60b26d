//! The exported functions. Each checks its arguments, calls the handle and writes its outputs.
//!
//! All share one safety contract, which the header's opening comment (`overview.txt`) states: a
//! queue is NULL or live, any other pointer is NULL or valid for its use, and the rules on threads and
//! callbacks are kept. That is what "the caller's contract" means in the comments here.

#![allow(clippy::missing_safety_doc)]

mod arguments;
mod batch;
mod change;
mod growable;
mod helpers;
mod life;
mod limits;
mod look;
mod pop;
mod probe;
mod push;
mod stats;
mod time;

pub use batch::*;
pub use change::*;
pub use helpers::*;
pub use life::*;
pub use limits::*;
pub use look::*;
pub use pop::*;
pub use probe::*;
pub use push::*;
pub use stats::*;
pub use time::*;
