// Turns errors into exceptions, and keeps exceptions out of C. Include sbpq.hpp, not this.
#ifndef SBPQ_ERRORS_HPP
#define SBPQ_ERRORS_HPP

#include <cstdlib>
#include <exception>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../sbpq.h"

namespace sbpq::detail {

/// Holds the first exception of a C call's callbacks until that call has returned.
class deferred_error {
public:
    deferred_error() noexcept : outer_(std::exchange(innermost(), this)) {}
    deferred_error(const deferred_error &) = delete;
    ~deferred_error() { innermost() = outer_; }
    explicit operator bool() const noexcept { return bool(error_); }
    void rethrow() const {
        if (error_) std::rethrow_exception(error_);
    }

    template <class F> static void capture(F &&function) noexcept {
#if defined(__cpp_exceptions)
        try {
            function();
        } catch (...) {
            if (innermost() && !*innermost()) innermost()->error_ = std::current_exception();
        }
#else
        function();
#endif
    }

private:
    static deferred_error *&innermost() noexcept {
        static thread_local deferred_error *scope = nullptr;
        return scope;
    }
    deferred_error *outer_;
    std::exception_ptr error_;
};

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

/// A priority argument. It stops the implicit conversions that would change the order.
struct priority {
    template <class N> priority(N number) : value(uint64_t(number)) {
        static_assert(!std::is_floating_point_v<N>, "pass sbpq::priority_from_f64(x) as the priority");
        static_assert(std::is_enum_v<N> || std::is_convertible_v<N, uint64_t>, "a priority is an integer");
        if constexpr (std::is_enum_v<N>) {
            *this = std::underlying_type_t<N>(number);
        } else if constexpr (std::is_signed_v<N>) {
            if (number < 0)
                fail(SBPQ_INVALID_ARGUMENT, "negative priority: pass all through sbpq::priority_from_i64");
        }
    }
    uint64_t value;
};

}  // namespace sbpq::detail

#endif
