#!/usr/bin/env bash
# The README's two commands.
set -euo pipefail

cargo test
make demo
