#!/bin/sh
# Rewrites rustc's static library so that it defines no global symbol but sbpq_*:
#   [CC=compiler] packaging/seal-archive.sh ARCHIVE [OUTPUT]
#
# As rustc leaves it, the archive also exports Rust's runtime and its own sqrt, fmod and the like, which
# would take the place of the C library's in the whole program. So whatever sbpq needs is linked into one
# object, whose other symbols are then made local.
# shellcheck disable=SC2086 # CC and the lists of symbols and members are several words
set -eu
archive=$1 output=${2:-$1} CC=${CC:-cc}
tool() { $CC -print-prog-name="$1"; }
AR=${AR:-$(tool ar)} NM=${NM:-$(tool nm)} OBJCOPY=${OBJCOPY:-$(tool objcopy)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
object=$work/sbpq.o sealed=$work/sealed.a

# The embedded bitcode would send the other tools to an LTO plugin that cannot read it.
without_bitcode() { "$OBJCOPY" --remove-section=.llvmbc --remove-section=.llvmcmd --strip-debug "$archive" "$1"; }

case $($CC -dumpmachine) in
*darwin*)
    $CC -r -nostdlib -Wl,-all_load "$archive" -Wl,-exported_symbol,'_sbpq_*' -o "$object"
    ;;
*mingw* | *windows*)
    # This linker cannot link in part, but LTO has left one object, and libgcc has the arithmetic that it calls.
    # The stubs that import from Windows' own DLLs stay, and so do the pointers that MinGW merges by name.
    without_bitcode "$sealed"
    members=$("$AR" t "$sealed" | tr -d '\r' | grep -v '\.dll')
    ours=$(echo "$members" | grep -v '^compiler_builtins')
    [ "$(echo "$ours" | wc -l)" = 1 ] || { echo "$archive must be built with LTO" >&2 && exit 1; }
    "$AR" p "$sealed" "$ours" >"$object"
    "$AR" d "$sealed" $members
    "$OBJCOPY" --wildcard --keep-global-symbol='sbpq_*' --keep-global-symbol='_sbpq_*' \
        --keep-global-symbol='.refptr.*' "$object"
    ;;
*)
    without_bitcode "$work/code.a"
    roots=$("$NM" -g --defined-only "$work/code.a" 2>/dev/null | sed -n 's/.* T sbpq_/-Wl,-u,sbpq_/p')
    $CC -r -nostdlib $roots "$work/code.a" -o "$object"
    # A section group would be merged with that of another Rust library, and take its local symbol along.
    "$OBJCOPY" --wildcard --keep-global-symbol='sbpq_*' --remove-section=.group "$object"
    ;;
esac
"$AR" crs "$sealed" "$object"
cp "$sealed" "$output"
