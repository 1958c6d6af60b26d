# Sourced by the checks that run the C and C++ tests under a tool. They set the SBPQ_TEST_*
# variables that tests/c_support/mod.rs describes.
# shellcheck shell=bash disable=SC2034 # the checks read `failed`

# These replace malloc or the clock, limit or measure memory, count system calls and threads, or
# misuse a queue on purpose. A tool inside the process would upset them.
left_out=(linux_only_hooks linux_monotonic_clock linux_address_limit linux_resident_memory
    linux_system_calls linux_waiting_costs linux_misuse)
# The same programs again. linux_page_boundary sees any overrun of the old structs without a tool.
left_out+=(built_for_0_1)

# A failed suite does not stop the next. The check ends with `exit $failed`.
failed=0

# c_suite [FILTER...]: the C tests, the examples and the manual's programs, on each vector level.
c_suite() {
    cargo test -q --no-fail-fast --test c_programs --test c_examples --test docs -- \
        "${left_out[@]/#/--skip=}" "$@" || failed=1
}

# cpp_suite SOURCE...
cpp_suite() {
    local source program
    mkdir -p target/deep
    for source; do
        program=target/deep/$(basename "$source" .cpp)
        # shellcheck disable=SC2086 # the variables are lists of words
        "${CXX:-c++}" -std=c++17 -g1 -pthread -Iinclude "$source" ${SBPQ_TEST_CFLAGS:-} \
            -L"$SBPQ_TEST_LIBRARY" -lsbpq -o "$program"
        # A level that the machine lacks falls back to its best.
        for level in avx512 avx2 portable; do
            echo "$source with SBPQ_SIMD=$level"
            # shellcheck disable=SC2086
            SBPQ_SIMD=$level LD_LIBRARY_PATH=$SBPQ_TEST_LIBRARY \
                timeout 300 ${SBPQ_TEST_RUNNER:-} "$program" >/dev/null || failed=1
        done
    done
}
