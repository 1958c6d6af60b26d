#!/usr/bin/env bash
# The HTTP server example under load, with sanitizers. It is a stage so that `cargo test` needs no libevent.
set -euo pipefail
source .ci/install.sh
apt_install libevent-dev pkg-config

CFLAGS='-g -fsanitize=address,undefined -fno-sanitize-recover=all' examples/http/run.sh
