#!/usr/bin/env bash
# Measures the line coverage of src/ by the tests, and fails below 95%. `short` leaves out the slowest
# tests, and the Rust API with its own.
# Further options go to cargo-llvm-cov: `--show-missing-lines`.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/install.sh

# The profile format changes with the version of LLVM inside rustc.
llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
conda_install coverage cargo-llvm-cov=0.8 "llvm-tools=$llvm"
export LLVM_COV=$SBPQ_TOOLS/coverage/bin/llvm-cov LLVM_PROFDATA=$SBPQ_TOOLS/coverage/bin/llvm-profdata

# The linux_ programs restrict memory and system calls, which writing a profile needs.
skipped=(--skip linux_ --skip built_for_0_1)
scope=(--lib --test rust_api --test shared_queue)
if [ "${1:-}" = short ]; then
    scope=(--ignore-filename-regex 'src/(api/|sync/(shared|value_push)|rules/(saving|views))')
    skipped+=(--skip large --skip million --skip _tree --skip soak::)
    export SBPQ_SIMD=best # for the model; the C tests still visit every level
    shift
fi
SBPQ_TEST_LIBRARY=$PWD/target/llvm-cov-target/debug/deps CARGO_PROFILE_DEV_DEBUG=0 \
    cargo llvm-cov --test model --test c_programs "${scope[@]}" --fail-under-lines 95 "$@" -- \
    --quiet "${skipped[@]}"
