#!/usr/bin/env bash
# Runs make for another platform with Debian's cross compiler: scripts/cross-make.sh TARGET [ARGS...]
# With --print-cc it only names that compiler.
# Rust's standard library is built from source if the toolchain has none for that target.
set -euo pipefail
target=$1
shift

case $target in
*-windows-gnu) cc=${target%%-*}-w64-mingw32-gcc ;;
*) cc=${target/-unknown/}-gcc ;;
esac
[ "${1:-}" != --print-cc ] || exec echo "$cc"

make=(make TARGET="$target" CC="$cc" "$@")
[ -d "$(rustc --print target-libdir --target "$target")" ] && exec "${make[@]}"
# A folder of its own, or each switch to and from the native build would rebuild cbindgen.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/build-std
exec "$(dirname "$0")/with-rust-src.sh" "${make[@]}" CARGOFLAGS=-Zbuild-std=std,panic_abort
