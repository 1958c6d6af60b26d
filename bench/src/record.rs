//! The Markdown file of all results. A section is known by its `##` heading, and the summary on top
//! is made anew from the sections' verdicts, so the file needs no other to be updated.

use std::path::Path;

use anyhow::{Context, Result};

const HEAD: &str = "# Benchmark results\n\n\
    Written by `bench/run.sh`; [README.md](README.md) has the method. A ratio is the rival's time over \
    sbpq's, so above 1 sbpq is faster. Means are geometric.\n\n";

/// A new section goes before the same suite at other levels, or else at the end.
pub fn replace_section(path: &Path, section: &str) -> Result<()> {
    let update = || {
        let old = match path.exists() {
            true => std::fs::read_to_string(path)?,
            false => String::new(),
        };
        std::fs::write(path, with_section(&old, section))
    };
    update().with_context(|| format!("cannot update {}", path.display()))
}

fn title(section: &str) -> &str {
    section.lines().next().unwrap_or_default()
}

fn with_section(old: &str, section: &str) -> String {
    // A heading inside the section must not start another.
    let section = section.trim().replace("\n## ", "\n### ");
    let section = section.trim_start_matches("## ");
    let mut sections: Vec<_> = old.split("\n## ").skip(1).map(str::trim_end).collect();
    match sections.iter().position(|old| title(old) == title(section)) {
        Some(index) => sections[index] = section,
        None => {
            let variant = format!("{}, ", title(section));
            let before = sections.iter().position(|old| old.starts_with(&variant));
            sections.insert(before.unwrap_or(sections.len()), section);
        }
    }
    format!(
        "{HEAD}{}\n## {}\n",
        summary(&sections),
        sections.join("\n\n## ")
    )
}

/// Splits `- MEASURE: RESULT (target TARGET: VERDICT)`.
fn verdict_in(line: &str) -> Option<[&str; 4]> {
    let line = line.strip_prefix("- ")?.strip_suffix(')')?;
    let (finding, judgement) = line.rsplit_once(" (target ")?;
    let (measure, result) = finding.rsplit_once(": ")?;
    let (target, verdict) = judgement.rsplit_once(": ")?;
    Some([measure, result, target, verdict])
}

fn summary(sections: &[&str]) -> String {
    let mut table =
        "| Section | Measure | Result | Target | |\n|---|---|--:|--:|---|\n".to_string();
    let (mut met, mut targets) = (0, 0);
    for section in sections {
        let mut label = title(section);
        for row in section.lines().filter_map(verdict_in) {
            table += &format!("| {} | {} |\n", std::mem::take(&mut label), row.join(" | "));
            met += usize::from(row[3] == "met");
            targets += 1;
        }
    }
    format!("{met} of {targets} targets are met.\n\n{table}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::Page;

    fn section(title: &str, result: &str, met: bool) -> String {
        let mut page = Page::default();
        page.paragraph(&format!("## {title}"));
        page.finding("Aside", "9x");
        page.verdict("Mean", result, "2x", Some(met));
        page.text().into()
    }

    #[test]
    fn a_rerun_replaces_only_its_section_and_its_verdicts() {
        let file = |sections: &[String]| {
            let add = |old: String, section: &String| with_section(&old, section);
            sections.iter().fold(String::new(), add)
        };
        let (slow, fast) = (section("A", "1x", false), section("A", "3x", true));
        let other = section("A, AVX2", "1.5x", false);
        let rerun = file(&[slow, other.clone(), fast.clone()]);
        assert_eq!(rerun, file(&[fast, other]));
        assert!(rerun.contains("1 of 2 targets are met."));
        assert!(
            rerun.contains(
                "| A | Mean | 3x | 2x | met |\n| A, AVX2 | Mean | 1.5x | 2x | MISSED |\n"
            )
        );
    }

    #[test]
    fn an_imported_heading_stays_inside_its_section() {
        let first = with_section("", "## Go\n\n## Waiting\n\nold");
        assert!(!with_section(&first, "## Go\n\nnew").contains("old"));
    }
}
