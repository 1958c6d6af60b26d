#!/usr/bin/env bash
# Mutates the layers between the order and the C interface, and fails if a mutant survives the model
# tests and the C tests.
#
#   mutants.sh [K/N] [OPTION...]   every mutant, or every Nth from the Kth; options go to cargo-mutants
#   mutants.sh short               every 40th
#
# Mutants that change nothing are listed, with the reasons, in scripts/deep/mutants.toml.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/deep/cargo-tool.sh
cargo_tool cargo-mutants 27.1.0

shard=0/1
case ${1:-} in
short) shard=0/40 && shift ;;
[0-9]*/*) shard=$1 && shift ;;
esac
options=("$@")

# These layers are the same on every vector level, so the model needs only the best. The library's
# path is relative because the mutants are built in a copy of the tree.
export SBPQ_SIMD=best SBPQ_TEST_LIBRARY=target/debug/deps CARGO_PROFILE_DEV_DEBUG=0 RUST_BACKTRACE=0
ulimit -c 0 -v $((8 << 20)) # a mutant may crash, or allocate without end
mutants=(cargo mutants --config scripts/deep/mutants.toml)
mkdir -p target/mutants/c_programs/mutants.out

# try SUITE SELECTION...: leaves the names of the survivors in the file $survivors.
try() {
    survivors=target/mutants/$1/mutants.out/missed.txt
    # Status 2 means survivors, and 3 that some mutant hung, which catches it too.
    "${mutants[@]}" --output "target/mutants/$1" --cargo-arg=--test="$1" "${@:2}" "${options[@]}" ||
        [[ $? = [23] ]]
}

try model --sharding round-robin --shard "$shard"
[ -s "$survivors" ] || exit 0
# The C tests are slower, but have the threads. `--iterate` passes over all that are listed as caught.
rm -rf target/mutants/c_programs/mutants.out/*
"${mutants[@]}" --list | grep -vxFf "$survivors" >target/mutants/c_programs/mutants.out/caught.txt
try c_programs --iterate
[ ! -s "$survivors" ]
