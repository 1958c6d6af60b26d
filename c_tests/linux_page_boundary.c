/* Arrays and structs that touch an unmapped page, where one byte too many is a crash. */
#define _GNU_SOURCE
#include "calls.h"

#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST = 140, PAGES = 4 };

static char *regions[3];
static size_t region_size;
static int at_start;

static void map_regions(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    region_size = PAGES * page;
    for (size_t i = 0; i < COUNT(regions); i++) {
        char *all = mmap(NULL, region_size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(all != MAP_FAILED);
        regions[i] = all + page;
        CHECK_EQ(mprotect(regions[i], region_size, PROT_READ | PROT_WRITE), 0);
    }
}

static void *at_edge(int region, size_t size) {
    return memset(regions[region] + (at_start ? 0 : region_size - size), 0, size);
}

static void push_many_stays_inside_its_arrays(void) {
    for (size_t length = 0; length <= LONGEST; length++)
        for (size_t capacity = 0; capacity <= 256; capacity = capacity ? capacity * 16 : 1) {
            uint64_t *priorities = at_edge(0, length * sizeof *priorities);
            void **payloads = at_edge(1, length * sizeof *payloads);
            uint8_t *admitted = at_edge(2, length);
            sbpq_queue *queue = sbpq_new(capacity, NULL);
            for (size_t i = 0; i < length; i++) priorities[i] = 5;
            for (int round = 0; round < 3; round++)
                CHECK_OK(sbpq_push_many(queue, priorities, payloads, length, admitted));
            if (length) priorities[length - 1] = 0;
            CHECK_OK(sbpq_push_many(queue, priorities, payloads, length, admitted));
            if (length) CHECK_EQ(admitted[length - 1], capacity > 0);
            CHECK_OK(sbpq_close(queue));
            CHECK_EQ(sbpq_push_many(queue, priorities, payloads, length, admitted),
                     length ? SBPQ_CLOSED : SBPQ_OK);
            sbpq_free(queue);
        }
}

#if HEADER_HAS_0_2
static void typed_batch_stays_inside_its_arrays(void) {
    for (uint64_t type = SBPQ_U64; type <= SBPQ_F32; type++)
        for (size_t length = 0; length <= LONGEST; length++) {
            size_t width = type < SBPQ_U32 ? 8 : 4;
            unsigned char *numbers = at_edge(0, length * width);
            sbpq_batch *batch = BATCH_OF(.type = type, .length = length, .numbers = numbers,
                                         .payloads = at_edge(1, length * sizeof(void *)),
                                         .admitted = at_edge(2, length));
            sbpq_queue *queue = sbpq_new(length % 2 ? 1 : 16, NULL);
            memset(numbers, 0x11, length * width);
            for (int round = 0; round < 3; round++) CHECK_OK(sbpq_push_batch(queue, batch));
            if (length) memset(numbers + (length - 1) * width, 0, width);
            CHECK_OK(sbpq_push_batch(queue, batch));
            if (length) CHECK_EQ(batch->admitted[length - 1], 1);
            sbpq_free(queue);
        }
}
#endif

static void outputs_stay_inside_their_arrays(void) {
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    for (uint64_t i = 0; i < LONGEST * (LONGEST + 2); i++)
        CHECK_OK(push_for(queue, i * 7919 % 1009, i, i % 8 ? 0 : i));
    for (uint64_t tenant = 1; tenant <= LONGEST; tenant++) /* these stay known as the queue drains */
        CHECK_OK(sbpq_set_quota(queue, tenant, 1));
    for (size_t max = 0; max <= LONGEST; max++) {
        sbpq_entry *out = at_edge(0, max * sizeof *out);
        size_t *count = at_edge(1, sizeof *count);
        CHECK(!sbpq_list_tenants(queue, at_edge(2, max * sizeof(uint64_t)), max, count) &&
              *count > max);
        CHECK(!sbpq_list(queue, at_edge(2, sizeof *out), out, max, count) && *count == max);
        CHECK(!sbpq_pop_many(queue, out, max, count) && *count == max);
        CHECK(!sbpq_pop_up_to(queue, 2000, out, max, count) && *count == max);
    }
    sbpq_free(queue);
}

static void *sized_at_edge(uint32_t size) {
    return memcpy(at_edge(0, size), &size, sizeof size);
}

static void structs_are_used_only_up_to_their_size(void) {
    sbpq_queue *queue;
    CHECK_EQ(sbpq_new_with(1, sized_at_edge(8), &queue), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_new_with(1, sized_at_edge(sizeof(sbpq_options)), &queue));
    CHECK_EQ(sbpq_push_with(queue, 0, NULL, sized_at_edge(8), NULL), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_push_with(queue, 0, NULL, sized_at_edge(sizeof(sbpq_push_options)),
                            at_edge(1, sizeof(sbpq_id))));
    CHECK_EQ(sbpq_get_stats(queue, sized_at_edge(8)), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_get_stats(queue, sized_at_edge(sizeof(sbpq_stats))));
    CHECK_OK(sbpq_get_tenant_stats(queue, 0, sized_at_edge(sizeof(sbpq_tenant_stats))));
    CHECK_OK(sbpq_get_tenant_stats(queue, 0, sized_at_edge(4096)));
    CHECK_OK(sbpq_pop(queue, at_edge(0, sizeof(sbpq_entry))));
    sbpq_free(queue);
}

#if HEADER_HAS_0_2
/* A size that is no multiple of 8 would leave the struct misaligned at the end of a page. */
static void structs_of_any_version_end_at_the_edge(void) {
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    sbpq_entry entry;
    size_t count;
    for (uint32_t size = offsetof(sbpq_push_options, expires); size <= 64; size += 8) {
        CHECK_OK(sbpq_push_with(queue, 0, NULL, sized_at_edge(size), NULL));
        CHECK_OK(sbpq_push_wait(queue, 0, NULL, sized_at_edge(size), NULL, 0));
        CHECK_OK(sbpq_probe(queue, 0, sized_at_edge(size), NULL, NULL));
        CHECK_OK(sbpq_count_timeout(queue, 0, sized_at_edge(size)));
    }
    for (uint32_t size = offsetof(sbpq_stats, expired); size <= 160; size += 8)
        CHECK_OK(sbpq_get_stats(queue, sized_at_edge(size)));
    for (uint32_t size = offsetof(sbpq_tenant_stats, expired); size <= 96; size += 8)
        CHECK_OK(sbpq_get_tenant_stats(queue, 0, sized_at_edge(size)));
    CHECK_EQ(sbpq_pop_with(queue, sized_at_edge(8), &entry, 1, &count), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_pop_with(queue, sized_at_edge(sizeof(sbpq_pop_options)), &entry, 1, &count));
    CHECK_EQ(sbpq_push_batch(queue, sized_at_edge(8)), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_push_batch(queue, sized_at_edge(sizeof(sbpq_batch))));
    sbpq_free(queue);
}
#endif

int main(int argc, char **argv) {
    map_regions();
    for (at_start = 0; at_start <= 1; at_start++) {
        RUN(push_many_stays_inside_its_arrays);
        RUN(outputs_stay_inside_their_arrays);
        RUN(structs_are_used_only_up_to_their_size);
#if HEADER_HAS_0_2
        RUN(typed_batch_stays_inside_its_arrays);
        RUN(structs_of_any_version_end_at_the_edge);
#endif
    }
    return 0;
}
