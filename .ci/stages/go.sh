#!/usr/bin/env bash
# The Go package: lint; tests plain, with -race and with cgocheck2; the Go in the README and docs.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/install.sh

apt_install pkg-config
conda_install go go-nocgo=1.26 staticcheck
# That build of Go brings no C compiler of its own, and so has cgo off by default.
export CC=gcc CGO_ENABLED=1 GOTOOLCHAIN=local PATH=$SBPQ_TOOLS/go/bin:$PATH

make -C bindings/go lint test
