#!/usr/bin/env bash
# The ABI, and every way to adopt the library.
set -euo pipefail
source .ci/install.sh
install_cross_tools
apt_install cmake dpkg-dev file git pkg-config shellcheck unzip
conda_install cargo-c cargo-c

shellcheck -x .ci/run .ci/install.sh .ci/stages/{cpp,lint,loom,packages,platforms,test}.sh \
    scripts/{cross-make,with-rust-src}.sh packaging/tests/*.sh c_tests/cpp/run.sh bench/cpp_wrapper/run.sh
rustfmt --edition 2024 --check packaging/tests/other_library.rs
packaging/tests/adopt.sh
packaging/tests/abi.sh
