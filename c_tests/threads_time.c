/* Waits that time ends: entries that fall due, and entries that expire. Far times stand for "never", so
 * a missed wake-up fails as a hang, and a slow machine fails nothing. */
#include "concurrency.h"

#define HOUR (3600000 * MILLISECOND)
#define DUE_WITHIN(timeout) POP_OPTIONS(.flags = SBPQ_DUE, .timeout_ns = (timeout))
#define EXPIRING(time) PUSH_OPTIONS(.expires = (time))
#define PLAIN PUSH_OPTIONS(.weight = 1)

static uint64_t in_ms(uint64_t milliseconds) { return sbpq_now(NULL) + milliseconds * MILLISECOND; }

static sbpq_queue *manual_queue(size_t capacity) {
    return create(capacity, (sbpq_options){.flags = SBPQ_THREAD_SAFE | SBPQ_MANUAL_CLOCK});
}

static void consumer_sleeps_through_an_earlier_timer(void) {
    for (int way = 0; way < 4; way++) {
        sbpq_queue *queue = shared_queue(8);
        waiter consumer;
        sbpq_id id = way == 3 ? 0 : push_for_id(queue, sbpq_now(queue) + HOUR, 0);
        start_pop_with(&consumer, queue, DUE_WITHIN(SBPQ_FOREVER));
        CHECK_WAITS(&consumer);
        uint64_t due = in_ms(15);
        CHECK_OK(way == 0   ? sbpq_reprioritize(queue, id, due)
                 : way == 1 ? sbpq_push_many(queue, &due, (void *[1]){0}, 1, NULL)
                            : push(queue, due, 0));
        CHECK_OK(OUTCOME(&consumer));
        CHECK(consumer.entry.priority == due && sbpq_now(queue) >= due);
        sbpq_free(queue);
    }
}

static void cancelled_timer_fires(void) {
    sbpq_queue *queue = manual_queue(8), *real = shared_queue(8);
    waiter consumer;
    sbpq_id id = push_for_id(queue, 5, 0);
    CHECK_OK(push(queue, 9, 0));
    start_pop_with(&consumer, queue, DUE_WITHIN(SBPQ_FOREVER));
    CHECK(!sbpq_cancel(queue, id, NULL) && !sbpq_set_time(queue, 8));
    CHECK_WAITS(&consumer);
    CHECK_OK(sbpq_set_time(queue, 9));
    CHECK(OUTCOME(&consumer) == SBPQ_OK && consumer.entry.priority == 9);

    uint64_t later = in_ms(60);
    id = push_for_id(real, later - 20 * MILLISECOND, 0);
    CHECK_OK(push(real, later, 0));
    start_pop_with(&consumer, real, DUE_WITHIN(SBPQ_FOREVER));
    sleep_ms(10);
    int was_in_time = sbpq_cancel(real, id, NULL) == SBPQ_OK;
    CHECK_OK(OUTCOME(&consumer));
    CHECK(!was_in_time || (consumer.entry.priority == later && sbpq_now(real) >= later));
    sbpq_free(queue);
    sbpq_free(real);
}

/* Each consumer takes one timer and is gone, so it must leave the rest to another. */
static void timers_are_left_while_consumers_sleep(void) {
    for (int way = 0; way < 3; way++) {
        sbpq_queue *queue = way == 2 ? manual_queue(8) : shared_queue(8);
        waiter consumers[5];
        unsigned seen = 0;
        for (size_t i = 0; i < COUNT(consumers); i++)
            start_pop_with(&consumers[i], queue, DUE_WITHIN(SBPQ_FOREVER));
        CHECK_WAITS(&consumers[0]);
        uint64_t first = sbpq_now(queue) + 10 * MILLISECOND, gap = way == 0 ? 0 : 3 * MILLISECOND;
        for (size_t i = 0; i < COUNT(consumers); i++) CHECK_OK(push(queue, first + i * gap, i));
        if (way == 2) CHECK_OK(sbpq_set_time(queue, HOUR));
        for (size_t i = 0; i < COUNT(consumers); i++) {
            CHECK_OK(OUTCOME(&consumers[i]));
            seen |= 1u << NUMBER(consumers[i].entry.payload);
        }
        CHECK_EQ(seen, 31);
        sbpq_free(queue);
    }
}

