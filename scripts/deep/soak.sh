#!/usr/bin/env bash
# Makes a billion mixed calls on each vector level (`short`: ten million), and checks that memory
# stays flat and the counters add up. SBPQ_SIMD picks one level.
set -euo pipefail
cd "$(dirname "$0")/../.."

calls=1000000000 profile=release
[ "${1:-}" != short ] || calls=10000000 profile=test
SBPQ_SOAK_CALLS=$calls cargo test --profile $profile --test model soak:: -- --nocapture
