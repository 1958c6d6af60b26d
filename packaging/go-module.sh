#!/usr/bin/env bash
# Writes the Go package, with the header and prebuilt archives, as a module proxy folder in dist/go.
# `make dist-go` runs it: packaging/go-module.sh IMPORT_PATH VERSION
set -euo pipefail
module=$1 version=v$2
if [[ ! $module =~ ^[a-z0-9-]+(\.[a-z0-9-]+)+(/[[:alnum:]_~-][[:alnum:]._~-]*)*$ ]]; then
    echo "GO_MODULE must be an import path that starts with a host name, and '$module' is not" >&2
    exit 2
fi
stage=build/go-module
tree=$stage/$module@$version
native=$tree/internal/native

rm -rf $stage
mkdir -p "$native"
cp bindings/go/*.go LICENSE THIRD-PARTY "$tree"
cp bindings/go/internal/native/* include/sbpq.h "$native"
find "$tree" -name '*_test.go' -delete
for file in bindings/go/{go.mod,example_test.go} "$tree"/*.go; do
    text=$(sed -E "s#^module sbpq\$#module $module#; s#^(import |[[:space:]]+)\"sbpq([/\"])#\\1\"$module\\2#" "$file")
    echo "$text" >"$tree/${file##*/}"
done

# add_archive FOLDER_IN_BUILD RUST_TARGET. An archive lies beside the Go files, or `go mod vendor` would leave it out.
platforms=() directives=()
add_archive() {
    local os arch
    case $2 in
    *-linux-*) os=linux ;;
    *-windows-gnu*) os=windows ;;
    *-darwin) os=darwin ;;
    *) os=${2##*-} ;;
    esac
    case $2 in
    x86_64-*) arch=amd64 ;;
    aarch64-*) arch=arm64 ;;
    i686-*) arch=386 ;;
    arm*) arch=arm ;;
    powerpc64le-*) arch=ppc64le ;;
    riscv64*) arch=riscv64 ;;
    loongarch64-*) arch=loong64 ;;
    *) arch=${2%%-*} ;;
    esac
    cp "build/$1/libsbpq.a" "$native/libsbpq_${os}_$arch.a"
    platforms+=("$os/$arch")
    directives+=("#cgo $os,$arch LDFLAGS: \${SRCDIR}/libsbpq_${os}_$arch.a $(cat "build/$1/system-libs.txt")")
    directives+=("#cgo $os,$arch CFLAGS: -DSBPQ_HAS_ARCHIVE")
}

host=$(rustc --print host-tuple)
add_archive native "$host"
for target in {x86_64,aarch64}-unknown-linux-gnu x86_64-pc-windows-gnu; do
    [ "$target" != "$host" ] || continue
    if command -v "$(scripts/cross-make.sh "$target" --print-cc)" >/dev/null; then
        scripts/cross-make.sh "$target"
        add_archive "$target" "$target"
    else
        echo "leaving out $target, whose C compiler is not installed" >&2
    fi
done

cat >"$native/link.go" <<END
// Where the C library comes from: an archive in this folder.

package native

/*
$(printf '%s\n' "${directives[@]}")
#ifndef SBPQ_HAS_ARCHIVE
#error "this sbpq module has archives only for ${platforms[*]}"
#endif
*/
import "C"
END

# A proxy spells a capital letter as ! and the small one.
folder=$PWD/dist/go/$(awk '{ gsub(/[A-Z]/, "!&"); print tolower($0) }' <<<"$module")/@v
mkdir -p "$folder"
rm -f "$folder/$version.zip"
(cd $stage && zip -qrD "$folder/$version.zip" "$module@$version")
cp "$tree/go.mod" "$folder/$version.mod"
echo "{\"Version\":\"$version\"}" >"$folder/$version.info"
basename -s .zip "$folder"/*.zip >"$folder/list"
echo "$module $version for ${platforms[*]} is in dist/go"
