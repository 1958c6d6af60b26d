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
if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    suites=(plain)
elif [ ${#suites[@]} = 0 ]; then
    suites=(machine avx2 plain portable features threads wake-up refusal bulk lifetime memory latency growth held-out)
fi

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

describe_machine() {
    printf '## Machine\n\n'
    echo "- $(sed -n 's/^model name\s*: //p;T;q' /proc/cpuinfo), $(nproc) cores"
    echo "- Transparent huge pages: $(grep -oP '\[\K\w+' /sys/kernel/mm/transparent_hugepage/enabled)"
    echo "- $(rustc --version), $("${CXX:-c++}" --version | sed q), $(getconf GNU_LIBC_VERSION)"
    echo "- Abseil $(pkg-config --modversion absl_btree), oneTBB $(pkg-config --modversion tbb)"
    cargo tree --locked --manifest-path "$bench/Cargo.toml" --depth 1 --prefix none |
        grep -E '^(brie-tree|dary_heap|min-max-heap|priority-queue|quickheap) ' | paste -sd, | sed 's/,/, /g; s/^/- /'
    echo
}

for suite in "${suites[@]}"; do
    case $suite in
    build) for cpu in native x86-64-v3; do run_for $cpu --help >/dev/null; done ;;
    machine) describe_machine ;;
    avx2) SBPQ_SIMD=avx2 run_for x86-64-v3 avx2 "$@" ;;
    portable) SBPQ_SIMD=portable run_for native portable "$@" ;;
    *) run_for native "$suite" "$@" ;;
    esac
done
