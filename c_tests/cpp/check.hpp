// What the C++ tests share: checks, and a value that counts its live instances.
#ifndef SBPQ_TESTS_CHECK_HPP
#define SBPQ_TESTS_CHECK_HPP

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sbpq.hpp>
#include <string>
#include <vector>

inline void require(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    std::_Exit(1);
}
#define CHECK(...) require(bool(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#if defined(__cpp_exceptions)
template <class Error, class F> bool throws(F function) {
    try {
        function();
    } catch (const Error &) {
        return true;
    }
    return false;
}
#endif

/// Move-only and boxed. A moved-from one reads -1.
struct tracked {
    static inline std::atomic<int> live{0};
    int number;
    explicit tracked(int n) : number(n) { ++live; }
    tracked(tracked &&other) noexcept : number(std::exchange(other.number, -1)) { ++live; }
    tracked &operator=(tracked &&other) noexcept {
        number = std::exchange(other.number, -1);
        return *this;
    }
    ~tracked() { --live; }
};

template <class T> std::vector<T> drain(sbpq::queue<T> &queue) {
    std::vector<T> values;
    while (auto entry = queue.pop()) values.push_back(std::move(entry->value));
    return values;
}

using ints = std::vector<int>;
using strings = std::vector<std::string>;

#endif
