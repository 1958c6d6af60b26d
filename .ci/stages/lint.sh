#!/usr/bin/env bash
# Formatting and lints of the crate, its tests included.
set -euo pipefail

cargo fmt --check
cargo clippy --all-targets -- -D warnings
