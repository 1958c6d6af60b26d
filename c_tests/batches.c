/* The calls that take arrays: push_many, pop_many, pop_up_to and list. */
#include "fixture.h"

static void check_batch_equals_single_pushes(size_t capacity, size_t length, uint64_t spread,
                                             int limited) {
    uint64_t priorities[700], seed = capacity * 1000 + length;
    void *payloads[700];
    uint8_t admitted[701];
    start_with(capacity, limited ? SBPQ_QUOTA_EVICTS : 0);
    sbpq_queue *twin = create(capacity, (sbpq_options){.flags = limited ? SBPQ_QUOTA_EVICTS : 0});
    if (limited) {
        CHECK_OK(sbpq_set_default_quota(q, capacity / 2));
        CHECK_OK(sbpq_set_default_quota(twin, capacity / 2));
    }
    for (int batch = 0; batch < 3; batch++) {
        for (size_t i = 0; i < length; i++) {
            priorities[i] = UINT64_MAX - random_below(&seed, spread);
            payloads[i] = PAYLOAD(batch * length + i);
        }
        memset(admitted, 9, sizeof admitted);
        CHECK_OK(sbpq_push_many(q, priorities, payloads, length, admitted));
        for (size_t i = 0; i < length; i++)
            CHECK_EQ(admitted[i], sbpq_push(twin, priorities[i], payloads[i]) == SBPQ_OK);
        CHECK_EQ(admitted[length], 9);
    }
    sbpq_stats got = stats_of(q), want = stats_of(twin);
    CHECK_EQ(fixture.destroyed, want.evicted);
    got.memory_bytes = want.memory_bytes;
    CHECK(memcmp(&got, &want, sizeof got) == 0);
    while (sbpq_len(twin)) CHECK(pop(q).payload == pop(twin).payload);
    sbpq_free(twin);
}

static void push_many_is_each_push_in_turn(void) {
    const size_t capacities[] = {0, 1, 16, 200}, lengths[] = {0, 1, 3, 8, 31, 64, 65, 700};
    for (size_t c = 0; c < COUNT(capacities); c++)
        for (size_t l = 0; l < COUNT(lengths); l++)
            for (int limited = 0; limited <= 1; limited++) {
                check_batch_equals_single_pushes(capacities[c], lengths[l], 3, limited);
                check_batch_equals_single_pushes(capacities[c], lengths[l], 1u << 31, limited);
            }
}

static const uint64_t falling[] = {40, 30, 20, 10};
static void *const letters[] = {PAYLOAD('A'), PAYLOAD('B'), PAYLOAD('C'), PAYLOAD('D')};

static void admitted_includes_items_evicted_since(void) {
    uint8_t admitted[4];
    start(1);
    CHECK_OK(sbpq_push_many(q, falling, letters, 4, admitted));
    CHECK(memcmp(admitted, "\1\1\1\1", 4) == 0);
    CHECK_DROPS("ABC", SBPQ_DROP_EVICTED);
}

static void admitted_is_optional_only_when_nothing_is_dropped(void) {
    const sbpq_options options[] = {
        {.destructor = fixture_destructor}, {.on_drop = fixture_on_drop}, {.flags = 0}};
    for (size_t i = 0; i < COUNT(options); i++) {
        sbpq_queue *queue = create(2, options[i]);
        CHECK_OK(sbpq_push_many(queue, NULL, NULL, 0, NULL));
        CHECK_EQ(sbpq_push_many(queue, falling, letters, 4, NULL),
                 i == 2 ? SBPQ_OK : SBPQ_INVALID_ARGUMENT);
        CHECK_EQ(sbpq_len(queue), i == 2 ? 2 : 0);
        sbpq_free(queue);
    }
}

static void close_the_queue(void *payload) {
    (void)payload;
    CHECK_OK(sbpq_close(q));
}

