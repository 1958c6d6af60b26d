//! The table of a suite's cells, and verdicts on its targets.

use crate::page::{Page, grouped, three_digits};
use crate::results::{Against, Cell, Role};

/// A column of ratios, and the least that they must reach.
#[derive(Clone, Copy)]
pub struct Target {
    against: Against,
    mean: Option<f64>,
    each: Option<f64>,
}

impl Target {
    pub const fn against(against: Against) -> Self {
        Self {
            against,
            mean: None,
            each: None,
        }
    }

    pub const fn mean(self, least: f64) -> Self {
        Self {
            mean: Some(least),
            ..self
        }
    }

    pub const fn each(self, least: f64) -> Self {
        Self {
            each: Some(least),
            ..self
        }
    }

    /// `scope` says which cells these are, if they are not all of the table's.
    pub fn judge<'a>(
        &self,
        page: &mut Page,
        scope: &str,
        cells: impl IntoIterator<Item = &'a Cell>,
    ) {
        let ratios: Vec<_> = cells
            .into_iter()
            .map(|cell| cell.ratio(self.against))
            .collect();
        if ratios.is_empty() {
            return;
        }
        let measure = match scope {
            "" => format!("Against {}", self.against.label()),
            _ => format!("{scope}, against {}", self.against.label()),
        };
        let Some(ratios) = ratios.into_iter().collect::<Option<Vec<_>>>() else {
            if let Some(least) = self.mean.or(self.each) {
                page.verdict(&measure, "not run", &format!("{least}x"), None);
            }
            return;
        };
        let mut line = |statistic: &str, value: f64, least: Option<f64>| {
            let (measure, mut result) = (format!("{measure}{statistic}"), times(value));
            let Some(least) = least else {
                return page.finding(&measure, &result);
            };
            let under = ratios.iter().filter(|&&ratio| ratio < least).count();
            if statistic == ", lowest" && under > 0 {
                result += &format!(", {under} of {} under", ratios.len());
            }
            page.verdict(
                &measure,
                &result,
                &format!("{least}x"),
                Some(value >= least),
            );
        };
        if let [only] = ratios[..] {
            return line("", only, self.each.or(self.mean));
        }
        line(", mean", geometric_mean(&ratios), self.mean);
        line(
            ", lowest",
            ratios.iter().copied().fold(f64::NAN, f64::min),
            self.each,
        );
    }
}

/// Rounds down, so that a ratio never seems to reach a target that it misses.
fn times(ratio: f64) -> String {
    format!("{:.2}x", (ratio * 100.0 + 1e-9).floor() / 100.0)
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub fn write_cells(page: &mut Page, cells: &[Cell], targets: &[Target]) {
    let mut columns: Vec<(&str, Role)> = Vec::new();
    for figure in cells.iter().flat_map(|cell| &cell.figures) {
        if columns.iter().all(|&(name, _)| name != figure.name) {
            columns.push((&figure.name, figure.role));
        }
    }
    columns.sort_by_key(|&(_, role)| role as u8);
    let ratios = targets.iter().map(|target| target.against);
    let ratios = ratios.filter(|&against| cells.iter().any(|cell| cell.ratio(against).is_some()));

    let mut header = vec!["Workload".to_string(), "Size".to_string()];
    header.extend(columns.iter().map(|(name, _)| name.to_string()));
    header.extend(ratios.clone().map(Against::heading));
    let row = |cell: &Cell| {
        let mut row = vec![cell.workload.clone(), grouped(cell.size)];
        row.extend(columns.iter().map(|&(name, _)| {
            cell.fastest(|figure| figure.name == name)
                .map_or(String::new(), three_digits)
        }));
        row.extend(
            ratios
                .clone()
                .map(|against| cell.ratio(against).map_or(String::new(), times)),
        );
        row
    };
    page.table(&header, &cells.iter().map(row).collect::<Vec<_>>());

    targets
        .iter()
        .for_each(|target| target.judge(page, "", cells));
    let builds = columns
        .iter()
        .take_while(|(_, role)| *role == Role::Library);
    for (build, (name, _)) in builds.enumerate().skip(1) {
        let gain = |cell: &Cell| cell.figures[build].nanoseconds / cell.time();
        let mean = geometric_mean(&cells.iter().map(gain).collect::<Vec<_>>());
        page.finding(&format!("Against {name}, mean"), &format!("{mean:.3}x"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Figure;

    fn judged(target: Target, rival_times: &[f64]) -> String {
        let figure = |role, nanoseconds| Figure {
            name: String::new(),
            role,
            nanoseconds,
            checksum: Default::default(),
        };
        let cell = |&time| Cell {
            suite: String::new(),
            workload: String::new(),
            size: 1,
            figures: vec![figure(Role::Library, 1.0), figure(Role::WholeJob, time)],
        };
        let mut page = Page::default();
        target.judge(
            &mut page,
            "",
            &rival_times.iter().map(cell).collect::<Vec<_>>(),
        );
        page.text().into()
    }

    #[test]
    fn the_mean_and_the_lowest_are_judged_apart() {
        assert_eq!(
            judged(
                Target::against(Against::All).mean(2.5).each(2.0),
                &[1.0, 9.0]
            ),
            "- Against the best of all rivals, mean: 3.00x (target 2.5x: met)\n\
             - Against the best of all rivals, lowest: 1.00x, 1 of 2 under (target 2x: MISSED)\n"
        );
    }

    #[test]
    fn a_target_without_its_rival_is_not_met() {
        assert_eq!(
            judged(Target::against(Against::Baseline).each(1.0), &[9.0]),
            "- Against sbpq 0.1: not run (target 1x: not judged)\n"
        );
    }
}
