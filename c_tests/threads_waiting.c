/* Blocking calls: every wake-up arrives, timeouts hold, and close ends all waits. */
#include "concurrency.h"

#define PLAIN PUSH_OPTIONS(.weight = 1)

static void every_kind_of_push_wakes_a_pop(void) {
    sbpq_queue *queue = shared_queue(8);
    for (int way = 0; way < 5; way++) {
        waiter pops[3];
        sbpq_entry victim;
        size_t count;
        for (size_t i = 0; i < COUNT(pops); i++) start_pop(&pops[i], queue, SBPQ_FOREVER);
        CHECK_WAITS(&pops[0]);
        for (size_t i = 0; i < COUNT(pops); i++) {
            if (way == 0) CHECK_OK(push(queue, i, 0));
            if (way == 1) push_for_id(queue, i, 0);
            if (way == 2) CHECK_OK(sbpq_push_displace(queue, i, NULL, &victim, &count));
            if (way == 3) CHECK_OK(sbpq_push_wait(queue, i, NULL, NULL, NULL, SBPQ_FOREVER));
        }
        if (way == 4) CHECK_OK(sbpq_push_many(queue, (uint64_t[3]){0}, (void *[3]){0}, 3, NULL));
        for (size_t i = 0; i < COUNT(pops); i++) CHECK_OK(OUTCOME(&pops[i]));
    }
    sbpq_free(queue);
}

static void every_kind_of_room_wakes_a_push(void) {
    for (int way = 0; way < 11; way++) {
        sbpq_queue *queue = shared_queue(8);
        waiter pushes[3];
        sbpq_entry out;
        size_t count;
        sbpq_id id;
        CHECK_OK(sbpq_set_max_weight(queue, 10));
        CHECK_OK(sbpq_push_with(queue, 99, NULL, PUSH_OPTIONS(.weight = 10), &id));
        if (way == 10) CHECK(!sbpq_set_capacity(queue, 1) && !sbpq_set_max_weight(queue, 99));
        for (size_t i = 0; i < COUNT(pushes); i++) start_push(&pushes[i], queue, PLAIN, SBPQ_FOREVER);
        CHECK_WAITS(&pushes[0]);
        CHECK_OK(way == 0   ? sbpq_pop(queue, &out)
                 : way == 1 ? sbpq_pop_worst(queue, &out)
                 : way == 2 ? sbpq_pop_many(queue, &out, 1, &count)
                 : way == 3 ? sbpq_pop_wait(queue, &out, SBPQ_FOREVER)
                 : way == 4 ? sbpq_cancel(queue, id, NULL)
                 : way == 5 ? sbpq_clear(queue)
                 : way == 6 ? sbpq_remove_if(queue, match_all, NULL, NULL)
                 : way == 7 ? push(queue, 0, 0)             /* a light entry evicts the heavy one */
                 : way == 8 ? sbpq_set_max_weight(queue, 9) /* so does a lowered limit */
                 : way == 9 ? sbpq_set_max_weight(queue, 13)
                            : sbpq_set_capacity(queue, 4));
        for (size_t i = 0; i < COUNT(pushes); i++) CHECK_OK(OUTCOME(&pushes[i]));
        CHECK_EQ(stats_of(queue).rejected_full, 0);
        sbpq_free(queue);
    }
}

static void every_kind_of_quota_room_wakes_a_push(void) {
    for (int way = 0; way < 4; way++) {
        sbpq_queue *queue = shared_queue(8);
        waiter blocked;
        CHECK_OK(sbpq_set_max_weight(queue, 10));
        CHECK_OK(way == 0 ? sbpq_set_default_quota(queue, 1) : sbpq_set_quota(queue, 7, 1));
        CHECK_OK(push_with(queue, 99, 0, PUSH_OPTIONS(.tenant = 7, .weight = 5)));
        start_push(&blocked, queue, PUSH_OPTIONS(.tenant = 7), SBPQ_FOREVER);
        CHECK_WAITS(&blocked);
        CHECK_OK(way == 0   ? sbpq_set_default_quota(queue, 2)
                 : way == 1 ? sbpq_set_quota(queue, 7, 2)
                 : way == 2 ? sbpq_unset_quota(queue, 7)
                            : push_weighing(queue, 0, 0, 6)); /* another tenant evicts its entry */
        CHECK_OK(OUTCOME(&blocked));
        sbpq_free(queue);
    }
}

