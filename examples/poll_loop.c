/* An event loop that sleeps in poll, where it could watch sockets too. Another thread pushes
 * events, and on_ready wakes the loop through a pipe. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <sbpq.h>

static void fail(const char *reason) {
    fprintf(stderr, "poll_loop: %s\n", reason);
    exit(1);
}

/* Only signals. A full pipe is fine: the loop is then sure to wake. */
static void on_ready(void *write_end) {
    if (write(*(int *)write_end, "", 1) < 0 && errno != EAGAIN) fail(strerror(errno));
}

static void *produce(void *queue) {
    static char *const events[] = {"connect", "request", "response", "disconnect"};
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        sbpq_status status = sbpq_push(queue, 1, events[i]);
        if (status != SBPQ_OK) fail(sbpq_status_message(status));
    }
    sbpq_close(queue); /* calls on_ready too */
    return NULL;
}

static void run_loop(sbpq_queue *queue, int read_end) {
    sbpq_status status = SBPQ_EMPTY;
    while (status == SBPQ_EMPTY) {
        struct pollfd watched = {.fd = read_end, .events = POLLIN};
        if (poll(&watched, 1, -1) < 0 && errno != EINTR) fail(strerror(errno));
        /* Empty the pipe first and the queue second, or a signal in between would be lost. */
        for (char signals[64]; read(read_end, signals, sizeof signals) > 0;) {}
        for (sbpq_entry entry; (status = sbpq_pop(queue, &entry)) == SBPQ_OK;)
            printf("handled %s\n", (const char *)entry.payload);
    }
}

int main(void) {
    int ends[2];
    if (pipe(ends) || fcntl(ends[0], F_SETFL, O_NONBLOCK) || fcntl(ends[1], F_SETFL, O_NONBLOCK))
        fail(strerror(errno));
    sbpq_options options = {.struct_size = sizeof options,
                            .flags = SBPQ_THREAD_SAFE,
                            .on_ready = on_ready,
                            .context = &ends[1]};
    sbpq_queue *queue;
    sbpq_status status = sbpq_new_with(64, &options, &queue);
    if (status != SBPQ_OK) fail(sbpq_status_message(status));
    pthread_t producer;
    int error = pthread_create(&producer, NULL, produce, queue);
    if (error) fail(strerror(error));

    run_loop(queue, ends[0]);
    puts("closed");
    pthread_join(producer, NULL); /* its sbpq_close may not have returned yet */
    sbpq_free(queue);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
