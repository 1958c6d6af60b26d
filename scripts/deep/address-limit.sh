#!/usr/bin/env bash
# Fills an unbounded queue under a limit on the address space, on each vector level. The sanitizers
# and valgrind cannot run under such a limit, so it is a check of its own.
set -euo pipefail
cd "$(dirname "$0")/../.."

cargo test -q --test c_programs -- --exact linux_address_limit
