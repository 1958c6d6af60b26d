//! The benchmark. `suites` races the `library` and its `rivals` on `jobs` made by `inputs`.

mod chart;
mod inputs;
mod isolate;
mod jobs;
mod library;
mod options;
mod race;
mod report;
mod results;
mod rivals;
mod runner;
mod suites;

use std::path::Path;

use anyhow::{Context, Result};
use clap::Parser;

use library::Api;
use options::Options;
use runner::Runner;

fn load(path: &Path) -> Result<&'static Api> {
    // Given a bare name, the loader would search its own folders.
    Api::load(&std::path::absolute(path)?)
        .with_context(|| format!("cannot load {}", path.display()))
}

fn main() -> Result<()> {
    let options = Options::parse();
    isolate::steady_malloc();
    let builds = options
        .libraries
        .iter()
        .map(|path| load(path))
        .collect::<Result<Vec<_>>>()?;
    for &suite in &options.suites {
        suites::run(suite, &mut Runner::new(&options, &builds, suite.name())?)?;
    }
    Ok(())
}
