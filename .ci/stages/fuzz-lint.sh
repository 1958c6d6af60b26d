#!/usr/bin/env bash
# Formatting and lints of the fuzz target, which is a workspace of its own. The deep stage runs it.
set -euo pipefail

cargo fmt --check --manifest-path fuzz/Cargo.toml
# Checking needs no libFuzzer, and naming a library for it saves compiling one.
CUSTOM_LIBFUZZER_PATH=/nonexistent/libfuzzer.a CARGO_TARGET_DIR=target \
    cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
