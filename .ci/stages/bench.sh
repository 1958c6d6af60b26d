#!/usr/bin/env bash
# The benchmark's lints and tests, and a short run that checks answers and judges no timing.
set -euo pipefail
source .ci/install.sh
apt_install libabsl-dev libfaiss-dev libtbb-dev pkg-config

bench/run.sh plain plain@portable ordered varied held-out ids tenants heavy new-queue expiry keys fair \
    bulk lifetime rust-api threads wake-up due waiters one-core beside-batch memory latency --check --max-size 256
bench/run.sh timeouts top-k refusal --check --max-size 4096

cd bench
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo test --locked
cd rust_api
cargo fmt --check
cargo clippy --target-dir ../target/rust_api -- -D warnings
