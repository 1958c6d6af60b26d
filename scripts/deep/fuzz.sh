#!/usr/bin/env bash
# Fuzzes the whole API against the model, under AddressSanitizer, on each vector level.
#
#   fuzz.sh          10 minutes a level (or SBPQ_FUZZ_SECONDS), growing fuzz/corpus/api
#   fuzz.sh short    a fixed number of seeded runs from an empty corpus
#
# SBPQ_SIMD picks one level. A failing input is saved in fuzz/artifacts/api; to see its calls:
#   SBPQ_LOG=1 fuzz/target/*/release/api INPUT
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/deep/cargo-tool.sh
cargo_tool cargo-fuzz 0.13.2

# Inputs are choices rather than data, so tracing comparisons would only slow the fuzzer down.
# So would std's checks of pointers, whose work AddressSanitizer does here. A short run is over
# before a fully optimised build would have paid.
[ "${1:-}" != short ] || export CARGO_PROFILE_RELEASE_OPT_LEVEL=1
RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Cdebug-assertions -Zub-checks=no" \
    cargo fuzz build -O --no-trace-compares --codegen-units 16 api
fuzzer=fuzz/target/$(rustc --print host-tuple)/release/api

mkdir -p fuzz/corpus/api fuzz/artifacts/api
limits=(-max_total_time="${SBPQ_FUZZ_SECONDS:-600}" -entropic_scale_per_exec_time=1 fuzz/corpus/api)
[ "${1:-}" != short ] || limits=(-seed=1 -runs=1500)

# A level that the CPU lacks falls back to its best, so ask which ones there really are.
levels=$(for level in ${SBPQ_SIMD:-avx512 avx2 neon portable}; do
    SBPQ_SIMD=$level "$fuzzer" -runs=0 2>&1 | sed -n 's/^vector level: //p'
done | sort -u)
for level in ${levels:?the fuzzer named no level}; do
    SBPQ_SIMD=$level "$fuzzer" -max_len=1024 -len_control=0 -timeout=120 -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 -artifact_prefix=fuzz/artifacts/api/ "${limits[@]}"
done
