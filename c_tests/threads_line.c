/* Waiting pushes are admitted in the order in which they came. */
#include "concurrency.h"
#include "ledger.h"

#define WEIGHING(amount) PUSH_OPTIONS(.weight = (amount))

/* No call shows that a thread has joined a line that is already there, so these cases allow it some
 * time, and more after a failure. */
static int holds_given_time(int (*scenario)(long pause_ms)) {
    for (long pause = 5; pause < 1000; pause *= 3)
        if (scenario(pause) && scenario(pause) && scenario(pause)) return 1;
    return 0;
}

/* Returns once a push of weight 1 would fit, but for somebody who waits. */
static void await_line(sbpq_queue *queue) {
    for (int naps = 0; sbpq_push_wait(queue, 0, NULL, NULL, NULL, 0) == SBPQ_OK; naps++) {
        CHECK(naps < 10000);
        CHECK_EQ(pop(queue).priority, 0);
        sleep_ms(1);
    }
}

static int newcomer_goes_behind(long pause) {
    sbpq_queue *queue = shared_queue(1);
    waiter first;
    CHECK_OK(push(queue, 0, 0));
    start_push(&first, queue, WEIGHING(1), SBPQ_FOREVER);
    sleep_ms(pause);
    pop(queue);
    int was_kept_out = sbpq_push_wait(queue, 0, NULL, NULL, NULL, 0) == SBPQ_TIMEOUT;
    if (!was_kept_out) pop(queue);
    CHECK_OK(OUTCOME(&first));
    CHECK_EQ(stats_of(queue).rejected_full, was_kept_out);
    sbpq_free(queue);
    return was_kept_out;
}

static void waiter_is_overtaken(void) { CHECK(holds_given_time(newcomer_goes_behind)); }

static int admitted_in_order(long pause) {
    sbpq_queue *queue = shared_queue(8);
    waiter line[6];
    int in_order = 1;
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push_weighing(queue, 0, 0, 3));
    for (size_t i = 0; i < COUNT(line); i++) {
        start_push(&line[i], queue, PUSH_OPTIONS(.tenant = i % 2, .weight = 3 - i % 3), SBPQ_FOREVER);
        sleep_ms(pause);
    }
    pop(queue);
    for (size_t i = 0; i < COUNT(line); i++) {
        sbpq_entry entry;
        CHECK_OK(sbpq_pop_wait(queue, &entry, SBPQ_FOREVER));
        in_order &= entry.payload == &line[i];
    }
    for (size_t i = 0; i < COUNT(line); i++) CHECK_OK(OUTCOME(&line[i]));
    sbpq_free(queue);
    return in_order;
}

static void line_ignores_weights_and_tenants(void) { CHECK(holds_given_time(admitted_in_order)); }

static void heavy_waiter_starves(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter heavy;
    CHECK_OK(sbpq_set_max_weight(queue, 100));
    for (int i = 0; i < 3; i++) CHECK_OK(push_weighing(queue, 1, 0, 30));
    start_push(&heavy, queue, WEIGHING(90), SBPQ_FOREVER);
    await_line(queue);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(pop(queue).weight, 30);
        CHECK_EQ(sbpq_push_wait(queue, 1, NULL, WEIGHING(30), NULL, MILLISECOND), SBPQ_TIMEOUT);
    }
    CHECK_OK(OUTCOME(&heavy));
    CHECK_EQ(pop(queue).weight, 90);
    sbpq_free(queue);
}

static void push_that_never_waits_goes_ahead(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter heavy;
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push(queue, 1, 0));
    start_push(&heavy, queue, WEIGHING(3), SBPQ_FOREVER);
    await_line(queue);
    CHECK_OK(push(queue, 99, 0));
    CHECK_OK(sbpq_clear(queue));
    CHECK_OK(OUTCOME(&heavy));
    sbpq_free(queue);
}

static void line_stalls_when_its_head_leaves(void) {
    for (int by_timeout = 0; by_timeout <= 1; by_timeout++) {
        sbpq_queue *queue = shared_queue(8);
        waiter heavy, light;
        CHECK_OK(sbpq_set_max_weight(queue, 4));
        CHECK_OK(push(queue, 1, 0));
        start_push(&heavy, queue, WEIGHING(4), by_timeout ? 40 * MILLISECOND : SBPQ_FOREVER);
        CHECK(by_timeout || (await_line(queue), 1));
        sleep_ms(10);
        start_push(&light, queue, WEIGHING(1), SBPQ_FOREVER);
        if (!by_timeout) CHECK_WAITS(&light), CHECK_OK(sbpq_set_max_weight(queue, 3));
        CHECK_OK(OUTCOME(&light));
        CHECK_EQ(OUTCOME(&heavy), by_timeout ? SBPQ_TIMEOUT : SBPQ_FULL);
        sbpq_free(queue);
    }
}

