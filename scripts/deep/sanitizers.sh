#!/usr/bin/env bash
# Runs the C and C++ tests with the library instrumented too, on each vector level: all of them under
# AddressSanitizer and UBSan, and those with threads under ThreadSanitizer. `short` leaves out the
# slowest programs. The library's debug assertions are on, but for those of std on pointers: they are
# slow to compile under a sanitizer, and `cargo test` has them.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/deep/c-suite.sh

# instrument SANITIZER SYMBOL [CARGO_FLAG]: builds the library, and points the suites at it.
instrument() {
    local host
    host=$(rustc --print host-tuple)
    export SBPQ_TEST_LIBRARY=$PWD/target/sanitizers/$1
    RUSTFLAGS="-Zsanitizer=$1 -Copt-level=1 -Cdebug-assertions -Zub-checks=no -Cdebuginfo=line-tables-only" \
        CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
        scripts/with-rust-src.sh cargo rustc -q --release --lib --crate-type cdylib --target "$host" \
        --target-dir target/sanitizers "${@:3}" -- -Clink-arg=-Wl,-soname,libsbpq.so.0
    install -D "target/sanitizers/$host/release/libsbpq.so" "$SBPQ_TEST_LIBRARY/libsbpq.so.0"
    ln -sf libsbpq.so.0 "$SBPQ_TEST_LIBRARY/libsbpq.so"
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
