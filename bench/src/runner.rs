//! Runs the cells that a suite offers, as the options say, and keeps their figures.

use anyhow::{Context, Result};

use crate::library::Api;
use crate::options::Options;
use crate::race::{Contestant, Statistic, Trial, check_agreement, race};
use crate::report::{Target, print_cells};
use crate::results::{self, Cell, Role};

pub struct Runner<'a> {
    pub options: &'a Options,
    pub builds: &'a [&'static Api],
    pub statistic: Statistic,
    suite: String,
    saved: Vec<Cell>,
    cells: Vec<Cell>,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options, builds: &'a [&'static Api], suite: String) -> Result<Self> {
        let saved = if options.results.exists() {
            results::load(&options.results)?
        } else {
            Vec::new()
        };
        Ok(Self {
            options,
            builds,
            statistic: Statistic::Fastest,
            suite,
            saved,
            cells: Vec::new(),
        })
    }

    /// Races `library`, on each build, against the rivals.
    pub fn cell(
        &mut self,
        (workload, size): (&str, usize),
        library: impl Fn(&'static Api) -> Trial,
        rivals: Vec<Contestant>,
    ) -> Result<()> {
        let library = &library;
        let mut contestants = Vec::new();
        for (index, &api) in self.builds.iter().enumerate() {
            let name = if index == 0 {
                "sbpq".into()
            } else {
                format!("build {}", index + 1)
            };
            contestants.push(Contestant::new(&name, Role::Library, move || library(api)));
        }
        let earlier = self
            .saved
            .iter()
            .position(|cell| cell.is(&self.suite, workload, size));
        let reused = earlier
            .filter(|_| self.options.quick)
            .map(|index| &self.saved[index]);
        if reused.is_none() {
            contestants.extend(rivals);
        }

        let place = || format!("{}: {workload} at {size}", self.suite);
        let mut figures =
            race(&contestants, self.repeats(size), self.statistic).with_context(place)?;
        figures.extend(reused.into_iter().flat_map(Cell::rivals).cloned());
        check_agreement(&figures).with_context(place)?;

        let cell = Cell {
            suite: self.suite.clone(),
            workload: workload.into(),
            size,
            figures,
        };
        if !self.options.check {
            match earlier {
                Some(index) => self.saved[index] = cell.clone(),
                None => self.saved.push(cell.clone()),
            }
            results::save(&self.options.results, &self.saved)?;
        }
        self.cells.push(cell);
        Ok(())
    }

    fn repeats(&self, size: usize) -> usize {
        match (self.options.repeats, size) {
            _ if self.options.check => 1,
            (Some(repeats), _) => repeats.into(),
            (None, ..200_000) => 11,
            (None, ..10_000_000) => 5,
            (None, _) => 2,
        }
    }

    /// The timed cells, joined by the rivals of the same cells in an earlier suite, if it has them all.
    pub fn with_rivals_of(&self, suite: &str) -> Option<Vec<Cell>> {
        if self.options.check || self.cells.is_empty() {
            return None;
        }
        let join = |cell: &Cell| {
            let twin = self
                .saved
                .iter()
                .find(|saved| saved.is(suite, &cell.workload, cell.size))?;
            let mut cell = cell.clone();
            cell.figures.extend(twin.rivals().cloned());
            Some(cell)
        };
        self.cells.iter().map(join).collect()
    }

    /// Prints the cells, and gives those whose timings may be shown.
    pub fn report(&self, title: &str, method: &str, targets: &[Target]) -> &[Cell] {
        if self.options.check {
            println!(
                "{}: all queues agree in {} cells",
                self.suite,
                self.cells.len()
            );
            return &[];
        }
        println!("## {title}\n\n{method}\n");
        if self.cells.is_empty() {
            println!("The filters leave no cell.\n");
        } else {
            print_cells(&self.cells, targets);
        }
        &self.cells
    }
}
