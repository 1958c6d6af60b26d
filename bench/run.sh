#!/usr/bin/env bash
# Builds the library and the benchmark, and runs the named suites, or all: run.sh [SUITE...] [OPTION...]
# See README.md here, or --help.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)

suites=()
while [[ $# -gt 0 && $1 != -* ]]; do
    suites+=("$1")
    shift
done
[ ${#suites[@]} -gt 0 ] || suites=(plain avx2 portable features threads wake-up refusal bulk lifetime)

if [[ -z ${SBPQ_LIB:-} && " $*" != *" --lib"* ]]; then
    make -sC "$bench/.." >&2
    export SBPQ_LIB=$bench/../build/native/libsbpq.so
fi
export SBPQ_RESULTS=${SBPQ_RESULTS:-$bench/results.json}

# run_for CPU ARGUMENT...: the rivals are built for that CPU.
run_for() {
    RUSTFLAGS=-Ctarget-cpu=$1 cargo run -q --release --locked --manifest-path "$bench/Cargo.toml" \
        --target-dir "$bench/target/$1" -- "${@:2}"
}

for suite in "${suites[@]}"; do
    case $suite in
    avx2) SBPQ_SIMD=avx2 run_for x86-64-v3 avx2 "$@" ;;
    portable) SBPQ_SIMD=portable run_for native portable "$@" ;;
    *) run_for native "$suite" "$@" ;;
    esac
done
