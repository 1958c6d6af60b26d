#!/usr/bin/env bash
# Runs the C and C++ tests under valgrind, against the release library as it ships. Valgrind hides
# AVX-512, which only the sanitizers cover. `short` runs a few quick programs.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/deep/c-suite.sh

make -s
export SBPQ_TEST_LIBRARY=$PWD/build/native
# Its threads take turns; without fair turns, a busy one starves the rest.
export SBPQ_TEST_RUNNER="valgrind -q --error-exitcode=99 --leak-check=full --fair-sched=yes"
# One C++ test has an operator new of its own.
SBPQ_TEST_RUNNER+=" --soname-synonyms=somalloc=nouserintercepts"

if [ "${1:-}" = short ]; then
    c_suite admission batches callbacks errors fairness replacing traces page_boundary worker_pool --skip typed_batches
else
    c_suite
    cpp_suite c_tests/cpp/*.cpp
fi
exit $failed