static void alarm_leaves_with_a_consumer_that_times_out(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter impatient, patient;
    CHECK_OK(push(queue, in_ms(60), 0));
    start_pop_with(&impatient, queue, DUE_WITHIN(20 * MILLISECOND));
    sleep_ms(5);
    start_pop_with(&patient, queue, DUE_WITHIN(SBPQ_FOREVER));
    if (OUTCOME(&impatient) == SBPQ_OK) CHECK_OK(push(queue, 0, 0));
    CHECK_OK(OUTCOME(&patient));
    sbpq_free(queue);
}

static void consumer_of_due_entries_takes_anothers_wake_up(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter any, due;
    start_pop(&any, queue, SBPQ_FOREVER);
    start_pop_with(&due, queue, DUE_WITHIN(SBPQ_FOREVER));
    CHECK_WAITS(&due);
    for (int i = 0; i < 2; i++) CHECK_OK(push(queue, sbpq_now(queue) + HOUR, 0));
    CHECK_OK(OUTCOME(&any));
    CHECK_OK(sbpq_close(queue)); /* it ends the wait, though an entry is left */
    CHECK_EQ(OUTCOME(&due), SBPQ_CLOSED);
    CHECK_EQ(sbpq_len(queue), 1);
    sbpq_free(queue);
}

static void pop_that_finds_an_entry_too_heavy_passes_it_on(void) {
    sbpq_queue *queue = shared_queue(8);
    waiter strong, weak;
    start_pop_with(&strong, queue, POP_OPTIONS(.timeout_ns = SBPQ_FOREVER));
    CHECK_WAITS(&strong);
    start_pop_with(&weak, queue, POP_OPTIONS(.max_weight = 4, .timeout_ns = SBPQ_FOREVER));
    CHECK_WAITS(&weak);
    CHECK_OK(push_weighing(queue, 0, 0, 5));
    CHECK_OK(OUTCOME(&strong));
    CHECK_OK(push_weighing(queue, 0, 0, 5));
    CHECK_EQ(OUTCOME(&weak), SBPQ_TOO_HEAVY);
    sbpq_free(queue);
}

static void due_wait_times_out_in_real_time(void) {
    for (int manual = 0; manual <= 1; manual++) {
        sbpq_queue *queue = manual ? manual_queue(8) : shared_queue(8);
        sbpq_entry entry;
        size_t count = 9;
        CHECK_OK(push(queue, manual ? 1 : UINT64_MAX, 0));
        uint64_t begin = now();
        CHECK_EQ(sbpq_pop_with(queue, DUE_WITHIN(10 * MILLISECOND), &entry, 1, &count), SBPQ_TIMEOUT);
        CHECK(count == 0 && now() - begin >= 10 * MILLISECOND);
        sbpq_free(queue);
    }
}

static void expired_entry_keeps_a_waiter_out(void) {
    for (int way = 0; way < 4; way++) {
        sbpq_queue *queue = way == 3 ? manual_queue(1) : shared_queue(way == 2 ? 8 : 1);
        waiter blocked;
        if (way == 2) CHECK_OK(sbpq_set_default_quota(queue, 1));
        CHECK_OK(push_with(queue, 9, 0, EXPIRING(way % 2 ? sbpq_now(queue) + HOUR : in_ms(100))));
        start_push(&blocked, queue, PLAIN, SBPQ_FOREVER);
        if (way % 2) CHECK_WAITS(&blocked);
        if (way == 1) CHECK_OK(push_with(queue, 1, 0, EXPIRING(in_ms(100)))); /* it evicts the other */
        if (way == 3) CHECK_OK(sbpq_set_time(queue, HOUR));
        CHECK_OK(OUTCOME(&blocked));
        CHECK_EQ(stats_of(queue).expired, 1);
        sbpq_free(queue);
    }
}

