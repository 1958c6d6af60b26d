// sbpq::queue<T>: the C++17 face of sbpq.h, which states the rules and each call's cost.
// These headers only turn values into payloads, statuses into results, and errors into exceptions.
// The calls for limits, time and counters are in sbpq/base.hpp; the options are in sbpq/types.hpp.
#ifndef SBPQ_HPP
#define SBPQ_HPP

#include "sbpq.h"
#include "sbpq/core.hpp"

namespace sbpq {

/// A stable bounded priority queue that owns its values.
/// Priority is an integer, a float, a double, an enum, a duration or a time point.
template <class T, class Priority = uint64_t, order Order = lowest_first, class Keys = detail::no_keys>
class queue : public detail::queue_core<T, Priority, Order, Keys> {
    static_assert(std::is_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                  "T must be movable, with a destructor that does not throw");
    using core = detail::queue_core<T, Priority, Order, Keys>;
    using codec = typename core::codec;
    using priority_t = detail::priority_argument<Priority>;
    using core::copying;
    using core::handle_;
    using core::moving;

public:
    using value_type = T;
    using priority_type = Priority;
    using key_type = typename Keys::key_type;
    using options_type = options<T, Priority>;
    using entry_type = entry<T, Priority>;
    /// A copy of an entry that stays queued. It lacks the value if T cannot be copied.
    using entry_copy = typename core::convert::copy;
    /// An entry that stays queued. Its value is a copy of a small T, the raw pointer of a unique_ptr,
    /// or else a const T&. The last two dangle once the entry leaves, by any thread's doing.
    using view = typename core::convert::view;
    using iterator = detail::view_iterator<typename core::convert>;

    queue() : queue(unbounded) {}
    explicit queue(size_t capacity, options_type settings = {}) : core(capacity, std::move(settings)) {}
    /// A moved-from queue has size 0 and may be assigned to.
    queue(queue &&other) noexcept { swap(other); }
    queue &operator=(queue &&other) noexcept {
        queue incoming(std::move(other));
        this->release();
        swap(incoming);
        return *this;
    }
    ~queue() { this->release(); }
    void swap(queue &other) noexcept { core::swap(other); }

    // Push. A refused value stays intact with the caller.

    result push(priority_t priority, T &&value) { return this->offer_plain(priority.value, moving(value)); }
    result push(priority_t priority, const T &value) {
        return this->offer_plain(priority.value, copying(value));
    }
    result push(priority_t priority, T &&value, const push_options &how) {
        return this->offer_with(nullptr, priority.value, moving(value), how);
    }
    result push(priority_t priority, const T &value, const push_options &how) {
        return this->offer_with(nullptr, priority.value, copying(value), how);
    }
    /// Makes the value from `args`. A boxed value that would be refused is never made.
    template <class... Args> result emplace(priority_t priority, Args &&...args) {
        return this->offer_plain(priority.value, [&] {
            if constexpr (std::is_constructible_v<T, Args...>)
                return T(std::forward<Args>(args)...);
            else
                return T{std::forward<Args>(args)...};
        });
    }
    /// Back-pressure: waits in line for room, and never evicts.
    result push_wait(priority_t priority, T &&value, timeout limit = {}, const push_options &how = {}) {
        return this->offer_with(nullptr, priority.value, moving(value), how, &limit);
    }
    result push_wait(priority_t priority, const T &value, timeout limit = {}, const push_options &how = {}) {
        return this->offer_with(nullptr, priority.value, copying(value), how, &limit);
    }
    /// Hands the evicted entry back instead of dropping it.
    displace_result<T, Priority> push_displace(priority_t priority, T &&value) {
        return this->offer_displacing(priority.value, moving(value));
    }
    displace_result<T, Priority> push_displace(priority_t priority, const T &value) {
        return this->offer_displacing(priority.value, copying(value));
    }

    // Push a batch. admitted[i] becomes 1 or 0, also when the call throws. The result is false only if the
    // queue is closed.

