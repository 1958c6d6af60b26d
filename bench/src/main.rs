//! The benchmark. `suites` races the `library` and its `rivals` on `jobs` made by `inputs`.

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

use anyhow::{Context, Result};
use clap::Parser;

use library::Api;
use options::Options;
use runner::Runner;

fn main() -> Result<()> {
    let options = Options::parse();
    isolate::steady_malloc();
    let load = |path: &std::path::PathBuf| {
        // An absolute path, or the loader would search its own folders.
        let api = anyhow::Ok(()).and_then(|()| Ok(Api::load(&path.canonicalize()?)?));
        api.with_context(|| format!("cannot load {}", path.display()))
    };
    let builds = options
        .libraries
        .iter()
        .map(load)
        .collect::<Result<Vec<_>>>()?;
    for &suite in &options.suites {
        suites::run(suite, &mut Runner::new(&options, &builds, suite.name())?)?;
    }
    Ok(())
}
