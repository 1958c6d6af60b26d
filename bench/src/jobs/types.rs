//! What all jobs hand to a queue, and get back.

use std::marker::PhantomData;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Item {
    pub priority: u64,
    pub payload: u64,
}

impl From<(u64, u64)> for Item {
    #[inline(always)]
    fn from((priority, payload): (u64, u64)) -> Self {
        Self { priority, payload }
    }
}

/// An order-sensitive digest of what left a queue. An unstable queue differs in `payloads` alone.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checksum {
    pub priorities: u64,
    pub payloads: u64,
    /// The sum of what the pushes answered.
    pub outcomes: u64,
}

impl Checksum {
    const MULTIPLIER: u64 = 1_000_003;

    #[inline(always)]
    pub fn add(&mut self, item: Item) {
        let mix = |sum: u64, word| sum.wrapping_mul(Self::MULTIPLIER).wrapping_add(word);
        self.priorities = mix(self.priorities, item.priority);
        self.payloads = mix(self.payloads, item.payload);
    }

    /// Folds in the digest of a later stretch of calls.
    pub fn then(mut self, later: Self) -> Self {
        self.add((later.priorities, later.payloads).into());
        self.outcomes += later.outcomes;
        self
    }
}

/// A slice that can cross to C++ or to another shared object.
#[repr(C)]
pub struct Span<'a, T>(*const T, usize, PhantomData<&'a T>);

impl<'a, T> Span<'a, T> {
    pub fn of(slice: &'a [T]) -> Self {
        Self(slice.as_ptr(), slice.len(), PhantomData)
    }

    pub fn get(&self) -> &'a [T] {
        // SAFETY: these are the parts of a slice that is still borrowed.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}
