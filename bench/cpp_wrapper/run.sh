#!/usr/bin/env bash
# Builds and runs the C++ wrapper's benchmark, through the shared library.
set -euo pipefail
cd "$(dirname "$0")/../.."

make -s >&2
"${CXX:-c++}" -std=c++17 -O2 -Iinclude bench/cpp_wrapper/*.cpp -Lbuild/native -lsbpq \
    -Wl,-rpath,"$PWD/build/native" -o build/native/bench_cpp
build/native/bench_cpp "$@"
