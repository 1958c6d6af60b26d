/* Waiting wastes nothing: no bystander is woken, no core is spun on in vain, and no batch keeps the lock.
 * These count context switches, turns and CPU time, which other work on the machine hardly changes. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <sys/resource.h>

static sbpq_queue *queue, *replies;

static uint64_t sleeps(int who) {
    struct rusage usage;
    CHECK_EQ(getrusage(who, &usage), 0);
    return (uint64_t)usage.ru_nvcsw;
}

static uint64_t sleeps_of_others(void) { return sleeps(RUSAGE_SELF) - sleeps(RUSAGE_THREAD); }

static void let_all_fall_asleep(void) {
    uint64_t before;
    do before = sleeps_of_others(), sleep_ms(20);
    while (sleeps_of_others() != before);
}

static waiter crowd[200];

static void dismiss_crowd(void) {
    CHECK_OK(sbpq_close(queue));
    for (size_t i = 0; i < COUNT(crowd); i++) {
        sbpq_status status = OUTCOME(&crowd[i]);
        CHECK(status == SBPQ_OK || status == SBPQ_CLOSED);
    }
    sbpq_free(queue);
}

static void every_waiter_is_woken(void) {
    queue = shared_queue(8);
    CHECK(!sbpq_set_quota(queue, 7, 1) && !push_for(queue, 99, 0, 7));
    for (size_t i = 0; i < COUNT(crowd); i++)
        start_push(&crowd[i], queue, PUSH_OPTIONS(.tenant = 7), SBPQ_FOREVER);
    let_all_fall_asleep();
    uint64_t before = sleeps_of_others();
    for (int i = 0; i < 10; i++) {
        CHECK_OK(push(queue, 0, 0)); /* nothing for them */
        pop(queue);
        sleep_ms(2);
    }
    pop(queue); /* room for one */
    let_all_fall_asleep();
    CHECK_BELOW(sleeps_of_others() - before, COUNT(crowd) / 4);
    CHECK_EQ(tenant_stats_of(queue, 7).admitted, 2);
    dismiss_crowd();
}

#if HEADER_HAS_0_2
static void every_consumer_is_woken_for_a_timer(void) {
    queue = shared_queue(8);
    CHECK_OK(push(queue, now() + 3600000 * MILLISECOND, 0));
    for (size_t i = 0; i < COUNT(crowd); i++)
        start_pop_with(&crowd[i], queue, POP_OPTIONS(.flags = SBPQ_DUE, .timeout_ns = SBPQ_FOREVER));
    let_all_fall_asleep();
    uint64_t before = sleeps_of_others();
    for (uint64_t i = 1; i <= 3; i++) CHECK_OK(push(queue, now() + 3 * i * MILLISECOND, 0));
    while (sbpq_len(queue) > 1) sleep_ms(5);
    let_all_fall_asleep();
    CHECK_BELOW(sleeps_of_others() - before, COUNT(crowd) / 4);
    dismiss_crowd();
}
#endif

enum { EXCHANGES = 3000 };

static void *echo(void *unused) {
    sbpq_entry entry;
    for (int i = 0; i < EXCHANGES; i++) {
        CHECK_OK(sbpq_pop_wait(queue, &entry, SBPQ_FOREVER));
        CHECK_OK(push(replies, 0, 0));
    }
    return unused;
}

static void call_and_listen(void) {
    sbpq_entry entry;
    CHECK_OK(push(queue, 0, 0));
    CHECK_OK(sbpq_pop_wait(replies, &entry, SBPQ_FOREVER));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int holder;

static void pass_the_ball(int from) {
    pthread_mutex_lock(&mutex);
    while (holder != from) pthread_cond_wait(&changed, &mutex);
    holder = !from;
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&changed);
}

static void *return_the_ball(void *unused) {
    for (int i = 0; i < EXCHANGES; i++) pass_the_ball(1);
    return unused;
}

static void serve_the_ball(void) { pass_the_ball(0); }

static uint64_t cpu_time_of(void (*one_side)(void), void *(*other_side)(void *)) {
    uint64_t begin = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    pthread_t other = spawn(other_side, NULL);
    for (int i = 0; i < EXCHANGES; i++) one_side();
    join(other);
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - begin;
}

/* The bound only tells spinning from sleeping. The benchmark has the real figure. */
static void waiter_spins_on_the_core_that_it_waits_for(void) {
    cpu_set_t all, one;
    CHECK_EQ(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    queue = shared_queue(1), replies = shared_queue(1);
    for (int tries = 1;; tries++) {
        uint64_t ours = cpu_time_of(call_and_listen, echo);
        if (ours < 3 * cpu_time_of(serve_the_ball, return_the_ball)) break;
        CHECK(tries < 5);
    }
    sbpq_free(queue);
    sbpq_free(replies);
    CHECK_EQ(sched_setaffinity(0, sizeof all, &all), 0);
}

static uint64_t turns;

/* Each call is one turn at the lock, and takes it again at once. */
static void *push_batches(void *unused) {
    static uint64_t priorities[4096];
    static void *payloads[COUNT(priorities)];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(priorities); i++) priorities[i] = random_below(&seed, 1u << 30);
    while (sbpq_push_many(queue, priorities, payloads, COUNT(priorities), NULL) == SBPQ_OK)
        if (ADD(turns, 1) % 64 == 0) CHECK_OK(sbpq_clear(queue));
    return unused;
}

static uint64_t most_turns_waited(void) {
    uint64_t most = 0;
    queue = shared_queue(SIZE_MAX);
    pthread_t batcher = spawn(push_batches, NULL);
    for (int i = 0; i < 300; i++) {
        sleep_ms(1);
        uint64_t before = LOAD(turns);
        CHECK_OK(push(queue, 0, 0));
        uint64_t waited = LOAD(turns) - before;
        if (waited > most) most = waited;
    }
    CHECK_OK(sbpq_close(queue));
    join(batcher);
    sbpq_free(queue);
    return most;
}

/* Turns also pass while the pushing thread is not scheduled, hence the slack and the tries. */
static void batch_hogs_the_lock(void) {
    for (int tries = 1; most_turns_waited() > 5; tries++) CHECK(tries < 8);
}

int main(int argc, char **argv) {
    RUN(every_waiter_is_woken);
#if HEADER_HAS_0_2
    RUN(every_consumer_is_woken_for_a_timer);
#endif
    RUN(waiter_spins_on_the_core_that_it_waits_for);
    RUN(batch_hogs_the_lock);
    return 0;
}
