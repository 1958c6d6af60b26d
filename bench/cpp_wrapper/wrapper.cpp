// Times sbpq::queue beside the C calls and std::priority_queue, and prints a Markdown table.
#include <cstdio>
#include <queue>
#include <random>
#include <sbpq.hpp>
#include <tuple>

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
        auto entry = queue_.pop();  // GCC 12 would keep a const one in memory: see docs/cpp.md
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

struct measurement {
    double ns_per_call;
    uint64_t checksum;
};

template <class Queue>
[[gnu::noinline]] measurement run(bool hold, size_t size, const std::vector<uint32_t> &keys) {
    Queue queue(size);
    uint64_t checksum = 0;
    if (hold)
        for (size_t i = 0; i < size; ++i) queue.push({keys[keys.size() - 1 - i], i});
    const auto start = std::chrono::steady_clock::now();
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
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    return {elapsed.count() / double(2 * keys.size()), checksum};
}

void print_row(bool hold, size_t size) {
    std::vector<uint32_t> keys(std::max<size_t>(size, 1 << 18));
    std::generate(keys.begin(), keys.end(), std::mt19937(1));
    const auto contenders = {run<c_calls>, run<wrapper<uint64_t>>, run<wrapper<two_words>>,
                             run<standard_heap>};
    std::vector<double> best(contenders.size(), 1e9);
    std::optional<uint64_t> expected;
    for (int round = 0; round < (size < keys.size() ? 9 : 3); ++round) {
        auto slot = best.begin();
        for (const auto contender : contenders) {
            const measurement result = contender(hold, size, keys);
            if (expected.value_or(result.checksum) != result.checksum)
                throw std::runtime_error("pop orders differ");
            expected = result.checksum;
            *slot = std::min(*slot, result.ns_per_call);
            ++slot;
        }
    }
    std::printf("| %s | %zu | %.1f | %.1f | %.1f | %.1f | %+.0f%% | %.2fx |\n", hold ? "hold" : "fill-drain",
                size, best[0], best[1], best[2], best[3], 100 * (best[1] / best[0] - 1), best[3] / best[1]);
}

}  // namespace

int main() {
    std::printf("ns per call, best round, %s path\n\n", sbpq::simd());
    std::puts(
        "| Workload | Size | C calls | C++ inline | C++ boxed | `std::priority_queue` | Inline over C | "
        "Inline's speed-up on std |");
    std::puts("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (const bool hold : {true, false})
        for (const size_t size : {16, 256, 4096, 65536, 1 << 20}) print_row(hold, size);
}
