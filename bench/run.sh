#!/usr/bin/env bash
# Builds the library and the benchmark, and runs the named suites, or all those of C and Rust:
# run.sh [SUITE[@LEVEL]...] [OPTION...]. See README.md here, or --help.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$bench")
export SBPQ_RESULTS=${SBPQ_RESULTS:-$bench/results.json}
export SBPQ_RECORD=${SBPQ_RECORD:-$bench/RESULTS.md}
export SBPQ_CHART=${SBPQ_CHART:-$root/docs/chart.svg}

# plain@avx2 goes first, because plain also counts its rivals.
whole_run=(
    machine plain@avx2 plain chart plain@portable between ordered varied varied@avx2 held-out held-out@avx2
    ids ids@avx2 timeouts timeouts@avx2 tenants tenants@avx2 heavy new-queue
    expiry keys fair top-k refusal bulk lifetime rust-api
    threads wake-up due waiters one-core beside-batch memory latency growth
)

suites=()
while [[ $# -gt 0 && $1 != -* ]]; do
    suites+=("$1")
    shift
done
if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    suites=(plain)
elif [ ${#suites[@]} = 0 ]; then
    suites=("${whole_run[@]}")
fi

if [[ -z ${SBPQ_LIB:-} && " $*" != *" --lib"* ]]; then
    make -sC "$root" >&2
    export SBPQ_LIB=$root/build/native/libsbpq.so
fi

# run_for CPU ARGUMENT...: the rivals are built for that CPU.
run_for() {
    RUSTFLAGS=-Ctarget-cpu=$1 cargo run -q --release --locked --manifest-path "$bench/Cargo.toml" \
        --target-dir "$bench/target/$1" -- "${@:2}"
}

# Built as a dependent crate would be, on the library's own versions of its dependencies.
build_rust_api() {
    cp "$root/Cargo.lock" "$bench/rust_api/"
    export SBPQ_RUST_API=$bench/target/rust_api/release/libsbpq_bench_rust_api.so
    (cd "$root" && cargo build -q --release --manifest-path bench/rust_api/Cargo.toml --target-dir bench/target/rust_api)
}

# record TITLE COMMAND...: the command's Markdown becomes a section of the results, if it succeeds.
record() {
    local markdown
    markdown=$("${@:2}") || return
    printf '## %s\n\n%s\n\n' "$1" "$markdown"
    run_for native --import "$1" <<<"$markdown"
}

describe_machine() {
    echo "- $(sed -n 's/^model name\s*: //p;T;q' /proc/cpuinfo), $(nproc) cores"
    echo "- Transparent huge pages: $(grep -oP '\[\K\w+' /sys/kernel/mm/transparent_hugepage/enabled)"
    echo "- $(rustc --version), $("${CXX:-c++}" --version | sed q), $(getconf GNU_LIBC_VERSION)"
    echo "- Abseil $(pkg-config --modversion absl_btree), oneTBB $(pkg-config --modversion tbb)"
    cargo tree --locked --manifest-path "$bench/Cargo.toml" --depth 1 --prefix none |
        grep -E '^(brie-tree|dary_heap|min-max-heap|priority-queue|quickheap) ' | paste -sd, | sed 's/,/, /g; s/^/- /'
}

run_suite() {
    local suite=$1
    shift
    [[ $suite != build && $suite != rust-api* ]] || build_rust_api || return
    case $suite in
    build) run_for native --help >/dev/null && run_for x86-64-v3 --help >/dev/null ;;
    machine) record Machine describe_machine ;;
    cpp) record C++ "$bench/cpp_wrapper/run.sh" ;;
    go) record Go make -sC "$root/bindings/go" bench ;;
    python) record Python "${PYTHON:-python3}" "$root/bindings/python/benchmark.py" ;;
    *@avx2) run_for x86-64-v3 "${suite%@*}" --level avx2 "$@" ;;
    *@*) run_for native "${suite%@*}" --level "${suite#*@}" "$@" ;;
    *) run_for native "$suite" "$@" ;;
    esac
}

# One failure does not waste the rest of a long run.
failed=()
for suite in "${suites[@]}"; do
    run_suite "$suite" "$@" || failed+=("$suite")
done
if [ ${#failed[@]} != 0 ]; then
    echo "failed: ${failed[*]}" >&2
    exit 1
fi