    /// Pushes each item in turn. It moves from the admitted values only, or copies them if they are const.
    template <class N, class Value>
    result push_many(const N *priorities, Value *values, size_t length, uint8_t *admitted = nullptr) {
        static_assert(std::is_same_v<const Value, const T>, "the values must be of the queue's type");
        detail::require(length == 0 || (priorities && values), "the priorities or the values are null");
        if constexpr (core::storage::is_boxed || !codec::template reads<N>()) {
            return push_each(priorities, length, admitted, [values](size_t i) {
                if constexpr (std::is_const_v<Value>)
                    return copying(values[i]);
                else
                    return moving(values[i]);
            });
        } else {
            if constexpr (alignof(T) == alignof(void *) && sizeof(T) == sizeof(void *))
                if (this->drops_nothing())  // the values are the payloads already
                    return push_whole(priorities, length, admitted, reinterpret_cast<void *const *>(values),
                                      0);
            return this->offer_packed(
                priorities, length, admitted, [values](size_t i) { return core::storage::pack(values[i]); },
                [values](auto i, void *payload) { core::storage::give_back(payload, values[i]); });
        }
    }
    /// The same for contiguous containers of equal length.
    template <class Priorities, class Values>
    auto push_many(const Priorities &priorities, Values &&values, uint8_t *admitted = nullptr)
        -> decltype(std::size(values), result{}) {
        detail::require(std::size(priorities) == std::size(values), "priorities and values differ in length");
        return push_many(std::data(priorities), std::data(values), std::size(values), admitted);
    }
    /// For top-k: T is an integer, and item i's value is first + i.
    template <class N>
    result push_indexed(const N *priorities, size_t length, size_t first = 0, uint8_t *admitted = nullptr) {
        static_assert(std::is_integral_v<T>, "the values are positions, so T must be an integer");
        constexpr auto last = uint64_t((std::numeric_limits<T>::max)());
        detail::require(length == 0 || priorities, "the priorities are null");
        detail::require(length == 0 || (first <= last && length - 1 <= last - first),
                        "the last position does not fit in the queue's value type");
        if constexpr (core::storage::is_boxed || !codec::template reads<N>()) {
            return push_each(priorities, length, admitted,
                             [first](size_t i) { return [position = T(first + i)] { return position; }; });
        } else {
            if (this->drops_nothing()) return push_whole(priorities, length, admitted, nullptr, first);
            return this->offer_packed(
                priorities, length, admitted, [first](size_t i) { return core::storage::pack(T(first + i)); },
                [](size_t, void *) {});
        }
    }
    template <class Priorities>
    auto push_indexed(const Priorities &priorities, size_t first = 0, uint8_t *admitted = nullptr)
        -> std::enable_if_t<std::is_class_v<Priorities>, result> {
        return push_indexed(std::data(priorities), std::size(priorities), first, admitted);
    }

    // Keys, for sbpq::keyed_queue. A key that is queued gives status::duplicate, unless `how` replaces.

    result push_keyed(const key_type &key, priority_t priority, T &&value, const push_options &how = {}) {
        return this->offer_with(std::addressof(key), priority.value, moving(value), how);
    }
    result push_keyed(const key_type &key, priority_t priority, const T &value,
                      const push_options &how = {}) {
        return this->offer_with(std::addressof(key), priority.value, copying(value), how);
    }
    result push_keyed_wait(const key_type &key, priority_t priority, T &&value, timeout limit = {},
                           const push_options &how = {}) {
        return this->offer_with(std::addressof(key), priority.value, moving(value), how, &limit);
    }
    result push_keyed_wait(const key_type &key, priority_t priority, const T &value, timeout limit = {},
                           const push_options &how = {}) {
        return this->offer_with(std::addressof(key), priority.value, copying(value), how, &limit);
    }
    std::optional<entry_copy> find(const key_type &key) const { return this->copy_of(by_key(key)); }
    std::optional<view> find_view(const key_type &key) const { return this->view_of(by_key(key)); }
    std::optional<entry_type> cancel_key(const key_type &key) {
        while (const auto found = find_view(key))  // again if another thread has just replaced it
            if (auto cancelled = cancel(found->id)) return cancelled;
        return std::nullopt;
    }

    // Pop.

