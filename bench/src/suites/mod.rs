//! One module for each group of tables: its cells, its rivals and its targets.

mod batches;
mod bulk;
mod features;
mod growth;
mod latency;
mod memory;
mod plain;
mod rust_api;
mod threads;
mod varied;
mod waiting;

use anyhow::{Result, ensure};

use crate::options::Suite;
use crate::runner::Runner;
use crate::{chart, results};

pub fn run(suite: Suite, runner: &mut Runner) -> Result<()> {
    let needs_0_2 = [
        Suite::Expiry,
        Suite::Keys,
        Suite::Fair,
        Suite::TopK,
        Suite::Due,
    ]
    .contains(&suite);
    ensure!(
        !needs_0_2 || runner.builds.iter().all(|api| !api.is_0_1()),
        "sbpq 0.1 cannot run the {} suite",
        suite.key(None)
    );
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
        Suite::Expiry => features::expiry(runner),
        Suite::Keys => features::keys(runner),
        Suite::Fair => features::fair(runner),
        Suite::TopK => batches::top_k(runner),
        Suite::RustApi => rust_api::run(runner),
        Suite::Due => waiting::due(runner),
        Suite::Waiters => waiting::waiters(runner),
        Suite::OneCore => waiting::one_core(runner),
        Suite::BesideBatch => waiting::beside_a_batch(runner),
        Suite::Threads => threads::throughput(runner),
        Suite::WakeUp => threads::wake_up(runner),
        Suite::Refusal => batches::refusal(runner),
        Suite::Bulk => bulk::run(runner),
        Suite::Lifetime => plain::lifetime(runner),
        Suite::Memory => memory::run(runner),
        Suite::Latency => latency::run(runner),
        Suite::Growth => growth::run(runner),
        Suite::Chart if !runner.options.is_whole() => Ok(()),
        Suite::Chart => chart::draw(
            &results::load(&runner.options.results)?,
            &runner.options.chart,
        ),
    }
}
