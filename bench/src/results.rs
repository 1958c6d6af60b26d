//! Measured figures, and the JSON file that keeps the latest of each cell.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::jobs::Checksum;

pub const BASELINE: &str = "sbpq 0.1";

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub enum Role {
    Library,
    /// The library's version 0.1.
    Baseline,
    WholeJob,
    /// Stable, but serves one end only.
    Specialist,
    /// A specialist that breaks ties at will.
    Unstable,
}

impl Role {
    pub fn is_rival(self) -> bool {
        !matches!(self, Self::Library | Self::Baseline)
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Figure {
    pub name: String,
    pub role: Role,
    pub nanoseconds: f64,
    #[serde(with = "SavedChecksum")]
    pub checksum: Checksum,
}

/// Stands here so that `rust_api/` can share `jobs` without serde.
#[derive(Deserialize, Serialize)]
#[serde(remote = "Checksum")]
struct SavedChecksum {
    priorities: u64,
    payloads: u64,
    outcomes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Against {
    WholeJob,
    All,
    Baseline,
    Named(&'static str),
}

impl Against {
    pub fn label(self) -> &'static str {
        match self {
            Self::WholeJob => "the best whole-job rival",
            Self::All => "the best of all rivals",
            Self::Baseline => BASELINE,
            Self::Named(name) => name,
        }
    }

    pub fn heading(self) -> String {
        match self {
            Self::WholeJob => "Ratio".into(),
            Self::All => "Ratio, all".into(),
            _ => format!("Ratio, {}", self.label()),
        }
    }
}

/// One workload at one size. The first figure is the library's.
#[derive(Clone, Deserialize, Serialize)]
pub struct Cell {
    pub suite: String,
    pub workload: String,
    pub size: usize,
    pub figures: Vec<Figure>,
}

impl Cell {
    pub fn rivals(&self) -> impl Iterator<Item = &Figure> {
        self.figures.iter().filter(|figure| figure.role.is_rival())
    }

    pub fn fastest(&self, among: impl Fn(&Figure) -> bool) -> Option<f64> {
        self.figures
            .iter()
            .filter(|figure| among(figure))
            .map(|figure| figure.nanoseconds)
            .reduce(f64::min)
    }

    /// The library's nanoseconds.
    pub fn time(&self) -> f64 {
        self.figures[0].nanoseconds
    }

    /// How many times faster the library is than the best of these rivals, if any ran.
    pub fn ratio(&self, against: Against) -> Option<f64> {
        let best = self.fastest(|figure| match against {
            Against::WholeJob => figure.role == Role::WholeJob,
            Against::All => figure.role.is_rival(),
            Against::Baseline => figure.role == Role::Baseline,
            Against::Named(name) => figure.name == name,
        });
        Some(best? / self.time())
    }

    pub fn is(&self, suite: &str, workload: &str, size: usize) -> bool {
        self.suite == suite && self.workload == workload && self.size == size
    }
}

pub fn load(path: &Path) -> Result<Vec<Cell>> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn save(path: &Path, cells: &[Cell]) -> Result<()> {
    std::fs::write(path, serde_json::to_vec(cells)?)
        .with_context(|| format!("cannot write {}", path.display()))
}
