/* What waiting costs: no system call when nobody waits, and no CPU or thread when somebody does. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static sbpq_queue *queue;

/* Runs `work` in a child process that the kernel kills at its first system call but exit. */
static int makes_a_system_call(void (*work)(void)) {
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    int status;
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        CHECK_EQ(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), 0);
        CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                       &(struct sock_fprog){COUNT(only_exit), only_exit}), 0);
        work();
        _exit(0);
    }
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS));
    return status != 0;
}

static void ask_for_the_parent(void) { syscall(SYS_getppid); }

static void work_without_waiting(void) {
    sbpq_entry out[8];
    size_t count;
    CHECK_OK(sbpq_clear(queue));
    CHECK_OK(sbpq_set_capacity(queue, 2000));
    CHECK_EQ(sbpq_pop_wait(queue, out, 0), SBPQ_TIMEOUT);
    for (uint64_t i = 0; i < 1000; i++) {
        CHECK_OK(push(queue, i, 0));
        CHECK_OK(sbpq_push_wait(queue, i, NULL, NULL, NULL, SBPQ_FOREVER));
        CHECK_OK(sbpq_cancel(queue, push_for_id(queue, i, 0), NULL));
        CHECK_OK(sbpq_pop_wait(queue, out, 1000 * MILLISECOND));
    }
    CHECK_OK(sbpq_set_capacity(queue, 500));
    CHECK_EQ(sbpq_push_wait(queue, 0, NULL, NULL, NULL, 0), SBPQ_TIMEOUT);
    CHECK_OK(sbpq_pop_many(queue, out, COUNT(out), &count));
    CHECK_OK(sbpq_clear(queue));
    CHECK_OK(sbpq_close(queue));
}

static void no_system_call_when_nobody_waits(void) {
    waiter served, timed_out;
    CHECK(makes_a_system_call(ask_for_the_parent));
    queue = shared_queue(2000);
    CHECK_OK(sbpq_reserve(queue, 2000));
    CHECK(!makes_a_system_call(work_without_waiting));

    start_pop(&served, queue, SBPQ_FOREVER); /* waiters that came and went leave no trace */
    CHECK_WAITS(&served);
    CHECK_OK(push(queue, 0, 0));
    CHECK_OK(OUTCOME(&served));
    CHECK_OK(sbpq_set_capacity(queue, 1));
    CHECK_OK(push(queue, 0, 0));
    start_push(&timed_out, queue, PUSH_OPTIONS(.weight = 1), 5 * MILLISECOND);
    CHECK_EQ(OUTCOME(&timed_out), SBPQ_TIMEOUT);
    CHECK(!makes_a_system_call(work_without_waiting));
    sbpq_free(queue);
}

static size_t thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    size_t count = 0;
    CHECK(tasks != NULL);
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static uint64_t times_asleep(void) {
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return (uint64_t)usage.ru_nvcsw;
}

static void idle_waiters_neither_spin_nor_poll(void) {
    sbpq_queue *empty = shared_queue(1), *full = shared_queue(1);
    waiter waiters[4];
    CHECK_OK(push(full, 0, 0));
    for (size_t i = 0; i < COUNT(waiters); i++) {
        uint64_t timeout = i < 2 ? SBPQ_FOREVER : 3600000 * MILLISECOND;
        if (i % 2) start_pop(&waiters[i], empty, timeout);
        else start_push(&waiters[i], full, PUSH_OPTIONS(.weight = 1), timeout);
    }
    sleep_ms(50);
    uint64_t cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID), naps = times_asleep();
    sleep_ms(400);
    CHECK_BELOW(read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu, 20 * MILLISECOND);
    CHECK_BELOW(times_asleep() - naps, 20);
    CHECK_EQ(thread_count(), 1 + COUNT(waiters)); /* the library started none */
    CHECK(!sbpq_close(empty) && !sbpq_close(full));
    for (size_t i = 0; i < COUNT(waiters); i++) CHECK_EQ(OUTCOME(&waiters[i]), SBPQ_CLOSED);
    sbpq_free(empty);
    sbpq_free(full);
}

int main(int argc, char **argv) {
    RUN(no_system_call_when_nobody_waits);
    RUN(idle_waiters_neither_spin_nor_poll);
    return 0;
}
