#!/usr/bin/env bash
# The Go package: lint; tests plain, with -race and with cgocheck2; the docs; the module.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/install.sh

install_cross_tools
apt_install git pkg-config zip
conda_install go go-nocgo=1.26 staticcheck
# That build of Go brings no C compiler of its own, and so has cgo off by default.
export CC=gcc CGO_ENABLED=1 GOTOOLCHAIN=local PATH=$SBPQ_TOOLS/go/bin:$PATH

make -C bindings/go lint test
packaging/tests/go-module.sh
