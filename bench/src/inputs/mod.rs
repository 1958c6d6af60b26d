//! Seeded inputs, made in full before any clock starts.

pub mod features;
pub mod held_out;
pub mod plain;
pub mod varied;

use fastrand::Rng;

/// The width of the uniform part of a priority.
pub const SPAN: u64 = 1 << 32;
/// A base from which priorities can drift either way.
pub const MIDDLE: u64 = 1 << 62;
/// The fewest pushes in a timed stretch: too many for a branch predictor to learn.
pub const STRETCH: usize = 1 << 18;

/// Untimed calls that fill and warm a queue, and then the timed ones.
pub struct Plan<S> {
    pub setup: Vec<S>,
    pub timed: S,
    pub calls: usize,
}

pub fn rng() -> Rng {
    Rng::with_seed(0x5B90)
}

/// Endless priorities: a uniform part on a base that moves by `step` each time.
pub fn drifting(mut base: u64, step: i64) -> impl FnMut() -> u64 {
    let mut rng = rng();
    move || {
        base = base.strict_add_signed(step);
        base + rng.u64(..SPAN)
    }
}

pub fn uniform() -> impl FnMut() -> u64 {
    drifting(0, 0)
}

/// Priorities that worsen slowly enough for a queue of this size to admit some and refuse some.
pub fn rising(size: usize) -> impl FnMut() -> u64 {
    drifting(MIDDLE, (SPAN / (4 * size as u64)) as i64)
}

/// Priorities that improve so fast that most evict an entry from a full queue of this size.
pub fn falling(size: usize) -> impl FnMut() -> u64 {
    drifting(MIDDLE, -((SPAN / size as u64) as i64))
}

/// A whole number in `low..high` that is about as likely as its reciprocal is large.
pub fn zipf(rng: &mut Rng, low: f64, high: f64) -> u32 {
    (low * (high / low).powf(rng.f64())) as u32
}

pub fn draw<T>(count: usize, next: impl FnMut() -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(count);
    values.extend(std::iter::repeat_with(next).take(count));
    values
}

/// The pushes of a timed stretch in a steady state: one turnover of the queue, within limits.
pub fn stretch(size: usize) -> usize {
    size.clamp(STRETCH, 1 << 20)
}

/// The pushes that bring a full queue to its steady state.
pub fn warm_up(size: usize) -> usize {
    size.clamp(STRETCH / 8, 1 << 20)
}
