#!/usr/bin/env bash
# Runs the portable C tests on other platforms, and checks that the rest compile.
# packaging/tests/platforms.sh [windows|aarch64|old-x86|compile-only]...
source packaging/tests/common.sh
unset SBPQ_SIMD

mapfile -t tests < <(find c_tests -maxdepth 1 -name '*.c' ! -name 'linux_*' | sort)
[ ${#tests[@]} -gt 0 ] || fail "no C tests"

# These read the caller's `compiler`, `libraries` and `runner`.
build_and_run() {
    local program
    program=$work/$(basename "$1" .c).exe
    $compiler -std=gnu11 -O2 -Wall -Wextra -Werror -Iinclude "$1" "${libraries[@]}" -pthread -lm -o "$program" &&
        timeout 300 "${runner[@]}" "$program"
}

run_test() {
    local output
    output=$(build_and_run "$1" 2>&1) || fail "$1: $output"
}

# run_tests PLATFORM EXPECTED_PATH
run_tests() {
    local path
    path=$(build_and_run packaging/tests/print_simd.c) || fail "$1 cannot run a program"
    [ "$path" = "$2" ] || fail "$1 chose $path, not $2"
    in_parallel run_test "${tests[@]}"
    pass "$1: ${#tests[@]} C tests on the $path path"
}

use_shared_library() { libraries=(-L"$repo/build/$1" -lsbpq "-Wl,-rpath,$repo/build/$1"); }

windows() {
    local compiler=cc runner=(env) libraries native_path
    make -s
    use_shared_library native
    native_path=$(build_and_run packaging/tests/print_simd.c)

    scripts/cross-make.sh x86_64-pc-windows-gnu -s
    use_wine
    cp build/x86_64-pc-windows-gnu/sbpq.dll "$work"
    # -static is for winpthreads; sbpq comes through the DLL's import library.
    compiler=x86_64-w64-mingw32-gcc runner=(wine) libraries=(build/x86_64-pc-windows-gnu/libsbpq.dll.a -static)
    run_tests "Windows under Wine" "$native_path"
}

aarch64() {
    local compiler=aarch64-linux-gnu-gcc runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu) libraries
    scripts/cross-make.sh aarch64-unknown-linux-gnu -s
    use_shared_library aarch64-unknown-linux-gnu
    check_archive build/aarch64-unknown-linux-gnu/libsbpq.a aarch64-linux-gnu-
    run_tests "aarch64 under qemu" neon
}

old-x86() {
    local compiler=cc runner=(qemu-x86_64 -cpu qemu64) libraries
    make -s
    use_shared_library native
    run_tests "x86-64 without AVX under qemu" portable
}

compile-only() {
    local targets=(x86_64-pc-windows-msvc aarch64-apple-darwin i686-unknown-linux-gnu)
    scripts/with-rust-src.sh cargo check -q --release --lib -Zbuild-std=std,panic_abort \
        --target-dir target/build-std "${targets[@]/#/--target=}"
    pass "compiles for ${targets[*]}"
}

[ $# -gt 0 ] || set -- windows aarch64 old-x86 compile-only
for platform; do "$platform"; done
