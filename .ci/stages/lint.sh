#!/usr/bin/env bash
# Formatting and lints of the crate, its tests included.
set -euo pipefail

cargo fmt --check
cargo clippy --all-targets -- -D warnings
cargo clippy --no-default-features -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --no-deps
