//! One section of Markdown, and how numbers are written in it.

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn paragraph(&mut self, text: &str) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
        self.0 += &format!("{text}\n\n");
    }

    /// A figure that has no target.
    pub fn finding(&mut self, measure: &str, result: &str) {
        self.0 += &format!("- {measure}: {result}\n");
    }

    /// `record` reads these lines back for the summary. `met` is `None` if nothing was measured.
    pub fn verdict(&mut self, measure: &str, result: &str, target: &str, met: Option<bool>) {
        let verdict = match met {
            Some(true) => "met",
            Some(false) => "MISSED",
            None => "not judged",
        };
        self.finding(measure, &format!("{result} (target {target}: {verdict})"));
    }

    /// The first column is aligned left and the others right.
    pub fn table(&mut self, header: &[impl ToString], rows: &[Vec<String>]) {
        let header: Vec<_> = header.iter().map(ToString::to_string).collect();
        let width = |column: usize| {
            let cells = rows.iter().chain([&header]);
            cells.map(|row| row[column].len()).fold(3, usize::max)
        };
        let line = |row: &Vec<String>| {
            let cells = row.iter().enumerate().map(|(column, cell)| match column {
                0 => format!("{cell:0$}", width(0)),
                _ => format!("{cell:>0$}", width(column)),
            });
            format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
        };
        let rule = (0..header.len())
            .map(|column| {
                format!(
                    "{:->1$}",
                    if column == 0 { "-" } else { ":" },
                    width(column)
                )
            })
            .collect();
        let lines: Vec<_> = [&header, &rule].into_iter().chain(rows).map(line).collect();
        self.paragraph(&lines.join("\n"));
    }
}

pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// At least three significant digits.
pub fn three_digits(value: f64) -> String {
    let decimals =
        usize::from(value < 100.0) + usize::from(value < 10.0) + usize::from(value < 1.0);
    match decimals {
        0 => grouped(value.round() as usize),
        _ => format!("{value:.decimals$}"),
    }
}
