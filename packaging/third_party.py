"""Writes THIRD-PARTY: the notices of all that is linked into the library and the Python module.

`make third-party` runs it. cargo-bundle-licenses finds the texts, and cargo says which crates are
linked. With --check it only verifies that the file names today's crates, which needs neither that
tool nor the source of Rust's standard library.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / "bindings/python"
COPIES = [ROOT / "THIRD-PARTY", PYTHON / "THIRD-PARTY"]
TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-pc-windows-gnu",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
]
PREFACE = """\
sbpq's binaries include code from Rust's standard library and from the crates below. pyo3 and what
it depends on are only in the Python module. Where a crate offers a choice of licences, the one
shown is the one taken. `make third-party` writes this file.
"""


def run(*command: str, folder: Path = ROOT) -> str:
    # The tool's warnings are mostly about crates that are not linked; add_crates checks the rest.
    quiet = os.environ | {"RUST_LOG": "error"}
    return subprocess.check_output(command, cwd=folder, env=quiet, text=True)


def linked_crates(folder: Path, *flags: str) -> set[str]:
    """Gives "name version" for each crate from a registry that the package in `folder` links."""
    options = ["--quiet", "--edges=normal,no-proc-macro", "--prefix=none", *flags]
    tree = run("cargo", "tree", *options, *(f"--target={t}" for t in TARGETS), folder=folder)
    found = re.findall(r"^(\S+) v(\S+)(?: \(\*\))?$", tree, re.MULTILINE)
    return {f"{name} {version}" for name, version in found}


def add_crates(notices: dict[str, set[str]], folder: Path, *flags: str) -> None:
    missing = linked_crates(folder, *flags)
    options = ["--format=json", "--prefer=MIT", *flags]
    bundle = json.loads(run("cargo", "bundle-licenses", *options, folder=folder))
    for crate in bundle["third_party_libraries"]:
        name = f"{crate['package_name']} {crate['package_version']}"
        texts = [licence["text"].strip() for licence in crate["licenses"]]
        if name in missing and texts and "NOT FOUND" not in texts:
            missing.remove(name)
            for text in texts:
                notices[text].add(name)
    if missing:
        sys.exit(f"no licence text for {', '.join(sorted(missing))}")


def add_standard_library(notices: dict[str, set[str]]) -> None:
    source = Path(run(os.environ.get("RUSTC", "rustc"), "--print=sysroot").strip())
    source /= "lib/rustlib/src/rust/library"
    add_crates(notices, source / "std", "--features=backtrace")

    # The code in Rust's own tree, as the toolchain's COPYRIGHT-library.html credits it.
    docs = Path(run("rustc", "--print=sysroot").strip()) / "share/doc/rust"
    page = (docs / "COPYRIGHT-library.html").read_text()
    in_tree = page[page.index('id="in-tree-files"') : page.index('id="out-of-tree-dependencies"')]
    lines = re.findall(r"<b>(File/Directory|License|Copyright):</b>(.*)", in_tree)
    credits = [f"{label}: {re.sub('<.*?>', '', text).strip()}" for label, text in lines]
    names = ["MIT", "Unicode-3.0", "BSD-2-Clause"]
    licences = [(docs / f"licenses/{name}.txt").read_text().strip() for name in names]
    summary = "\n".join(credits).replace("\nFile/", "\n\nFile/")
    notices["\n\n".join([summary, *licences])].add("Rust's standard library")
    builtins = (source / "compiler-builtins/LICENSE.txt").read_text().strip()
    notices[builtins].add("compiler_builtins, part of Rust's standard library")


def write() -> None:
    notices: dict[str, set[str]] = defaultdict(set)
    add_standard_library(notices)
    add_crates(notices, ROOT)
    add_crates(notices, PYTHON)
    rule = "=" * 100
    sections = sorted((sorted(names), text) for text, names in notices.items())
    parts = [PREFACE] + ["\n".join([rule, *names, rule, "", text, ""]) for names, text in sections]
    for copy in COPIES:
        copy.write_text("\n".join(parts))


def check() -> None:
    crates = linked_crates(ROOT) | linked_crates(PYTHON)
    for copy in COPIES:
        if missing := crates - set(copy.read_text().splitlines()):
            sys.exit(f"{copy} lacks {', '.join(sorted(missing))}: run `make third-party`")


if __name__ == "__main__":
    check() if sys.argv[1:] == ["--check"] else write()
