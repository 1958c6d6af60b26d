/* When the library reads the clock: this program replaces clock_gettime with one that counts. */
#define _GNU_SOURCE
#include "fixture.h"

#include <time.h>

static uint64_t readings, seconds = 1;

int clock_gettime(clockid_t clock, struct timespec *time) {
    readings += clock == CLOCK_MONOTONIC;
    *time = (struct timespec){.tv_sec = (time_t)seconds};
    return 0;
}

static void use_all_but_time(void) {
    static const uint32_t numbers[5000];
    static uint8_t admitted[COUNT(numbers)];
    sbpq_entry out[4];
    size_t count;
    for (uint64_t i = 0; i < 300; i++) {
        CHECK(push(q, i, 0) >= 0);
        CHECK(push_with(q, i, 0, PUSH_OPTIONS(.flags = SBPQ_KEYED, .key = i, .tenant = i % 3)) >= 0);
    }
    CHECK_OK(sbpq_pop_with(q, POP_OPTIONS(.max_weight = 3), out, COUNT(out), &count));
    CHECK_OK(sbpq_pop_wait(q, out, fixture.mode ? 1000 : 0));
    CHECK_OK(sbpq_push_wait(q, 0, NULL, NULL, NULL, fixture.mode ? 1000 : 0));
    CHECK_OK(sbpq_push_batch(q, BATCH_OF(.type = SBPQ_U32, .length = COUNT(numbers),
                                         .numbers = numbers, .admitted = admitted)));
    CHECK_OK(sbpq_set_capacity(q, 200));
    CHECK_OK(sbpq_expire(q, NULL, NULL));
    CHECK_OK(sbpq_clear(q));
}

static void clock_is_read_without_need(void) {
    start(200);
    readings = 0;
    use_all_but_time();
    CHECK_EQ(readings, 0);

    CHECK_OK(push_with(q, 1, 'A', PUSH_OPTIONS(.expires = sbpq_now(q) + 1)));
    readings = 0, seconds++;
    CHECK_OK(sbpq_expire(q, NULL, NULL));
    CHECK(readings > 0 && stats_of(q).expired == 1);
    readings = 0; /* and with the last such entry the need is gone */
    use_all_but_time();
    CHECK_EQ(readings, 0);
}

static void manual_clock_reads_the_real_one(void) {
    sbpq_entry entry;
    size_t count;
    start_with(200, SBPQ_MANUAL_CLOCK);
    readings = 0;
    CHECK_OK(push_with(q, 0, 'A', PUSH_OPTIONS(.expires = 5)));
    CHECK_OK(sbpq_pop_with(q, POP_OPTIONS(.flags = SBPQ_DUE), &entry, 1, &count));
    CHECK_OK(push_with(q, 0, 'B', PUSH_OPTIONS(.expires = 5)));
    use_all_but_time();
    CHECK(sbpq_now(q) == 0 && readings == 0);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(clock_is_read_without_need);
    RUN_IN_BOTH_MODES(manual_clock_reads_the_real_one);
    return 0;
}