    std::optional<entry_type> pop() {
        return this->take_one([this](sbpq_entry *out) { return sbpq_pop(handle_, out); });
    }
    std::optional<entry_type> pop_worst() {
        return this->take_one([this](sbpq_entry *out) { return sbpq_pop_worst(handle_, out); });
    }
    /// Empty on a timeout, or once the queue is closed and drained.
    std::optional<entry_type> pop_wait(timeout limit = {}) {
        return this->take_one([&](sbpq_entry *out) { return sbpq_pop_wait(handle_, out, limit.count()); });
    }
    /// The best entry whose priority the queue's clock has reached. Empty on a timeout, or at once if nothing
    /// is due and the queue is closed.
    std::optional<entry_type> pop_due(timeout limit = std::chrono::seconds(0)) {
        static_assert(holds_times,
                      "pop_due needs sbpq::clock::time_point or uint64_t priorities, lowest first");
        const pop_options how = pop_options().due().wait(limit);
        size_t count;
        return this->take_one(
            [&](sbpq_entry *out) { return sbpq_pop_with(handle_, &how.raw_, out, 1, &count); });
    }

    /// Appends up to `max` entries, and returns how many.
    size_t pop_many(std::vector<entry_type> &out, size_t max = unbounded) {
        return append(out, max, false, any_entries());
    }
    std::vector<entry_type> pop_many(size_t max = unbounded) {
        std::vector<entry_type> out;
        max = (std::min)(max, this->size());
        out.reserve(max);  // fails before any entry has left
        append(out, max, true, any_entries());
        return out;
    }
    /// The same for the entries whose priority is `limit` or better.
    size_t pop_up_to(priority_t limit, std::vector<entry_type> &out, size_t max = unbounded) {
        return append(out, max, false, entries_up_to(limit.value));
    }
    std::vector<entry_type> pop_up_to(priority_t limit, size_t max = unbounded) {
        std::vector<entry_type> out;
        append(out, max, true, entries_up_to(limit.value));
        return out;
    }
    /// Pops within a weight, or what is due, and can wait. The result is false if nothing was appended.
    result pop_many(std::vector<entry_type> &out, const pop_options &how) {
        return pop_with(out, how, false);
    }
    pop_result<T, Priority> pop_many(const pop_options &how) {
        std::vector<entry_type> out;
        const result outcome = pop_with(out, how, true);
        return {outcome, std::move(out)};
    }

    // Look. A copy is safe whatever happens to the queue afterwards, or on other threads.

    std::optional<entry_copy> peek() const { return this->copy_of(by(sbpq_peek)); }
    std::optional<entry_copy> peek_worst() const { return this->copy_of(by(sbpq_peek_worst)); }
    std::optional<entry_copy> get(entry_id id) const {
        return this->copy_of(by(sbpq_get, detail::raw_id(id)));
    }
    std::optional<view> peek_view() const { return this->view_of(by(sbpq_peek)); }
    std::optional<view> peek_worst_view() const { return this->view_of(by(sbpq_peek_worst)); }
    std::optional<view> get_view(entry_id id) const {
        return this->view_of(by(sbpq_get, detail::raw_id(id)));
    }

    /// Views, best first. They are fetched ahead, so let no entry that is yet to come leave meanwhile.
    iterator begin() const { return iterator(handle_, nullptr); }
    iterator end() const noexcept { return {}; }
    /// Starts after an entry or view, which need not be queued any more.
    template <class Value> iterator after(const entry<Value, Priority> &position) const {
        const sbpq_entry raw{codec::encode(position.priority), position.sequence, nullptr, 0, 0, 0};
        return iterator(handle_, &raw);
    }
    /// Shows every view, in no set order, under the lock: safe while other threads pop.
    template <class Visitor> void for_each(Visitor visit) {
        remove_if([&](const view &queued) { return void(visit(queued)), false; });
    }

    // Change queued entries.

