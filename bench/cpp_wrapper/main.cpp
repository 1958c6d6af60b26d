// The C++ wrapper's benchmark: run.sh [calls | search | --check].
#include <cstdio>
#include <sbpq.hpp>
#include <string>

#include "race.hpp"

int main(int argc, char **argv) {
    const std::string only = argc > 1 ? argv[1] : "";
    const bool quick = only == "--check", all = quick || argc == 1;
    if (argc > 2 || !(all || only == "calls" || only == "search")) {
        std::fputs("usage: run.sh [calls | search | --check]\n", stderr);
        return 2;
    }
    std::printf("Best round, on the %s path.\n", sbpq::simd());
    if (all || only == "calls") print_calls(quick);
    if (all || only == "search") print_search(quick);
}
