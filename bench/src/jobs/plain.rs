//! The plain job: push and pop on a bounded queue. `cpp/plain.cpp` has the same loops.

use super::{Checksum, Item, Span};

pub trait Queue: Sized {
    /// A new, empty queue of the same capacity.
    fn another(&self) -> Self;
    /// Whether the entry was admitted.
    fn push(&mut self, priority: u64, payload: u64) -> bool;
    fn pop(&mut self) -> Option<Item>;

    fn push_many(&mut self, priorities: &[u64], payloads: &[u64]) {
        for (&priority, &payload) in priorities.iter().zip(payloads) {
            self.push(priority, payload);
        }
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    /// Each burst's pushes, then its pops.
    #[default]
    Bursts,
    /// Pop, then push the popped priority plus the script's.
    Hold,
    Pushes,
    /// Two pushes, one pop.
    Overload,
    /// Push a batch in one call, then pop everything.
    Batches,
    /// `Bursts`, each on a queue made and freed for it.
    Lifetimes,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Burst {
    pub pushes: usize,
    pub pops: usize,
}

/// Calls made ready beforehand. A payload is the index of its priority in the script or batch.
#[derive(Default)]
pub struct Script {
    pub shape: Shape,
    pub priorities: Vec<u64>,
    pub bursts: Vec<Burst>,
    /// As long as one batch, and shared by all of them.
    pub batch_payloads: Vec<u64>,
}

/// A script in a layout that C++ and other shared objects can read.
#[repr(C)]
pub struct View<'a> {
    shape: Shape,
    priorities: Span<'a, u64>,
    bursts: Span<'a, Burst>,
    batch_payloads: Span<'a, u64>,
}

impl Script {
    pub fn view(&self) -> View<'_> {
        View {
            shape: self.shape,
            priorities: Span::of(&self.priorities),
            bursts: Span::of(&self.bursts),
            batch_payloads: Span::of(&self.batch_payloads),
        }
    }
}

impl View<'_> {
    pub fn play_on(&self, queue: &mut impl Queue) -> Checksum {
        let priorities = self.priorities.get();
        match self.shape {
            Shape::Bursts => bursts(queue, priorities, self.bursts.get()),
            Shape::Hold => hold(queue, priorities),
            Shape::Pushes => pushes(queue, priorities),
            Shape::Overload => overload(queue, priorities),
            Shape::Batches => batches(queue, priorities, self.batch_payloads.get()),
            Shape::Lifetimes => lifetimes(queue, priorities, self.bursts.get()),
        }
    }
}

/// A queue behind one virtual call for a whole script, inside which its own calls are inlined.
pub trait Player {
    fn play(&mut self, script: &Script) -> Checksum;
    fn push_one(&mut self, priority: u64, payload: u64) -> bool;
    fn pop_one(&mut self) -> Option<Item>;
}

impl<Q: Queue> Player for Q {
    fn play(&mut self, script: &Script) -> Checksum {
        script.view().play_on(self)
    }

    fn push_one(&mut self, priority: u64, payload: u64) -> bool {
        self.push(priority, payload)
    }

    fn pop_one(&mut self) -> Option<Item> {
        self.pop()
    }
}

#[inline(always)]
fn push_each(queue: &mut impl Queue, sum: &mut Checksum, priorities: &[u64], first: usize) {
    for (index, &priority) in priorities.iter().enumerate() {
        sum.outcomes += u64::from(queue.push(priority, (first + index) as u64));
    }
}

#[inline(always)]
fn pop_into(queue: &mut impl Queue, sum: &mut Checksum, most: usize) {
    for _ in 0..most {
        let Some(item) = queue.pop() else { break };
        sum.add(item);
    }
}

// Each loop is a function of its own, so that it gets all the registers and shows in a profile.

#[inline(never)]
fn bursts(queue: &mut impl Queue, priorities: &[u64], bursts: &[Burst]) -> Checksum {
    let (mut sum, mut next) = (Checksum::default(), 0);
    for burst in bursts {
        push_each(queue, &mut sum, &priorities[next..][..burst.pushes], next);
        pop_into(queue, &mut sum, burst.pops);
        next += burst.pushes;
    }
    sum
}

#[inline(never)]
fn hold(queue: &mut impl Queue, increments: &[u64]) -> Checksum {
    let mut sum = Checksum::default();
    for (index, increment) in increments.iter().enumerate() {
        let Some(item) = queue.pop() else { break };
        sum.add(item);
        sum.outcomes += u64::from(queue.push(item.priority + increment, index as u64));
    }
    sum
}

#[inline(never)]
fn pushes(queue: &mut impl Queue, priorities: &[u64]) -> Checksum {
    let mut sum = Checksum::default();
    push_each(queue, &mut sum, priorities, 0);
    sum
}

#[inline(never)]
fn overload(queue: &mut impl Queue, priorities: &[u64]) -> Checksum {
    let mut sum = Checksum::default();
    for (index, &[first, second]) in priorities.as_chunks().0.iter().enumerate() {
        sum.outcomes += u64::from(queue.push(first, 2 * index as u64));
        sum.outcomes += u64::from(queue.push(second, 2 * index as u64 + 1));
        pop_into(queue, &mut sum, 1);
    }
    sum
}

#[inline(never)]
fn batches(queue: &mut impl Queue, priorities: &[u64], payloads: &[u64]) -> Checksum {
    let mut sum = Checksum::default();
    for batch in priorities.chunks_exact(payloads.len()) {
        queue.push_many(batch, payloads);
        pop_into(queue, &mut sum, usize::MAX);
    }
    sum
}

#[inline(never)]
fn lifetimes(model: &impl Queue, priorities: &[u64], bursts: &[Burst]) -> Checksum {
    let (mut sum, mut next) = (Checksum::default(), 0);
    for burst in bursts {
        let mut queue = model.another();
        push_each(
            &mut queue,
            &mut sum,
            &priorities[next..][..burst.pushes],
            next,
        );
        pop_into(&mut queue, &mut sum, burst.pops);
        next += burst.pushes;
    }
    sum
}
