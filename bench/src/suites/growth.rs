//! Whether the cost of a call grows faster than the logarithm of the size.

use anyhow::Result;

use super::plain::grid;
use crate::inputs::plain::{EVICT, FILL_DRAIN, HOLD};
use crate::page::grouped;
use crate::results::{Cell, Figure};
use crate::rivals::BRIE;
use crate::runner::Runner;

pub fn run(runner: &mut Runner) -> Result<()> {
    let sizes = [100_000, 1_000_000, 10_000_000];
    grid(runner, &[FILL_DRAIN, HOLD, EVICT], &sizes, |rival, _| {
        rival.name == BRIE
    })?;
    runner.report(
        "Growth",
        "ns per call. Time grows with cache misses as well as with work.",
        &[],
    );
    for workload in runner
        .cells
        .chunk_by(|one, next| one.workload == next.workload)
    {
        let [small, .., large] = workload else {
            continue;
        };
        let limit = (large.size as f64).log(small.size as f64);
        let growth = |figure: fn(&Cell) -> Option<&Figure>| {
            let time = |cell| figure(cell).map_or(f64::NAN, |figure| figure.nanoseconds);
            time(large) / time(small)
        };
        let (library, rival) = (
            growth(|cell| cell.figures.first()),
            growth(|cell| cell.rivals().next()),
        );
        runner.page.verdict(
            &format!(
                "{}, from {} to {}",
                small.workload,
                grouped(small.size),
                grouped(large.size)
            ),
            &format!("{library:.2}x, and {rival:.2}x for {BRIE}"),
            &format!("at most {limit:.2}x, as log C"),
            Some(library <= limit),
        );
    }
    Ok(())
}
