// std::chrono's times as the library counts them. Include sbpq.hpp, not this.
#ifndef SBPQ_TIME_HPP
#define SBPQ_TIME_HPP

#include <chrono>
#include <cstdint>
#include <type_traits>

#include "errors.hpp"

namespace sbpq {

/// The library's monotonic clock. A queue with its time points as priorities can pop what is due.
struct clock {
    using duration = std::chrono::nanoseconds;
    using rep = duration::rep;
    using period = duration::period;
    using time_point = std::chrono::time_point<clock>;
    static constexpr bool is_steady = true;
    static time_point now() noexcept { return time_point(duration(sbpq_now(nullptr))); }
};

/// Any duration or deadline, rounded up. Negative means now; too long means forever.
class timeout {
    using nanoseconds = std::chrono::duration<long double, std::nano>;

public:
    timeout() noexcept = default;
    template <class Rep, class Period> timeout(std::chrono::duration<Rep, Period> duration) {
        if constexpr (std::is_integral_v<Rep> && std::ratio_divide<Period, std::nano>::den == 1) {
            constexpr uint64_t unit = std::ratio_divide<Period, std::nano>::num;
            const uint64_t units = duration.count() > 0 ? uint64_t(duration.count()) : 0;
            if (units <= INT64_MAX / unit) ns_ = units * unit;
        } else {
            const long double exact = nanoseconds(duration).count();
            if (exact >= 0x1p63L) return;
            ns_ = exact > 0 ? uint64_t(exact) : 0;
            if (static_cast<long double>(ns_) < exact) ++ns_;
        }
    }
    template <class Clock, class Duration>
    timeout(std::chrono::time_point<Clock, Duration> deadline)
        : timeout(nanoseconds(deadline.time_since_epoch()) - nanoseconds(Clock::now().time_since_epoch())) {}
    uint64_t count() const noexcept { return ns_; }

private:
    uint64_t ns_ = SBPQ_FOREVER;
};

inline constexpr timeout forever{};

namespace detail {

/// A time on a queue's clock: a bare count, or a point of sbpq::clock, which starts at 0.
struct ticks {
    template <class N, class = std::enable_if_t<std::is_integral_v<N>>>
    ticks(N time) : count(uint64_t(time)) {
        if constexpr (std::is_signed_v<N>) require(time >= 0, "a time on a queue's clock cannot be negative");
    }
    template <class Duration>
    ticks(std::chrono::time_point<clock, Duration> time) : count(timeout(time.time_since_epoch()).count()) {}
    uint64_t count;
};

/// The `expires` that lies `life` after `start`. To the library, 0 is never.
inline uint64_t expiry(uint64_t start, uint64_t life) noexcept {
    if (life >= SBPQ_FOREVER - start) return 0;
    return start + life == 0 ? 1 : start + life;
}

}  // namespace detail
}  // namespace sbpq

#endif
