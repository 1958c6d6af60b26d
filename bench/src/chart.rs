//! Draws the plain suite's figures as SVG: a panel for each workload, and bars for each size.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::inputs::plain::{SIZES, WORKLOADS};
use crate::options::Suite;
use crate::page::{grouped, three_digits};
use crate::results::{Cell, Role};

const SERIES: [(&str, &str, &[Role]); 3] = [
    ("sbpq", "#0b62c4", &[Role::Library]),
    (
        "best rival that does the whole job",
        "#e08a1e",
        &[Role::WholeJob],
    ),
    (
        "best one-ended specialist",
        "#a5adb5",
        &[Role::Specialist, Role::Unstable],
    ),
];
const COLUMNS: usize = 3;
const MARGIN: usize = 16;
const LEGEND_HEIGHT: usize = 64;
const PANEL_WIDTH: usize = 290;
const PANEL_HEIGHT: usize = 250;
const LABEL_WIDTH: usize = 64;
const LONGEST_BAR: f64 = 180.0;
const BAR_PITCH: usize = 11;

pub fn draw(cells: &[Cell], path: &Path) -> Result<()> {
    let width = COLUMNS * PANEL_WIDTH + 2 * MARGIN;
    let height = WORKLOADS.len().div_ceil(COLUMNS) * PANEL_HEIGHT + LEGEND_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n"
    );
    legend(&mut svg)?;
    for (index, workload) in WORKLOADS.iter().enumerate() {
        let (x, y) = (
            MARGIN + index % COLUMNS * PANEL_WIDTH,
            LEGEND_HEIGHT + index / COLUMNS * PANEL_HEIGHT,
        );
        writeln!(svg, "<g transform='translate({x} {y})'>")?;
        panel(&mut svg, workload.name, cells)?;
        writeln!(svg, "</g>")?;
    }
    writeln!(svg, "</svg>")?;
    std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
}

fn legend(svg: &mut String) -> Result<()> {
    let title =
        "Nanoseconds per call, by capacity. Shorter is faster; each capacity has its own scale.";
    writeln!(
        svg,
        "<text x='{MARGIN}' y='24' font-size='15'>{title}</text>"
    )?;
    for (index, (name, colour, _)) in SERIES.into_iter().enumerate() {
        let x = MARGIN + index * PANEL_WIDTH;
        writeln!(
            svg,
            "<rect x='{x}' y='38' width='18' height='10' fill='{colour}'/>"
        )?;
        writeln!(svg, "<text x='{}' y='47'>{name}</text>", x + 24)?;
    }
    Ok(())
}

fn panel(svg: &mut String, workload: &str, cells: &[Cell]) -> Result<()> {
    writeln!(
        svg,
        "<text y='16' font-size='14' font-weight='bold'>{workload}</text>"
    )?;
    for (row, size) in SIZES.into_iter().enumerate() {
        let cell = cells
            .iter()
            .find(|cell| cell.is(&Suite::Plain.key(None), workload, size));
        let cell = cell
            .with_context(|| format!("no figures for {workload} at {size}: run the plain suite"))?;
        let top = 28 + row * (SERIES.len() + 1) * BAR_PITCH;
        writeln!(
            svg,
            "<text x='{}' y='{}' text-anchor='end'>{}</text>",
            LABEL_WIDTH - 6,
            top + 15,
            grouped(size)
        )?;

        let times = SERIES.map(|(_, _, roles)| cell.fastest(|figure| roles.contains(&figure.role)));
        let slowest = times.into_iter().flatten().fold(0.0, f64::max);
        for (index, time) in times.into_iter().enumerate() {
            let Some(time) = time else { continue };
            let (y, length, colour) = (
                top + index * BAR_PITCH,
                LONGEST_BAR * time / slowest,
                SERIES[index].1,
            );
            writeln!(
                svg,
                "<rect x='{LABEL_WIDTH}' y='{y}' width='{length:.1}' height='10' fill='{colour}'/>"
            )?;
            let x = LABEL_WIDTH as f64 + length + 4.0;
            writeln!(
                svg,
                "<text x='{x:.1}' y='{}' font-size='10'>{}</text>",
                y + 9,
                three_digits(time)
            )?;
        }
    }
    Ok(())
}
