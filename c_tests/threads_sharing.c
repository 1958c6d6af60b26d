/* Many threads on one queue: each payload leaves once, order holds, and callbacks run unlocked. */
#include "concurrency.h"
#include "ledger.h"

enum { PRODUCERS = 4, CONSUMERS = 3, EACH = 6000, JOBS = PRODUCERS * EACH, BATCH = 8 };

/* Only `exits` is atomic: the queue alone must make the other fields safe to hand over. */
typedef struct {
    sbpq_id id;
    int written, exits;
} job;

static job jobs[JOBS];
static sbpq_id published_ids[JOBS];
static sbpq_queue *queue;
static int producers_done;

static void count_out(void *payload) {
    job *done = payload;
    CHECK_EQ(done->written--, 1);
    CHECK_EQ(ADD(done->exits, 1), 0);
}

static void take(const sbpq_entry *entry) {
    CHECK_EQ(((job *)entry->payload)->id, entry->id); /* written before the entry could be seen */
    count_out(entry->payload);
}

static void call_the_queue(void *context) {
    (void)context;
    CHECK(stats_of(queue).len <= 300);
}

static void on_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    sbpq_entry found;
    (void)context, (void)reason;
    CHECK_EQ(sbpq_get(queue, entry->id, &found), SBPQ_NOT_FOUND);
}

static void *produce_in_every_way(void *first) {
    uint64_t seed = NUMBER(first);
    for (size_t i = NUMBER(first); i < NUMBER(first) + EACH; i++) {
        void *payload = &jobs[i];
        uint64_t priority = random_below(&seed, 100);
        sbpq_push_options *options = PUSH_OPTIONS(.tenant = i % 5, .weight = i % 7);
        sbpq_id id = 0;
        sbpq_entry victim;
        size_t displaced = 0;
        uint8_t admitted;
        jobs[i].written = 1;
        switch (i % 6) {
        case 0: admitted = !sbpq_push(queue, priority, payload); break;
        case 1: admitted = !sbpq_push_displace(queue, priority, payload, &victim, &displaced); break;
        case 2: CHECK_OK(sbpq_push_many(queue, &priority, &payload, 1, &admitted)); break;
        case 3: admitted = !sbpq_push_wait(queue, priority, payload, options, NULL, 20000); break;
        default: admitted = !sbpq_push_with(queue, priority, payload, options, &jobs[i].id);
        }
        if (admitted && i % 6 > 3) id = jobs[i].id;
        STORE(published_ids[i % 64], id);
        if (displaced) take(&victim);
        if (!admitted) count_out(payload);
    }
    return NULL;
}

static void *consume_in_every_way(void *number) {
    for (uint64_t step = NUMBER(number);; step++) {
        sbpq_entry out[BATCH];
        size_t count = 1;
        sbpq_status status = step % 4 == 0   ? sbpq_pop_many(queue, out, BATCH, &count)
                             : step % 4 == 1 ? sbpq_pop_worst(queue, out)
                             : step % 4 == 2 ? sbpq_pop_wait(queue, out, 10000)
                                             : sbpq_pop_wait(queue, out, SBPQ_FOREVER);
        if (status == SBPQ_CLOSED) return NULL;
        CHECK(status == SBPQ_OK || status == SBPQ_EMPTY || status == SBPQ_TIMEOUT);
        for (size_t i = 0; status == SBPQ_OK && i < count; i++) {
            CHECK(i == 0 || sorts_before(&out[i - 1], &out[i]));
            take(&out[i]);
        }
    }
}

static int32_t match_one_priority(void *priority, const sbpq_entry *entry) {
    CHECK_EQ(sbpq_trim(queue), SBPQ_BUSY); /* while other threads must wait, not get BUSY */
    return entry->priority == NUMBER(priority);
}

static void *cancel_and_meddle(void *number) {
    uint64_t seed = NUMBER(number);
    while (!LOAD(producers_done)) {
        sbpq_entry out;
        sbpq_id id = LOAD(published_ids[random_below(&seed, 64)]);
        uint64_t choice = random_below(&seed, 100);
        sbpq_status status = choice < 30   ? sbpq_cancel(queue, id, &out)
                             : choice < 60 ? sbpq_cancel(queue, id, NULL)
                             : choice < 90 ? sbpq_reprioritize(queue, id, choice)
                             : choice < 94 ? sbpq_set_capacity(queue, 1 + random_below(&seed, 300))
                             : choice < 97 ? sbpq_remove_if(queue, match_one_priority,
                                                            PAYLOAD(choice), NULL)
                             : choice < 99 ? sbpq_trim(queue)
                                           : sbpq_clear(queue);
        CHECK(status == SBPQ_OK || status == SBPQ_NOT_FOUND);
        if (choice < 30 && status == SBPQ_OK) take(&out);
        if (choice % 8 == 0) sched_yield();
    }
    return NULL;
}

/* Runs the threads to the end: close, join, and leave the freeing to the caller. */
static void run_crowd(void *(*produce)(void *), void *(*consume)(void *), size_t meddlers) {
    pthread_t producers[PRODUCERS], others[CONSUMERS + 2];
    producers_done = 0;
    for (size_t i = 0; i < CONSUMERS + meddlers; i++)
        others[i] = spawn(i < CONSUMERS ? consume : cancel_and_meddle, PAYLOAD(i));
    for (size_t i = 0; i < PRODUCERS; i++) producers[i] = spawn(produce, PAYLOAD(i * EACH));
    for (size_t i = 0; i < PRODUCERS; i++) join(producers[i]);
    STORE(producers_done, 1);
    CHECK_OK(sbpq_close(queue));
    for (size_t i = 0; i < CONSUMERS + meddlers; i++) join(others[i]);
    CHECK_EQ(stats_of(queue).len, 0);
}

