// How a C++ number or time becomes a priority, and comes back. Include sbpq.hpp, not this.
// No conversion may change an order unnoticed: it is refused at compile time, or it throws.
#ifndef SBPQ_PRIORITY_HPP
#define SBPQ_PRIORITY_HPP

#include <cstring>
#include <limits>
#include <type_traits>

#include "errors.hpp"
#include "time.hpp"

namespace sbpq {

enum class order { lowest_first, highest_first };
inline constexpr order lowest_first = order::lowest_first, highest_first = order::highest_first;

namespace detail {

// Overload resolution finds the number behind a class such as std::reference_wrapper or std::atomic.
template <class N> struct yields {
    static constexpr N number(N value) noexcept { return value; }
};
template <class... N> struct yields_any : yields<N>... { using yields<N>::number...; };
using built_in =
    yields_any<int, unsigned, long, unsigned long, long long, unsigned long long, float, double, long double>;

template <class N> auto number_in(N value) {
    if constexpr (std::is_enum_v<N>)
        return +std::underlying_type_t<N>(value);
    else
        return built_in::number(value);  // an error here: cast the priority to the number that it stands for
}

/// An integer argument that keeps its value.
template <class Integer> struct exact {
    template <class N> exact(N given) {
        const auto number = number_in(given);
        static_assert(std::is_integral_v<decltype(number)>,
                      "this would be truncated: use sbpq::queue<T, double>, or sbpq::priority_from_f64");
        value = Integer(number);
        require(decltype(number)(value) == number && (value > 0) == (number > 0),
                "the number is negative or too large: use a priority type that holds it, as in "
                "sbpq::queue<T, int64_t>");
    }
    Integer value;
};

/// What a call takes for a priority of type P.
template <class P> struct priority_argument {
    template <class N> priority_argument(N given) : value(convert(given)) {}
    template <class N> static P convert(N given) {
        if constexpr (std::is_integral_v<P>)
            return exact<P>(given).value;
        else if constexpr (std::is_floating_point_v<P>)
            return P(number_in(given));
        else
            return given;  // only the conversions that lose nothing are implicit
    }
    P value;
};

/// The plain number inside a P.
template <class P, class = void> struct representation {
    using type = P;
    static type of(P priority) noexcept { return priority; }
    static P make(type number) noexcept { return number; }
};
template <class P> struct representation<P, std::enable_if_t<std::is_enum_v<P>>> {
    using type = std::underlying_type_t<P>;
    static type of(P priority) noexcept { return type(priority); }
    static P make(type number) noexcept { return P(number); }
};
template <class Rep, class Period> struct representation<std::chrono::duration<Rep, Period>> {
    using type = Rep;
    static type of(std::chrono::duration<Rep, Period> priority) noexcept { return priority.count(); }
    static auto make(type number) noexcept { return std::chrono::duration<Rep, Period>(number); }
};
template <class Clock, class Duration> struct representation<std::chrono::time_point<Clock, Duration>> {
    using point = std::chrono::time_point<Clock, Duration>;
    using type = typename Duration::rep;
    static type of(point priority) noexcept { return priority.time_since_epoch().count(); }
    static point make(type number) noexcept { return point(Duration(number)); }
};
/// Unsigned, because the library compares these priorities with its clock.
template <> struct representation<clock::time_point> {
    using type = uint64_t;
    static type of(clock::time_point priority) noexcept { return ticks(priority).count; }
    static auto make(type number) noexcept { return clock::time_point(clock::duration(number)); }
};

/// The same mapping as sbpq_push_batch's, written inline to spare each push and pop a call.
template <class P, order Order> struct priority_codec {
    using number = typename representation<P>::type;
    static_assert(std::is_arithmetic_v<number> && sizeof(number) <= 8,
                  "a priority is a number of up to 64 bits, an enum, a duration or a time point");
    static constexpr uint64_t sign = uint64_t{1} << 63, infinity = uint64_t{0x7ff} << 52;
    static constexpr uint64_t reversal = Order == highest_first ? ~uint64_t{0} : 0;
    static constexpr uint64_t integer_mask = (std::is_signed_v<number> ? sign : 0) ^ reversal;

    static uint64_t encode(P priority) noexcept {
        const number plain = representation<P>::of(priority);
        if constexpr (std::is_floating_point_v<number>) {
            const double wide = double(plain);
            uint64_t bits;
            std::memcpy(&bits, &wide, sizeof bits);
            const uint64_t magnitude = bits & ~sign;
            if (magnitude - 1 >= infinity) return magnitude == 0 ? sign : UINT64_MAX;  // a zero or a NaN
            return bits ^ (uint64_t(int64_t(bits) >> 63) | sign) ^ reversal;
        } else {
            return uint64_t(plain) ^ integer_mask;
        }
    }
    static P decode(uint64_t priority) noexcept {
        if constexpr (std::is_floating_point_v<number>) {
            const uint64_t rising = priority == sign ? sign : priority ^ reversal;  // zero is never -0.0
            const uint64_t bits = rising ^ (uint64_t(int64_t(~rising) >> 63) | sign);
            double wide;
            std::memcpy(&wide, &bits, sizeof wide);
            return representation<P>::make(number(wide));
        } else {
            return representation<P>::make(number(priority ^ integer_mask));
        }
    }

    /// Whether sbpq_push_batch can read an array of N as it is.
    template <class N> static constexpr bool reads() {
        if constexpr (sizeof(N) != 4 && sizeof(N) != 8)
            return false;
        else if constexpr (std::is_arithmetic_v<N> && std::is_arithmetic_v<P>)
            return sizeof(N) <= sizeof(P) && std::is_signed_v<N> == std::is_signed_v<P> &&
                   std::is_integral_v<N> == std::is_integral_v<P>;
        else
            return std::is_same_v<N, P> && !std::is_same_v<P, clock::time_point>;
    }
    template <class N> static sbpq_batch batch_of(const N *numbers, size_t length) noexcept {
        static_assert(reads<N>());
        sbpq_batch batch{};
        batch.struct_size = sizeof batch;
        batch.flags = Order == highest_first ? SBPQ_HIGHEST_FIRST : 0;
        if constexpr (std::is_floating_point_v<number>)
            batch.type = sizeof(N) == 8 ? SBPQ_F64 : SBPQ_F32;
        else if constexpr (std::is_signed_v<number>)
            batch.type = sizeof(N) == 8 ? SBPQ_I64 : SBPQ_I32;
        else
            batch.type = sizeof(N) == 8 ? SBPQ_U64 : SBPQ_U32;
        batch.length = length;
        batch.numbers = numbers;
        return batch;
    }
};

}  // namespace detail

inline uint64_t priority_from_i64(detail::exact<int64_t> number) noexcept {
    return sbpq_priority_from_i64(number.value);
}
inline uint64_t priority_from_f64(double value) noexcept { return sbpq_priority_from_f64(value); }
inline int64_t priority_to_i64(uint64_t priority) noexcept { return sbpq_priority_to_i64(priority); }
inline double priority_to_f64(uint64_t priority) noexcept { return sbpq_priority_to_f64(priority); }

}  // namespace sbpq

#endif
