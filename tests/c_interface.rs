//! The header and the shared library, as a C toolchain sees them.
#![cfg(unix)]

mod c_support;

use std::fs;

use c_support::{LEVELS, compiler, levels_chosen_for, run_tool};

/// Includes the header twice, and uses its constants in the ways that a wrong type would break.
const USER: &str = "
#include <sbpq.h>
#include <sbpq.h>
int is_error(sbpq_status status) {
    switch (status) { case SBPQ_INVALID_ARGUMENT: case SBPQ_NO_MEMORY: case SBPQ_BUSY: return 1; }
    return 0;
}
typedef char forever_is_the_maximum[SBPQ_FOREVER == UINT64_MAX ? 1 : -1];
typedef char sequences_have_62_bits[SBPQ_MAX_SEQUENCE == UINT64_MAX / 4 ? 1 : -1];
";

fn check_header_compiles(language: &str, standard: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("user");
    fs::write(&source, USER).unwrap();
    let mut command = compiler();
    command.args(["-fsyntax-only", "-Wconversion", "-Wundef", standard]);
    run_tool(command.args(["-x", language]).arg(source));
}

#[test]
fn header_compiles_as_c99() {
    check_header_compiles("c", "-std=c99");
}

#[test]
fn header_compiles_as_cpp11() {
    // `cargo test` needs only a C compiler. CI has both.
    let probe = compiler().args(["-x", "c++", "-E", "/dev/null"]).output();
    if probe.unwrap().status.success() {
        check_header_compiles("c++", "-std=c++11");
    } else {
        eprintln!("skipped: no C++ compiler");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn library_exports_just_the_functions_of_the_header() {
    use std::collections::BTreeSet;

    let mut nm = std::process::Command::new("nm");
    nm.args(["--dynamic", "--defined-only", "--portability"]);
    let symbols = run_tool(nm.arg(c_support::LIBRARY.join("libsbpq.so")));
    let names = symbols.lines().filter_map(|line| line.split(' ').next());
    let exported: BTreeSet<_> = names.collect();

    let header = c_support::project_path("include/sbpq.h");
    let code = run_tool(compiler().args(["-E", "-P"]).arg(header));
    let declared: BTreeSet<_> = code
        .split_inclusive('(')
        .filter_map(|before| before.strip_suffix('(')?.rsplit([' ', '*', '\n']).next())
        .filter(|name| name.starts_with("sbpq_") && !name.ends_with(')'))
        .collect();
    assert!(declared.contains("sbpq_push"));
    assert_eq!(exported, declared);
}

#[test]
fn every_level_of_the_machine_is_tested() {
    let mut expected = vec!["portable"];
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        expected.push("avx2");
    }
    // The level needs Ice Lake's instructions, of which these came last.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("gfni") {
        expected.push("avx512");
    }
    if cfg!(target_arch = "aarch64") {
        expected.push("neon");
    }
    for level in expected {
        assert!(LEVELS.contains(&level.into()), "{level} is missing");
    }
}

#[test]
fn unknown_level_leaves_the_best_one() {
    let [best, empty, unknown] = levels_chosen_for(["avx512", "", "no such level"]);
    assert_eq!([&empty, &unknown], [&best; 2]);
}
