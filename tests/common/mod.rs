//! The harness that the seeded traces and the fuzz target share.
//!
//! [`generator`] invents [`op`]s. The [`driver`] gives each to the C API ([`call`]) and to the
//! [`model`], and compares all that can be seen of the two ([`audit`]). [`trace`] runs the lot.

pub mod audit;
pub mod call;
pub mod clock;
pub mod column;
pub mod dice;
pub mod driver;
pub mod frame;
pub mod generator;
pub mod heap;
pub mod keys;
pub mod misuse;
pub mod model;
pub mod op;
pub mod phase;
pub mod trace;
