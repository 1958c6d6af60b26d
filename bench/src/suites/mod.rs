//! One module for each group of tables: its cells, its rivals and its targets.

mod bulk;
mod features;
mod growth;
mod latency;
mod memory;
mod plain;
mod threads;
mod varied;

use anyhow::Result;

use crate::options::Suite;
use crate::runner::Runner;
use crate::{chart, results};

pub fn run(suite: Suite, runner: &mut Runner) -> Result<()> {
    match suite {
        Suite::Plain => plain::thirty_cells(runner),
        Suite::Between => plain::between(runner),
        Suite::Ordered => varied::ordered(runner),
        Suite::Varied => varied::run(runner),
        Suite::HeldOut => varied::held_out(runner),
        Suite::Ids => features::ids(runner),
        Suite::Timeouts => features::timeouts(runner),
        Suite::Tenants => features::tenants(runner),
        Suite::Heavy => features::heavy(runner),
        Suite::NewQueue => plain::new_queue(runner),
        Suite::Threads => threads::throughput(runner),
        Suite::WakeUp => threads::wake_up(runner),
        Suite::Refusal => bulk::refusal(runner),
        Suite::Bulk => bulk::run(runner),
        Suite::Lifetime => plain::lifetime(runner),
        Suite::Memory => memory::run(runner),
        Suite::Latency => latency::run(runner),
        Suite::Growth => growth::run(runner),
        Suite::Chart => chart::draw(
            &results::load(&runner.options.results)?,
            &runner.options.chart,
        ),
    }
}
