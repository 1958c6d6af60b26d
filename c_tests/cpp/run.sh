#!/usr/bin/env bash
# Runs the C++ tests and the C++ programs of the docs under AddressSanitizer and UBSan.
cd "$(dirname "$0")/../.." || exit
source packaging/tests/common.sh

compile=("${CXX:-c++}" -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Werror -Iinclude -pthread)
link=(-Lbuild/native -lsbpq "-Wl,-rpath,$repo/build/native")

# check "SOURCE [FLAG...]"
check() {
    local words program=$work/$BASHPID
    read -ra words <<<"$1"
    "${compile[@]}" -g1 -fsanitize=address,undefined -fno-sanitize-recover=all "${words[@]}" "${link[@]}" -o "$program"
    timeout 300 "$program" >/dev/null || fail "$1"
    pass "${1#"$work/"}"
}

make -s
extract_blocks README.md "$work/README.md"
extract_blocks docs/cpp.md "$work/cpp.md"
in_parallel check c_tests/cpp/*.cpp "c_tests/cpp/features.cpp -std=c++20 -fno-exceptions" "$work"/{README,cpp}.md/*.cpp

refusal=$("${compile[@]}" -fsyntax-only -xc++ - 2>&1 <<<'#include <sbpq.hpp>
int main() { sbpq::queue<int>(1).push(0.5, 1); }') && fail "a floating-point priority compiles"
[[ $refusal == *priority_from_f64* ]] || fail "$refusal"
pass "a floating-point priority is refused at compile time"

"${compile[@]}" -O2 -Wconversion -c bench/cpp_wrapper/wrapper.cpp -o /dev/null
pass "the benchmark compiles"
