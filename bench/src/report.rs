//! Markdown tables, and verdicts on targets.

use crate::results::{Against, Cell, Role};

/// The least ratios that a suite must reach.
#[derive(Clone, Copy)]
pub struct Target {
    pub against: Against,
    pub mean: Option<f64>,
    pub each: Option<f64>,
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// The first column is aligned left and the others right.
pub fn print_table(header: &[impl ToString], rows: &[Vec<String>]) {
    let header: Vec<_> = header.iter().map(ToString::to_string).collect();
    let width = |column: usize| {
        rows.iter()
            .chain([&header])
            .map(|row| row[column].len())
            .fold(3, usize::max)
    };
    let print_row = |row: &[String]| {
        print!("| {:1$} |", row[0], width(0));
        (1..row.len()).for_each(|column| print!(" {:>1$} |", row[column], width(column)));
        println!();
    };
    print_row(&header);
    let rule = |column| {
        format!(
            "{:->1$}",
            if column == 0 { "-" } else { ":" },
            width(column)
        )
    };
    print_row(&(0..header.len()).map(rule).collect::<Vec<_>>());
    rows.iter().for_each(|row| print_row(row));
    println!();
}

fn label(against: Against) -> &'static str {
    match against {
        Against::WholeJob => "best whole-job rival",
        Against::All => "best of all rivals",
    }
}

pub fn print_cells(cells: &[Cell], targets: &[Target]) {
    let mut columns: Vec<(&str, Role)> = Vec::new();
    for figure in cells.iter().flat_map(|cell| &cell.figures) {
        if columns.iter().all(|&(name, _)| name != figure.name) {
            columns.push((&figure.name, figure.role));
        }
    }
    columns.sort_by_key(|&(_, role)| role as u8);

    let mut header = vec!["Workload".to_string(), "Size".to_string()];
    header.extend(columns.iter().map(|(name, _)| name.to_string()));
    header.extend(targets.iter().map(|target| match target.against {
        Against::WholeJob => "Ratio".to_string(),
        Against::All => "Ratio, all".to_string(),
    }));
    let row = |cell: &Cell| {
        let mut row = vec![cell.workload.clone(), grouped(cell.size)];
        row.extend(columns.iter().map(|&(name, _)| {
            let figure = cell.figures.iter().find(|figure| figure.name == name);
            figure.map_or(String::new(), |figure| nanoseconds(figure.nanoseconds))
        }));
        row.extend(
            targets
                .iter()
                .map(|target| format!("{:.2}x", cell.ratio(target.against))),
        );
        row
    };
    print_table(&header, &cells.iter().map(row).collect::<Vec<_>>());

    targets
        .iter()
        .for_each(|target| print_verdicts(cells, target));
    for (build, (name, _)) in columns
        .iter()
        .enumerate()
        .skip(1)
        .filter(|(_, column)| column.1 == Role::Library)
    {
        let gain = |cell: &Cell| cell.figures[build].nanoseconds / cell.figures[0].nanoseconds;
        println!(
            "- Against {name}: geometric mean {:.3}x",
            geometric_mean(cells.iter().map(gain))
        );
    }
    if !targets.is_empty() {
        println!();
    }
}

pub fn nanoseconds(value: f64) -> String {
    let decimals =
        usize::from(value < 100.0) + usize::from(value < 10.0) + usize::from(value < 1.0);
    format!("{value:.decimals$}")
}

pub fn print_verdicts(
    cells: &[Cell],
    &Target {
        against,
        mean,
        each,
    }: &Target,
) {
    let ratios = || cells.iter().map(|cell| cell.ratio(against));
    let (measured, lowest) = (geometric_mean(ratios()), ratios().fold(f64::NAN, f64::min));
    print!(
        "- Against the {}: geometric mean {measured:.2}x",
        label(against)
    );
    if let Some(mean) = mean {
        print!(" (target {mean}x: {})", verdict(measured >= mean));
    }
    print!(", lowest {lowest:.2}x");
    if let Some(each) = each {
        let under = ratios().filter(|&ratio| ratio < each).count();
        print!(" (target {each}x: {}", verdict(lowest >= each));
        if under > 0 {
            print!(" in {under} of {} cells", cells.len());
        }
        print!(")");
    }
    println!();
}
