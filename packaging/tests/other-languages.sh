#!/usr/bin/env bash
# Runs the programs of docs/other-languages.md with its commands, and compares what they print.
source packaging/tests/common.sh

export SBPQ=$work/prefix
make -s install PREFIX="$SBPQ"
use_manual docs/other-languages.md
cd "$work"
follow header.sh
for program in jobs.js jobs.lua; do
    block $program >"$work/$program"
    follow "$program.sh"
    block "$program.txt" | diff - log || fail $program
    pass $program
done
all_followed
