// The arguments and results of sbpq::queue. Include sbpq.hpp, not this.
#ifndef SBPQ_TYPES_HPP
#define SBPQ_TYPES_HPP

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>

#include "../sbpq.h"

namespace sbpq {

/// The ordinary outcomes. Errors are thrown instead.
enum class status : sbpq_status {
    ok = SBPQ_OK,
    full = SBPQ_FULL,
    over_quota = SBPQ_OVER_QUOTA,
    timeout = SBPQ_TIMEOUT,
    closed = SBPQ_CLOSED,
    duplicate = SBPQ_DUPLICATE,
};

enum class drop_reason : sbpq_drop_reason {
    evicted = SBPQ_DROP_EVICTED,
    cancelled = SBPQ_DROP_CANCELLED,
    removed = SBPQ_DROP_REMOVED,
    cleared = SBPQ_DROP_CLEARED,
};

enum class entry_id : sbpq_id { none = 0 };

template <class T> struct entry {
    uint64_t priority;
    T value;
    uint64_t sequence;
    entry_id id;
    uint64_t tenant;
    uint64_t weight;
};

/// True if the push was admitted.
struct result {
    sbpq::status status;
    entry_id id;  ///< none, unless the push asked for one
    explicit operator bool() const noexcept { return status == sbpq::status::ok; }
    const char *message() const noexcept { return sbpq_status_message(sbpq_status(status)); }
};

template <class T> struct displace_result : result { std::optional<entry<T>> evicted; };

/// Set by chaining: push_options().tenant(7).weight(bytes).with_id().
class push_options {
public:
    push_options() noexcept { raw_.struct_size = sizeof raw_; }
    push_options &tenant(uint64_t tenant) noexcept { return raw_.tenant = tenant, *this; }
    push_options &weight(uint64_t weight) noexcept { return raw_.weight = weight, *this; }
    push_options &with_id() noexcept { return wants_id_ = true, *this; }
    /// Puts a popped entry back in its place, or breaks ties by a key of your own.
    push_options &sequence(uint64_t sequence) noexcept {
        raw_.flags |= SBPQ_AT_SEQUENCE;
        return raw_.sequence = sequence, *this;
    }

private:
    template <class> friend class queue;
    sbpq_push_options raw_{};
    bool wants_id_ = false;
};

template <class T> struct options {
    bool thread_safe = false;
    bool quota_evicts = false;  ///< a tenant at its quota may replace its own worst entry
    std::function<void(entry<T> &&, drop_reason)> on_drop{};  ///< receives each dropped value
    std::function<void()> on_ready{};                         ///< wakes an event loop
    std::pmr::memory_resource *memory = nullptr;              ///< for the queue's nodes, not for boxed values
};

/// Any duration or deadline, rounded up. Negative means now; too long means forever.
class timeout {
    using nanoseconds = std::chrono::duration<long double, std::nano>;

public:
    timeout() noexcept = default;
    template <class Rep, class Period> timeout(std::chrono::duration<Rep, Period> duration) {
        const long double exact = nanoseconds(duration).count();
        if (exact >= 0x1p63L) return;
        ns_ = exact > 0 ? uint64_t(exact) : 0;
        if (static_cast<long double>(ns_) < exact) ++ns_;
    }
    template <class Clock, class Duration>
    timeout(std::chrono::time_point<Clock, Duration> deadline)
        : timeout(nanoseconds(deadline.time_since_epoch()) - nanoseconds(Clock::now().time_since_epoch())) {}
    uint64_t count() const noexcept { return ns_; }

private:
    uint64_t ns_ = SBPQ_FOREVER;
};

inline constexpr timeout forever{};
inline constexpr size_t unbounded = SIZE_MAX;

inline uint64_t priority_from_i64(int64_t value) noexcept { return sbpq_priority_from_i64(value); }
inline uint64_t priority_from_f64(double value) noexcept { return sbpq_priority_from_f64(value); }
inline int64_t priority_to_i64(uint64_t priority) noexcept { return sbpq_priority_to_i64(priority); }
inline double priority_to_f64(uint64_t priority) noexcept { return sbpq_priority_to_f64(priority); }
inline const char *version() noexcept { return sbpq_version(); }
inline const char *simd() noexcept { return sbpq_simd(); }

}  // namespace sbpq

#endif