static waiter listener;
static int ready_calls;

static void ready_on_own_thread(void *context) {
    (void)context;
    if (LOAD(listener.started)) ADD(ready_calls, pthread_equal(pthread_self(), listener.thread) != 0);
}

/* The thread that makes room makes the push, but the caller still hears of it as its own. */
static void waiter_gets_its_id_and_its_callback(void) {
    sbpq_queue *queue =
        create(1, (sbpq_options){.flags = SBPQ_THREAD_SAFE, .on_ready = ready_on_own_thread});
    sbpq_entry entry;
    CHECK_OK(push(queue, 0, 0));
    listener = (waiter){.queue = queue, .timeout = SBPQ_FOREVER, .pushes = 1, .wants_id = 1};
    listener.options = *WEIGHING(1);
    start_waiter(&listener);
    CHECK_WAITS(&listener);
    pop(queue);
    CHECK_OK(sbpq_pop_wait(queue, &entry, SBPQ_FOREVER));
    CHECK(entry.id != 0 && entry.id == ((waiter *)entry.payload)->id);
    CHECK_OK(OUTCOME(&listener));
    CHECK_EQ(ready_calls, 1);
    sbpq_free(queue);
}

static void waiting_needs_memory_that_was_not_reserved(void) {
    ledger memory = {0};
    sbpq_queue *queue = create(1, ledger_options(&memory, SBPQ_THREAD_SAFE));
    waiter line[32];
    CHECK_OK(sbpq_reserve(queue, 1));
    uint64_t calls = memory.calls;
    CHECK_OK(push(queue, 0, 0));
    for (size_t i = 0; i < COUNT(line); i++) start_push(&line[i], queue, WEIGHING(1), SBPQ_FOREVER);
    CHECK_WAITS(&line[COUNT(line) - 1]);
    for (size_t i = 0; i < COUNT(line); i++) {
        sbpq_entry entry;
        CHECK_OK(sbpq_pop_wait(queue, &entry, SBPQ_FOREVER));
    }
    for (size_t i = 0; i < COUNT(line); i++) CHECK_OK(OUTCOME(&line[i]));
    CHECK_EQ(memory.calls, calls);
    sbpq_free(queue);
    CHECK_EQ(memory.bytes, 0);
}

#if HEADER_HAS_0_2
/* The failure is the waiter's, though it happens in the call that makes room. */
static void failed_allocation_for_a_waiter_fails_another_call(void) {
    ledger memory = {0};
    sbpq_queue *queue = create(8, ledger_options(&memory, SBPQ_THREAD_SAFE));
    waiter keyed;
    CHECK(!sbpq_set_max_weight(queue, 2) && !push(queue, 1, 0));
    memory.limit = memory.bytes;
    CHECK_EQ(sbpq_push_wait(queue, 0, NULL, WEIGHING(2), NULL, SBPQ_FOREVER), SBPQ_NO_MEMORY);
    CHECK_EQ(stats_of(queue).rejected_full, 0);
    memory.limit = 0;
    start_push(&keyed, queue, PUSH_OPTIONS(.flags = SBPQ_KEYED, .weight = 2), SBPQ_FOREVER);
    await_line(queue);
    memory.limit = memory.bytes;
    pop(queue);
    CHECK_EQ(OUTCOME(&keyed), SBPQ_NO_MEMORY);
    CHECK_OK(sbpq_push_wait(queue, 0, NULL, NULL, NULL, 0));
    sbpq_free(queue);
    CHECK_EQ(memory.bytes, 0);
}

#define REPLACING(amount) PUSH_OPTIONS(.flags = SBPQ_KEYED | SBPQ_REPLACE, .key = 7, .weight = (amount))

static int drops;

static void dropped_on_own_thread(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)context, (void)entry;
    if (reason == SBPQ_DROP_REPLACED) ADD(drops, pthread_equal(pthread_self(), listener.thread) != 0);
}

static void waiter_drops_what_it_replaces(void) {
    sbpq_queue *queue =
        create(8, (sbpq_options){.flags = SBPQ_THREAD_SAFE, .on_drop = dropped_on_own_thread});
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push(queue, 0, 0));
    CHECK_OK(push_with(queue, 9, 0, REPLACING(1)));
    start_push(&listener, queue, REPLACING(3), SBPQ_FOREVER);
    await_line(queue);
    pop(queue);
    CHECK_OK(OUTCOME(&listener));
    CHECK_EQ(drops, 1);
    CHECK(sbpq_len(queue) == 1 && pop(queue).payload == &listener);
    sbpq_free(queue);
}

