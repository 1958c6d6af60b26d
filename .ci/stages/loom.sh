#!/usr/bin/env bash
# Model-checks the locking and waiting code.
set -euo pipefail

mkdir -p target/loom
RUSTFLAGS='--cfg loom' cargo test --lib --no-default-features --config profile.dev.package.sbpq.opt-level=0 \
    --target-dir target/loom loom | tee target/loom/log
# A filter that matches no test would pass too.
grep -q 'test result: ok\. [1-9]' target/loom/log
