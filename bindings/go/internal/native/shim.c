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
        drops->entries = realloc(drops->entries, drops->room * sizeof *drops->entries);
        if (!drops->entries) {
            /* A drop cannot be undone, so this ends as a failed Go allocation does. */
            fputs("sbpq: out of memory\n", stderr);
            abort();
        }
    }
    shim_drop *drop = &drops->entries[drops->count++];
    memcpy(&drop->Entry, entry, sizeof *entry);
    drop->Reason = reason;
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
    const shim_place *places;
    size_t length;
} place_list;

static int compare_places(const void *left, const void *right) {
    const shim_place *a = left, *b = right;
    if (a->Priority != b->Priority) return a->Priority < b->Priority ? -1 : 1;
    return (a->Sequence > b->Sequence) - (a->Sequence < b->Sequence);
}

static int32_t is_listed(void *context, const sbpq_entry *entry) {
    const place_list *list = context;
    shim_place place = {entry->priority, entry->sequence, entry->id};
    const shim_place *found = bsearch(&place, list->places, list->length, sizeof place, compare_places);
    return found && found->ID == place.ID;
}

sbpq_status shim_remove(sbpq_queue *queue, const shim_place *places, size_t length, size_t *count) {
    place_list list = {places, length};
    return length ? sbpq_remove_if(queue, is_listed, &list, count) : SBPQ_OK;
}
