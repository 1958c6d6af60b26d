/* Threads, the clock, and calls left waiting on a thread of their own. */
#ifndef CONCURRENCY_H
#define CONCURRENCY_H

#include "calls.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

#define MILLISECOND 1000000ull

/* Relaxed, so that the tests add no ordering that could hide a race from ThreadSanitizer. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)

static inline uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    CHECK_EQ(clock_gettime(clock, &time), 0);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

static inline void sleep_ms(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * (long)MILLISECOND}, NULL);
}

static inline pthread_t spawn(void *(*run)(void *), void *argument) {
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static inline void join(pthread_t thread) { CHECK_EQ(pthread_join(thread, NULL), 0); }

static inline sbpq_queue *shared_queue(size_t capacity) {
    return create(capacity, (sbpq_options){.flags = SBPQ_THREAD_SAFE});
}

typedef struct {
    sbpq_queue *queue;
    uint64_t timeout;
    int pushes;
    sbpq_push_options options;
#if HEADER_HAS_0_2
    sbpq_pop_options pop_options; /* used if its struct_size is set */
#endif
    sbpq_id id;       /* of what it pushed, if it asks for one */
    int wants_id;
    sbpq_entry entry; /* what it popped */
    sbpq_status status;
    int started, returned;
    pthread_t thread;
} waiter;

#define WAITER_PRIORITY 50

static inline sbpq_status make_the_call(waiter *self) {
#if HEADER_HAS_0_2
    size_t count;
    if (self->pop_options.struct_size)
        return sbpq_pop_with(self->queue, &self->pop_options, &self->entry, 1, &count);
#endif
    if (!self->pushes) return sbpq_pop_wait(self->queue, &self->entry, self->timeout);
    return sbpq_push_wait(self->queue, WAITER_PRIORITY, self, &self->options,
                          self->wants_id ? &self->id : NULL, self->timeout);
}

static inline void *waiter_main(void *argument) {
    waiter *self = argument;
    STORE(self->started, 1);
    self->status = make_the_call(self);
    STORE(self->returned, 1);
    return NULL;
}

static inline void start_waiter(waiter *self) {
    self->thread = spawn(waiter_main, self);
    while (!LOAD(self->started)) sched_yield();
}

static inline void start_pop(waiter *self, sbpq_queue *queue, uint64_t timeout) {
    *self = (waiter){.queue = queue, .timeout = timeout};
    start_waiter(self);
}

static inline void start_push(waiter *self, sbpq_queue *queue, const sbpq_push_options *options,
                              uint64_t timeout) {
    *self = (waiter){.queue = queue, .timeout = timeout, .pushes = 1, .options = *options};
    start_waiter(self);
}

#if HEADER_HAS_0_2
static inline void start_pop_with(waiter *self, sbpq_queue *queue, const sbpq_pop_options *options) {
    *self = (waiter){.queue = queue, .pop_options = *options};
    start_waiter(self);
}
#endif

/* Gives the waiter time to fall asleep. A slow machine makes the case weaker, never wrong. */
#define CHECK_WAITS(self) (sleep_ms(10), CHECK(!LOAD((self)->returned)))

/* A lost wake-up fails here, on the caller's line. */
#define OUTCOME(self) outcome(self, __FILE__, __LINE__)
static inline sbpq_status outcome(waiter *self, const char *file, int line) {
    for (int naps = 0; !LOAD(self->returned); naps++) {
        if (naps == 30000) FAIL_AT(file, line, "%s", "the waiter never returned");
        sleep_ms(1);
    }
    join(self->thread);
    return self->status;
}

#endif