static void replacement_that_fits_skips_the_line(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter heavy;
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push_with(queue, 9, 0, REPLACING(1)));
    start_push(&heavy, queue, WEIGHING(3), SBPQ_FOREVER);
    await_line(queue);
    CHECK_OK(sbpq_push_wait(queue, 8, NULL, REPLACING(2), NULL, 0));
    CHECK_EQ(pop(queue).weight, 2);
    CHECK_OK(OUTCOME(&heavy));
    sbpq_free(queue);
}

static void waiter_learns_what_became_of_its_predecessor(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter by_id, by_key;
    CHECK_OK(sbpq_set_max_weight(queue, 3));
    CHECK_OK(push(queue, 0, 0));
    sbpq_id id = push_for_id(queue, 9, 0);
    start_push(&by_id, queue, PUSH_OPTIONS(.replaces = id, .weight = 3), SBPQ_FOREVER);
    start_push(&by_key, queue, PUSH_OPTIONS(.flags = SBPQ_KEYED, .key = 7, .weight = 3), SBPQ_FOREVER);
    CHECK_WAITS(&by_key);
    CHECK_OK(push_with(queue, 1, 0, REPLACING(1)));
    CHECK_EQ(OUTCOME(&by_key), SBPQ_DUPLICATE);
    CHECK_OK(sbpq_cancel(queue, id, NULL));
    CHECK_EQ(OUTCOME(&by_id), SBPQ_NOT_FOUND);
    sbpq_free(queue);
}

static void every_kind_of_weight_quota_room_wakes_a_push(void) {
    for (int way = 0; way < 4; way++) {
        sbpq_queue *queue = shared_queue(8);
        waiter blocked;
        CHECK_OK(way == 0 ? sbpq_set_default_weight_quota(queue, 5) : sbpq_set_weight_quota(queue, 7, 5));
        CHECK_OK(push_with(queue, 99, 0, PUSH_OPTIONS(.tenant = 7, .weight = 4)));
        start_push(&blocked, queue, PUSH_OPTIONS(.tenant = 7, .weight = 2), SBPQ_FOREVER);
        CHECK_WAITS(&blocked);
        CHECK_OK(sbpq_push_wait(queue, 0, NULL, PUSH_OPTIONS(.tenant = 8), NULL, 0));
        CHECK_OK(way == 0   ? sbpq_set_default_weight_quota(queue, 6)
                 : way == 1 ? sbpq_set_weight_quota(queue, 7, 6)
                 : way == 2 ? sbpq_unset_weight_quota(queue, 7)
                            : sbpq_remove_tenant(queue, 7, NULL));
        CHECK_OK(OUTCOME(&blocked));
        sbpq_free(queue);
    }
}

static void fair_evictions_make_no_room_for_a_waiter(void) {
    sbpq_queue *queue = create(2, (sbpq_options){.flags = SBPQ_THREAD_SAFE | SBPQ_FAIR_EVICTS});
    for (int i = 0; i < 2; i++) CHECK_OK(push_for(queue, 99, 0, 1));
    CHECK_EQ(sbpq_push_wait(queue, 0, NULL, PUSH_OPTIONS(.tenant = 2), NULL, MILLISECOND), SBPQ_TIMEOUT);
    CHECK_EQ(tenant_stats_of(queue, 2).rejected_full, 1);
    CHECK_EQ(stats_of(queue).evicted, 0);
    sbpq_free(queue);
}
#endif

int main(int argc, char **argv) {
    RUN(waiter_is_overtaken);
    RUN(line_ignores_weights_and_tenants);
    RUN(heavy_waiter_starves);
    RUN(push_that_never_waits_goes_ahead);
    RUN(line_stalls_when_its_head_leaves);
    RUN(waiter_gets_its_id_and_its_callback);
    RUN(waiting_needs_memory_that_was_not_reserved);
#if HEADER_HAS_0_2
    RUN(failed_allocation_for_a_waiter_fails_another_call);
    RUN(waiter_drops_what_it_replaces);
    RUN(replacement_that_fits_skips_the_line);
    RUN(waiter_learns_what_became_of_its_predecessor);
    RUN(every_kind_of_weight_quota_room_wakes_a_push);
    RUN(fair_evictions_make_no_room_for_a_waiter);
#endif
    return 0;
}
