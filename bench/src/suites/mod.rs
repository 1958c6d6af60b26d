//! One module for each group of tables: its cells, its rivals and its targets.

mod bulk;
mod features;
mod growth;
mod held_out;
mod latency;
mod memory;
mod plain;
mod threads;

use anyhow::Result;

use crate::options::Suite;
use crate::runner::Runner;
use crate::{chart, results};

pub fn run(suite: Suite, runner: &mut Runner) -> Result<()> {
    match suite {
        Suite::Plain => plain::native(runner),
        Suite::Avx2 => plain::avx2(runner),
        Suite::Portable => plain::portable(runner),
        Suite::Features => features::run(runner),
        Suite::Threads => threads::throughput(runner),
        Suite::WakeUp => threads::wake_up(runner),
        Suite::Refusal => bulk::refusal(runner),
        Suite::Bulk => bulk::run(runner),
        Suite::Lifetime => plain::lifetime(runner),
        Suite::Memory => memory::run(runner),
        Suite::Latency => latency::run(runner),
        Suite::Growth => growth::run(runner),
        Suite::HeldOut => held_out::run(runner),
        Suite::Chart => chart::draw(
            &results::load(&runner.options.results)?,
            &runner.options.chart,
        ),
    }
}
