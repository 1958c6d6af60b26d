#!/usr/bin/env bash
# Guards the ABI, and the shared library's size and dependencies.
source packaging/tests/common.sh
exports=packaging/tests/exports.txt

make -s install-strip PREFIX="$work"
library=$work/lib/libsbpq.so

nm -D --defined-only --format=just-symbols "$library" | sort | diff $exports - || fail "exports changed"
cc -E -P include/sbpq.h | grep -oP '\bsbpq_\w+(?=\()' | sort -u | diff $exports - || fail "header functions changed"
pass "the library and the header have the $(wc -l <$exports) functions of $exports"

for compiler in cc "cc -m32" aarch64-linux-gnu-gcc x86_64-w64-mingw32-gcc; do
    $compiler -std=c11 -Wall -Wextra -Werror -ffreestanding -fsyntax-only -Iinclude packaging/tests/abi.c
done
for name in $(cc -dM -E include/sbpq.h | grep -oP '#define \KSBPQ_\w+(?= \S)' | grep -v 'VERSION_\(MINOR\|PATCH\)'); do
    grep -q "^SAME($name," packaging/tests/abi.c || fail "abi.c does not pin $name"
done
pass "struct layouts and constants"

check_archive "$work/lib/libsbpq.a"
cc -Wall -Wextra -Werror -fno-builtin -Iinclude packaging/tests/host_maths.c "$work/lib/libsbpq.a" -lm -o "$work/maths"
"$work/maths" || fail "the archive replaces the C library's maths"
pass "the archive defines nothing else"

for lto in off fat; do
    rustc --edition 2024 -O -Clto=$lto --crate-type staticlib packaging/tests/other_library.rs -o "$work/lib/libother.a"
    for order in "-l:libsbpq.a -lother" "-lother -l:libsbpq.a"; do
        # shellcheck disable=SC2086
        cc -Wall -Wextra -Werror -Iinclude packaging/tests/two_libraries.c -L"$work/lib" $order -o "$work/two"
        "$work/two"
    done
done
pass "links beside another Rust static library"

size=$(stat -Lc %s "$library")
dynamic=$(objdump -p "$library")
grep -qE 'SONAME +libsbpq\.so\.0$' <<<"$dynamic" || fail "wrong SONAME"
needed=$(awk '$1 == "NEEDED" { print $2 }' <<<"$dynamic")
grep -vE '^(libc|libm|libdl|libpthread|libgcc_s|ld-linux[-a-z0-9]*)\.so' <<<"$needed" && fail "needs more than the C runtime"
[ "$size" -lt 750000 ] || fail "the stripped library has $size bytes"
pass "the stripped library has $size bytes and needs $(xargs <<<"$needed")"