    std::optional<entry_type> cancel(entry_id id) {
        sbpq_entry raw;
        return this->owned(detail::check(sbpq_cancel(handle_, detail::raw_id(id), &raw)), raw);
    }
    bool reprioritize(entry_id id, priority_t priority) {
        return this->call(sbpq_reprioritize, detail::raw_id(id), codec::encode(priority.value));
    }
    result reprioritize(entry_id id, priority_t priority, reprioritize_options how) {
        const auto move = [&] {
            return sbpq_reprioritize_with(handle_, detail::raw_id(id), codec::encode(priority.value),
                                          how.flags_);
        };
        return {status(this->guarded(move)), id};
    }
    /// Drops the entries whose view the predicate accepts. If it throws, it is asked no more.
    template <class Predicate> size_t remove_if(Predicate predicate) {
        std::exception_ptr error;
        auto ask = [&](const sbpq_entry &raw) noexcept {
            bool remove = false;
            const view queued = core::convert::lent(raw);
            if (!error) detail::capture(error, [&] { remove = bool(predicate(queued)); });
            return remove;
        };
        const auto forward = [](void *context, const sbpq_entry *raw) -> int32_t {
            return (*static_cast<decltype(ask) *>(context))(*raw);
        };
        size_t count = 0;
        detail::capture(error, [&] { this->call(sbpq_remove_if, +forward, &ask, &count); });
        detail::rethrow(error);
        return count;
    }

private:
    static constexpr bool holds_times =
        Order == lowest_first &&
        (std::is_same_v<Priority, clock::time_point> || std::is_unsigned_v<Priority>);

    template <class N>
    result push_whole(const N *priorities, size_t length, uint8_t *admitted, void *const *payloads,
                      size_t first) {
        sbpq_batch batch = codec::batch_of(priorities, length);
        batch.payloads = payloads;
        batch.first_payload = first;
        batch.admitted = admitted;
        return {status(detail::check(sbpq_push_batch(handle_, &batch))), {}};
    }
    /// For values that each need a box, and priorities that each need a check.
    template <class N, class MakerOf>
    result push_each(const N *priorities, size_t length, uint8_t *admitted, MakerOf maker_of) {
        if (admitted) std::fill_n(admitted, length, uint8_t{0});
        for (size_t i = 0; i < length; ++i) {
            const result pushed = this->offer_plain(priority_t(priorities[i]).value, maker_of(i),
                                                    admitted ? admitted + i : nullptr);
            if (pushed.status == status::closed) return pushed;
        }
        return {status::ok, {}};
    }

    auto any_entries() {
        return [this](auto... page) { return sbpq_pop_many(handle_, page...); };
    }
    auto entries_up_to(Priority limit) {
        return [this, limit](auto... page) { return sbpq_pop_up_to(handle_, codec::encode(limit), page...); };
    }
    template <class Pop> size_t append(std::vector<entry_type> &out, size_t max, bool keep, Pop pop) {
        const size_t before = out.size();
        this->take_many(out, (std::min)(max, this->size()), keep, pop);
        return out.size() - before;
    }
    result pop_with(std::vector<entry_type> &out, const pop_options &how, bool keep) {
        sbpq_pop_options rest = how.raw_;
        detail::require(holds_times || !(rest.flags & SBPQ_DUE),
                        "due() needs sbpq::clock::time_point or uint64_t priorities, lowest first");
        const bool weighs = rest.max_weight != 0;
        const auto pop_page = [&](sbpq_entry *page, size_t max, size_t *count) -> sbpq_status {
            if (weighs && rest.max_weight == 0) return SBPQ_TOO_HEAVY;
            const sbpq_status code = sbpq_pop_with(handle_, &rest, page, max, count);
            rest.timeout_ns = 0;
            for (size_t i = 0; weighs && i < *count; ++i) rest.max_weight -= page[i].weight;
            return code;
        };
        // The bound on pages ends the call even if other threads push as fast as it pops.
        const size_t max = (std::min)(how.max_entries_, (std::max)(this->size(), core::page_size));
        return {status(this->take_many(out, max, keep, pop_page)), {}};
    }

    template <class F, class... Args> auto by(F function, Args... args) const {
        return [this, function, args...](sbpq_entry *out) { return function(handle_, args..., out); };
    }
    auto by_key(const key_type &key) const {
        return [this, &key](sbpq_entry *out) { return this->find_raw(key, out); };
    }
};

/// A queue whose entries may each have a key, by which they are found and replaced.
template <class Key, class T, class Priority = uint64_t, order Order = lowest_first,
          class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
using keyed_queue = queue<T, Priority, Order, detail::keys_for<Key, Hash, Equal>>;

}  // namespace sbpq

#endif
