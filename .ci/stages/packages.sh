#!/usr/bin/env bash
# The ABI, and every way to adopt the library. It installs the Debian packages, and removes them again.
set -euo pipefail
source .ci/install.sh
install_cross_tools
apt_install cmake debhelper git lintian luajit pkg-config shellcheck unzip zip
python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv
command -v npm >/dev/null || apt_install nodejs npm
conda_install cargo-c cargo-c
conda_install glibc-2.28 sysroot_linux-64=2.28 "python=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')"

shellcheck -x .ci/run .ci/install.sh .ci/stages/{cpp,go,http,lint,loom,packages,platforms,test}.sh \
    scripts/{cross-make,with-rust-src}.sh packaging/*.sh packaging/tests/*.sh {c_tests/cpp,bench/cpp_wrapper,examples/http}/run.sh
rustfmt --edition 2024 --check packaging/tests/*.rs
python3 packaging/third_party.py --check
cmake -P packaging/tests/rust-target.cmake
packaging/tests/other-languages.sh
packaging/tests/adopt.sh
packaging/tests/abi.sh
