//! Compiles C programs against `include/sbpq.h` and runs them on the release shared library.
//!
//! The deep checks run the same tests under other tools through these variables:
//! - `SBPQ_TEST_LIBRARY`: a folder with `libsbpq.so` and `libsbpq.so.0`, in place of `make`'s;
//! - `SBPQ_TEST_CFLAGS`: more compiler and linker flags;
//! - `SBPQ_TEST_RUNNER`: a command to put before each program.
#![allow(dead_code, reason = "each test crate uses a part of this module")]

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

/// Far above any program's time under valgrind, so that only a hang reaches it.
const DEADLINE: Duration = Duration::from_secs(300);

pub fn project_path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The files of a project folder that have this extension, sorted.
pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_path(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    files
}

/// Fails unless the folder's C files are just the named ones, so that none goes untested.
pub fn assert_c_files(folder: &str, names: &[&str]) {
    let path = |name| project_path(format!("{folder}/{name}.c"));
    let mut expected: Vec<_> = names.iter().map(path).collect();
    expected.sort();
    assert_eq!(files_in(folder, "c"), expected);
}

/// Runs a build tool, and gives what it printed.
pub fn run_tool(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8(output.stdout).unwrap()
}

fn words_of(variable: &str) -> Vec<String> {
    let value = env::var(variable).unwrap_or_default();
    value.split_whitespace().map(String::from).collect()
}

/// The folder of the shared library, built as a user builds it.
pub static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = env::var_os("SBPQ_TEST_LIBRARY") {
        return folder.into();
    }
    // Under nextest, each test is a process of its own.
    let lock = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("make.lock")).unwrap();
    lock.lock().unwrap();
    run_tool(Command::new("make").arg("-C").arg(project_path("")));
    project_path("build/native")
});

/// The level that the library picks when `SBPQ_SIMD` has each of these values.
pub fn levels_chosen_for<const N: usize>(requests: [&str; N]) -> [String; N] {
    let probe = Program::compile(&project_path("tests/c_support/simd_level.c"));
    requests.map(|request| probe.run(request, &[], b"").expect_success())
}

/// The machine's vector levels. A level that it lacks falls back to one that it has.
pub static LEVELS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut levels = levels_chosen_for(["avx512", "avx2", "neon", "portable"]).to_vec();
    levels.sort();
    levels.dedup();
    levels
});

/// The C compiler, with every warning an error and the header in reach.
pub fn compiler() -> Command {
    compiler_for(&project_path("include"))
}

fn compiler_for(headers: &Path) -> Command {
    static TOOL: LazyLock<cc::Tool> = LazyLock::new(|| {
        let host = run_tool(Command::new("rustc").args(["--print", "host-tuple"]));
        let mut build = cc::Build::new();
        build.host(host.trim()).target(host.trim());
        build.opt_level(1).debug(true).cargo_metadata(false);
        build.get_compiler()
    });
    let mut command = TOOL.to_command();
    command.args(["-Wall", "-Wextra", "-Werror", "-pedantic"]);
    command.arg("-I").arg(headers);
    command
}

pub struct Program {
    name: String,
    folder: TempDir,
    pub deadline: Duration,
}

impl Program {
    pub fn compile(source: &Path) -> Self {
        Self::compile_against(source, &project_path("include"))
    }

    /// Compiles with the `sbpq.h` of this folder.
    pub fn compile_against(source: &Path, headers: &Path) -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut command = compiler_for(headers);
        command.args(["-std=c99", "-pthread"]).arg(source);
        command.args(words_of("SBPQ_TEST_CFLAGS"));
        command.arg("-o").arg(folder.path().join("program"));
        if cfg!(target_os = "linux") {
            command.args(["-Wl,--as-needed", "-ldl"]);
        }
        run_tool(command.arg("-L").arg(&*LIBRARY).args(["-lsbpq", "-lm"]));
        Self {
            name: source.display().to_string(),
            folder,
            deadline: DEADLINE,
        }
    }

    /// Compiles source text. `name` is the file name that messages show.
    pub fn from_text(name: &str, text: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let source = folder.path().join(name);
        fs::write(&source, text).unwrap();
        Self::compile(&source)
    }

    /// Runs on one vector level. The streams are files, so a full pipe cannot stall anything.
    pub fn run(&self, level: &str, arguments: &[&str], input: &[u8]) -> Outcome {
        let path = |name| self.folder.path().join(name);
        fs::write(path("stdin"), input).unwrap();
        let mut words = words_of("SBPQ_TEST_RUNNER");
        words.push(path("program").display().to_string());
        let mut child = Command::new(&words[0])
            .args(&words[1..])
            .args(arguments)
            .env("SBPQ_SIMD", level)
            // These replace cargo's, which lead to a debug build of the library.
            .env("LD_LIBRARY_PATH", &*LIBRARY)
            .env("DYLD_LIBRARY_PATH", &*LIBRARY)
            .stdin(File::open(path("stdin")).unwrap())
            .stdout(File::create(path("stdout")).unwrap())
            .stderr(File::create(path("stderr")).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        let mut hung = false;
        while !hung && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(5));
            hung = started.elapsed() > self.deadline;
        }
        if hung {
            child.kill().unwrap();
        }
        let status = Some(child.wait().unwrap()).filter(|_| !hung);
        let text = |name| String::from_utf8_lossy(&fs::read(path(name)).unwrap()).into_owned();
        Outcome {
            what: format!("{} {arguments:?} on {level}", self.name),
            status,
            stdout: text("stdout"),
            stderr: text("stderr"),
        }
    }

    /// What it prints. It must succeed, and print the same, on every vector level.
    pub fn output(&self, arguments: &[&str], input: &[u8]) -> String {
        let run = |level| self.run(level, arguments, input).expect_success();
        let first = run(&LEVELS[0]);
        for level in &LEVELS[1..] {
            assert_eq!(run(level), first, "{} differs on {level}", self.name);
        }
        first
    }
}

pub struct Outcome {
    what: String,
    /// `None` if it was killed at its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn expect_success(self) -> String {
        let ending = match self.status {
            Some(status) if status.success() && self.stderr.is_empty() => return self.stdout,
            Some(status) => format!("ended with {status}"),
            None => "hung".into(),
        };
        let last_line = self.stdout.lines().last().unwrap_or_default();
        panic!(
            "{} {ending} after `{last_line}`\n{}",
            self.what, self.stderr
        );
    }
}
