//! Inputs that are timed only for a release, to show whether speed carries over. Do not tune to them.

use super::plain::{fill_drain, steady};
use super::varied::{CLUSTERS, FLOAT_BITS, bursts};
use super::{Plan, rng, zipf};
use crate::jobs::plain::{Script, Shape};

const SIZES: &[usize] = &[30, 300, 3000, 100_000];

type Workload = (
    &'static str,
    &'static [usize],
    fn(size: usize) -> Plan<Script>,
);

pub const WORKLOADS: [Workload; 6] = [
    ("Zipf, bursts", SIZES, |size| bursts(size, ranks())),
    ("float bits, bursts", SIZES, |size| {
        bursts(size, FLOAT_BITS.1())
    }),
    ("exponential, hold", SIZES, |size| {
        steady(Shape::Hold, size, exponential())
    }),
    ("bimodal, hold", SIZES, |size| {
        steady(Shape::Hold, size, bimodal())
    }),
    ("clusters, fill-drain", &[100], |size| {
        fill_drain(size, CLUSTERS.1())
    }),
    ("clusters, bursts", &[100], |size| {
        bursts(size, CLUSTERS.1())
    }),
];

/// Ranks up to a million, the best of which tie often.
fn ranks() -> impl FnMut() -> u64 {
    let mut rng = rng();
    move || zipf(&mut rng, 1.0, 1e6).into()
}

/// The delays of a Poisson process.
fn exponential() -> impl FnMut() -> u64 {
    let mut rng = rng();
    move || (-1e9 * (1.0 - rng.f64()).ln()) as u64
}

/// Nine delays in ten are a thousandth as long as the rest.
fn bimodal() -> impl FnMut() -> u64 {
    let mut rng = rng();
    move || {
        let longest = if rng.u8(..10) == 0 {
            1_000_000_000
        } else {
            1_000_000
        };
        rng.u64(..longest)
    }
}