static void expiries_let_in_a_whole_line(void) {
    sbpq_queue *queue = shared_queue(4);
    waiter line[4];
    for (size_t i = 0; i < COUNT(line); i++) CHECK_OK(push_with(queue, 9, 0, EXPIRING(in_ms(100 + 5 * i))));
    for (size_t i = 0; i < COUNT(line); i++) start_push(&line[i], queue, PLAIN, SBPQ_FOREVER);
    for (size_t i = 0; i < COUNT(line); i++) CHECK_OK(OUTCOME(&line[i]));
    CHECK_EQ(stats_of(queue).expired, COUNT(line));
    sbpq_free(queue);
}

static void waiter_outlives_its_own_expiry(void) {
    for (int manual = 0; manual <= 1; manual++) {
        sbpq_queue *queue = manual ? manual_queue(1) : shared_queue(1);
        waiter ahead, mortal;
        CHECK_OK(push(queue, 0, 0));
        start_push(&ahead, queue, PLAIN, SBPQ_FOREVER);
        CHECK_WAITS(&ahead);
        uint64_t end = sbpq_now(queue) + 20 * MILLISECOND;
        start_push(&mortal, queue, EXPIRING(end), SBPQ_FOREVER);
        if (manual) CHECK_WAITS(&mortal), CHECK_OK(sbpq_set_time(queue, end));
        CHECK_EQ(OUTCOME(&mortal), SBPQ_EXPIRED);
        CHECK(sbpq_now(queue) >= end && stats_of(queue).rejected_expired == 1);
        pop(queue);
        CHECK_OK(OUTCOME(&ahead));
        sbpq_free(queue);
    }
}

static sbpq_queue *requeueing;
static uint64_t heard;

/* An expired entry comes back at the next priority, for good. */
static void push_again(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)context;
    if (reason != SBPQ_DROP_EXPIRED) return;
    CHECK_OK(push(requeueing, entry->priority + 1, 0));
    ADD(heard, 1);
}

static void start_requeueing(size_t entries) {
    requeueing = create(SIZE_MAX, (sbpq_options){.flags = SBPQ_THREAD_SAFE, .on_drop = push_again});
    heard = 0;
    CHECK_OK(sbpq_set_max_weight(requeueing, entries + 1));
    uint64_t end = in_ms(150);
    for (size_t i = 0; i < entries; i++) CHECK_OK(push_with(requeueing, 4, 0, EXPIRING(end)));
}

static void pop_sleeps_on_what_has_expired(void) {
    sbpq_entry entry;
    start_requeueing(100);
    sleep_ms(151);
    CHECK_OK(sbpq_pop_wait(requeueing, &entry, 30000 * MILLISECOND));
    CHECK(entry.priority == 5 && heard == 100);
    sbpq_free(requeueing);
}

/* One entry stays, so the expiries are not enough. The waiter drops them all the same, and stays first. */
static void push_sleeps_on_what_has_expired(void) {
    waiter heavy;
    start_requeueing(100);
    CHECK_OK(push(requeueing, 0, 0));
    start_push(&heavy, requeueing, PUSH_OPTIONS(.weight = 101), SBPQ_FOREVER);
    for (int naps = 0; LOAD(heard) < 100; naps++) CHECK(naps < 30000), sleep_ms(1);
    for (int i = 0; i < 101; i++) {
        CHECK_EQ(pop(requeueing).weight, 1);
        CHECK_EQ(sbpq_push_wait(requeueing, 0, NULL, NULL, NULL, 0), SBPQ_TIMEOUT);
    }
    CHECK_OK(OUTCOME(&heavy));
    sbpq_free(requeueing);
}

