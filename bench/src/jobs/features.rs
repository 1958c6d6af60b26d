//! Jobs with ids, tenants, weights, lifetimes or keys, replayed from a list of calls.
//! `cpp/features.cpp` has the same loops.

use super::{Checksum, Item};

#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Push,
    Pop,
    Cancel,
    Move,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Call {
    pub priority: u64,
    /// The slot that keeps the entry's id, or else its tag.
    pub operand: u32,
    pub verb: Verb,
}

#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Ids,
    QuotaRefuses,
    QuotaEvicts,
    Weights,
    /// The tag is a lifetime, on a manual clock that moves by one before each pop.
    Expiry,
    /// The tag stands for a key, whose entry is replaced by a better one.
    Keys,
    /// Fair pops and fair evictions. The tag is a tenant.
    Fair,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Limits {
    pub feature: Feature,
    /// The number of id slots, or the capacity that tenants share.
    pub size: usize,
    /// The quota, the maximum weight, or the number of tenants that take turns.
    pub limit: u64,
}

/// How a push ended, in the library's numbers.
pub mod outcome {
    pub const ADMITTED: u64 = 0;
    pub const FULL: u64 = 1;
    pub const OVER_QUOTA: u64 = 3;
    pub const DUPLICATE: u64 = 7;
}

/// Spreads tags over 64 bits, as the hashes of names would be.
#[inline(always)]
pub fn key_of(tag: u64) -> u64 {
    tag.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}

/// A queue whose entries can be cancelled and moved.
pub trait Addressable {
    type Id: Copy + Default;
    fn push(&mut self, priority: u64, payload: u64) -> Self::Id;
    fn pop(&mut self) -> Option<Item>;
    /// Hands the payload back.
    fn cancel(&mut self, id: Self::Id) -> u64;
    fn reprioritize(&mut self, id: &mut Self::Id, priority: u64);
}

/// A queue that admits by a tag, whose meaning the [`Feature`] gives.
pub trait Admission {
    /// One of [`outcome`].
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64;
    fn pop(&mut self) -> Option<Item>;
}

pub trait Replayer {
    fn replay(&mut self, calls: &[Call]) -> Checksum;
}

pub struct ById<Q: Addressable> {
    queue: Q,
    ids: Vec<Q::Id>,
}

impl<Q: Addressable> ById<Q> {
    pub fn new(queue: Q, slots: usize) -> Self {
        Self {
            queue,
            ids: vec![Q::Id::default(); slots],
        }
    }
}

impl<Q: Addressable> Replayer for ById<Q> {
    fn replay(&mut self, calls: &[Call]) -> Checksum {
        let (queue, ids) = (&mut self.queue, self.ids.as_mut_slice());
        let mut sum = Checksum::default();
        for &Call {
            priority,
            operand,
            verb,
        } in calls
        {
            let id = &mut ids[operand as usize];
            match verb {
                Verb::Push => *id = queue.push(priority, operand.into()),
                Verb::Move => queue.reprioritize(id, priority),
                Verb::Cancel => sum.add((0, queue.cancel(*id)).into()),
                Verb::Pop => sum.add(queue.pop().unwrap_or_default()),
            }
        }
        sum
    }
}

impl<Q: Admission> Replayer for Q {
    fn replay(&mut self, calls: &[Call]) -> Checksum {
        let mut sum = Checksum::default();
        for (index, call) in calls.iter().enumerate() {
            if call.verb == Verb::Push {
                sum.outcomes += self.offer(call.priority, index as u64, call.operand.into());
            } else if let Some(item) = self.pop() {
                sum.add(item);
            }
        }
        sum
    }
}
