#!/usr/bin/env bash
# Windows, aarch64 and old x86-64 are run; MSVC, macOS and 32-bit x86 are compiled.
set -euo pipefail
source .ci/install.sh
install_cross_tools

packaging/tests/platforms.sh
