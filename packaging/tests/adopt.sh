#!/usr/bin/env bash
# Builds and runs the README's C and C++ programs outside the checkout, by every route and with the
# very commands of docs/install.md.
source packaging/tests/common.sh
shopt -s extglob

extract_blocks README.md "$work/readme"
use_manual docs/install.md
c_programs=("$work"/readme/*.c) cpp_programs=("$work"/readme/*.cpp)

new_project() {
    mkdir "$work/$1"
    cd "$work/$1"
    cp "${c_programs[0]}" main.c
    cp "${cpp_programs[0]}" main.cpp
}

# cmake_project HOW: the manual's two programs, and the other two pairings.
cmake_project() {
    {
        printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(adopter C CXX)' "set(SBPQ_GIT_URL \"file://$work/sbpq.git\")"
        block "$1"
        block targets.cmake
        printf 'add_executable(%s %s)\ntarget_link_libraries(%s PRIVATE %s)\n' \
            c_static main.c c_static sbpq::static cpp_shared main.cpp cpp_shared sbpq::sbpq
    } >CMakeLists.txt
    follow cmake.sh
    cd build
}

# check_programs ROUTE [RUNNER]: the four programs print what they should, and are linked as named.
check_programs() {
    local language linking program actual
    for language in c cpp; do
        for linking in shared static; do
            program=./${language}_$linking${2:+.exe}
            ${2:-} "$program" | tr -d '\r' | diff "$work/$language.expected" - || fail "$1: $program"
            actual=static
            [[ $(objdump -p "$program") =~ NEEDED\ +libsbpq|Name:\ sbpq.dll ]] && actual=shared
            [ $actual = $linking ] || fail "$1: $program is $actual"
        done
    done
    pass "$1"
}

make -s
cc -Iinclude "${c_programs[0]}" build/native/libsbpq.a -o "$work/c"
c++ -std=c++17 -Iinclude "${cpp_programs[0]}" build/native/libsbpq.a -o "$work/cpp"
for language in c cpp; do
    "$work/$language" >"$work/$language.expected"
    [ -s "$work/$language.expected" ] || fail "the README's $language program prints nothing"
done

# With no cargo at hand, which shows that installing after `make` does not call it.
CARGO=false HOME=$work/home follow make-install.sh
new_project installed
SBPQ=$work/home/.local follow pkg-config.sh
check_programs "make install, pkg-config"
cp main.c jobs.c
HOME=$work/home bash -e "$(grep -l jobs.c "$work"/readme/*.sh)" | diff "$work/c.expected" - || fail "the README's commands"
pass "the README's commands"

SBPQ=$work/staged/opt/sbpq
make -sC "$repo" install DESTDIR="$work/staged" PREFIX=/opt/sbpq LIBDIR=lib/deeper
new_project deeper-libdir
read -ra flags < <(PKG_CONFIG_PATH=$SBPQ/lib/deeper/pkgconfig pkg-config --cflags --libs sbpq)
cc main.c "${flags[@]}" -o program
SBPQ=$SBPQ/lib/deeper/cmake cmake_project find-package.cmake
check_programs "make install with DESTDIR and LIBDIR"

cd "$repo"
rm -rf dist
follow make-dist.sh
mkdir "$work/tarball" "$work/zip"
tar -xzf dist/sbpq-*-linux-*.tar.gz -C "$work/tarball" --strip-components 1
check_archive "$work/tarball/lib/libsbpq.a"
check_notices "$work/tarball/share/doc/sbpq/THIRD-PARTY"
nm -D --defined-only --format=just-symbols "$work/tarball/lib/libsbpq.so" | sort | diff packaging/tests/exports.txt - ||
    fail "the tarball's exports"
export SBPQ=$work/tarball
new_project tarball-pkg-config
follow pkg-config.sh
check_programs "tarball, pkg-config"

SBPQ="$work/moved tarball"
mv "$work/tarball" "$SBPQ"
new_project tarball-cmake
cmake_project find-package.cmake
check_programs "tarball, find_package"

cd "$work"
mkdir narrow
printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(narrow NONE)' 'set(CMAKE_SIZEOF_VOID_P 4)' \
    'find_package(sbpq REQUIRED)' >narrow/CMakeLists.txt
cmake -S narrow -B narrow/build -DCMAKE_PREFIX_PATH="$SBPQ" >log 2>&1 && fail "a 32-bit project finds the package"
grep -q 'pointers of 8 bytes' log || fail "$(cat log)"
pass "find_package refuses a 32-bit project"

# These programs are linked against glibc 2.28's own files, and run by its loader.
glibc=$(echo "$SBPQ_TOOLS"/glibc-2.28/*-conda-linux-gnu/sysroot)
old_cc=(cc --sysroot="$glibc" -B"$glibc/usr/lib64" -L"$glibc/lib64" -L"$SBPQ_TOOLS/glibc-2.28/lib" -I"$SBPQ/include" "${c_programs[0]}")
on_old_glibc() { "$glibc/lib64/ld-2.28.so" --library-path "$glibc/lib64:$SBPQ_TOOLS/glibc-2.28/lib:$SBPQ/lib" "$@"; }
read -ra flags <"$repo/build/native/system-libs.txt"
"${old_cc[@]}" -L"$SBPQ/lib" -lsbpq -o old_shared
"${old_cc[@]}" "$SBPQ/lib/libsbpq.a" "${flags[@]}" -o old_static
for program in old_shared old_static; do
    on_old_glibc ./$program | diff c.expected - || fail "$program on glibc 2.28"
done
pass "tarball on glibc 2.28"

cd "$repo"
follow make-dist-python.sh
tar -tzf dist/sbpq-+([0-9.]).tar.gz | grep '/THIRD-PARTY$' >/dev/null || fail "the sdist has no THIRD-PARTY"
unzip -q dist/sbpq-*-manylinux_2_28_*.whl -d "$work/wheel"
check_notices "$work"/wheel/sbpq-*.dist-info/licenses/THIRD-PARTY
use='import os, sbpq; q = sbpq.Queue(1); q.push_many([2, 1], "ab"); print(os.confstr("CS_GNU_LIBC_VERSION"), q.pop())'
[ "$(PYTHONPATH=$work/wheel on_old_glibc "$SBPQ_TOOLS/glibc-2.28/bin/python" -c "$use")" = "glibc 2.28 (1, 'b')" ] ||
    fail "the wheel on glibc 2.28"
pass "sdist, and its wheel on glibc 2.28"

# The maintainer's address is the builder's to give, and these packages close no bug in Debian's tracker.
lintian --allow-root --fail-on error,warning --suppress-tags-from-file packaging/tests/lintian-tags.txt dist/*.deb
dpkg-query -W libsbpq0 libsbpq-dev 2>/dev/null | grep -q '[0-9]$' && fail "remove the installed libsbpq packages first"
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
trap 'as_root dpkg --purge libsbpq-dev libsbpq0 >/dev/null 2>&1; rm -rf "$work"' EXIT
as_root bash -ec "$(block apt.sh)" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
/sbin/ldconfig -p | grep 'libsbpq\.so\.0 ' >/dev/null || fail "installing did not run ldconfig"
[ "$(pkg-config --cflags --libs sbpq | xargs)" = -lsbpq ] || fail "pkg-config adds a system folder"
check_archive "$(cc -print-file-name=libsbpq.a)"
check_notices <(dpkg-deb --fsys-tarfile dist/libsbpq0_*.deb | tar -xO ./usr/share/doc/libsbpq0/THIRD-PARTY.gz | gunzip)
new_project debian
SBPQ='' cmake_project find-package.cmake
check_programs "Debian packages, installed"
as_root dpkg --purge libsbpq-dev libsbpq0 >/dev/null

git init -q --bare --initial-branch main "$work/sbpq.git"
git -C "$work/sbpq.git" fetch -q --update-shallow "$repo" HEAD:main
new_project fetched
# The remaining builds from source test a route and not the code, so they share what they can and do not optimize.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0
routes=$repo/target/routes
mkdir -p "$routes" build/_deps/sbpq-build
ln -s "$routes" build/_deps/sbpq-build/cargo
CC="env cc" SBPQ='' cmake_project fetch-content.cmake
check_archive _deps/sbpq-build/libsbpq.a
check_programs FetchContent

use_wine
unzip -q "$repo"/dist/sbpq-*-windows-*.zip -d "$work/zip"
SBPQ=$(echo "$work"/zip/sbpq-*)
objdump -p "$SBPQ/bin/sbpq.dll" | sed -n '/Name Pointer\] Table/,/^$/s/.*\[ *[0-9]*\] //p' |
    diff "$repo/packaging/tests/exports.txt" - || fail "the DLL's exports changed"
check_archive "$SBPQ/lib/libsbpq.a" x86_64-w64-mingw32-
check_notices "$SBPQ/share/doc/sbpq/THIRD-PARTY"
new_project zip-by-hand
follow mingw.sh
cxx=x86_64-w64-mingw32-g++-posix
read -ra static_flags < <(PKG_CONFIG_PATH=$SBPQ/lib/pkgconfig pkg-config --static --cflags --libs sbpq)
x86_64-w64-mingw32-gcc -static main.c "${static_flags[@]}" -o c_static.exe
$cxx -std=c++17 -static main.cpp "${static_flags[@]}" -o cpp_static.exe
$cxx -std=c++17 -static main.cpp -I"$SBPQ/include" "$SBPQ/lib/libsbpq.dll.a" -o cpp_shared.exe
check_programs "zip under Wine, pkg-config" wine

new_project zip-cmake
printf '%s\n' 'set(CMAKE_SYSTEM_NAME Windows)' "set(CMAKE_C_COMPILER ${cxx/g++/gcc})" "set(CMAKE_CXX_COMPILER $cxx)" >mingw.cmake
CMAKE_TOOLCHAIN_FILE=$PWD/mingw.cmake LDFLAGS=-static cmake_project find-package.cmake
WINEPATH=$SBPQ/bin check_programs "zip under Wine, find_package" wine

cd "$repo"
DESTDIR=$work/cargo-c CARGO_TARGET_DIR=$routes follow cargo-c.sh
check_archive "$work/cargo-c/usr/lib/libsbpq.a"
diff -r include "$work/cargo-c/usr/include" || fail "cargo-c installs other headers"
new_project cargo-c-user
SBPQ=$work/cargo-c/usr
read -ra flags < <(PKG_CONFIG_PATH=$SBPQ/lib/pkgconfig pkg-config --define-prefix --cflags --libs sbpq)
c++ -std=c++17 main.cpp "${flags[@]}" -Wl,-rpath,"$SBPQ/lib" -o program
./program | diff "$work/cpp.expected" - || fail cargo-c
[[ $(objdump -p program) == *libsbpq.so.0$'\n'* ]] || fail "cargo-c gives another SONAME"
pass cargo-c

cd "$repo"
export CARGO_TARGET_DIR=$routes
cargo package --quiet --allow-dirty --no-verify --package sbpq
mkdir "$work/crate"
tar -xzf "$routes/package/sbpq-$(sed -n '0,/^version = /s/^version = "\(.*\)"/\1/p' Cargo.toml).crate" \
    -C "$work/crate" --strip-components 1
for source in "path = '$work/crate'" "git = 'file://$work/sbpq.git', default-features = false"; do
    user=$work/crate-from-${source%% *}
    cargo new --quiet --vcs none "$user"
    echo "sbpq = { $source }" >>"$user/Cargo.toml"
    cp packaging/tests/crate_user.rs "$user/src/main.rs"
    cp Cargo.lock "$user"
    cargo run --quiet --release --manifest-path "$user/Cargo.toml"
done
pass "the crate, from its package and from a git URL"

all_followed
