/* The wall clock moves, for this process only: it replaces clock_gettime with one that lies. A
 * deadline taken from that clock would be an hour late or an hour early. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <sys/syscall.h>
#include <unistd.h>

static int wall_offset;
static uint64_t readings;

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) time->tv_sec += LOAD(wall_offset);
    ADD(readings, 1);
    return result;
}

static void clock_change_stalls_a_wait(void) {
    sbpq_queue *queue = shared_queue(1);
    for (int round = 0; round < 4; round++) {
        waiter timed;
        int pushing = round >= 2, offset = round % 2 ? 3600 : -3600;
        if (round == 2) CHECK_OK(push(queue, 0, 0));
        STORE(wall_offset, offset);
        uint64_t begin = now(), readings_before = LOAD(readings);
        if (pushing) start_push(&timed, queue, PUSH_OPTIONS(.weight = 1), 60 * MILLISECOND);
        else start_pop(&timed, queue, 60 * MILLISECOND);
        sleep_ms(20);
        STORE(wall_offset, -offset);
        CHECK_OK(sbpq_set_capacity(queue, 1)); /* a reason for the waiter to look at its clock */
        CHECK_EQ(OUTCOME(&timed), SBPQ_TIMEOUT);
        CHECK(LOAD(readings) > readings_before); /* the library does read this program's clock */
        CHECK(now() - begin >= 60 * MILLISECOND);
    }
    sbpq_free(queue);
}

int main(int argc, char **argv) {
    RUN(clock_change_stalls_a_wait);
    return 0;
}
