/* Misuse that the library notices ends the process with a message that names the mistake. Each case runs
 * in a child, on a queue whose freed memory stays mapped and untouched. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sbpq_queue *queue;
static int variant;

static void check_aborts(void (*misuse)(void), const char *words) {
    char message[1024] = "";
    int ends[2], status;
    CHECK_EQ(pipe(ends), 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
        dup2(ends[1], STDERR_FILENO);
        alarm(30);
        misuse();
        _exit(0);
    }
    close(ends[1]);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT || !strstr(message, words))
        FAIL_AT(__FILE__, __LINE__, "variant %d: status %d, \"%s\"", variant, status, message);
}

enum { CALLS = 10 };

static void *make_a_call(void *unused) {
    sbpq_entry entry;
    sbpq_id id;
    size_t count;
    switch (variant % CALLS) {
    case 0: sbpq_pop(queue, &entry); break;
    case 1: sbpq_peek(queue, &entry); break;
    case 2: sbpq_len(queue); break;
    case 3: sbpq_cancel(queue, 1, NULL); break;
    case 4: sbpq_pop_up_to(queue, 9, &entry, 1, &count); break;
    case 5: sbpq_close(queue); break;
    case 6: sbpq_free(queue); break;
    case 7: sbpq_push(queue, 0, NULL); break;
    case 8: sbpq_push_with(queue, 0, NULL, NULL, &id); break;
    default: sbpq_reprioritize(queue, 1, 1);
    }
    return unused;
}

static void (*in_allocate)(void);

static void *allocate(void *allocator, size_t size) {
    (void)allocator;
    if (in_allocate) in_allocate();
    return malloc(size);
}

static void keep(void *allocator, void *memory, size_t size) {
    (void)allocator, (void)memory, (void)size;
}

static void start(uint32_t flags) {
    queue = create(8, (sbpq_options){.flags = flags, .allocate = allocate, .deallocate = keep});
}

static void use_a_freed_queue(void) {
    start(variant < CALLS ? 0 : SBPQ_THREAD_SAFE);
    CHECK_OK(push(queue, 0, 0));
    sbpq_free(queue);
    make_a_call(NULL);
}

static void call_after_free_is_silent(void) {
    for (variant = 0; variant < 2 * CALLS; variant++) check_aborts(use_a_freed_queue, "freed queue");
}

static void call_from_another_thread(void) { join(spawn(make_a_call, NULL)); }

/* The allocator hook holds the first push still, so that the calls are sure to overlap. */
static void overlap_with_a_push(void) {
    start(0);
    in_allocate = call_from_another_thread;
    push(queue, 0, 0);
}

static int32_t overlap(void *context, const sbpq_entry *entry) {
    (void)context, (void)entry;
    call_from_another_thread();
    return 0;
}

static void overlap_with_a_sweep(void) {
    start(0);
    CHECK_OK(push(queue, 0, 0));
    sbpq_remove_if(queue, overlap, NULL, NULL);
}

static void overlapping_calls_are_silent(void) {
    for (variant = 0; variant < CALLS; variant++) {
        check_aborts(overlap_with_a_push, "SBPQ_THREAD_SAFE");
        check_aborts(overlap_with_a_sweep, "SBPQ_THREAD_SAFE");
    }
}

int main(int argc, char **argv) {
    RUN(call_after_free_is_silent);
    RUN(overlapping_calls_are_silent);
    return 0;
}
