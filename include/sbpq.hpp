// sbpq::queue<T>: the C++17 face of sbpq.h, which states the rules and each call's cost.
// This header only turns values into payloads, statuses into results, and errors into exceptions.
#ifndef SBPQ_HPP
#define SBPQ_HPP

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sbpq.h"
#include "sbpq/errors.hpp"
#include "sbpq/payload.hpp"
#include "sbpq/types.hpp"

namespace sbpq {

/// A stable bounded priority queue that owns its values. The lowest priority leaves first.
template <class T> class queue {
    static_assert(std::is_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                  "T must be movable, with a destructor that does not throw");
    using storage = detail::storage<T>;
    using deferred_error = detail::deferred_error;
    using priority_t = detail::priority;

public:
    using value_type = T;
    /// An entry that stays queued. Its value is a copy of a small T, the raw pointer of a unique_ptr,
    /// or else a const T&. The last two dangle once the entry leaves, by any thread's doing.
    using view = entry<typename storage::loan>;
    class iterator;

    explicit queue(size_t capacity, options<T> settings = {}) {
        sbpq_options raw{};
        raw.struct_size = sizeof raw;
        if (settings.thread_safe) raw.flags |= SBPQ_THREAD_SAFE;
        if (settings.quota_evicts) raw.flags |= SBPQ_QUOTA_EVICTS;
        if (settings.on_drop)
            raw.on_drop = forward_drop;
        else
            raw.destructor = storage::destroy;
        if (settings.on_ready) raw.on_ready = forward_ready;
        if (settings.memory)
            raw.allocate = allocate, raw.deallocate = deallocate, raw.allocator = settings.memory;
        if (raw.on_drop || raw.on_ready) handlers_ = std::make_unique<options<T>>(std::move(settings));
        raw.context = handlers_.get();
        detail::check(sbpq_new_with(capacity, &raw, &handle_));
    }
    /// A moved-from queue has size 0 and may be assigned to.
    queue(queue &&other) noexcept { swap(other); }
    queue &operator=(queue &&other) noexcept {
        queue incoming(std::move(other));
        release();
        swap(incoming);
        return *this;
    }
    ~queue() { release(); }
    void swap(queue &other) noexcept { std::swap(handle_, other.handle_), handlers_.swap(other.handlers_); }
    sbpq_queue *native_handle() const noexcept { return handle_; }

    // Push. A refused value stays intact with the caller.

    result push(priority_t priority, T &&value) {
        return {offer(value, [&](void *payload) { return sbpq_push(handle_, priority.value, payload); }), {}};
    }
    result push(priority_t priority, T &&value, const push_options &how) {
        return offer_with(value, how,
                          [&](auto... rest) { return sbpq_push_with(handle_, priority.value, rest...); });
    }
    /// Back-pressure: waits for room and never evicts.
    result push_wait(priority_t priority, T &&value, timeout limit = {}, const push_options &how = {}) {
        return offer_with(value, how, [&](auto... rest) {
            return sbpq_push_wait(handle_, priority.value, rest..., limit.count());
        });
    }
    /// Hands the evicted entry back instead of dropping it.
    displace_result<T> push_displace(priority_t priority, T &&value) {
        deferred_error error;
        sbpq_entry victim;
        size_t count = 0;
        void *payload = storage::pack(value);
        const status outcome =
            settle(sbpq_push_displace(handle_, priority.value, payload, &victim, &count), payload, value);
        displace_result<T> displaced{{outcome, {}}, owned(count ? SBPQ_OK : SBPQ_EMPTY, victim)};
        error.rethrow();
        return displaced;
    }
    result push(priority_t priority, const T &value) { return push(priority, T(value)); }
    result push(priority_t priority, const T &value, const push_options &how) {
        return push(priority, T(value), how);
    }
    result push_wait(priority_t priority, const T &value, timeout limit = {}, const push_options &how = {}) {
        return push_wait(priority, T(value), limit, how);
    }
    displace_result<T> push_displace(priority_t priority, const T &value) {
        return push_displace(priority, T(value));
    }

    /// Pushes each item in turn, moving from the admitted values only. admitted[i] becomes 1 or 0,
    /// also when the call throws. The result is false only if the queue is closed.
    template <class Value>
    result push_many(const uint64_t *priorities, Value *values, size_t length, uint8_t *admitted = nullptr) {
        static_assert(std::is_same_v<Value, T> || (std::is_same_v<Value, const T> && detail::fits_payload<T>),
                      "values must be T, and not const unless they are small and trivially copyable");
        if (length && (!priorities || !values)) detail::check(SBPQ_INVALID_ARGUMENT);
        if constexpr (detail::fits_payload<T> && alignof(T) == alignof(void *) &&
                      sizeof(T) == sizeof(void *)) {
            if (!handlers_) {  // the values are the payloads already
                const auto payloads = reinterpret_cast<void *const *>(values);
                return {
                    status(detail::check(sbpq_push_many(handle_, priorities, payloads, length, admitted))),
                    {}};
            }
        }
        if (admitted) std::fill_n(admitted, length, uint8_t{0});
        deferred_error error;
        sbpq_status code = SBPQ_OK;
        for (size_t done = 0, count = 0; done < length && code == SBPQ_OK && !error; done += count) {
            void *payloads[batch];
            uint8_t own_flags[batch] = {}, *taken = admitted ? admitted + done : own_flags;
            const size_t wanted = (std::min)(batch, length - done);
            deferred_error::capture([&] {
                for (count = 0; count < wanted; ++count)
                    payloads[count] = storage::pack(values[done + count]);
            });
            code = sbpq_push_many(handle_, priorities + done, payloads, count, taken);
            for (size_t i = 0; i < count; ++i)
                if (!taken[i])
                    deferred_error::capture([&] { storage::give_back(payloads[i], values[done + i]); });
        }
        error.rethrow();
        return {status(detail::check(code)), {}};
    }
    /// The same for contiguous containers of equal length.
    template <class Priorities, class Values>
    auto push_many(const Priorities &priorities, Values &&values, uint8_t *admitted = nullptr)
        -> decltype(std::size(values), result{}) {
        if (std::size(priorities) != std::size(values))
            detail::fail(SBPQ_INVALID_ARGUMENT, "priorities and values differ in length");
        return push_many(std::data(priorities), std::data(values), std::size(values), admitted);
    }

    // Pop and look.

    std::optional<entry<T>> pop() {
        sbpq_entry raw;
        return owned(sbpq_pop(handle_, &raw), raw);
    }
    std::optional<entry<T>> pop_worst() {
        sbpq_entry raw;
        return owned(sbpq_pop_worst(handle_, &raw), raw);
    }
    /// Empty on a timeout, or once the queue is closed and drained.
    std::optional<entry<T>> pop_wait(timeout limit = {}) {
        sbpq_entry raw;
        return owned(sbpq_pop_wait(handle_, &raw, limit.count()), raw);
    }
    std::optional<view> peek() const {
        sbpq_entry raw;
        return lent(sbpq_peek(handle_, &raw), raw);
    }
    std::optional<view> peek_worst() const {
        sbpq_entry raw;
        return lent(sbpq_peek_worst(handle_, &raw), raw);
    }

    /// Appends up to `max` entries of priority <= `limit`, best first, and returns how many.
    size_t pop_up_to(priority_t limit, std::vector<entry<T>> &out, size_t max = unbounded) {
        deferred_error error;
        const size_t before = out.size();
        for (size_t left = (std::min)(max, size()), count = batch; left && count == batch && !error;
             left -= count) {
            sbpq_entry raw[batch];
            const size_t wanted = (std::min)(batch, left);
            if (out.capacity() - out.size() < wanted)
                out.reserve(2 * out.size() + wanted);  // fail before popping
            detail::check(sbpq_pop_up_to(handle_, limit.value, raw, wanted, &count));
            for (size_t i = 0; i < count; ++i) deferred_error::capture([&] { out.push_back(owned(raw[i])); });
        }
        error.rethrow();
        return out.size() - before;
    }
    size_t pop_many(std::vector<entry<T>> &out, size_t max = unbounded) {
        return pop_up_to(UINT64_MAX, out, max);
    }
    std::vector<entry<T>> pop_up_to(priority_t limit, size_t max = unbounded) {
        std::vector<entry<T>> out;
        pop_up_to(limit, out, max);
        return out;
    }
    std::vector<entry<T>> pop_many(size_t max = unbounded) { return pop_up_to(UINT64_MAX, max); }

    /// Views, best first. They are fetched ahead, so let no entry that is yet to come leave meanwhile.
    iterator begin() const { return iterator(handle_, nullptr); }
    iterator end() const noexcept { return {}; }
    /// Starts after an entry or view, which need not be queued any more.
    template <class Value> iterator after(const entry<Value> &position) const {
        const sbpq_entry raw{position.priority, position.sequence, nullptr, 0, 0, 0};
        return iterator(handle_, &raw);
    }
    /// Shows every view, in no set order, under the lock: safe while other threads pop.
    template <class Visitor> void for_each(Visitor visit) {
        remove_if([&](const view &queued) { return void(visit(queued)), false; });
    }

    // Change queued entries.

    std::optional<view> get(entry_id id) const {
        sbpq_entry raw;
        return lent(sbpq_get(handle_, sbpq_id(id), &raw), raw);
    }
    std::optional<entry<T>> cancel(entry_id id) {
        sbpq_entry raw;
        return owned(sbpq_cancel(handle_, sbpq_id(id), &raw), raw);
    }
    /// Cancels, and gives the value to on_drop.
    bool drop(entry_id id) { return call(sbpq_cancel, sbpq_id(id), nullptr); }
    bool reprioritize(entry_id id, priority_t priority) {
        return call(sbpq_reprioritize, sbpq_id(id), priority.value);
    }
    /// Drops the entries whose view the predicate accepts. If it throws, it is asked no more.
    template <class Predicate> size_t remove_if(Predicate predicate) {
        deferred_error error;
        auto ask = [&](const sbpq_entry &raw) noexcept {
            bool remove = false;
            if (!error)
                deferred_error::capture([&] {
                    const view queued = lent(raw);
                    remove = bool(predicate(queued));
                });
            return remove;
        };
        const auto forward = [](void *context, const sbpq_entry *raw) -> int32_t {
            return (*static_cast<decltype(ask) *>(context))(*raw);
        };
        size_t count = 0;
        const sbpq_status code = sbpq_remove_if(handle_, forward, &ask, &count);
        error.rethrow();
        detail::check(code);
        return count;
    }
    void clear() { call(sbpq_clear); }
    void close() { call(sbpq_close); }

    // Limits and memory.

    void set_capacity(size_t capacity) { call(sbpq_set_capacity, capacity); }
    void set_max_weight(uint64_t max_weight) { call(sbpq_set_max_weight, max_weight); }
    void set_default_quota(size_t quota) { call(sbpq_set_default_quota, quota); }
    void set_quota(uint64_t tenant, size_t quota) { call(sbpq_set_quota, tenant, quota); }
    void unset_quota(uint64_t tenant) { call(sbpq_unset_quota, tenant); }
    void reserve(size_t entries) { call(sbpq_reserve, entries); }
    void trim() { call(sbpq_trim); }

    // Counters.

    size_t size() const noexcept { return sbpq_len(handle_); }
    size_t capacity() const noexcept { return sbpq_capacity(handle_); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    bool closed() const { return stats().closed != 0; }
    sbpq_stats stats() const { return read<sbpq_stats>(sbpq_get_stats); }
    sbpq_tenant_stats tenant_stats(uint64_t tenant) const {
        return read<sbpq_tenant_stats>(sbpq_get_tenant_stats, tenant);
    }
    std::vector<uint64_t> tenants() const {
        std::vector<uint64_t> known;
        for (size_t total = 0;; known.resize(2 * total)) {  // other threads may add some meanwhile
            detail::check(sbpq_list_tenants(handle_, known.data(), known.size(), &total));
            if (total <= known.size()) return known.resize(total), known;
        }
    }

private:
    static constexpr size_t batch = 128;

    static entry<T> owned(const sbpq_entry &raw) {
        return {raw.priority, storage::take(raw.payload), raw.sequence, entry_id(raw.id), raw.tenant,
                raw.weight};
    }
    static view lent(const sbpq_entry &raw) noexcept {
        return {raw.priority, storage::lend(raw.payload), raw.sequence, entry_id(raw.id), raw.tenant,
                raw.weight};
    }
    static std::optional<entry<T>> owned(sbpq_status code, const sbpq_entry &raw) {
        if (code == SBPQ_OK) return owned(raw);
        return detail::check(code), std::nullopt;
    }
    static std::optional<view> lent(sbpq_status code, const sbpq_entry &raw) {
        if (code == SBPQ_OK) return lent(raw);
        return detail::check(code), std::nullopt;
    }

    /// Runs something that may reach a handler, and then throws what the handler threw.
    template <class F> auto guarded(F function) {
        if (!handlers_) return function();
        deferred_error error;
        const auto outcome = function();
        error.rethrow();
        return outcome;
    }
    template <class F, class... Args> bool call(F function, Args... args) {
        return guarded([&] { return detail::check(function(handle_, args...)); }) == SBPQ_OK;
    }
    template <class Stats, class F, class... Args> Stats read(F function, Args... args) const {
        Stats counters{};
        counters.struct_size = sizeof counters;
        detail::check(function(handle_, args..., &counters));
        return counters;
    }
    static status settle(sbpq_status code, void *payload, T &value) {
        if (code != SBPQ_OK) storage::give_back(payload, value);
        return status(detail::check(code));
    }
    template <class Push> status offer(T &value, Push push_payload) {
        void *payload = storage::pack(value);
        return guarded([&] { return settle(push_payload(payload), payload, value); });
    }
    template <class Push> result offer_with(T &value, const push_options &how, Push push_payload) {
        sbpq_id id = 0;
        const status outcome = offer(value, [&](void *payload) {
            return push_payload(payload, &how.raw_, how.wants_id_ ? &id : nullptr);
        });
        return {outcome, entry_id(id)};
    }
    void release() noexcept {
        deferred_error discarded;  // a destructor has nowhere to throw to
        sbpq_free(handle_);        // its handlers may still call this object
        handle_ = nullptr;
    }

    static void forward_drop(void *context, const sbpq_entry *raw, sbpq_drop_reason reason) noexcept {
        deferred_error::capture(
            [&] { static_cast<options<T> *>(context)->on_drop(owned(*raw), drop_reason(reason)); });
    }
    static void forward_ready(void *context) noexcept {
        deferred_error::capture(static_cast<options<T> *>(context)->on_ready);
    }
    static void *allocate(void *resource, size_t size) noexcept {
        deferred_error discarded;  // the queue reports the failure itself, if it matters
        void *memory = nullptr;
        deferred_error::capture(
            [&] { memory = static_cast<std::pmr::memory_resource *>(resource)->allocate(size); });
        return memory;
    }
    static void deallocate(void *resource, void *memory, size_t size) noexcept {
        static_cast<std::pmr::memory_resource *>(resource)->deallocate(memory, size);
    }

    sbpq_queue *handle_ = nullptr;
    std::unique_ptr<options<T>> handlers_;  // on the heap, so that callbacks find it after a move
};

template <class T> class queue<T>::iterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = view;
    using difference_type = std::ptrdiff_t;
    using reference = const view;
    struct pointer {
        view queued;
        const view *operator->() const noexcept { return &queued; }
    };

    iterator() noexcept = default;
    reference operator*() const noexcept { return lent(page_[at_]); }
    pointer operator->() const noexcept { return {lent(page_[at_])}; }
    iterator &operator++() {
        if (++at_ == count_) fetch(&page_[count_ - 1]);
        return *this;
    }
    iterator operator++(int) {
        iterator before = *this;
        return ++*this, before;
    }
    friend bool operator==(const iterator &a, const iterator &b) noexcept {
        if (!a.count_ || !b.count_) return a.count_ == b.count_;
        const sbpq_entry &x = a.page_[a.at_], &y = b.page_[b.at_];
        return x.priority == y.priority && x.sequence == y.sequence;
    }
    friend bool operator!=(const iterator &a, const iterator &b) noexcept { return !(a == b); }

private:
    friend class queue;
    iterator(const sbpq_queue *handle, const sbpq_entry *position) : handle_(handle) { fetch(position); }
    void fetch(const sbpq_entry *position) {
        at_ = 0;
        detail::check(sbpq_list(handle_, position, page_, std::size(page_), &count_));
    }

    const sbpq_queue *handle_ = nullptr;
    size_t at_ = 0, count_ = 0;
    sbpq_entry page_[64]{};
};

}  // namespace sbpq

#endif
