/* The C side of the Go binding. It keeps two things out of Go: payloads as pointers (the runtime
 * dies on a small integer in a pointer variable) and callbacks. */
#ifndef SBPQ_GO_SHIM_H
#define SBPQ_GO_SHIM_H

#include <sbpq.h>

/* sbpq_entry with an integer payload. The capitals export the fields in Go. */
typedef struct {
    uint64_t Priority, Sequence;
    uintptr_t Slot;
    uint64_t ID, Tenant, Weight;
} shim_entry;

/* An entry's place in the order, and the id that tells it from a later entry in that place. */
typedef struct {
    uint64_t Priority, Sequence, ID;
} shim_place;

typedef struct {
    shim_entry Entry;
    sbpq_drop_reason Reason;
} shim_drop;

/* The entries that were dropped, kept in C memory until Go reads them. */
typedef struct {
    shim_drop *entries;
    size_t count, room;
    int freeing;
} shim_drops;

sbpq_status shim_new(size_t capacity, uint32_t flags, shim_drops *drops, sbpq_queue **queue);
void shim_free(sbpq_queue *queue, shim_drops *drops);
void shim_trim_drops(shim_drops *drops);
/* Removes the entries at `places`, which are sorted. */
sbpq_status shim_remove(sbpq_queue *queue, const shim_place *places, size_t length, size_t *count);

/* Moves the clock, and gives the earliest expiry that is left, or 0. */
static inline uint64_t shim_set_time(sbpq_queue *queue, uint64_t now) {
    uint64_t next = 0;
    sbpq_set_time(queue, now);
    sbpq_expire(queue, NULL, &next);
    return next;
}

/* The busiest calls take the queue as an integer, which spares them cgo's run-time pointer check.
 *
 * Push and pop also prefetch the Go value that the next such call is likely to touch: Go cannot, and its
 * atomic operations wait out every cache miss. `spare` and `table` are hints, or 0 for none, and are
 * neither dereferenced nor kept. */

static inline sbpq_status shim_push(uintptr_t queue, uint64_t priority, uintptr_t slot, uintptr_t spare) {
    if (spare) __builtin_prefetch((void *)spare, 1);
    return sbpq_push((sbpq_queue *)queue, priority, (void *)slot);
}

static inline sbpq_status shim_pop(uintptr_t queue, shim_entry *out, uintptr_t table, size_t stride) {
    sbpq_status status = sbpq_pop((sbpq_queue *)queue, (sbpq_entry *)out);
    sbpq_entry next;
    if (table && sbpq_peek((sbpq_queue *)queue, &next) == SBPQ_OK)
        __builtin_prefetch((void *)(table + (uintptr_t)next.payload * stride), 1);
    return status;
}

enum { SHIM_BATCH = 2048 };

/* Pushes at most SHIM_BATCH numbers, lists in `admitted` the indexes of the `*count` that were admitted, and
 * prefetches their values from `table`. `admitted` has room for `length` + 1. */
sbpq_status shim_push_batch(uintptr_t queue, uint32_t flags, uint64_t type, const uint8_t *numbers,
                            const uintptr_t *slots, size_t length, uint16_t *admitted, size_t *count,
                            uintptr_t table, size_t stride);

/* The rest only convert types. */

static inline sbpq_status shim_push_with(uintptr_t queue, uint64_t priority, uintptr_t slot,
                                         const sbpq_push_options *options, sbpq_id *id) {
    return sbpq_push_with((sbpq_queue *)queue, priority, (void *)slot, options, id);
}

static inline sbpq_status shim_push_if_fits(uintptr_t queue, uint64_t priority, uintptr_t slot,
                                            const sbpq_push_options *options, sbpq_id *id) {
    return sbpq_push_wait((sbpq_queue *)queue, priority, (void *)slot, options, id, 0);
}

static inline sbpq_status shim_pop_with(uintptr_t queue, uint32_t flags, uint64_t max_weight, shim_entry *out,
                                        size_t max, size_t *count) {
    sbpq_pop_options options = {.struct_size = sizeof options, .flags = flags, .max_weight = max_weight};
    return sbpq_pop_with((sbpq_queue *)queue, &options, (sbpq_entry *)out, max, count);
}

static inline sbpq_status shim_probe(uintptr_t queue, uint64_t priority, const sbpq_push_options *options,
                                     sbpq_obstacle *obstacle, sbpq_id *replaces) {
    return sbpq_probe((const sbpq_queue *)queue, priority, options, obstacle, replaces);
}

static inline sbpq_status shim_find(const sbpq_queue *queue, uint64_t key, shim_entry *out) {
    return sbpq_find(queue, key, (sbpq_entry *)out);
}

static inline sbpq_status shim_pop_worst(sbpq_queue *queue, shim_entry *out) {
    return sbpq_pop_worst(queue, (sbpq_entry *)out);
}

static inline sbpq_status shim_peek(const sbpq_queue *queue, shim_entry *out) {
    return sbpq_peek(queue, (sbpq_entry *)out);
}

static inline sbpq_status shim_peek_worst(const sbpq_queue *queue, shim_entry *out) {
    return sbpq_peek_worst(queue, (sbpq_entry *)out);
}

static inline sbpq_status shim_pop_up_to(sbpq_queue *queue, uint64_t limit, shim_entry *out,
                                         size_t max, size_t *count) {
    return sbpq_pop_up_to(queue, limit, (sbpq_entry *)out, max, count);
}

static inline sbpq_status shim_list(const sbpq_queue *queue, const shim_entry *after,
                                    shim_entry *out, size_t max, size_t *count) {
    return sbpq_list(queue, (const sbpq_entry *)after, (sbpq_entry *)out, max, count);
}

static inline sbpq_status shim_get(const sbpq_queue *queue, sbpq_id id, shim_entry *out) {
    return sbpq_get(queue, id, (sbpq_entry *)out);
}

static inline sbpq_status shim_cancel(sbpq_queue *queue, sbpq_id id, shim_entry *out) {
    return sbpq_cancel(queue, id, (sbpq_entry *)out);
}

#endif
