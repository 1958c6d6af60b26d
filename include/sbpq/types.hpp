// The arguments and results of sbpq::queue. Include sbpq.hpp, not this.
#ifndef SBPQ_TYPES_HPP
#define SBPQ_TYPES_HPP

#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>
#include <vector>

#include "priority.hpp"
#include "time.hpp"

namespace sbpq {

inline constexpr size_t unbounded = SIZE_MAX;

/// The ordinary outcomes. Errors are thrown instead.
enum class status : sbpq_status {
    ok = SBPQ_OK,
    full = SBPQ_FULL,
    empty = SBPQ_EMPTY,
    over_quota = SBPQ_OVER_QUOTA,
    not_found = SBPQ_NOT_FOUND,
    timeout = SBPQ_TIMEOUT,
    closed = SBPQ_CLOSED,
    duplicate = SBPQ_DUPLICATE,
    expired = SBPQ_EXPIRED,
    too_heavy = SBPQ_TOO_HEAVY,
};

enum class drop_reason : sbpq_drop_reason {
    evicted = SBPQ_DROP_EVICTED,
    cancelled = SBPQ_DROP_CANCELLED,
    removed = SBPQ_DROP_REMOVED,
    cleared = SBPQ_DROP_CLEARED,
    expired = SBPQ_DROP_EXPIRED,
    replaced = SBPQ_DROP_REPLACED,
};

enum class entry_id : sbpq_id { none = 0 };

namespace detail {

class queue_base;

inline sbpq_id raw_id(entry_id id) {
    require(id != entry_id::none,
            "no id: only an admitted push with sbpq::push_options().with_id() or a key gives one");
    return sbpq_id(id);
}

}  // namespace detail

template <class T, class Priority = uint64_t> struct entry {
    Priority priority;
    T value;
    uint64_t sequence;
    entry_id id;
    uint64_t tenant;
    uint64_t weight;
};

/// What peek, get and find give in place of a value that cannot be copied.
struct not_copyable_use_a_view {};

/// True if the call did what was asked.
struct result {
    sbpq::status status;
    entry_id id;  ///< none, unless a push asked for one or had a key
    explicit operator bool() const noexcept { return status == sbpq::status::ok; }
    const char *message() const noexcept { return sbpq_status_message(sbpq_status(status)); }
};

template <class T, class Priority = uint64_t> struct displace_result : result {
    std::optional<entry<T, Priority>> evicted;
};

/// True if there are entries. Otherwise the status says why not.
template <class T, class Priority = uint64_t> struct pop_result : result {
    std::vector<entry<T, Priority>> entries;
};

struct expire_result {
    size_t count;                  ///< entries dropped
    std::optional<uint64_t> next;  ///< when the next one expires, on the queue's clock
};

/// Set by chaining: push_options().tenant(7).weight(bytes).expires_after(250ms).with_id().
class push_options {
public:
    push_options() noexcept { raw_.struct_size = sizeof raw_; }
    push_options &tenant(uint64_t tenant) noexcept { return raw_.tenant = tenant, *this; }
    push_options &weight(uint64_t weight) noexcept { return raw_.weight = weight, *this; }
    push_options &with_id() noexcept { return wants_id_ = true, *this; }
    /// Puts a popped entry back in its place, or breaks ties by a number of your own.
    push_options &sequence(detail::exact<uint64_t> sequence) noexcept {
        return raw_.sequence = sequence.value, flag(SBPQ_AT_SEQUENCE);
    }

    /// Counted from each push. A manual clock is taken to count nanoseconds.
    template <class Rep, class Period> push_options &expires_after(std::chrono::duration<Rep, Period> life) {
        return expires(origin::push, timeout(life).count());
    }
    /// A time on the queue's own clock.
    push_options &expires_at(detail::ticks time) noexcept {
        return expires(origin::queue_clock, detail::expiry(0, time.count));
    }
    /// A point of any other clock. It is moved to the monotonic one here and now.
    template <class Clock, class Duration, class = std::enable_if_t<!std::is_same_v<Clock, clock>>>
    push_options &expires_at(std::chrono::time_point<Clock, Duration> time) {
        const uint64_t life = timeout(time).count();  // read first, so that it is never early
        return expires(origin::real_clock, detail::expiry(sbpq_now(nullptr), life));
    }

    /// Replaces the entry that has the push's key, if there is one.
    push_options &replace() noexcept { return flag(SBPQ_REPLACE); }
    /// Replaces this entry, or gives status::not_found.
    push_options &replace(entry_id id) { return raw_.replaces = detail::raw_id(id), *this; }
    /// Replaces only an entry of worse priority, and otherwise gives status::duplicate.
    push_options &if_better() noexcept { return flag(SBPQ_IF_BETTER); }
    /// Takes the replaced entry's place among equals.
    push_options &keep_sequence() noexcept { return flag(SBPQ_KEEP_SEQUENCE); }

private:
    friend class detail::queue_base;
    enum class origin : uint8_t { queue_clock, real_clock, push };
    push_options &flag(uint32_t bit) noexcept { return raw_.flags |= bit, *this; }
    push_options &expires(origin from, uint64_t time) noexcept {
        return origin_ = from, raw_.expires = time, *this;
    }

    sbpq_push_options raw_{};
    origin origin_ = origin::queue_clock;
    bool wants_id_ = false;
};

/// Set by chaining: pop_options().max_weight(bytes).wait(5ms).
class pop_options {
public:
    pop_options() noexcept { raw_.struct_size = sizeof raw_; }
    pop_options &max_entries(size_t count) {
        detail::require(count > 0, "max_entries must be at least 1");
        return max_entries_ = count, *this;
    }
    /// The most that the entries weigh together.
    pop_options &max_weight(uint64_t weight) {
        detail::require(weight > 0, "max_weight must be at least 1");
        return raw_.max_weight = weight, *this;
    }
    /// Only entries whose priority the queue's clock has reached.
    pop_options &due() noexcept { return raw_.flags |= SBPQ_DUE, *this; }
    /// Waits for the first entry.
    pop_options &wait(timeout limit = {}) noexcept { return raw_.timeout_ns = limit.count(), *this; }

private:
    template <class, class, order, class> friend class queue;
    sbpq_pop_options raw_{};
    size_t max_entries_ = unbounded;
};

class reprioritize_options {
public:
    /// A priority that is no better changes nothing.
    reprioritize_options &if_better() noexcept { return flags_ |= SBPQ_IF_BETTER, *this; }
    /// The entry keeps its place among equals.
    reprioritize_options &keep_sequence() noexcept { return flags_ |= SBPQ_KEEP_SEQUENCE, *this; }

private:
    template <class, class, order, class> friend class queue;
    uint32_t flags_ = 0;
};

template <class T, class Priority = uint64_t> struct options {
    bool thread_safe = false;
    bool quota_evicts = false;  ///< a tenant at its quota may replace its own worst entry
    std::function<void(entry<T, Priority> &&, drop_reason)> on_drop{};  ///< receives each dropped value
    std::function<void()> on_ready{};                                   ///< wakes an event loop
    std::pmr::memory_resource *memory = nullptr;  ///< for the queue's nodes, not for boxed values or keys
    bool fair_pops = false;                       ///< tenants take turns
    bool fair_evicts = false;                     ///< the tenant that holds the most loses room first
    bool manual_clock = false;                    ///< only set_time moves the queue's clock
};

inline const char *version() noexcept { return sbpq_version(); }
inline const char *simd() noexcept { return sbpq_simd(); }

}  // namespace sbpq

#endif
