#!/usr/bin/env bash
# Runs a command with a toolchain that can do `cargo -Zbuild-std`:
#   scripts/with-rust-src.sh cargo build -Zbuild-std --target i686-unknown-linux-gnu
# Without rustup's rust-src component, conda-forge's copy is linked into a private sysroot.
set -euo pipefail
export RUSTC_BOOTSTRAP=1

installed=$(rustc --print sysroot)
[ -d "$installed/lib/rustlib/src/rust/library" ] && exec "$@"

version=$(rustc --version | cut -d' ' -f2)
tools=${SBPQ_TOOLS:-$HOME/.cache/sbpq-tools}
sysroot=$tools/sysroot-$version
mkdir -p "$tools"
(
    flock 9
    [ -x "$sysroot/rustc" ] && exit
    rm -rf "$sysroot"
    micromamba create -qy --no-deps -c conda-forge -p "$sysroot" "rust-src=$version" >&2
    ln -s "$installed"/lib/rustlib/*-*-*/ "$sysroot/lib/rustlib/"
    printf '#!/bin/sh\nexec "%s/bin/rustc" --sysroot "%s" "$@"\n' "$installed" "$sysroot" >"$sysroot/rustc"
    chmod +x "$sysroot/rustc"
) 9>"$sysroot.lock"

RUSTC=$sysroot/rustc exec "$@"
