#!/usr/bin/env bash
# Runs the C and C++ tests with the library instrumented too, on each vector level: all of them under
# AddressSanitizer and UBSan, and those with threads under ThreadSanitizer. `short` leaves out the
# slowest programs. Rust has no UBSan, so its debug assertions stand in.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/deep/c-suite.sh

# instrument SANITIZER SYMBOL [CARGO_FLAG]: builds the library, and points the suites at it.
instrument() {
    export SBPQ_TEST_LIBRARY=$PWD/target/sanitizers/$1
    RUSTFLAGS="-Zsanitizer=$1 -Copt-level=1 -Cdebug-assertions -Cdebuginfo=line-tables-only" \
        CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
        scripts/with-rust-src.sh make -sB TARGET="$(rustc --print host-tuple)" \
        CARGO_TARGET_DIR=target/sanitizers CARGOFLAGS="-q ${3:-}" out="$SBPQ_TEST_LIBRARY"
    if ! nm --dynamic "$SBPQ_TEST_LIBRARY/libsbpq.so" | grep "$2" >/dev/null; then
        echo "the library is not instrumented" >&2
        exit 1
    fi
}

skipped=() cpp_sources=(c_tests/cpp/*.cpp)
[ "${1:-}" != short ] || skipped=(--skip million) cpp_sources=(c_tests/cpp/features.cpp)

echo "AddressSanitizer and UBSan"
instrument address __asan_report_load
export SBPQ_TEST_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"
c_suite "${skipped[@]}"
cpp_suite "${cpp_sources[@]}"

# The locks are in Rust's standard library, so it is instrumented too.
echo "ThreadSanitizer"
instrument thread __tsan_atomic -Zbuild-std=std,panic_abort
# rustc's runtime has entry points that the C compiler's may lack; the linker finds this one first.
ln -sf "$(rustc --print target-libdir)"/librustc-*_rt.tsan.a "$SBPQ_TEST_LIBRARY/libtsan.a"
export SBPQ_TEST_CFLAGS="-fsanitize=thread -static-libtsan"
c_suite threads_ worker_pool poll_loop
mapfile -t threaded < <(grep -l '<thread>' c_tests/cpp/*.cpp)
cpp_suite "${threaded[@]}"
exit $failed