static void each_payload_leaves_exactly_once(void) {
    for (uint32_t policy = 0; policy <= SBPQ_QUOTA_EVICTS; policy += SBPQ_QUOTA_EVICTS) {
        ledger memory = {0}; /* which also checks that hook calls never overlap */
        sbpq_options options = ledger_options(&memory, SBPQ_THREAD_SAFE | policy);
        options.destructor = count_out;
        options.on_drop = on_drop;
        options.on_ready = call_the_queue;
        memset(jobs, 0, sizeof jobs);
        queue = create(300, options);
        CHECK_OK(sbpq_set_max_weight(queue, 500));
        CHECK_OK(sbpq_set_quota(queue, 1, 5));
        run_crowd(produce_in_every_way, consume_in_every_way, 2);
        sbpq_stats stats = stats_of(queue);
        CHECK_EQ(stats.admitted + stats.rejected_full + stats.rejected_quota, JOBS);
        sbpq_free(queue);
        CHECK_EQ(memory.bytes, 0);
        for (size_t i = 0; i < JOBS; i++) CHECK_EQ(jobs[i].exits, 1);
    }
}

static uint64_t sequences[JOBS];

static void *produce_with_back_pressure(void *first) {
    uint64_t producer = NUMBER(first) / EACH;
    for (size_t i = NUMBER(first); i < NUMBER(first) + EACH; i++)
        CHECK_OK(sbpq_push_wait(queue, 7, PAYLOAD(i),
                                PUSH_OPTIONS(.tenant = producer % 2, .weight = 1 + producer), NULL,
                                SBPQ_FOREVER));
    return NULL;
}

static void *consume_in_order(void *unused) {
    uint64_t next[PRODUCERS] = {0};
    sbpq_entry entry;
    while (sbpq_pop_wait(queue, &entry, SBPQ_FOREVER) == SBPQ_OK) {
        uint64_t number = NUMBER(entry.payload);
        CHECK(number >= next[number / EACH]);
        next[number / EACH] = number + 1;
        sequences[number] = entry.sequence;
    }
    return unused;
}

/* Nothing has a timeout, and waiters differ in weight and tenant: one lost wake-up hangs it. */
static void each_producer_is_served_first_in_first_out(void) {
    queue = shared_queue(16);
    CHECK_OK(sbpq_set_max_weight(queue, 24));
    CHECK_OK(sbpq_set_quota(queue, 1, 4));
    run_crowd(produce_with_back_pressure, consume_in_order, 0);
    CHECK_EQ(stats_of(queue).popped, JOBS);
    for (size_t i = 0; i < JOBS; i++) CHECK(i % EACH == 0 || sequences[i - 1] < sequences[i]);
    sbpq_free(queue);
}

static void *use_the_queue(void *unused) {
    CHECK_OK(sbpq_set_quota(queue, 1, 1));
    return unused;
}

static int other_threads_served;

/* Would never return if the callback held the lock, even a re-entrant one. */
static void let_another_thread_in(void *unused) {
    join(spawn(use_the_queue, unused));
    other_threads_served++;
}

static void callbacks_hold_the_lock(void) {
    queue = create(1, (sbpq_options){.flags = SBPQ_THREAD_SAFE,
                                     .destructor = let_another_thread_in,
                                     .on_ready = let_another_thread_in});
    CHECK_OK(push(queue, 2, 0));
    CHECK_OK(push(queue, 1, 0));
    CHECK_OK(sbpq_remove_if(queue, match_all, NULL, NULL));
    CHECK_OK(sbpq_close(queue));
    CHECK(other_threads_served >= 5);
    sbpq_free(queue);
}

static sbpq_id middle_id;

static void *only_look(void *unused) {
    for (int round = 0; round < 20; round++) {
        sbpq_entry page[64], entry;
        size_t count = 0;
        uint64_t listed = 0;
        do {
            CHECK_OK(sbpq_list(queue, count ? &page[count - 1] : NULL, page, COUNT(page), &count));
            for (size_t i = 0; i < count; i++) CHECK_EQ(page[i].priority, listed++);
        } while (count);
        CHECK(listed == sbpq_len(queue) && listed == stats_of(queue).len);
        CHECK(!sbpq_peek(queue, &entry) && entry.priority == 0);
        CHECK(!sbpq_peek_worst(queue, &entry) && entry.priority == listed - 1);
        CHECK(!sbpq_get(queue, middle_id, &entry) && entry.id == middle_id);
        CHECK(known_tenants(queue) == 1 && tenant_stats_of(queue, 0).len == listed);
    }
    return unused;
}

static void const_calls_may_overlap_without_the_flag(void) {
    pthread_t readers[4];
    queue = sbpq_new(SIZE_MAX, NULL);
    for (uint64_t i = 0; i < 3001; i++) middle_id = push_for_id(queue, i * 1237 % 3001, 0);
    for (size_t i = 0; i < COUNT(readers); i++) readers[i] = spawn(only_look, NULL);
    for (size_t i = 0; i < COUNT(readers); i++) join(readers[i]);
    sbpq_free(queue);
}

int main(int argc, char **argv) {
    RUN(each_payload_leaves_exactly_once);
    RUN(each_producer_is_served_first_in_first_out);
    RUN(callbacks_hold_the_lock);
    RUN(const_calls_may_overlap_without_the_flag);
    return 0;
}
