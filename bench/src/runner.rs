//! Runs the cells that a suite offers, as the options say, and keeps their figures and its page.

use anyhow::{Context, Result};

use crate::library::Api;
use crate::options::{Level, Options, Suite};
use crate::page::Page;
use crate::race::{Contestant, Statistic, Trial, check_agreement, race};
use crate::report::{Target, write_cells};
use crate::results::{self, BASELINE, Cell, Role};
use crate::{record, rivals};

pub struct Runner<'a> {
    pub options: &'a Options,
    pub builds: &'a [&'static Api],
    pub statistic: Statistic,
    /// Whether the baseline, if there is one, runs in each cell.
    pub races_baseline: bool,
    pub page: Page,
    pub cells: Vec<Cell>,
    baseline: Option<&'static Api>,
    suite: String,
    saved: Vec<Cell>,
}

impl<'a> Runner<'a> {
    pub fn new(
        options: &'a Options,
        builds: &'a [&'static Api],
        baseline: Option<&'static Api>,
        suite: Suite,
    ) -> Result<Self> {
        let saved = if options.results.exists() {
            results::load(&options.results)?
        } else {
            Vec::new()
        };
        Ok(Self {
            options,
            builds,
            statistic: Statistic::Fastest,
            races_baseline: false,
            page: Page::default(),
            cells: Vec::new(),
            baseline,
            suite: suite.key(options.level),
            saved,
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
            let name = match index {
                0 => "sbpq".into(),
                _ => format!("build {}", index + 1),
            };
            contestants.push(Contestant::new(&name, Role::Library, move || library(api)));
        }
        if let Some(api) = self.baseline.filter(|_| self.races_baseline) {
            contestants.push(Contestant::new(BASELINE, Role::Baseline, move || {
                library(api)
            }));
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
        let mut figures = race(&contestants, self.repeats(), self.statistic).with_context(place)?;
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

    /// The number of trials, if the options fix it.
    pub fn repeats(&self) -> Option<usize> {
        let checking = self.options.check.then_some(1);
        checking.or(self.options.repeats.map(usize::from))
    }

    /// The cells, joined by the rivals of the same cells in an earlier suite, if it has them all.
    pub fn with_rivals_of(&self, suite: &str) -> Option<Vec<Cell>> {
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

    /// Starts the page.
    pub fn introduce(&mut self, title: &str, method: &str) {
        let level = match self.options.level {
            None => "",
            Some(Level::Avx2) => ", AVX2",
            Some(Level::Portable) => ", portable",
        };
        self.page.paragraph(&format!("## {title}{level}"));
        self.page.paragraph(&format!(
            "{method} (Suite `{}`: sbpq on {}, rivals built for {}.)",
            self.suite,
            self.builds[0].vector_level(),
            rivals::CPU
        ));
    }

    /// Starts the page with the table of the cells.
    pub fn report(&mut self, title: &str, method: &str, targets: &[Target]) {
        self.introduce(title, method);
        if self.cells.is_empty() {
            self.page.paragraph("The filters leave no cell.");
        } else {
            write_cells(&mut self.page, &self.cells, targets);
        }
    }

    /// Judges some of the cells by a target of their own.
    pub fn judge(&mut self, scope: &str, among: impl Fn(&Cell) -> bool, target: Target) {
        let cells = self.cells.iter().filter(|cell| among(cell));
        target.judge(&mut self.page, scope, cells);
    }

    /// Prints the page, and records it if it is whole.
    pub fn finish(self) -> Result<()> {
        let text = self.page.text().trim_end();
        if text.is_empty() {
            return Ok(());
        }
        match self.cells.len() {
            _ if !self.options.check => println!("{text}\n"),
            0 => println!("{}: ran", self.suite),
            cells => println!("{}: right answers in {cells} cells", self.suite),
        }
        match &self.options.record {
            Some(path) if self.options.is_whole() => record::replace_section(path, text),
            _ => Ok(()),
        }
    }
}
