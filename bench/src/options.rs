//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// Times the sbpq shared library beside its rivals, and prints Markdown.
#[derive(Parser)]
pub struct Options {
    #[arg(required_unless_present = "import")]
    pub suites: Vec<Suite>,
    /// The shared library. Name it again to time other builds beside the first
    #[arg(
        long = "lib",
        env = "SBPQ_LIB",
        value_name = "PATH",
        required_unless_present = "import"
    )]
    pub libraries: Vec<PathBuf>,
    /// The shared library of version 0.1, for the targets that are relative to it
    #[arg(long, env = "SBPQ_BASELINE", value_name = "PATH")]
    pub baseline: Option<PathBuf>,
    /// The shared object that rust_api/ builds, for the rust-api suite
    #[arg(long, env = "SBPQ_RUST_API", value_name = "PATH")]
    pub rust_api: Option<PathBuf>,
    /// Holds the library to these vector instructions [default: the best that the CPU has]
    #[arg(long)]
    pub level: Option<Level>,
    /// Only the workloads whose names contain one of these
    #[arg(short, long = "workload", value_name = "A,B", value_delimiter = ',')]
    pub workloads: Vec<String>,
    /// Only these sizes
    #[arg(short, long = "size", value_name = "M,N", value_delimiter = ',')]
    pub sizes: Vec<usize>,
    /// Trials in each cell [default: up to 9, fewer where they take long]
    #[arg(short, long, value_parser = clap::value_parser!(u16).range(1..))]
    pub repeats: Option<u16>,
    /// Time the library alone, wherever the results file has the rivals' figures
    #[arg(short, long)]
    pub quick: bool,
    /// Only check that all queues agree: one trial, and no timing is shown or kept
    #[arg(long, conflicts_with_all = ["quick", "repeats"])]
    pub check: bool,
    /// Skip larger cells, and shrink the suites that have one size to this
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
    /// A Markdown file in which each suite that runs whole replaces its section
    #[arg(long, env = "SBPQ_RECORD", value_name = "PATH")]
    pub record: Option<PathBuf>,
    /// Time nothing; record the Markdown on standard input as the section with this title
    #[arg(long, value_name = "TITLE", requires = "record")]
    pub import: Option<String>,
    /// A job log in Standard Workload Format, for the varied suite
    #[arg(long, value_name = "PATH")]
    pub swf: Option<PathBuf>,
    /// Where the chart goes
    #[arg(
        long,
        env = "SBPQ_CHART",
        value_name = "PATH",
        default_value = "docs/chart.svg"
    )]
    pub chart: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// Six workloads at five sizes, against every rival
    Plain,
    /// The same workloads at 64, 100 and 1,000 entries
    Between,
    /// Sorted, reversed and all-equal priorities
    Ordered,
    /// Other distributions and sizes
    Varied,
    /// Inputs that are timed only for a release, and never tuned to
    HeldOut,
    /// Timers and Dijkstra's search
    Ids,
    /// Timers with one fixed timeout that are mostly pushed back
    Timeouts,
    /// Quotas and weights
    Tenants,
    /// A heavy push refused beside a million light entries
    Heavy,
    /// Filling a new queue, page faults included
    NewQueue,
    /// Entries that expire on a manual clock
    Expiry,
    /// Insert or improve by key
    Keys,
    /// Fair pops and fair evictions
    Fair,
    /// The lowest floats of a batch, against Faiss's heap and nth_element
    TopK,
    /// Batches that are nearly all refused, against reading the array
    Refusal,
    /// Calls that touch many entries
    Bulk,
    /// Create, push 16, pop 16, free
    Lifetime,
    /// sbpq::Queue beside the C calls and BinaryHeap
    RustApi,
    /// Throughput of a shared queue
    Threads,
    /// From a push to the return of a sleeping consumer
    WakeUp,
    /// How late a consumer that waits for a timer returns
    Due,
    /// The cost of an entry with 1, 100 and 1,000 threads waiting to push
    Waiters,
    /// Ping-pong between two threads on one core
    OneCore,
    /// A single push beside a thread that loops over batches
    BesideBatch,
    /// Bytes per entry, small queue and tenant, and the two heaps' dead nodes
    Memory,
    /// Percentiles of single calls
    Latency,
    /// From 100,000 to 10 million entries
    Growth,
    /// Time nothing; draw the plain suite's figures from the results file
    Chart,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Level {
    /// Against rivals built for x86-64-v3
    Avx2,
    Portable,
}

/// The word for a suite or a level on the command line.
pub fn name_of(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("none is hidden");
    value.get_name().into()
}

impl Suite {
    /// Names the suite's figures at one level.
    pub fn key(self, level: Option<Level>) -> String {
        match level {
            Some(level) => format!("{}@{}", name_of(self), name_of(level)),
            None => name_of(self),
        }
    }
}

impl Options {
    pub fn selects(&self, workload: &str, size: usize) -> bool {
        (self.workloads.is_empty() || self.workloads.iter().any(|part| workload.contains(part)))
            && (self.sizes.is_empty() || self.sizes.contains(&size))
            && self.largest(size) == size
    }

    /// Those of a workload's sizes that are to run.
    pub fn sizes_of(&self, workload: &str, sizes: &[usize]) -> Vec<usize> {
        let sizes = sizes.iter().copied();
        sizes.filter(|&size| self.selects(workload, size)).collect()
    }

    pub fn largest(&self, wanted: usize) -> usize {
        self.max_size.map_or(wanted, |most| wanted.min(most.get()))
    }

    /// Whether suites run in full and by the stated method, so that their figures may be recorded.
    pub fn is_whole(&self) -> bool {
        self.workloads.is_empty()
            && self.sizes.is_empty()
            && self.max_size.is_none()
            && self.repeats.is_none()
            && self.libraries.len() == 1
            && !self.quick
            && !self.check
    }
}