/* Every kind of wait at once, on a small queue. Each payload must leave exactly once. */
enum { PRODUCERS = 4, ITEMS = 1500 };
static sbpq_queue *busy;
static int departures[PRODUCERS * ITEMS], next_producer;

static void depart(void *payload) { ADD(departures[NUMBER(payload)], 1); }

static void *produce(void *unused) {
    uint64_t producer = (uint64_t)ADD(next_producer, 1), seed = producer;
    for (uint64_t item = producer * ITEMS; item < (producer + 1) * ITEMS; item++) {
        uint64_t time = sbpq_now(busy);
        sbpq_push_options *options = PUSH_OPTIONS(.tenant = item % 3, .weight = 1 + item % 4);
        if (random_below(&seed, 2)) options->expires = time + random_below(&seed, 300000);
        if (item % 5 == 0) options->flags = SBPQ_KEYED | SBPQ_REPLACE, options->key = item % 2;
        uint64_t timeout = item % 7 ? SBPQ_FOREVER : random_below(&seed, 100000);
        uint64_t due = time + random_below(&seed, 200000);
        sbpq_status status = sbpq_push_wait(busy, due, PAYLOAD(item), options, NULL, timeout);
        CHECK(status == SBPQ_OK || status == SBPQ_TIMEOUT || status == SBPQ_EXPIRED);
        if (status != SBPQ_OK) depart(PAYLOAD(item));
    }
    return unused;
}

static void *consume(void *timeout) {
    for (;;) {
        sbpq_entry out[2];
        size_t count;
        sbpq_status status = sbpq_pop_with(busy, DUE_WITHIN(*(uint64_t *)timeout), out, 2, &count);
        if (status == SBPQ_CLOSED) return NULL;
        for (size_t i = 0; i < count; i++) {
            CHECK(out[i].priority <= sbpq_now(busy));
            depart(out[i].payload);
        }
    }
}

static void mixed_waits_lose_a_payload_or_a_wake_up(void) {
    uint64_t timeouts[] = {SBPQ_FOREVER, SBPQ_FOREVER, 70000};
    pthread_t producers[PRODUCERS], consumers[COUNT(timeouts)];
    busy = create(5, (sbpq_options){.flags = SBPQ_THREAD_SAFE, .destructor = depart});
    CHECK(!sbpq_set_max_weight(busy, 9) && !sbpq_set_default_quota(busy, 2));
    for (size_t i = 0; i < COUNT(consumers); i++) consumers[i] = spawn(consume, &timeouts[i]);
    for (size_t i = 0; i < COUNT(producers); i++) producers[i] = spawn(produce, NULL);
    for (size_t i = 0; i < COUNT(producers); i++) join(producers[i]);
    CHECK_OK(sbpq_close(busy));
    for (size_t i = 0; i < COUNT(consumers); i++) join(consumers[i]);
    stats_of(busy);
    sbpq_free(busy);
    for (size_t i = 0; i < COUNT(departures); i++) CHECK_EQ(departures[i], 1);
}

int main(int argc, char **argv) {
    RUN(consumer_sleeps_through_an_earlier_timer);
    RUN(cancelled_timer_fires);
    RUN(timers_are_left_while_consumers_sleep);
    RUN(alarm_leaves_with_a_consumer_that_times_out);
    RUN(consumer_of_due_entries_takes_anothers_wake_up);
    RUN(pop_that_finds_an_entry_too_heavy_passes_it_on);
    RUN(due_wait_times_out_in_real_time);
    RUN(expired_entry_keeps_a_waiter_out);
    RUN(expiries_let_in_a_whole_line);
    RUN(waiter_outlives_its_own_expiry);
    RUN(pop_sleeps_on_what_has_expired);
    RUN(push_sleeps_on_what_has_expired);
    RUN(mixed_waits_lose_a_payload_or_a_wake_up);
    return 0;
}
