#!/usr/bin/env bash
# The benchmark's lints and tests, and a short run that checks answers and judges no timing.
set -euo pipefail
source .ci/install.sh
apt_install libabsl-dev libtbb-dev pkg-config

(
    cd bench
    cargo fmt --check
    cargo clippy --locked --all-targets -- -D warnings
    cargo test --locked
)
bench/run.sh plain plain@portable ids tenants threads wake-up bulk lifetime memory latency held-out \
    --check --max-size 256
bench/run.sh refusal --check --max-size 4096
