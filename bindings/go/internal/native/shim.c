/* The callbacks that the library makes, answered in C. See shim.h. */
#include "shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME_OFFSET(ours, theirs) (offsetof(shim_entry, ours) == offsetof(sbpq_entry, theirs))
_Static_assert(sizeof(shim_entry) == sizeof(sbpq_entry) && SAME_OFFSET(Priority, priority) &&
                   SAME_OFFSET(Sequence, sequence) && SAME_OFFSET(Slot, payload) &&
                   SAME_OFFSET(ID, id) && SAME_OFFSET(Tenant, tenant) && SAME_OFFSET(Weight, weight),
               "shim_entry must mirror sbpq_entry");

static void record_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    shim_drops *drops = context;
    if (drops->freeing) return;
    if (drops->count == drops->room) {
        drops->room = drops->room ? 2 * drops->room : 4;
        drops->entries = realloc(drops->entries, drops->room * sizeof *entry);
        if (!drops->entries) {
            /* A drop cannot be undone, so this ends as a failed Go allocation does. */
            fputs("sbpq: out of memory\n", stderr);
            abort();
        }
    }
    memcpy(&drops->entries[drops->count++], entry, sizeof *entry);
    drops->reason = reason;
}

sbpq_status shim_new(size_t capacity, uint32_t flags, shim_drops *drops, sbpq_queue **queue) {
    sbpq_options options = {
        .struct_size = sizeof options, .flags = flags, .on_drop = record_drop, .context = drops};
    return sbpq_new_with(capacity, &options, queue);
}

void shim_trim_drops(shim_drops *drops) {
    free(drops->entries);
    drops->entries = NULL;
    drops->room = 0;
}

void shim_free(sbpq_queue *queue, shim_drops *drops) {
    drops->freeing = 1;
    sbpq_free(queue);
    free(drops->entries);
    free(drops);
}

typedef struct {
    const shim_key *keys;
    size_t length;
} key_list;

static int compare_keys(const void *left, const void *right) {
    const shim_key *a = left, *b = right;
    if (a->Priority != b->Priority) return a->Priority < b->Priority ? -1 : 1;
    return (a->Sequence > b->Sequence) - (a->Sequence < b->Sequence);
}

static int32_t is_listed(void *context, const sbpq_entry *entry) {
    const key_list *list = context;
    shim_key key = {entry->priority, entry->sequence};
    return bsearch(&key, list->keys, list->length, sizeof key, compare_keys) != NULL;
}

sbpq_status shim_remove(sbpq_queue *queue, const shim_key *keys, size_t length, size_t *count) {
    key_list list = {keys, length};
    return length ? sbpq_remove_if(queue, is_listed, &list, count) : SBPQ_OK;
}

int shim_obstacle(const sbpq_queue *queue, uint64_t tenant, uint64_t weight) {
    sbpq_stats all = {.struct_size = sizeof all};
    sbpq_tenant_stats own = {.struct_size = sizeof own};
    sbpq_get_stats(queue, &all);
    sbpq_get_tenant_stats(queue, tenant, &own);
    if (weight == 0) weight = 1;

    /* No wait would help these, so the library refuses them at once. */
    if (all.closed || all.capacity == 0 || own.quota == 0 || weight > all.max_weight)
        return SHIM_NO_OBSTACLE;
    if (all.len >= all.capacity) return SHIM_NO_ROOM;
    if (weight > all.max_weight - all.weight) return SHIM_TOO_HEAVY;
    return own.len >= own.quota ? SHIM_AT_QUOTA : SHIM_NO_OBSTACLE;
}
