/* The default allocator really runs out: the process limits its own address space. */
#include "calls.h"

#include <sys/resource.h>

enum { SMALL_LIMIT = 48 << 20, LARGE_LIMIT = 160 << 20 };

static uint64_t priority_of(uint64_t number) { return number * 2654435761u % 1000003; }

static void check_queue_outlives_its_memory(int with_records) {
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    uint64_t pushed = 0, sum = 0;
    sbpq_status status;
    sbpq_id id;
    CHECK(queue != NULL);
    CHECK_EQ(sbpq_reserve(queue, 1000000000), SBPQ_NO_MEMORY);
    while (!(status = sbpq_push_with(queue, priority_of(pushed), PAYLOAD(pushed),
                                     PUSH_OPTIONS(.tenant = with_records ? pushed : 0),
                                     with_records ? &id : NULL)))
        sum += pushed++;
    CHECK_EQ(status, SBPQ_NO_MEMORY);
    CHECK(pushed > 50000);
    CHECK_EQ(stats_of(queue).admitted, pushed);
    CHECK_OK(sbpq_trim(queue));

    sbpq_entry previous = {0};
    for (uint64_t i = 0; i < pushed; i++) {
        sbpq_entry entry = pop(queue);
        CHECK(i == 0 || sorts_before(&previous, &entry));
        CHECK_EQ(entry.priority, priority_of(NUMBER(entry.payload)));
        sum -= NUMBER(entry.payload);
        previous = entry;
        if (i >= pushed / 2 && i % 2) CHECK_OK(push(queue, UINT64_MAX, 0)); /* it goes on working */
    }
    CHECK_EQ(sum, 0);
    sbpq_free(queue);
}

static void plain_entries_outlive_the_address_space(void) { check_queue_outlives_its_memory(0); }

static void ids_and_tenants_outlive_the_address_space(void) { check_queue_outlives_its_memory(1); }

static void new_gives_null_when_nothing_is_left(void) {
    static sbpq_queue *queues[1 << 19];
    size_t made = 0;
    while ((queues[made] = sbpq_new(1, NULL))) CHECK(++made < COUNT(queues));
    CHECK(made > 0);
    while (made) sbpq_free(queues[--made]);
}

static void half_of_the_address_space_is_unusable(void) {
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    sbpq_id id;
    for (int round = 0; round < 2; round++) { /* the second finds what the first has left behind */
        for (uint64_t i = 0; sbpq_push_with(queue, i, NULL, NULL, &id) == SBPQ_OK;) i++;
        CHECK_BELOW(LARGE_LIMIT / 10 * 8, stats_of(queue).memory_bytes);
        CHECK_OK(sbpq_clear(queue));
        CHECK_OK(sbpq_trim(queue));
    }
    sbpq_free(queue);
}

static void limit_address_space(rlim_t bytes) {
    CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
}

int main(int argc, char **argv) {
    limit_address_space(LARGE_LIMIT);
    RUN(half_of_the_address_space_is_unusable);
    limit_address_space(SMALL_LIMIT);
    RUN(plain_entries_outlive_the_address_space);
    RUN(ids_and_tenants_outlive_the_address_space);
    RUN(new_gives_null_when_nothing_is_left);
    return 0;
}
