#!/usr/bin/env bash
# Builds and runs the README's C and C++ programs outside the checkout, by every route and with the
# very commands of docs/install.md.
source packaging/tests/common.sh

extract_blocks README.md "$work/readme"
extract_blocks docs/install.md "$work/manual"
cp -r "$work/manual" "$work/unused"
c_programs=("$work"/readme/*.c) cpp_programs=("$work"/readme/*.cpp)

block() { cat "$work/manual/$1" && rm -f "$work/unused/$1"; }
follow() { bash -e <(block "$1") >"$work/log" 2>&1 || { cat "$work/log"; fail "$1 in $PWD"; }; }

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
export SBPQ=$work/tarball
new_project tarball-pkg-config
follow pkg-config.sh
check_programs "tarball, pkg-config"

SBPQ="$work/moved tarball"
mv "$work/tarball" "$SBPQ"
new_project tarball-cmake
cmake_project find-package.cmake
check_programs "tarball, find_package"

deb=("$repo"/dist/sbpq_*.deb)
[[ $(dpkg-deb --field "${deb[0]}" Depends) == *libc6* ]] || fail "the .deb does not depend on libc6"
dpkg-deb --extract "${deb[0]}" "$work/deb"
diff -r --no-dereference "$SBPQ" "$work/deb/usr" || fail "the .deb differs from the tarball"
pass "the .deb holds the tarball's files"

git init -q --bare --initial-branch main "$work/sbpq.git"
git -C "$work/sbpq.git" fetch -q --update-shallow "$repo" HEAD:main
new_project fetched
SBPQ='' cmake_project fetch-content.cmake
check_programs FetchContent

use_wine
unzip -q "$repo"/dist/sbpq-*-windows-*.zip -d "$work/zip"
SBPQ=$(echo "$work"/zip/sbpq-*)
objdump -p "$SBPQ/bin/sbpq.dll" | sed -n '/Name Pointer\] Table/,/^$/s/.*\[ *[0-9]*\] //p' |
    diff "$repo/packaging/tests/exports.txt" - || fail "the DLL's exports changed"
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
DESTDIR=$work/cargo-c CARGO_TARGET_DIR=$repo/target/cargo-c follow cargo-c.sh
diff -r include "$work/cargo-c/usr/include" || fail "cargo-c installs other headers"
new_project cargo-c-user
SBPQ=$work/cargo-c/usr
read -ra flags < <(PKG_CONFIG_PATH=$SBPQ/lib/pkgconfig pkg-config --define-prefix --cflags --libs sbpq)
c++ -std=c++17 main.cpp "${flags[@]}" -Wl,-rpath,"$SBPQ/lib" -o program
./program | diff "$work/cpp.expected" - || fail cargo-c
[[ $(objdump -p program) == *libsbpq.so.0$'\n'* ]] || fail "cargo-c gives another SONAME"
pass cargo-c

rmdir "$work/unused" || fail "docs/install.md has blocks that nothing runs: $(ls "$work/unused")"
