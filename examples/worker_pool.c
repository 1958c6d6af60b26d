/* A worker pool with back-pressure and a graceful shutdown: close, join, free. Every job that was
 * admitted is finished before the workers leave. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <sbpq.h>

enum { WORKERS = 4, JOBS = 1000, BACKLOG = 16 };

typedef struct {
    uint64_t input, square;
} job;

static void *work(void *queue) {
    sbpq_entry entry;
    /* After the close, this goes on giving entries until none is left, and then SBPQ_CLOSED. */
    while (sbpq_pop_wait(queue, &entry, SBPQ_FOREVER) == SBPQ_OK) {
        job *next = entry.payload;
        next->square = next->input * next->input;
    }
    return NULL;
}

static int fail(const char *reason) {
    fprintf(stderr, "worker_pool: %s\n", reason);
    return 1;
}

int main(void) {
    static job jobs[JOBS];
    sbpq_options options = {.struct_size = sizeof options, .flags = SBPQ_THREAD_SAFE};
    sbpq_queue *queue;
    sbpq_status status = sbpq_new_with(BACKLOG, &options, &queue);
    if (status != SBPQ_OK) return fail(sbpq_status_message(status));

    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        int error = pthread_create(&workers[i], NULL, work, queue);
        if (error) return fail(strerror(error));
    }

    /* sbpq_push_wait sleeps while the backlog is full, where sbpq_push would shed a job. */
    for (uint64_t i = 0; i < JOBS && status == SBPQ_OK; i++) {
        jobs[i].input = i + 1;
        status = sbpq_push_wait(queue, i % 3, &jobs[i], NULL, NULL, SBPQ_FOREVER);
    }

    sbpq_close(queue);
    for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
    sbpq_stats stats = {.struct_size = sizeof stats};
    sbpq_get_stats(queue, &stats);
    sbpq_free(queue);
    if (status != SBPQ_OK) return fail(sbpq_status_message(status));

    uint64_t sum = 0;
    for (int i = 0; i < JOBS; i++) sum += jobs[i].square;
    printf("%" PRIu64 " jobs done, %" PRIu64 " left; the squares add up to %" PRIu64 "\n",
           stats.popped, stats.len, sum);
    return 0;
}
