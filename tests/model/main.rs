//! Seeded traces of the whole single-threaded API against a sorted model, on every vector level.
//!
//! A failure names its level, seed and step, and the command that repeats it.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SBPQ_SIMD` | Run on this level alone, in this process. |
//! | `SBPQ_SEED` | Run this seed alone. |
//! | `SBPQ_ROUNDS` | Run this many times as many seeds. |
//! | `SBPQ_LOG` | Print each call, and audit the whole queue after each. |

#[macro_use]
mod runner;

mod allocation;
#[allow(dead_code, reason = "some of it serves only the fuzz target")]
#[path = "../common/mod.rs"]
mod common;
mod inbox;
mod reserve;
mod soak;
mod traces;
