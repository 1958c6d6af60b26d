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

/// The message of the std::invalid_argument that the function throws, or none.
template <class F> std::string complaint(F function) {
    try {
        function();
    } catch (const std::invalid_argument &error) {
        return error.what();
    }
    return "";
}
template <class F> bool complains_of(const char *word, F function) {
    return complaint(function).find(word) != std::string::npos;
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

template <class Queue> auto drain(Queue &queue) {
    std::vector<typename Queue::value_type> values;
    while (auto entry = queue.pop()) values.push_back(std::move(entry->value));
    return values;
}

template <class T, class Priority = uint64_t> sbpq::options<T, Priority> shared() {
    sbpq::options<T, Priority> options;
    options.thread_safe = true;
    return options;
}

using sbpq::drop_reason;
using sbpq::pop_options;
using sbpq::push_options;
using sbpq::status;
using ints = std::vector<int>;
using strings = std::vector<std::string>;

#endif
