#!/usr/bin/env bash
# The C++ header.
set -euo pipefail
source .ci/install.sh
apt_install clang-format

git ls-files -z 'include/*.hpp' 'c_tests/cpp/*.[ch]pp' 'bench/cpp_wrapper/*.[ch]pp' | xargs -0 clang-format --dry-run -Werror
c_tests/cpp/run.sh
