/* Structs of every size from their first version's up: what is absent is zero, and stays unwritten. */
#include "fixture.h"

enum { OPTIONS, PUSH, POP, TYPED_BATCH, STATS, TENANT_STATS, KINDS };

static const struct {
    uint32_t first, today;
} sizes[KINDS] = {
    {sizeof(sbpq_options), sizeof(sbpq_options)},
    {offsetof(sbpq_push_options, expires), sizeof(sbpq_push_options)},
    {sizeof(sbpq_pop_options), sizeof(sbpq_pop_options)},
    {sizeof(sbpq_batch), sizeof(sbpq_batch)},
    {offsetof(sbpq_stats, expired), sizeof(sbpq_stats)},
    {offsetof(sbpq_tenant_stats, expired), sizeof(sbpq_tenant_stats)},
};

static union {
    uint8_t bytes[4200];
    uint32_t struct_size;
    sbpq_push_options push;
    sbpq_stats stats;
    sbpq_tenant_stats tenant_stats;
} block;

/* Zeros up to `size`, and beyond it bytes that would be invalid in an input. */
static void prepare(uint32_t size) {
    memset(&block, 0xEE, sizeof block);
    memset(&block, 0, size <= 4097 ? size : 4097);
    block.struct_size = size;
}

static sbpq_status call(int kind) {
    uint32_t size = block.struct_size;
    void *memory = &block;
    sbpq_queue *created = NULL;
    sbpq_entry entry;
    size_t count;
    CHECK_OK(push(q, 1, 0));
    sbpq_status status = kind == OPTIONS       ? sbpq_new_with(1, memory, &created)
                         : kind == PUSH        ? sbpq_push_with(q, 0, NULL, memory, NULL)
                         : kind == POP         ? sbpq_pop_with(q, memory, &entry, 1, &count)
                         : kind == TYPED_BATCH ? sbpq_push_batch(q, memory)
                         : kind == STATS       ? sbpq_get_stats(q, memory)
                                               : sbpq_get_tenant_stats(q, 0, memory);
    sbpq_free(created);
    CHECK_EQ(block.struct_size, size);
    for (size_t i = size < 4 ? 4 : size; i < sizeof block; i++) CHECK_EQ(block.bytes[i], 0xEE);
    return status;
}

static void sizes_of_the_first_version_have_not_moved(void) {
    CHECK(sizes[PUSH].first == 32 && sizes[STATS].first == 128 && sizes[TENANT_STATS].first == 64);
    CHECK(sizes[PUSH].today == 56 && sizes[STATS].today == 152 && sizes[TENANT_STATS].today == 88);
    CHECK_EQ(sizes[POP].today, 24);
}

static void size_out_of_range_is_invalid(void) {
    start(SIZE_MAX);
    for (int kind = 0; kind < KINDS; kind++) {
        const uint32_t bad[] = {0, 4, sizes[kind].first - 1, 4097, UINT32_MAX};
        for (size_t i = 0; i < COUNT(bad); i++) {
            prepare(bad[i]);
            CHECK_EQ(call(kind), SBPQ_INVALID_ARGUMENT);
        }
    }
}

static void every_size_in_range_is_taken(void) {
    start(SIZE_MAX);
    for (int kind = 0; kind < KINDS; kind++)
        for (uint32_t size = sizes[kind].first; size <= sizes[kind].today + 9; size++) {
            prepare(size);
            CHECK_OK(call(kind));
        }
}

static void unknown_bytes_are_refused_or_zeroed(void) {
    start(SIZE_MAX);
    for (int kind = 0; kind < KINDS; kind++) {
        const uint32_t grown[] = {sizes[kind].today + 1, sizes[kind].today + 8, 4096};
        for (size_t i = 0; i < COUNT(grown); i++) {
            prepare(grown[i]);
            CHECK_OK(call(kind));
            block.bytes[grown[i] - 1] = 1;
            CHECK_EQ(call(kind), kind >= STATS ? SBPQ_OK : SBPQ_INVALID_ARGUMENT);
            CHECK_EQ(block.bytes[grown[i] - 1], kind < STATS);
        }
    }
}

static void fields_count_as_far_as_the_size_goes(void) {
    start_with(SIZE_MAX, SBPQ_MANUAL_CLOCK);
    CHECK_OK(sbpq_set_time(q, 10));
    prepare(offsetof(sbpq_push_options, key));
    block.push.expires = 5;
    CHECK_EQ(call(PUSH), SBPQ_EXPIRED);
    block.push.expires = 11;
    CHECK_OK(call(PUSH));
    CHECK_OK(sbpq_set_time(q, 11));
    prepare(offsetof(sbpq_stats, replaced));
    CHECK_OK(call(STATS));
    CHECK(block.stats.expired == 1 && block.stats.admitted == 4);
    prepare(offsetof(sbpq_tenant_stats, weight_quota));
    CHECK_OK(call(TENANT_STATS));
    CHECK(block.tenant_stats.expired == 1 && block.tenant_stats.admitted == 5);
}

int main(int argc, char **argv) {
    RUN(sizes_of_the_first_version_have_not_moved);
    RUN_IN_BOTH_MODES(size_out_of_range_is_invalid);
    RUN_IN_BOTH_MODES(every_size_in_range_is_taken);
    RUN_IN_BOTH_MODES(unknown_bytes_are_refused_or_zeroed);
    RUN_IN_BOTH_MODES(fields_count_as_far_as_the_size_goes);
    return 0;
}
