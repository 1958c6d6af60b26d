// What the C++ rivals share. The plain structs mirror those of src/jobs/.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

using u64 = std::uint64_t;
using u128 = unsigned __int128;

struct Item {
    u64 priority, payload;
};

struct Checksum {
    static constexpr u64 multiplier = 1000003;
    u64 priorities = 0, payloads = 0, outcomes = 0;

    void add(Item item) {
        priorities = priorities * multiplier + item.priority;
        payloads = payloads * multiplier + item.payload;
    }
};

template <class T> struct Span {
    const T *data;
    std::size_t size;

    const T *begin() const { return data; }
    const T *end() const { return data + size; }
};

// A stable double-ended order with its worst priority cached. A multimap keeps ties in order by
// itself; a map with 128-bit keys holds a sequence in their low half.
template <class Map> class Tracked {
    static constexpr bool sequenced = std::is_same_v<typename Map::key_type, u128>;
    u64 sequence = 0;

  public:
    using Value = typename Map::mapped_type;
    // A B-tree moves its entries, so only the node-based map can hand out iterators.
    using Handle = std::conditional_t<sequenced, u128, typename Map::iterator>;

    Map map;
    u64 worst = 0;

    static u64 priority_of(typename Map::key_type key) { return sequenced ? u128(key) >> 64 : key; }

    Handle insert(u64 priority, Value value) {
        worst = std::max(worst, priority);
        if constexpr (sequenced) {
            u128 key = u128(priority) << 64 | sequence++;
            map.emplace(key, value);
            return key;
        } else {
            return map.emplace(priority, value);
        }
    }

    std::pair<u64, Value> pop_best() {
        auto best = map.begin();
        std::pair<u64, Value> entry{priority_of(best->first), best->second};
        map.erase(best);
        if (map.empty()) worst = 0;
        return entry;
    }

    Value pop_worst() {
        auto last = std::prev(map.end());
        Value value = last->second;
        map.erase(last);
        reread_worst();
        return value;
    }

    // Leaves `worst` stale.
    Value remove(Handle handle) {
        typename Map::iterator found;
        if constexpr (sequenced) {
            found = map.find(handle);
        } else {
            found = handle;
        }
        Value value = found->second;
        map.erase(found);
        return value;
    }

    // Leaves `worst` stale.
    Handle move(Handle handle, u64 priority) {
        if constexpr (sequenced) {
            return insert(priority, remove(handle));
        } else {
            auto node = map.extract(handle);
            node.key() = priority;
            return map.insert(std::move(node));
        }
    }

    void reread_worst() { worst = map.empty() ? 0 : priority_of(map.rbegin()->first); }
};
