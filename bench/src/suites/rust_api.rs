//! `sbpq::Queue<u64>` beside the C calls and `BinaryHeap`. It plays from the shared object that
//! `rust_api/` builds, so that a change to the library does not rebuild this program.

use std::ffi::c_void;

use anyhow::{Context, Result};

use super::plain::{contestant, trial};
use crate::inputs::plain::{SIZES, WORKLOADS};
use crate::jobs::Checksum;
use crate::jobs::plain::{Player, View};
use crate::library::Sbpq;
use crate::race::Contestant;
use crate::report::Target;
use crate::results::{Against, Role};
use crate::rivals::{BINARY_HEAP, PLAIN};
use crate::runner::Runner;

const C_CALLS: &str = "the C calls";

type New = extern "C" fn(capacity: usize) -> *mut c_void;
type Play = unsafe extern "C" fn(*mut c_void, &View) -> Checksum;

pub fn run(runner: &mut Runner) -> Result<()> {
    let path = runner
        .options
        .rust_api
        .as_ref()
        .context("the rust-api suite needs --rust-api")?;
    // SAFETY: the user named the build of `rust_api/`, whose functions have these signatures.
    let (new, play, _library) = unsafe {
        let library = libloading::Library::new(std::path::absolute(path)?)?;
        (
            *library.get::<New>("player_new")?,
            *library.get::<Play>("player_play")?,
            library,
        )
    };
    let api = runner.builds[0];
    for workload in WORKLOADS {
        for size in runner.options.sizes_of(workload.name, &SIZES[..4]) {
            let plan = &(workload.plan)(size);
            let mut rivals = vec![Contestant::new(C_CALLS, Role::WholeJob, || {
                let mut queue = Sbpq::new(api, size);
                trial(|script| queue.play(script), plan)
            })];
            let heap = PLAIN
                .iter()
                .find(|rival| rival.name == BINARY_HEAP && rival.serves(workload.ends, size));
            rivals.extend(heap.map(|heap| contestant(heap, size, plan)));
            let rust = |_| {
                let queue = new(size);
                // SAFETY: the queue is live until the trial's process ends.
                trial(|script| unsafe { play(queue, &script.view()) }, plan)
            };
            runner.cell((workload.name, size), rust, rivals)?;
        }
    }
    let method = "ns per call. Here sbpq is a `Queue<u64>`, built for any x86-64 as a dependent crate would be. \
                  The binary heap is `BinaryHeap`, made stable, and it cannot do overload.";
    runner.report(
        "The Rust API",
        method,
        &[Target::against(Against::Named(C_CALLS)).mean(1.0).each(1.0)],
    );
    runner.judge(
        "One end",
        |cell| cell.figures.iter().any(|figure| figure.name == BINARY_HEAP),
        Target::against(Against::Named(BINARY_HEAP)),
    );
    Ok(())
}
