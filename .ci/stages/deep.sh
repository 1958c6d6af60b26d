#!/usr/bin/env bash
# A short seeded run of each deep check.
set -euo pipefail
source .ci/install.sh

apt_install valgrind
scripts/check-deep.sh short
