#!/usr/bin/env bash
# Runs the checks of scripts/deep, or the named ones: check-deep.sh [short] [CHECK...]
# `short` is the seeded run that CI makes. It leaves out the mutants, unless they are named.
set -euo pipefail
cd "$(dirname "$0")/.."

length=()
if [ "${1:-}" = short ]; then
    length=(short)
    shift
fi

checks=("$@")
if [ $# = 0 ]; then
    for script in scripts/deep/*.sh; do
        check=$(basename "$script" .sh)
        # The scripts that are not executable are sourced by the others.
        [ ! -x "$script" ] || [ "$check ${length[*]}" = "mutants short" ] || checks+=("$check")
    done
fi

summary=() status=0
for check in "${checks[@]}"; do
    echo "---- $check"
    start=$SECONDS result=ok
    "scripts/deep/$check.sh" "${length[@]}" || result=FAILED status=1
    summary+=("$check: $result in $((SECONDS - start)) s")
done
printf '%s\n' "${summary[@]}"
exit $status
