//! The benchmark. `suites` races the `library` and its `rivals` on `jobs` made by `inputs`.

mod chart;
mod inputs;
mod isolate;
mod jobs;
mod library;
mod options;
mod page;
mod race;
mod record;
mod report;
mod results;
mod rivals;
mod runner;
mod suites;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use library::Api;
use options::{Level, Options, name_of};
use runner::Runner;

fn load(path: &Path, level: Option<Level>) -> Result<&'static Api> {
    // Given a bare name, the loader would search its own folders.
    let api = Api::load(&std::path::absolute(path)?)
        .with_context(|| format!("cannot load {}", path.display()))?;
    if let Some(level) = level.map(name_of) {
        ensure!(api.vector_level() == level, "this CPU lacks {level}");
    }
    Ok(api)
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let (Some(title), Some(path)) = (&options.import, &options.record) {
        let body = std::io::read_to_string(std::io::stdin())?;
        ensure!(!body.trim().is_empty(), "there is nothing to record");
        return record::replace_section(path, &format!("## {title}\n\n{body}"));
    }

    ensure!(
        options.level != Some(Level::Avx2) || rivals::CPU == "x86-64-v3",
        "--level avx2 needs rivals built for x86-64-v3: use bench/run.sh"
    );
    // SAFETY: there is one thread.
    unsafe { std::env::set_var("SBPQ_SIMD", options.level.map_or(String::new(), name_of)) };
    isolate::steady_malloc();
    let load = |path: &std::path::PathBuf| load(path, options.level);
    let builds: Vec<_> = options.libraries.iter().map(load).collect::<Result<_>>()?;
    let baseline = options.baseline.as_ref().map(load).transpose()?;

    for &suite in &options.suites {
        let start = Instant::now();
        let mut runner = Runner::new(&options, &builds, baseline, suite)?;
        suites::run(suite, &mut runner)?;
        runner.finish()?;
        eprintln!("{} took {:.1?}", suite.key(options.level), start.elapsed());
    }
    Ok(())
}
