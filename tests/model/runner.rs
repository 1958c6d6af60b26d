//! Runs a test on every vector level, and says how to repeat what fails.

use std::cell::Cell;
use std::io::Write;
use std::process::Command;
use std::sync::Once;
use std::{env, io, panic};

use crate::common::audit::level;
use crate::common::driver::POSITION;

thread_local! {
    static TEST: Cell<&'static str> = const { Cell::new("") };
    static SEED: Cell<u64> = const { Cell::new(0) };
}

/// Declares tests that run on every vector level.
macro_rules! on_every_level {
    ($($(#[$attribute:meta])* fn $name:ident() $body:block)*) => {$(
        $(#[$attribute])*
        #[test]
        fn $name() {
            crate::runner::run(concat!(module_path!(), "::", stringify!($name)), || $body);
        }
    )*};
}

/// The library reads `SBPQ_SIMD` once, so each level needs a process of its own.
pub fn run(path: &'static str, body: fn()) {
    let (_crate, test) = path.split_once("::").unwrap();
    if env::var_os("SBPQ_SIMD").is_some() {
        TEST.set(test);
        report_position_on_panic();
        println!("on level {}", level());
        return body();
    }
    let lower: &[&str] = match level() {
        "avx512" => &["avx2", "portable"],
        "portable" => &[],
        _ => &["portable"],
    };
    for level in [level()].iter().chain(lower) {
        let child = Command::new(env::current_exe().unwrap())
            .args([test, "--exact", "--nocapture"])
            .env("SBPQ_SIMD", level)
            .output()
            .unwrap();
        let [output, errors] =
            [&child.stdout, &child.stderr].map(|text| String::from_utf8_lossy(text));
        // After a crash, which no panic hook sees, this line is all there is to go on.
        let last_seed = output.lines().rfind(|line| line.starts_with("seed "));
        let (status, last_seed) = (child.status, last_seed.unwrap_or_default());
        assert!(status.success(), "{level}, {last_seed}: {status}\n{errors}");
        assert!(output.contains(&format!("on level {level}\n")), "{output}");
        let figures = output.lines().filter(|line| line.starts_with("reached "));
        figures.for_each(|line| println!("{test}, {level}: {line}"));
    }
}

fn report_position_on_panic() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let (step, calls) = POSITION.take();
            if calls.is_empty() {
                return earlier(info);
            }
            let (test, seed, level) = (TEST.get(), SEED.get(), level());
            // Past the test harness's capture, which a panic in a callback would abort unread.
            let _ = writeln!(
                io::stderr(),
                "{info}\nat step {step} of seed {seed}, in {calls:?}\nrepeat: SBPQ_SIMD={level} \
                 SBPQ_SEED={seed} cargo test --test model {test} -- --nocapture"
            );
            earlier(info);
        }));
    });
}

pub fn number_from_env(name: &str) -> Option<u64> {
    Some(env::var(name).ok()?.parse().expect(name))
}

/// The seeds to run, normally the first `count`. Each is announced as it starts.
pub fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let all = 0..count * number_from_env("SBPQ_ROUNDS").unwrap_or(1);
    let chosen = number_from_env("SBPQ_SEED").map_or(all, |seed| seed..seed + 1);
    chosen.inspect(|&seed| {
        SEED.set(seed);
        println!("seed {seed}");
    })
}

/// Whether all of a test's seeds run, so that it can be held to what it should reach.
pub fn runs_every_seed() -> bool {
    number_from_env("SBPQ_SEED").is_none()
}
