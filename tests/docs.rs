//! Compiles and runs every C block of the README and of `docs/`. Each is a whole program, and a
//! `text` block straight after it is what it must print.
#![cfg(unix)]

mod c_support;

use std::fs;
use std::path::Path;

use c_support::{Program, files_in, project_path};

/// Checks a page, and gives its number of C blocks.
fn check_page(page: &Path) -> usize {
    let text = fs::read_to_string(page).unwrap();
    let name = page.file_name().unwrap().display();
    let mut blocks = 0;
    for (start, fence) in text.match_indices("```c\n") {
        let (code, rest) = text[start + fence.len()..].split_once("```").unwrap();
        let line = text[..start].lines().count() + 2;
        let source = format!("#line {line} \"{name}\"\n{code}");
        let printed = Program::from_text(&format!("{name}-{line}.c"), &source).output(&[], b"");
        if let Some(shown) = rest.trim_start().strip_prefix("```text\n") {
            assert_eq!(printed, shown.split_once("```").unwrap().0, "{name}:{line}");
        }
        blocks += 1;
    }
    blocks
}

#[test]
fn readme_programs_run() {
    assert!(check_page(&project_path("README.md")) > 0);
}

#[test]
fn manual_programs_run() {
    let pages = files_in("docs", "md");
    assert!(pages.iter().map(|page| check_page(page)).sum::<usize>() > 0);
}