static void close_ends_a_batch_and_admitted_says_where(void) {
    uint8_t admitted[4] = {9, 9, 9, 9};
    start(1);
    fixture.in_destructor = close_the_queue;
    sbpq_status status = sbpq_push_many(q, falling, letters, 4, admitted);
    size_t taken = (size_t)stats_of(q).admitted; /* the callback may run after any later item */
    CHECK(taken >= 2);
    CHECK_EQ(status, taken == 4 ? SBPQ_OK : SBPQ_CLOSED);
    for (size_t i = 0; i < 4; i++) CHECK_EQ(admitted[i], i < taken);
    CHECK_EQ(sbpq_push_many(q, falling, letters, 4, admitted), SBPQ_CLOSED);
    CHECK(memcmp(admitted, "\0\0\0\0", 4) == 0);
    CHECK_OK(sbpq_push_many(q, falling, letters, 0, admitted));
}

static void no_memory_ends_a_batch_and_the_admitted_stay(void) {
    enum { LENGTH = 20000 };
    static uint64_t priorities[LENGTH];
    static void *payloads[LENGTH];
    static uint8_t admitted[LENGTH];
    start(SIZE_MAX);
    CHECK_OK(sbpq_reserve(q, 100));
    ledger_fail_from_now(&fixture.memory);
    for (size_t i = 0; i < LENGTH; i++) payloads[i] = PAYLOAD(i), admitted[i] = 9;
    CHECK_EQ(sbpq_push_many(q, priorities, payloads, LENGTH, admitted), SBPQ_NO_MEMORY);
    size_t taken = sbpq_len(q);
    CHECK(taken >= 100 && stats_of(q).rejected_full == 0);
    for (size_t i = 0; i < LENGTH; i++) CHECK_EQ(admitted[i], i < taken);
    for (size_t i = 0; i < taken; i++) CHECK_EQ(NUMBER(pop(q).payload), i);
}

static void no_memory_counts_the_refusals_before_it(void) {
    enum { LENGTH = 6000 };
    static uint64_t priorities[LENGTH];
    static void *payloads[LENGTH];
    static uint8_t admitted[LENGTH];
    const size_t gaps[] = {3, 150}; /* refusals within a vector block, and whole blocks of them */
    for (size_t g = 0; g < COUNT(gaps); g++) {
        size_t gap = gaps[g], stopped = 0;
        for (size_t i = 0; i < LENGTH; i++) priorities[i] = (i + 1) % gap ? 9999 : i * 7 % 100;
        for (size_t capacity = 64; capacity < 200; capacity++) {
            start(capacity);
            for (size_t i = 0; i < capacity; i++) CHECK_OK(push(q, 1000 + i, 0));
            CHECK_OK(sbpq_trim(q));
            ledger_fail_from_now(&fixture.memory);
            sbpq_status status = sbpq_push_many(q, priorities, payloads, 40 * gap, admitted);
            size_t taken = 0;
            for (size_t i = 0; i < 40 * gap; i++) taken += admitted[i];
            CHECK_EQ(status, taken < 40 ? SBPQ_NO_MEMORY : SBPQ_OK);
            CHECK_EQ(stats_of(q).rejected_full, (taken + (taken < 40)) * (gap - 1));
            stopped += taken < 40;
        }
        CHECK(stopped > 0);
    }
}

static void pop_up_to_takes_only_what_is_due(void) {
    sbpq_entry out[4];
    size_t count = 9;
    start(8);
    fill("ABCD");
    CHECK_EQ(sbpq_pop_up_to(q, 9, out, 4, &count), SBPQ_EMPTY);
    CHECK_EQ(count, 0);
    CHECK_EQ(sbpq_pop_up_to(q, 9, NULL, 0, &count), SBPQ_EMPTY);
    CHECK_OK(sbpq_pop_up_to(q, 10, NULL, 0, &count));
    CHECK_EQ(count, 0);
    CHECK_OK(sbpq_pop_up_to(q, 20, out, 4, &count));
    CHECK(count == 2 && NUMBER(out[0].payload) == 'A' && NUMBER(out[1].payload) == 'B');
    CHECK_OK(sbpq_pop_up_to(q, 99, out, 1, &count));
    CHECK(count == 1 && NUMBER(out[0].payload) == 'C');
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(sbpq_pop_up_to(q, 39, out, 4, &count), SBPQ_EMPTY); /* closed, but not yet empty */
    CHECK_OK(sbpq_pop_up_to(q, 40, out, 4, &count));
    CHECK_EQ(sbpq_pop_up_to(q, 40, out, 4, &count), SBPQ_CLOSED);
    CHECK_EQ(count, 0);
}

