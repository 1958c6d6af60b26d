//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// Times the sbpq shared library beside its rivals, and prints Markdown.
#[derive(Parser)]
pub struct Options {
    #[arg(required = true)]
    pub suites: Vec<Suite>,
    /// The shared library. Name it again to time other builds beside the first
    #[arg(long = "lib", env = "SBPQ_LIB", value_name = "PATH", required = true)]
    pub libraries: Vec<PathBuf>,
    /// Only the workloads whose names contain one of these
    #[arg(short, long = "workload", value_name = "A,B", value_delimiter = ',')]
    pub workloads: Vec<String>,
    /// Only these sizes
    #[arg(short, long = "size", value_name = "M,N", value_delimiter = ',')]
    pub sizes: Vec<usize>,
    /// Trials in each cell [default: 11, or fewer for large queues]
    #[arg(short, long, value_parser = clap::value_parser!(u16).range(1..))]
    pub repeats: Option<u16>,
    /// Time the library alone, wherever the results file has the rivals' figures
    #[arg(short, long)]
    pub quick: bool,
    /// Only check that all queues agree: one trial, and no timing is shown or kept
    #[arg(long, conflicts_with_all = ["quick", "repeats"])]
    pub check: bool,
    /// Skip larger cells, and shrink the latency suite to this
    #[arg(long, value_name = "N")]
    pub max_size: Option<NonZeroUsize>,
    /// Keeps the latest figures of each cell
    #[arg(
        long,
        env = "SBPQ_RESULTS",
        value_name = "PATH",
        default_value = "bench/results.json"
    )]
    pub results: PathBuf,
    /// A job log in Standard Workload Format, for the held-out suite
    #[arg(long, value_name = "PATH")]
    pub swf: Option<PathBuf>,
    /// Where the chart goes
    #[arg(long, value_name = "PATH", default_value = "docs/chart.svg")]
    pub chart: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// Six workloads at five sizes, against every rival
    Plain,
    /// The same with SBPQ_SIMD=avx2, against whole-job rivals built for x86-64-v3
    Avx2,
    /// The same with SBPQ_SIMD=portable, against absl
    Portable,
    /// Ids, tenants and weights
    Features,
    /// Throughput of a shared queue
    Threads,
    /// From a push to the return of a sleeping consumer
    WakeUp,
    /// sbpq_push_many against reading the array
    Refusal,
    /// Calls that touch many entries
    Bulk,
    /// Create, push 16, pop 16, free
    Lifetime,
    /// Bytes per entry, small queue and tenant, and the two-heap baseline's dead nodes
    Memory,
    /// Percentiles of single calls
    Latency,
    /// From 100,000 to 10 million entries
    Growth,
    /// Other distributions and sizes, which are not for tuning
    HeldOut,
    /// Time nothing; draw the plain suite's figures from the results file
    Chart,
}

impl Suite {
    pub fn name(self) -> String {
        self.to_possible_value()
            .expect("no suite is hidden")
            .get_name()
            .into()
    }
}

impl Options {
    pub fn selects(&self, workload: &str, size: usize) -> bool {
        (self.workloads.is_empty() || self.workloads.iter().any(|part| workload.contains(part)))
            && (self.sizes.is_empty() || self.sizes.contains(&size))
            && self.largest(size) == size
    }

    pub fn largest(&self, wanted: usize) -> usize {
        self.max_size.map_or(wanted, |most| wanted.min(most.get()))
    }
}
