// The plain job on absl::btree_multimap and std::multimap. The loops of src/jobs/plain.rs are
// repeated here so that the containers are inlined into them.
#include <absl/container/btree_map.h>

#include <map>

#include "common.hpp"

enum class Shape : std::uint32_t { Bursts, Hold, Pushes, Overload, Batches, Lifetimes };

struct Burst {
    std::size_t pushes, pops;
};

struct Script {
    Shape shape;
    Span<u64> priorities;
    Span<Burst> bursts;
    Span<u64> batch_payloads;
};

struct Player {
    virtual ~Player() = default;
    virtual bool push(u64 priority, u64 payload) = 0;
    virtual bool pop(Item &out) = 0;
    virtual Checksum play(const Script &script) = 0;
};

namespace {

template <class Map> class Bounded final : public Player {
    Tracked<Map> order;
    std::size_t capacity;

    [[gnu::always_inline]] void pop_into(Checksum &sum, std::size_t most) {
        for (Item item; most > 0 && pop(item); most--) sum.add(item);
    }

    void push_many(const u64 *priorities, Span<u64> payloads) {
        std::size_t i = 0;
        for (; i < payloads.size && order.map.size() < capacity; i++)
            order.insert(priorities[i], payloads.data[i]);
        for (u64 worst = order.worst; i < payloads.size; i++) {
            if (__builtin_expect(priorities[i] >= worst, 1)) continue;
            push(priorities[i], payloads.data[i]);
            worst = order.worst;
        }
    }

  public:
    explicit Bounded(std::size_t capacity) : capacity(capacity) {}

    [[gnu::always_inline]] bool push(u64 priority, u64 payload) override {
        if (order.map.size() == capacity) {
            if (priority >= order.worst) return false;
            order.pop_worst();
        }
        order.insert(priority, payload);
        return true;
    }

    [[gnu::always_inline]] bool pop(Item &out) override {
        if (order.map.empty()) return false;
        auto [priority, payload] = order.pop_best();
        out = {priority, payload};
        return true;
    }

    [[gnu::flatten]] Checksum play(const Script &script) override {
        Checksum sum;
        const auto [priorities, length] = script.priorities;
        std::size_t i = 0;
        switch (script.shape) {
        case Shape::Bursts:
            for (Burst burst : script.bursts) {
                for (std::size_t end = i + burst.pushes; i < end; i++)
                    sum.outcomes += push(priorities[i], i);
                pop_into(sum, burst.pops);
            }
            break;
        case Shape::Hold:
            for (Item item; i < length && pop(item); i++) {
                sum.add(item);
                sum.outcomes += push(item.priority + priorities[i], i);
            }
            break;
        case Shape::Pushes:
            for (; i < length; i++) sum.outcomes += push(priorities[i], i);
            break;
        case Shape::Overload:
            for (; i + 1 < length; i += 2) {
                sum.outcomes += push(priorities[i], i);
                sum.outcomes += push(priorities[i + 1], i + 1);
                pop_into(sum, 1);
            }
            break;
        case Shape::Batches:
            for (; i < length; i += script.batch_payloads.size) {
                push_many(priorities + i, script.batch_payloads);
                pop_into(sum, SIZE_MAX);
            }
            break;
        case Shape::Lifetimes:
            for (Burst burst : script.bursts) {
                Bounded queue(capacity);
                for (std::size_t end = i + burst.pushes; i < end; i++)
                    sum.outcomes += queue.push(priorities[i], i);
                queue.pop_into(sum, burst.pops);
            }
            break;
        }
        return sum;
    }
};

} // namespace

extern "C" {
Player *plain_absl(std::size_t capacity) {
    return new Bounded<absl::btree_multimap<u64, u64>>(capacity);
}
Player *plain_std(std::size_t capacity) { return new Bounded<std::multimap<u64, u64>>(capacity); }
bool plain_push(Player *queue, u64 priority, u64 payload) { return queue->push(priority, payload); }
bool plain_pop(Player *queue, Item *out) { return queue->pop(*out); }
void plain_play(Player *queue, const Script *script, Checksum *sum) { *sum = queue->play(*script); }
void plain_free(Player *queue) { delete queue; }
}
