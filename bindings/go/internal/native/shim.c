/* The callbacks that the library makes, answered in C, and the results of a batch. See shim.h. */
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

/* Packs 64 flags of 0 or 1 into bits, so that a batch needs no branch for each refused item. */
static uint64_t mask_of(const uint8_t *flags) {
    const uint64_t low_bits_to_top_byte = 0x0102040810204080;
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += 8) {
        uint64_t word;
        memcpy(&word, flags + i, sizeof word);
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) word = __builtin_bswap64(word);
        mask |= word * low_bits_to_top_byte >> 56 << i;
    }
    return mask;
}

/* Lists the flags that are set. It writes several indexes for each branch, so it may write one past them. */
static size_t list_set_flags(const uint8_t *flags, size_t length, uint16_t *indexes) {
    size_t count = 0;
    for (size_t block = 0; block < length; block += 64) {
        uint64_t mask = mask_of(flags + block);
        if (mask == UINT64_MAX) {
            for (uint16_t i = 0; i < 64; i++) indexes[count + i] = (uint16_t)(block + i);
            count += 64;
            continue;
        }
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                indexes[count] = (uint16_t)(block + __builtin_ctzll(mask | 1ull << 63));
                count += mask != 0;
                mask &= mask - 1;
            }
        } while (mask);
    }
    return count;
}

sbpq_status shim_push_batch(uintptr_t queue, uint32_t flags, uint64_t type, const uint8_t *numbers,
                            const uintptr_t *slots, size_t length, uint16_t *admitted, size_t *count,
                            uintptr_t table, size_t stride) {
    uint8_t is_admitted[SHIM_BATCH + 64];
    sbpq_batch batch = {.struct_size = sizeof batch, .flags = flags, .type = type, .length = length,
                        .numbers = numbers, .payloads = (void *const *)slots, .admitted = is_admitted};
    sbpq_status status = sbpq_push_batch((sbpq_queue *)queue, &batch);
    memset(is_admitted + length, 0, 64);
    *count = status == SBPQ_INVALID_ARGUMENT ? 0 : list_set_flags(is_admitted, length, admitted);
    if (*count > length / 2) return status; /* the CPU fetches a dense run ahead by itself */
    for (size_t i = 0; table && i < *count; i++) __builtin_prefetch((void *)(table + admitted[i] * stride));
    return status;
}