static void waiter_that_fits_is_stuck_behind_another_tenants_quota(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter stuck[2], able;
    CHECK_OK(sbpq_set_max_weight(queue, 4));
    CHECK_OK(sbpq_set_quota(queue, 7, 1));
    CHECK_OK(push(queue, 0, 0));
    CHECK_OK(push_with(queue, 99, 0, PUSH_OPTIONS(.tenant = 7, .weight = 3)));
    start_push(&stuck[0], queue, PUSH_OPTIONS(.tenant = 7), SBPQ_FOREVER); /* one before, one after */
    CHECK_WAITS(&stuck[0]);
    start_push(&able, queue, PLAIN, SBPQ_FOREVER);
    CHECK_WAITS(&able);
    start_push(&stuck[1], queue, PUSH_OPTIONS(.tenant = 7), SBPQ_FOREVER);
    CHECK_WAITS(&stuck[1]);
    pop(queue);
    CHECK_OK(OUTCOME(&able));
    CHECK_OK(sbpq_close(queue));
    for (size_t i = 0; i < COUNT(stuck); i++) CHECK_EQ(OUTCOME(&stuck[i]), SBPQ_CLOSED);
    sbpq_free(queue);
}

static void push_stops_waiting_once_it_can_never_fit(void) {
    const sbpq_status expected[] = {SBPQ_FULL, SBPQ_FULL, SBPQ_OVER_QUOTA, SBPQ_OVER_QUOTA,
                                    SBPQ_DUPLICATE};
    for (size_t way = 0; way < COUNT(expected); way++) {
        sbpq_queue *queue = shared_queue(1);
        waiter blocked;
        sbpq_push_options options = *AT_SEQUENCE(5);
        options.weight = 2;
        CHECK_OK(push(queue, 99, 0));
        start_push(&blocked, queue, &options, SBPQ_FOREVER);
        CHECK_WAITS(&blocked);
        CHECK_OK(way == 0   ? sbpq_set_capacity(queue, 0)
                 : way == 1 ? sbpq_set_max_weight(queue, 1)
                 : way == 2 ? sbpq_set_quota(queue, 0, 0)
                 : way == 3 ? sbpq_set_default_quota(queue, 0)
                            : push_with(queue, WAITER_PRIORITY, 0, &options));
        CHECK_EQ(OUTCOME(&blocked), expected[way]);
        sbpq_free(queue);
    }
}

static void waiting_push_learns_of_a_duplicate_that_evicted_nothing(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter blocked;
    sbpq_push_options options = *AT_SEQUENCE(5);
    options.weight = 10;
    CHECK_OK(sbpq_set_max_weight(queue, 10));
    CHECK_OK(push(queue, 99, 0));
    start_push(&blocked, queue, &options, SBPQ_FOREVER);
    CHECK_WAITS(&blocked);
    CHECK_OK(push_with(queue, WAITER_PRIORITY, 0, AT_SEQUENCE(5)));
    CHECK_EQ(OUTCOME(&blocked), SBPQ_DUPLICATE);
    sbpq_free(queue);
}

static void waiting_push_gets_its_sequence_on_admission(void) {
    sbpq_queue *queue = shared_queue(1);
    waiter blocked;
    CHECK_OK(push(queue, 99, 0));
    start_push(&blocked, queue, PLAIN, SBPQ_FOREVER);
    CHECK_WAITS(&blocked);
    CHECK_OK(push(queue, WAITER_PRIORITY, 'A'));
    CHECK_OK(sbpq_set_capacity(queue, 2));
    CHECK_OK(OUTCOME(&blocked));
    CHECK_EQ(NUMBER(pop(queue).payload), 'A');
    CHECK(pop(queue).payload == &blocked);
    sbpq_free(queue);
}

static void shutdown_hangs(void) {
    for (uint64_t round = 0; round < 30; round++) {
        sbpq_queue *empty = shared_queue(8), *full = shared_queue(1);
        waiter waiters[20];
        uint64_t entries = round % 6, served = 0;
        CHECK_OK(push(full, 0, 0));
        for (size_t i = 0; i < COUNT(waiters); i++)
            if (round % 5) start_pop(&waiters[i], empty, SBPQ_FOREVER);
            else start_push(&waiters[i], full, PLAIN, SBPQ_FOREVER);
        if (round % 2) sleep_ms(2); /* else the close races waiters that are falling asleep */
        for (uint64_t i = 0; i < entries; i++) CHECK_OK(push(empty, i, i));
        CHECK(!sbpq_close(empty) && !sbpq_close(full));
        for (size_t i = 0; i < COUNT(waiters); i++) {
            sbpq_status status = OUTCOME(&waiters[i]);
            CHECK(status == SBPQ_OK || status == SBPQ_CLOSED);
            served += status == SBPQ_OK;
        }
        CHECK_EQ(served, round % 5 ? entries : 0);
        sbpq_free(empty);
        sbpq_free(full);
    }
}

