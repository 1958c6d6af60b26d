# Sourced by the packaging, platform and C++ checks, from the repository's root.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C SBPQ_TOOLS=${SBPQ_TOOLS:-$HOME/.cache/sbpq-tools}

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

# use_manual PAGE: `block NAME` then prints one of its blocks, `follow NAME` runs one, and `all_followed`
# fails if any was neither.
use_manual() {
    extract_blocks "$repo/$1" "$work/manual"
    cp -r "$work/manual" "$work/unused"
}
block() { cat "$work/manual/$1" && rm -f "$work/unused/$1"; }
follow() { bash -e <(block "$1") >"$work/log" 2>&1 || { cat "$work/log"; fail "$1 in $PWD"; }; }
all_followed() { rmdir "$work/unused" || fail "the page has blocks that nothing runs: $(ls "$work/unused")"; }

# check_archive FILE [TOOL_PREFIX]: it defines sbpq's functions and nothing else. On Windows that is but for
# the stubs that import from the system's DLLs, and MinGW's own pointers to imported data.
check_archive() {
    "${2:-}nm" -A -g --defined-only "$1" | grep -v -e '\.dll[hst][0-9]*\.o:' -e ' \.refptr\.' | awk '{ print $NF }' |
        sort | diff "$repo/packaging/tests/exports.txt" - || fail "$1 defines other symbols"
}

# check_notices FILE
check_notices() { cmp "$repo/THIRD-PARTY" "$1" || fail "$1 is not THIRD-PARTY"; }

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
    export WINEPREFIX=$SBPQ_TOOLS/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    mkdir -p "$WINEPREFIX"
    wineboot --init >/dev/null 2>&1
    x86_64-w64-mingw32-gcc -shared -Wall -Wextra -Werror "$repo/packaging/tests/bcryptprimitives.c" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}