static void pop_many_has_no_limit(void) {
    sbpq_entry out[4];
    size_t count;
    start(8);
    CHECK_OK(push(q, UINT64_MAX, 'Z'));
    fill("A");
    CHECK_OK(sbpq_pop_many(q, out, 4, &count));
    CHECK(count == 2 && NUMBER(out[0].payload) == 'A' && NUMBER(out[1].payload) == 'Z');
    CHECK_EQ(sbpq_pop_many(q, out, 4, &count), SBPQ_EMPTY);
    CHECK_EQ(count, 0);
}

static void list_pages_with_after_inside_out(void) {
    enum { ENTRIES = 3000, LEVELS = 3 };
    sbpq_entry page[100];
    start(SIZE_MAX);
    for (uint64_t i = 0; i < ENTRIES; i++)
        CHECK_OK(push(q, i % LEVELS, i % LEVELS * (ENTRIES / LEVELS) + i / LEVELS));
    for (size_t size = 1; size <= COUNT(page); size += 33) {
        size_t count = 0, listed = 0;
        do {
            CHECK_OK(sbpq_list(q, count ? &page[count - 1] : NULL, page, size, &count));
            for (size_t i = 0; i < count; i++) CHECK_EQ(NUMBER(page[i].payload), listed++);
        } while (count);
        CHECK_EQ(listed, ENTRIES);
    }
}

static void list_starts_after_an_entry_that_is_not_queued(void) {
    sbpq_entry out[4];
    size_t count;
    start(8);
    CHECK_OK(sbpq_list(q, NULL, out, 4, &count));
    CHECK_EQ(count, 0);
    fill("ABC");
    CHECK_OK(sbpq_list(q, &(sbpq_entry){.priority = 15}, out, 4, &count));
    CHECK(count == 2 && NUMBER(out[0].payload) == 'B');
    CHECK_OK(sbpq_list(q, &(sbpq_entry){.priority = 20, .sequence = UINT64_MAX}, out, 4, &count));
    CHECK(count == 1 && NUMBER(out[0].payload) == 'C');
    sbpq_entry last = {.priority = UINT64_MAX, .sequence = UINT64_MAX};
    CHECK_OK(sbpq_list(q, &last, out, 4, &count));
    CHECK_EQ(count, 0);
    CHECK_OK(push_with(q, 0, 'O', AT_SEQUENCE(0))); /* the lowest key is listed too */
    CHECK_TEXT(held(), "OABC");
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(push_many_is_each_push_in_turn);
    RUN_IN_BOTH_MODES(admitted_includes_items_evicted_since);
    RUN_IN_BOTH_MODES(admitted_is_optional_only_when_nothing_is_dropped);
    RUN_IN_BOTH_MODES(close_ends_a_batch_and_admitted_says_where);
    RUN_IN_BOTH_MODES(no_memory_ends_a_batch_and_the_admitted_stay);
    RUN_IN_BOTH_MODES(no_memory_counts_the_refusals_before_it);
    RUN_IN_BOTH_MODES(pop_up_to_takes_only_what_is_due);
    RUN_IN_BOTH_MODES(pop_many_has_no_limit);
    RUN_IN_BOTH_MODES(list_pages_with_after_inside_out);
    RUN_IN_BOTH_MODES(list_starts_after_an_entry_that_is_not_queued);
    return 0;
}
