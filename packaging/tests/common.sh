# Sourced by the packaging, platform and C++ checks, from the repository's root.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C

# shellcheck disable=SC2034
repo=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

pass() { echo "ok: $*"; }

# extract_blocks PAGE DIR: writes each fenced block to DIR, as NAME if the line above it is
# <!-- NAME -->, and otherwise as NUMBER.LANGUAGE.
extract_blocks() {
    mkdir -p "$2"
    awk -v dir="$2" '
        /^```/ && file { close(file); file = ""; next }
        /^```/ { file = dir "/" (name ? name : sprintf("%02d.%s", ++count, substr($0, 4))); next }
        file { print > file; next }
        { name = /^<!-- [^ ]+ -->$/ ? $2 : "" }' "$1"
}

# in_parallel FUNCTION ITEM...: runs the function on each item, one per core, and fails if any does.
in_parallel() {
    local function=$1 item running=0 failed=0
    shift
    for item; do
        if [ $running = "$(nproc)" ]; then wait -n || failed=1; else running=$((running + 1)); fi
        "$function" "$item" &
    done
    for (( ; running > 0; running--)); do wait -n || failed=1; done
    return $failed
}

use_wine() {
    export WINEPREFIX=${SBPQ_TOOLS:-$HOME/.cache/sbpq-tools}/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    mkdir -p "$WINEPREFIX"
    wineboot --init >/dev/null 2>&1
    x86_64-w64-mingw32-gcc -shared -Wall -Wextra -Werror "$repo/packaging/tests/bcryptprimitives.c" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}
