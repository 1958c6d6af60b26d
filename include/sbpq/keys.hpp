// How a C++ key becomes the library's 64-bit one. Include sbpq.hpp, not this.
// Two keys get the same number only if they are equal. A `claim` keeps a key's number from being reused.
#ifndef SBPQ_KEYS_HPP
#define SBPQ_KEYS_HPP

#include <functional>
#include <mutex>
#include <optional>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "errors.hpp"

namespace sbpq::detail {

struct no_claim {};

/// For a queue without keys.
struct no_keys {
    struct key_type {
        explicit key_type() = delete;  // use sbpq::keyed_queue
    };
    using claim = no_claim;
    explicit no_keys(bool) noexcept {}
};

/// Integers, enums and pointers are their own numbers.
template <class Key> struct plain_keys {
    using key_type = Key;
    using claim = no_claim;
    explicit plain_keys(bool) noexcept {}
    static uint64_t number(Key key) noexcept {
        if constexpr (std::is_pointer_v<Key>)
            return reinterpret_cast<uintptr_t>(key);
        else
            return uint64_t(key);
    }
};

/// Any other key is kept once in a table, for as long as it is claimed. Its address is its number.
template <class Key, class Hash, class Equal> class key_table {
    using claim_counts = std::unordered_map<Key, size_t, Hash, Equal>;
    using node = typename claim_counts::value_type;

public:
    using key_type = Key;

    class claim {
    public:
        claim() noexcept = default;
        claim(claim &&other) noexcept : table_(other.table_), node_(std::exchange(other.node_, nullptr)) {}
        claim &operator=(claim &&other) noexcept {
            std::swap(table_, other.table_);
            std::swap(node_, other.node_);
            return *this;
        }
        ~claim() {
            if (node_) table_->release(*node_);
        }
        explicit operator bool() const noexcept { return node_ != nullptr; }
        uint64_t number() const noexcept { return reinterpret_cast<uintptr_t>(node_); }

    private:
        friend class key_table;
        claim(key_table *table, node &claimed) noexcept : table_(table), node_(&claimed) { ++claimed.second; }
        key_table *table_ = nullptr;
        node *node_ = nullptr;
    };

    explicit key_table(bool thread_safe) : thread_safe_(thread_safe) {}

    claim add(const Key &key) {
        require(keys_.key_eq()(key, key), "a key must equal itself, which NaN does not");
        const auto locked = lock();
        return {this, *keys_.try_emplace(key, 0).first};
    }
    /// An empty claim if the key is not in use.
    claim find(const Key &key) {
        const auto locked = lock();
        const auto found = keys_.find(key);
        return found == keys_.end() ? claim() : claim(this, *found);
    }
    /// Calls `look` with the key's number, or with 0, which no key has. Without the lock it changes nothing,
    /// since const calls on a queue may overlap.
    template <class Look> auto with_number(const Key &key, Look look) {
        if (thread_safe_) return look(find(key).number());
        const auto found = keys_.find(key);
        return look(found == keys_.end() ? 0 : reinterpret_cast<uintptr_t>(&*found));
    }

private:
    std::unique_lock<std::mutex> lock() {
        return thread_safe_ ? std::unique_lock<std::mutex>(mutex_) : std::unique_lock<std::mutex>();
    }
    void release(node &claimed) noexcept {
        typename claim_counts::node_type unused;  // so that the key's destructor runs unlocked
        const auto locked = lock();
        if (--claimed.second == 0) unused = keys_.extract(claimed.first);
    }

    claim_counts keys_;
    std::mutex mutex_;
    const bool thread_safe_;
};

template <class Key, class Equal>
inline constexpr bool is_plain_key = (std::is_integral_v<Key> || std::is_enum_v<Key> ||
                                      std::is_pointer_v<Key>)&&sizeof(Key) <= 8 &&
                                     std::is_same_v<Equal, std::equal_to<Key>>;

template <class Key, class Hash, class Equal>
using keys_for = std::conditional_t<is_plain_key<Key, Equal>, plain_keys<Key>, key_table<Key, Hash, Equal>>;

}  // namespace sbpq::detail

#endif
