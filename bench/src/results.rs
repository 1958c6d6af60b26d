//! Measured figures, and the JSON file that keeps the latest of each cell.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::jobs::Checksum;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub enum Role {
    Library,
    WholeJob,
    /// Stable, but serves one end only.
    Specialist,
    /// A specialist that breaks ties at will.
    Unstable,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Figure {
    pub name: String,
    pub role: Role,
    pub nanoseconds: f64,
    pub checksum: Checksum,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Against {
    WholeJob,
    All,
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
        self.figures
            .iter()
            .filter(|figure| figure.role != Role::Library)
    }

    pub fn fastest(&self, among: impl Fn(&Figure) -> bool) -> Option<f64> {
        self.figures
            .iter()
            .filter(|figure| among(figure))
            .map(|figure| figure.nanoseconds)
            .reduce(f64::min)
    }

    /// How many times faster the library is than the best of these rivals.
    pub fn ratio(&self, against: Against) -> f64 {
        let best = self.fastest(|figure| match against {
            Against::WholeJob => figure.role == Role::WholeJob,
            Against::All => figure.role != Role::Library,
        });
        best.expect("every cell has a whole-job rival") / self.figures[0].nanoseconds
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
