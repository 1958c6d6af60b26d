// oneTBB's concurrent_priority_queue, made stable by a sequence.
#include <tbb/concurrent_priority_queue.h>

#include <atomic>

#include "common.hpp"

struct Node {
    u64 priority, sequence, payload;

    u128 key() const { return u128(priority) << 64 | sequence; }
    bool operator<(const Node &other) const { return key() > other.key(); }
};

struct Concurrent {
    tbb::concurrent_priority_queue<Node> heap;
    alignas(64) std::atomic<u64> sequence{0};
};

extern "C" {
Concurrent *tbb_new() { return new Concurrent; }

void tbb_push(Concurrent *queue, u64 priority, u64 payload) {
    queue->heap.push({priority, queue->sequence.fetch_add(1, std::memory_order_relaxed), payload});
}

bool tbb_pop(Concurrent *queue, Item *out) {
    Node node;
    if (!queue->heap.try_pop(node)) return false;
    *out = {node.priority, node.payload};
    return true;
}

std::size_t tbb_len(Concurrent *queue) { return queue->heap.size(); }

void tbb_free(Concurrent *queue) { delete queue; }
}
