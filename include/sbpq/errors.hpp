// Turns errors into exceptions, and keeps exceptions out of C. Include sbpq.hpp, not this.
#ifndef SBPQ_ERRORS_HPP
#define SBPQ_ERRORS_HPP

#include <cstdlib>
#include <exception>
#include <new>
#include <stdexcept>

#include "../sbpq.h"

namespace sbpq::detail {

[[noreturn]] inline void fail([[maybe_unused]] sbpq_status code, [[maybe_unused]] const char *message) {
#if defined(__cpp_exceptions)
    if (code == SBPQ_NO_MEMORY) throw std::bad_alloc();
    if (code == SBPQ_INVALID_ARGUMENT) throw std::invalid_argument(message);
    throw std::logic_error(message);
#else
    std::abort();
#endif
}

inline sbpq_status check(sbpq_status code) {
    if (code < 0) fail(code, sbpq_status_message(code));
    return code;
}

inline void require(bool holds, const char *message) {
    if (!holds) fail(SBPQ_INVALID_ARGUMENT, message);
}

/// Runs the function, and keeps what it throws in `first`, unless that holds an exception already.
template <class F> void capture([[maybe_unused]] std::exception_ptr &first, F &&function) noexcept {
#if defined(__cpp_exceptions)
    try {
        function();
    } catch (...) {
        if (!first) first = std::current_exception();
    }
#else
    function();
#endif
}

inline void rethrow(const std::exception_ptr &error) {
    if (error) std::rethrow_exception(error);
}

}  // namespace sbpq::detail

#endif
