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

/* An entry's place in the order. */
typedef struct {
    uint64_t Priority, Sequence;
} shim_key;

/* The entries that the last call dropped, kept in C memory until Go reads them. */
typedef struct {
    shim_entry *entries;
    size_t count, room;
    sbpq_drop_reason reason;
    int freeing;
} shim_drops;

enum { SHIM_NO_OBSTACLE, SHIM_NO_ROOM, SHIM_TOO_HEAVY, SHIM_AT_QUOTA };

sbpq_status shim_new(size_t capacity, uint32_t flags, shim_drops *drops, sbpq_queue **queue);
void shim_free(sbpq_queue *queue, shim_drops *drops);
void shim_trim_drops(shim_drops *drops);
/* Removes the entries at `keys`, which are sorted. */
sbpq_status shim_remove(sbpq_queue *queue, const shim_key *keys, size_t length, size_t *count);
/* What sbpq_push_wait would wait for. Asking it with timeout 0 would count as a rejection. */
int shim_obstacle(const sbpq_queue *queue, uint64_t tenant, uint64_t weight);

/* Push and pop take the queue as an integer, which spares them cgo's run-time pointer check.
 *
 * They also prefetch the Go value that the next such call is likely to touch: Go cannot, and its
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

/* The rest only convert types. */

static inline sbpq_status shim_push_with(sbpq_queue *queue, uint64_t priority, uintptr_t slot,
                                         const sbpq_push_options *options, sbpq_id *id) {
    return sbpq_push_with(queue, priority, (void *)slot, options, id);
}

static inline sbpq_status shim_push_if_fits(sbpq_queue *queue, uint64_t priority, uintptr_t slot,
                                            const sbpq_push_options *options, sbpq_id *id) {
    return sbpq_push_wait(queue, priority, (void *)slot, options, id, 0);
}

static inline sbpq_status shim_push_many(sbpq_queue *queue, const uint64_t *priorities,
                                         const uintptr_t *slots, size_t length, uint8_t *admitted) {
    return sbpq_push_many(queue, priorities, (void *const *)slots, length, admitted);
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