/* The entry, or the room, arrives about when the impatient waiter gives up. */
static void timeout_eats_an_item_or_a_wake_up(void) {
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        sbpq_queue *queue = shared_queue(1);
        waiter impatient, patient;
        int pushing = round % 2;
        if (pushing) CHECK_OK(push(queue, 0, 0));
        if (pushing) start_push(&impatient, queue, PLAIN, MILLISECOND);
        else start_pop(&impatient, queue, MILLISECOND);
        uint64_t moment = now() + MILLISECOND * (80 + random_below(&seed, 40)) / 100;
        if (pushing) start_push(&patient, queue, PLAIN, SBPQ_FOREVER);
        else start_pop(&patient, queue, SBPQ_FOREVER);
        while (now() < moment) {}
        for (int offers = 1; offers > 0; offers--) {
            sbpq_entry entry;
            CHECK_OK(pushing ? sbpq_pop(queue, &entry) : push(queue, 0, 0));
            if (impatient.timeout && OUTCOME(&impatient) == SBPQ_OK) offers++;
            impatient.timeout = 0;
        }
        CHECK(impatient.status == SBPQ_OK || impatient.status == SBPQ_TIMEOUT);
        CHECK_OK(OUTCOME(&patient));
        CHECK_EQ(sbpq_len(queue), pushing);
        CHECK_EQ(stats_of(queue).popped, impatient.status == SBPQ_OK ? 2 : 1);
        sbpq_free(queue);
    }
}

static void timeout_comes_early_or_is_reset_by_wake_ups(void) {
    sbpq_queue *queue = shared_queue(8);
    sbpq_entry entry;
    waiter heavy;
    uint64_t begin = now();
    CHECK_EQ(sbpq_pop_wait(queue, &entry, 30 * MILLISECOND), SBPQ_TIMEOUT);
    CHECK(now() - begin >= 30 * MILLISECOND);
    CHECK_EQ(sbpq_pop_wait(queue, &entry, 1), SBPQ_TIMEOUT);
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push(queue, 99, 0));
    begin = now();
    start_push(&heavy, queue, PUSH_OPTIONS(.weight = 3), 50 * MILLISECOND);
    while (!LOAD(heavy.returned)) { /* room keeps appearing, but never enough */
        CHECK_OK(push(queue, 0, 0));
        pop(queue);
    }
    CHECK(now() - begin >= 50 * MILLISECOND);
    CHECK_EQ(OUTCOME(&heavy), SBPQ_TIMEOUT);
    CHECK_EQ(stats_of(queue).rejected_full, 1);
    sbpq_free(queue);
}

static void huge_timeouts_wrap(void) {
    const uint64_t timeouts[] = {UINT64_MAX - 1, 1ull << 63, INT64_MAX, (1ull << 32) * MILLISECOND,
                                 (1ull << 32) * 1000 * MILLISECOND};
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        sbpq_queue *empty = shared_queue(1), *full = shared_queue(1);
        waiter popping, pushing;
        CHECK_OK(push(full, 0, 0));
        start_pop(&popping, empty, timeouts[i]);
        start_push(&pushing, full, PLAIN, timeouts[i]);
        CHECK_WAITS(&popping);
        CHECK_WAITS(&pushing);
        CHECK_OK(push(empty, 0, NUMBER(pop(full).payload)));
        CHECK_OK(OUTCOME(&popping));
        CHECK_OK(OUTCOME(&pushing));
        sbpq_free(empty);
        sbpq_free(full);
    }
}

int main(int argc, char **argv) {
    RUN(every_kind_of_push_wakes_a_pop);
    RUN(every_kind_of_room_wakes_a_push);
    RUN(every_kind_of_quota_room_wakes_a_push);
    RUN(waiter_that_fits_is_stuck_behind_another_tenants_quota);
    RUN(push_stops_waiting_once_it_can_never_fit);
    RUN(waiting_push_learns_of_a_duplicate_that_evicted_nothing);
    RUN(waiting_push_gets_its_sequence_on_admission);
    RUN(shutdown_hangs);
    RUN(timeout_eats_an_item_or_a_wake_up);
    RUN(timeout_comes_early_or_is_reset_by_wake_ups);
    RUN(huge_timeouts_wrap);
    return 0;
}
