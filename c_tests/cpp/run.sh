#!/usr/bin/env bash
# Runs the C++ tests and the C++ programs of the docs under AddressSanitizer and UBSan.
# SBPQ_TEST_LIBRARY may name a folder with the shared library, in place of make's.
cd "$(dirname "$0")/../.." || exit
source packaging/tests/common.sh

[ -n "${SBPQ_TEST_LIBRARY:-}" ] || make -s
library=${SBPQ_TEST_LIBRARY:-$repo/build/native}
compile=("${CXX:-c++}" -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Werror -Iinclude -pthread)
link=("-L$library" -lsbpq "-Wl,-rpath,$library")

# check "SOURCE [FLAG...]"
check() {
    local words program=$work/$BASHPID
    read -ra words <<<"$1"
    "${compile[@]}" -g1 -fsanitize=address,undefined -fno-sanitize-recover=all "${words[@]}" "${link[@]}" -o "$program"
    timeout 300 "$program" >/dev/null || fail "$1"
    pass "${1#"$work/"}"
}

# must_not_compile "WORD OF THE ERROR|STATEMENTS"
must_not_compile() {
    local errors
    errors=$("${compile[@]}" -fsyntax-only -xc++ - 2>&1 <<<"#include <sbpq.hpp>
int main() { ${1#*|} }") && fail "this compiles: ${1#*|}"
    [[ $(grep error: <<<"$errors") == *"${1%%|*}"* ]] || fail "$errors"
    pass "refused: ${1#*|}"
}

extract_blocks README.md "$work/README.md"
extract_blocks docs/cpp.md "$work/cpp.md"
"${compile[@]}" -shared -fPIC -fvisibility=hidden c_tests/cpp/library/maker.cpp "${link[@]}" -o "$work/maker.so"
in_parallel check c_tests/cpp/*.cpp "c_tests/cpp/features.cpp -std=c++20 -fno-exceptions" \
    "c_tests/cpp/library/user.cpp $work/maker.so" "$work"/{README,cpp}.md/*.cpp

in_parallel must_not_compile \
    'truncated|sbpq::queue<int>().push(0.5, 1);' \
    'truncated|struct score { operator float() const { return 1; } }; sbpq::queue<int>().push(score(), 1);' \
    'truncated|double x = 0.3; sbpq::queue<int, int>().push(std::cref(x), 1);' \
    'truncated|sbpq::queue<int>().push_indexed(std::vector<float>(1));' \
    'truncated|sbpq::priority_from_i64(0.5);' \
    'not_copyable_use_a_view|*sbpq::queue<std::unique_ptr<int>>().peek()->value;' \
    'sbpq::clock|sbpq::queue<int, std::chrono::system_clock::time_point>().pop_due();'

"${compile[@]}" -O2 -Wconversion bench/cpp_wrapper/*.cpp "${link[@]}" -o "$work/benchmark"
"$work/benchmark" --check >/dev/null
pass "the benchmark's contenders agree"
