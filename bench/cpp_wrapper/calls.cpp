// Times sbpq::queue beside the C calls and std::priority_queue, one push or pop at a time.
#include <cstdio>
#include <queue>
#include <random>
#include <sbpq.hpp>
#include <tuple>

#include "race.hpp"

namespace {

struct item {
    uint64_t priority, value;
};

class c_calls {
public:
    explicit c_calls(size_t capacity) : queue_(sbpq_new(capacity, nullptr)) {}
    ~c_calls() { sbpq_free(queue_); }
    void push(item pushed) {
        if (sbpq_push(queue_, pushed.priority, reinterpret_cast<void *>(pushed.value)) != SBPQ_OK)
            std::abort();
    }
    item pop() {
        sbpq_entry entry;
        if (sbpq_pop(queue_, &entry) != SBPQ_OK) std::abort();
        return {entry.priority, reinterpret_cast<uint64_t>(entry.payload)};
    }

private:
    sbpq_queue *queue_;
};

struct two_words {  // too large for a payload
    uint64_t value, spare = 0;
    explicit operator uint64_t() const { return value; }
};

template <class T> class wrapper {
public:
    explicit wrapper(size_t capacity) : queue_(capacity) {}
    void push(item pushed) {
        if (!queue_.push(pushed.priority, T{pushed.value})) std::abort();
    }
    item pop() {
        auto entry = queue_.pop();  // GCC 12 would keep a const one in memory
        if (!entry) std::abort();
        return {entry->priority, uint64_t(entry->value)};
    }

private:
    sbpq::queue<T> queue_;
};

/// A sequence number makes it stable. It has no bound and only one end.
class standard_heap {
public:
    explicit standard_heap(size_t) {}
    void push(item pushed) { heap_.push({pushed.priority, sequence_++, pushed.value}); }
    item pop() {
        const node best = heap_.top();
        heap_.pop();
        return {best.priority, best.value};
    }

private:
    struct node {
        uint64_t priority, sequence, value;
        bool operator<(const node &other) const {
            return std::tie(other.priority, other.sequence) < std::tie(priority, sequence);
        }
    };
    std::priority_queue<node> heap_;
    uint64_t sequence_ = 0;
};

template <class Queue>
[[gnu::noinline]] measurement run(bool hold, size_t size, const std::vector<uint32_t> &keys) {
    Queue queue(size);
    if (hold)
        for (size_t i = 0; i < size; ++i) queue.push({keys[keys.size() - 1 - i], i});
    return timed(2 * keys.size(), [&] {
        uint64_t checksum = 0;
        if (hold) {
            for (const uint32_t key : keys) {
                const item best = queue.pop();
                checksum = checksum * 31 + best.value;
                queue.push({best.priority + key, key});
            }
        } else {
            for (size_t first = 0; first < keys.size(); first += size) {
                for (size_t i = first; i < first + size; ++i) queue.push({keys[i], i});
                for (size_t i = 0; i < size; ++i) checksum = checksum * 31 + queue.pop().value;
            }
        }
        return checksum;
    });
}

/// Gives the time of inline values over that of the C calls.
double print_row(bool hold, size_t size, bool quick) {
    std::vector<uint32_t> keys(std::max<size_t>(size, 1 << 18));
    std::generate(keys.begin(), keys.end(), std::mt19937(1));
    const int rounds = size < keys.size() ? 9 : 3;
    const auto on_keys = [&](auto contender) {
        return [&, contender] { return contender(hold, size, keys); };
    };
    const auto best =
        race(quick ? 1 : rounds, {on_keys(run<c_calls>), on_keys(run<wrapper<uint64_t>>),
                                  on_keys(run<wrapper<two_words>>), on_keys(run<standard_heap>)});
    std::printf("| %s | %zu | %.1f | %.1f | %.1f | %.1f | %+.0f%% | %.2fx |\n", hold ? "hold" : "fill-drain",
                size, best[0], best[1], best[2], best[3], 100 * (best[1] / best[0] - 1), best[3] / best[1]);
    return best[1] / best[0];
}

}  // namespace

void print_calls(bool quick) {
    std::puts("\nSingle calls, in ns each.\n");
    std::puts(
        "| Workload | Size | C calls | C++ inline | C++ boxed | `std::priority_queue` | Inline over C | "
        "Inline's speed-up on std |");
    std::puts("|---|--:|--:|--:|--:|--:|--:|--:|");
    double highest = 0;
    for (const bool hold : {true, false})
        for (const size_t size : {16, 256, 4096, 65536, 1 << 20})
            if (!quick || size <= 256) highest = std::max(highest, print_row(hold, size, quick));
    std::puts("");
    print_target("Time of C++ inline values over the C calls, highest", highest, "at most 1.1x",
                 highest <= 1.1);
}
