#!/usr/bin/env bash
# The C++ header.
set -euo pipefail
source .ci/install.sh
apt_install clang-format

git ls-files -z 'include/*.hpp' 'cpp_tests/*.[ch]pp' | xargs -0 clang-format --dry-run -Werror
cpp_tests/run.sh
