// Turns the library's entries into C++ ones: owned, copied or viewed. Include sbpq.hpp, not this.
#ifndef SBPQ_ENTRIES_HPP
#define SBPQ_ENTRIES_HPP

#include <iterator>

#include "payload.hpp"
#include "types.hpp"

namespace sbpq::detail {

template <class T, class P, order Order, class Claim> struct entries {
    using codec = priority_codec<P, Order>;
    using storage = detail::storage<T, Claim>;
    static constexpr bool can_copy = std::is_copy_constructible_v<T>;
    using view = entry<typename storage::loan, P>;
    using copy = entry<std::conditional_t<can_copy, T, not_copyable_use_a_view>, P>;

    static entry<T, P> owned(const sbpq_entry &raw) { return make<T>(raw, storage::take); }
    static view lent(const sbpq_entry &raw) noexcept {
        return make<typename storage::loan>(raw, storage::lend);
    }
    static copy copied(const sbpq_entry &raw) {
        if constexpr (can_copy)
            return make<T>(raw, [](void *payload) -> T { return T(storage::lend(payload)); });
        else
            return make<not_copyable_use_a_view>(raw, [](void *) { return not_copyable_use_a_view{}; });
    }

private:
    template <class Value, class Unpack> static entry<Value, P> make(const sbpq_entry &raw, Unpack unpack) {
        return {codec::decode(raw.priority),
                unpack(raw.payload),
                raw.sequence,
                entry_id(raw.id),
                raw.tenant,
                raw.weight};
    }
};

/// Reads a queue a page at a time.
template <class Entries> class view_iterator {
    using view = typename Entries::view;

public:
    using iterator_category = std::input_iterator_tag;
    using value_type = view;
    using difference_type = std::ptrdiff_t;
    using reference = const view;
    struct pointer {
        view queued;
        const view *operator->() const noexcept { return &queued; }
    };

    view_iterator() noexcept = default;
    view_iterator(const sbpq_queue *handle, const sbpq_entry *position) : handle_(handle) { fetch(position); }
    reference operator*() const noexcept { return Entries::lent(page_[at_]); }
    pointer operator->() const noexcept { return {Entries::lent(page_[at_])}; }
    view_iterator &operator++() {
        if (++at_ == count_) fetch(&page_[count_ - 1]);
        return *this;
    }
    view_iterator operator++(int) {
        view_iterator before = *this;
        return ++*this, before;
    }
    friend bool operator==(const view_iterator &a, const view_iterator &b) noexcept {
        if (!a.count_ || !b.count_) return a.count_ == b.count_;
        const sbpq_entry &x = a.page_[a.at_], &y = b.page_[b.at_];
        return x.priority == y.priority && x.sequence == y.sequence;
    }
    friend bool operator!=(const view_iterator &a, const view_iterator &b) noexcept { return !(a == b); }

private:
    void fetch(const sbpq_entry *position) {
        at_ = 0;
        check(sbpq_list(handle_, position, page_, std::size(page_), &count_));
    }

    const sbpq_queue *handle_ = nullptr;
    size_t at_ = 0, count_ = 0;
    sbpq_entry page_[64]{};
};

}  // namespace sbpq::detail

#endif
