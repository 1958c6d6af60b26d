/* Short forms of the calls that take a struct. */
#ifndef CALLS_H
#define CALLS_H

#include "check.h"

#define PUSH_OPTIONS(...) \
    (&(sbpq_push_options){.struct_size = sizeof(sbpq_push_options), __VA_ARGS__})
#define AT_SEQUENCE(number) PUSH_OPTIONS(.flags = SBPQ_AT_SEQUENCE, .sequence = (number))

#if HEADER_HAS_0_2
#define POP_OPTIONS(...) (&(sbpq_pop_options){.struct_size = sizeof(sbpq_pop_options), __VA_ARGS__})
#define BATCH_OF(...) (&(sbpq_batch){.struct_size = sizeof(sbpq_batch), __VA_ARGS__})
#endif

static inline sbpq_queue *create(size_t capacity, sbpq_options options) {
    sbpq_queue *queue = NULL;
    options.struct_size = sizeof options;
    CHECK_OK(sbpq_new_with(capacity, &options, &queue));
    return queue;
}

/* Every reading of the counters also checks their identity. */
static inline sbpq_stats stats_of(const sbpq_queue *queue) {
    sbpq_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(sbpq_get_stats(queue, &stats));
    uint64_t gone = stats.popped + stats.evicted + stats.cancelled + stats.removed + stats.cleared;
#if HEADER_HAS_0_2
    gone += stats.expired + stats.replaced;
#endif
    CHECK_EQ(stats.admitted, stats.len + gone);
    return stats;
}

static inline sbpq_tenant_stats tenant_stats_of(const sbpq_queue *queue, uint64_t tenant) {
    sbpq_tenant_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(sbpq_get_tenant_stats(queue, tenant, &stats));
    return stats;
}

static inline size_t known_tenants(const sbpq_queue *queue) {
    size_t total;
    CHECK_OK(sbpq_list_tenants(queue, NULL, 0, &total));
    return total;
}

static inline sbpq_status push(sbpq_queue *queue, uint64_t priority, uint64_t number) {
    return sbpq_push(queue, priority, PAYLOAD(number));
}

static inline sbpq_status push_with(sbpq_queue *queue, uint64_t priority, uint64_t number,
                                    const sbpq_push_options *options) {
    return sbpq_push_with(queue, priority, PAYLOAD(number), options, NULL);
}

static inline sbpq_status push_for(sbpq_queue *queue, uint64_t priority, uint64_t number,
                                   uint64_t tenant) {
    return push_with(queue, priority, number, PUSH_OPTIONS(.tenant = tenant));
}

static inline sbpq_status push_weighing(sbpq_queue *queue, uint64_t priority, uint64_t number,
                                        uint64_t weight) {
    return push_with(queue, priority, number, PUSH_OPTIONS(.weight = weight));
}

/* These two must succeed. */
static inline sbpq_id push_for_id(sbpq_queue *queue, uint64_t priority, uint64_t number) {
    sbpq_id id = 0;
    CHECK_OK(sbpq_push_with(queue, priority, PAYLOAD(number), NULL, &id));
    CHECK(id != 0);
    return id;
}

static inline sbpq_entry pop(sbpq_queue *queue) {
    sbpq_entry entry;
    CHECK_OK(sbpq_pop(queue, &entry));
    return entry;
}

static inline int sorts_before(const sbpq_entry *a, const sbpq_entry *b) {
    return a->priority != b->priority ? a->priority < b->priority : a->sequence < b->sequence;
}

static inline int32_t match_all(void *context, const sbpq_entry *entry) {
    (void)context, (void)entry;
    return 1;
}

static inline int32_t match_odd_payloads(void *context, const sbpq_entry *entry) {
    (void)context;
    return NUMBER(entry->payload) % 2;
}

#endif
