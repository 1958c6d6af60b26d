//! Locking and waiting, for the C handle and for [`SharedQueue`] alike.
//!
//! A [`Monitor`] holds a queue under a lock. No call says whom to wake: giving up the lock does that,
//! from the state that the queue is left in. Each sleeper has a signal of its own, on its own stack.
//!
//! - A waiting **pop** is woken, and tries again. See `pops`.
//! - A waiting **push** is made for it, by the thread that makes room. See `pushes`.
//!
//! Entries that a call drops are disposed of on that call's thread, with the lock released.

#[cfg(all(test, loom))]
mod loom_tests;
mod monitor;
mod pops;
mod pushes;
mod shared;
mod signal;
mod spin;
mod value_push;

pub use monitor::{Locked, Monitor};
pub use pushes::Pusher;
pub use shared::SharedQueue;

use crate::clock;
use crate::rules::{self, Ticket};
use arrayvec::ArrayVec;
use std::ops::DerefMut;

#[cfg(loom)]
use loom::sync as primitives;
#[cfg(not(loom))]
use std::sync as primitives;

/// A timeout, or a time on the monotonic clock, that never comes.
pub const NEVER: u64 = u64::MAX;

/// The most items of a batch that are pushed in one turn at the lock.
pub const ITEMS_PER_TURN: usize = 4096;

/// How many waiting pushes a reservation covers.
pub const RESERVED_WAITERS: usize = 32;

/// What a monitor can hold: the rules, or something built on them.
pub trait Guarded {
    /// The entries that one call has to drop.
    type Victims: Send;
    type Victim;

    fn rules(&self) -> &rules::Queue;
    /// The token of a waiting push that should try again.
    fn next_turn(&mut self) -> Option<usize>;
    fn leave_line(&mut self, ticket: Ticket, timed_out: bool);
    fn has_victims(victims: &Self::Victims) -> bool;
    fn next_victim(&mut self, victims: &mut Self::Victims) -> Option<Self::Victim>;
}

/// Gives up `access`, and then disposes of the victims. They lie in the queue's memory, so it comes
/// back through `reenter` for each further handful.
#[inline]
pub fn leave<Q: Guarded, A: DerefMut<Target = Q>>(
    access: A,
    reenter: impl Fn() -> A,
    victims: &mut Q::Victims,
    dispose: impl FnMut(Q::Victim),
) {
    if !Q::has_victims(victims) {
        return;
    }
    // A handful of large values could overflow the stack.
    if size_of::<Q::Victim>() <= 512 {
        dispose_by::<16, Q, A>(access, reenter, victims, dispose);
    } else {
        dispose_by::<1, Q, A>(access, reenter, victims, dispose);
    }
}

#[inline(never)]
fn dispose_by<const HANDFUL: usize, Q: Guarded, A: DerefMut<Target = Q>>(
    mut access: A,
    reenter: impl Fn() -> A,
    victims: &mut Q::Victims,
    mut dispose: impl FnMut(Q::Victim),
) {
    loop {
        let mut handful = ArrayVec::<Q::Victim, HANDFUL>::new();
        while !handful.is_full()
            && let Some(victim) = access.next_victim(victims)
        {
            handful.push(victim);
        }
        drop(access);
        handful.drain(..).for_each(&mut dispose);
        if !Q::has_victims(victims) {
            return;
        }
        access = reenter();
    }
}

/// When a wait ends, on the monotonic clock. The timeouts 0 and `NEVER` read no clock.
#[derive(Clone, Copy)]
struct Deadline(u64);

impl Deadline {
    fn after(timeout: u64) -> Self {
        match timeout {
            0 | NEVER => Self(timeout),
            _ => Self(clock::monotonic().saturating_add(timeout)),
        }
    }

    fn has_passed(self) -> bool {
        match self.0 {
            0 => true,
            NEVER => false,
            time => clock::monotonic() >= time,
        }
    }
}
