//! Runs each program of `examples/` on every vector level, and checks what it prints.
#![cfg(unix)]

mod c_support;

use c_support::{LEVELS, Program, assert_c_files, project_path};

fn example(name: &str) -> Program {
    Program::compile(&project_path(format!("examples/{name}.c")))
}

#[test]
fn every_example_is_tested() {
    let tested = "dijkstra poll_loop scheduler shed_load top_k worker_pool";
    assert_c_files("examples", &tested.split(' ').collect::<Vec<_>>());
}

#[test]
fn shed_load_sheds_the_least_urgent() {
    let expected = "\
served   priority 5  GET /search?q=boots
served   priority 5  GET /search?q=hats
evicted  priority 9  POST /analytics
served   priority 1  POST /checkout/1041
evicted  priority 9  GET /sitemap.xml
served   priority 5  GET /search?q=socks
evicted  priority 7  GET /reviews
served   priority 0  GET /health
refused  priority 9  GET /robots.txt
served   priority 1  POST /checkout/1042
served   priority 3  POST /login
served   priority 7  GET /suggestions

8 served, 3 evicted, 1 refused
";
    assert_eq!(example("shed_load").output(&[], b""), expected);
}

#[test]
fn scheduler_counts_per_tenant() {
    let expected = "\
over quota crawl-3
over quota crawl-4
evicted    crawl-2
no room    archive
evicted    crawl-1
cancelled  reminders
gone       crawl-1

tenant   queued bytes admitted evicted no-room over-quota
billing       2   300        3       0       0          0
crawler       0     0        2       2       0          2
studio        2   700        2       0       1          0

ran        invoices
ran        payroll
ran        render
ran        thumbnails
";
    assert_eq!(example("scheduler").output(&[], b""), expected);
}

#[test]
fn dijkstra_finds_the_shortest_routes() {
    let expected = "\
A  0 by A
B  3 by A C B
C  1 by A C
D  6 by A C B D
E  8 by A C B D E
F 13 by A C B D E F
G unreachable
9 routes queued, 4 replaced
";
    assert_eq!(example("dijkstra").output(&[], b""), expected);
}

#[test]
fn worker_pool_finishes_every_job() {
    let sum: u64 = (1..=1000).map(|n| n * n).sum();
    let expected = format!("1000 jobs done, 0 left; the squares add up to {sum}\n");
    assert_eq!(example("worker_pool").output(&[], b""), expected);
}

#[test]
fn poll_loop_is_woken_for_events_and_the_close() {
    let expected =
        "handled connect\nhandled request\nhandled response\nhandled disconnect\nclosed\n";
    assert_eq!(example("poll_loop").output(&[], b""), expected);
}

#[test]
fn top_k_equals_a_stable_sort() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut keys: Vec<i64> = (0..3000).map(|_| random.i64(-40..40)).collect();
    keys.extend([i64::MAX, i64::MIN, i64::MAX]);
    let line = |(number, key)| (key, format!("{key} line {number}\n"));
    let mut lines: Vec<_> = keys.into_iter().enumerate().map(line).collect();
    let input: String = lines.iter().map(|(_, text)| &**text).collect();
    lines.sort_by_key(|&(key, _)| key);

    let top_k = example("top_k");
    for k in [0, 1, 100, usize::MAX] {
        let expected: String = lines.iter().take(k).map(|(_, text)| &**text).collect();
        assert_eq!(top_k.output(&[&k.to_string()], input.as_bytes()), expected);
    }
}

#[test]
fn top_k_keeps_lines_as_they_are() {
    let long = format!("2 {}\n", "x".repeat(3_000_000));
    let input = format!("010 ten\r\n{long}  +3,a\0b\n\t-0\n0. zero\n9");
    let expected = format!("\t-0\n0. zero\n{long}  +3,a\0b\n9\n010 ten\r\n");
    let top_k = example("top_k");
    assert!(top_k.output(&["9"], input.as_bytes()) == expected);
    assert_eq!(top_k.output(&["9"], b""), "");
}

#[test]
fn top_k_skips_blank_lines_and_a_byte_order_mark() {
    let top_k = example("top_k");
    for blank in ["", "   ", "\t", "\r", " \r", "\u{a0} ", "\u{feff}"] {
        let input = format!("{blank}\n3 eggs\n{blank}\n1 a\n2 b\n{blank}\n{blank}");
        let printed = top_k.output(&["9"], input.as_bytes());
        assert_eq!(printed, "1 a\n2 b\n3 eggs\n", "{blank:?}");
    }
    let marked = "\u{feff}2 b\n1 a\n";
    assert_eq!(top_k.output(&["9"], marked.as_bytes()), "1 a\n2 b\n");
}

/// Gives the message of a run that must fail with `code` and print no result.
fn complaint(program: &Program, arguments: &[&str], input: &str, code: i32) -> String {
    let outcome = program.run(&LEVELS[0], arguments, input.as_bytes());
    assert_eq!(
        outcome.status.unwrap().code(),
        Some(code),
        "{arguments:?} on {input:?}"
    );
    assert_eq!(outcome.stdout, "");
    outcome.stderr
}

#[test]
fn top_k_names_a_bad_line() {
    let top_k = example("top_k");
    let too_big = "starts with an integer that does not fit in 64 bits";
    let exponent = "starts with a number that has an exponent; write out its digits";
    let groups = "starts with digits in groups; take out the spaces between them";
    for (line, problem) in [
        ("five", "does not start with an integer"),
        ("\0", "does not start with an integer"),
        ("1e3", exponent),
        ("1E-3", exponent),
        ("1\u{a0}200", groups),
        ("1\u{202f}200", groups),
        ("- 5", "does not start with an integer"),
        ("1.5", "starts with a decimal fraction, not an integer"),
        ("9223372036854775808", too_big),
        ("-9223372036854775809", too_big),
    ] {
        let message = complaint(&top_k, &["0"], &format!("1\n\n{line}\n4\n"), 1);
        assert_eq!(message, format!("top_k: line 3 {problem}\n"));
    }
}

#[test]
fn top_k_refuses_lines_that_end_in_carriage_returns_alone() {
    let message = complaint(&example("top_k"), &["1"], "2 b\r1 a\r", 1);
    assert!(message.starts_with("top_k: line 1 has carriage returns but no newline"));
}

#[test]
fn top_k_refuses_a_bad_count() {
    let top_k = example("top_k");
    let too_big = "18446744073709551616";
    for arguments in [&[][..], &["1", "2"], &[""], &["-1"], &["3x"], &[too_big]] {
        assert!(complaint(&top_k, arguments, "1\n", 2).starts_with("usage: top_k K"));
    }
}
