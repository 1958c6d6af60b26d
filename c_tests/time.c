/* Entries that expire, pops of what is due, and pops within a weight. No case needs a thread. */
#include "concurrency.h"
#include "fixture.h"

static sbpq_entry out[8];
static size_t count;

static sbpq_status push_until(uint64_t priority, char letter, uint64_t expires) {
    return push_with(q, priority, (uint64_t)letter, PUSH_OPTIONS(.expires = expires));
}

/* The letters that sbpq_pop_with gives, which must come with this status. */
static const char *popped_with(const sbpq_pop_options *options, sbpq_status status) {
    static char letters[COUNT(out) + 1];
    count = 99;
    CHECK_EQ(sbpq_pop_with(q, options, out, COUNT(out), &count), status);
    for (size_t i = 0; i < count; i++) letters[i] = (char)NUMBER(out[i].payload);
    letters[count] = 0;
    return letters;
}

static void manual_clock_moves_only_forward(void) {
    start_with(4, SBPQ_MANUAL_CLOCK);
    CHECK_EQ(sbpq_now(q), 0);
    CHECK_OK(sbpq_set_time(q, 10));
    CHECK_OK(sbpq_set_time(q, 9));
    CHECK_EQ(sbpq_now(q), 10);
    CHECK_OK(push_until(1, 'A', UINT64_MAX));
    CHECK_OK(push_until(1, 'N', 0));
    CHECK_OK(sbpq_close(q));
    CHECK_OK(sbpq_set_time(q, UINT64_MAX));
    CHECK_DROPS("A", SBPQ_DROP_EXPIRED);
    CHECK_TEXT(held(), "N");
    start(4);
    CHECK_EQ(sbpq_set_time(q, 1), SBPQ_INVALID_ARGUMENT);
}

static void entries_expire_on_the_dot_earliest_first(void) {
    uint64_t next;
    start_with(8, SBPQ_MANUAL_CLOCK);
    CHECK_OK(push_until(1, 'A', 30));
    CHECK_OK(push_until(2, 'B', 10));
    CHECK_OK(push_with(q, 3, 'C', PUSH_OPTIONS(.expires = 20, .tenant = 7, .weight = 5)));
    CHECK_OK(sbpq_set_time(q, 9));
    CHECK(!sbpq_expire(q, &count, &next) && count == 0 && next == 10);
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_set_time(q, 30));
    CHECK_DROPS("BCA", SBPQ_DROP_EXPIRED);
    CHECK(!sbpq_expire(q, NULL, &next) && next == 0);
    CHECK(stats_of(q).expired == 3 && stats_of(q).weight == 0 && tenant_stats_of(q, 7).expired == 1);
}

static void push_that_is_too_late_is_refused(void) {
    start_with(0, SBPQ_MANUAL_CLOCK);
    CHECK_OK(sbpq_set_time(q, 10));
    const sbpq_push_options *late = PUSH_OPTIONS(.expires = 10, .tenant = 7, .replaces = 1);
    CHECK_EQ(push_with(q, 1, 'A', late), SBPQ_EXPIRED);
    CHECK_EQ(sbpq_push_wait(q, 1, NULL, late, NULL, 0), SBPQ_EXPIRED);
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push_with(q, 1, 'A', late), SBPQ_CLOSED);
    CHECK(stats_of(q).rejected_expired == 2 && stats_of(q).rejected_full == 0);
    CHECK_EQ(known_tenants(q), 1);
    CHECK_NO_DROPS();
}

static void entry_that_has_left_expires(void) {
    sbpq_id cancelled, moved;
    start_with(4, SBPQ_MANUAL_CLOCK);
    CHECK_OK(push_until(1, 'P', 10));
    CHECK_OK(sbpq_push_with(q, 2, PAYLOAD('C'), PUSH_OPTIONS(.expires = 10), &cancelled));
    CHECK_OK(sbpq_push_with(q, 3, PAYLOAD('M'), PUSH_OPTIONS(.expires = 10), &moved));
    pop(q);
    CHECK_OK(sbpq_cancel(q, cancelled, out));
    CHECK_OK(sbpq_reprioritize(q, moved, 99));
    push_for_id(q, 1, 'A'), push_for_id(q, 2, 'B'); /* these take over the memory of the two */
    CHECK_OK(sbpq_set_time(q, 10));
    CHECK_DROPS("M", SBPQ_DROP_EXPIRED);
}

static void earliest_expiry_calls_on_ready(void) {
    start_with(8, SBPQ_MANUAL_CLOCK);
    fill("A");
    fixture.ready_calls = 0;
    CHECK(!push_until(20, 'B', 50) && fixture.ready_calls == 1);
    CHECK(!push_until(30, 'C', 60) && fixture.ready_calls == 1);
    CHECK(!push_until(40, 'D', 40) && fixture.ready_calls == 2);
}

static void push_again(const sbpq_entry *entry, sbpq_drop_reason reason) {
    if (reason != SBPQ_DROP_EXPIRED) return;
    CHECK_EQ(push_until(0, 'X', sbpq_now(q)), SBPQ_EXPIRED);
    CHECK_OK(push_until(entry->priority, (char)(NUMBER(entry->payload) ^ 32), sbpq_now(q) + 1));
}

static void callback_pushes_while_entries_expire(void) {
    start_with(3, SBPQ_MANUAL_CLOCK);
    for (int i = 0; i < 3; i++) CHECK_OK(push_until((uint64_t)i, "ABC"[i], 9 - (uint64_t)i));
    fixture.in_on_drop = push_again;
    CHECK_OK(sbpq_set_time(q, 9));
    CHECK_DROPS("CBA", SBPQ_DROP_EXPIRED);
    CHECK_TEXT(held(), "abc");
}

static void own_clock_is_the_monotonic_one(void) {
    start(1);
    uint64_t before = sbpq_now(NULL), own = sbpq_now(q);
    CHECK(before <= own && own <= sbpq_now(NULL));
#ifdef __linux__
    uint64_t systems = now();
    CHECK(own <= systems && systems <= sbpq_now(q));
#endif
    sleep_ms(2);
    CHECK(sbpq_now(q) >= own + MILLISECOND);
}

/* Leaves the queue holding an entry that has expired. A slow machine may need another try. */
static void add_an_expired_entry(uint64_t priority, char letter) {
    uint64_t expires, life = MILLISECOND / 2;
    while (push_until(priority, letter, expires = sbpq_now(q) + life) == SBPQ_EXPIRED) life *= 2;
    while (sbpq_now(q) < expires) sleep_ms(1);
}

static void expired_entry_keeps_a_push_out(void) {
    for (int waits = 0; waits <= 1; waits++) {
        start(1);
        add_an_expired_entry(1, 'A');
        CHECK_OK(waits ? sbpq_push_wait(q, 5, PAYLOAD('B'), NULL, NULL, 0) : push(q, 5, 'B'));
        CHECK_DROPS("A", SBPQ_DROP_EXPIRED);
    }
}

static void pop_gives_an_expired_entry(void) {
    start(2);
    CHECK_OK(push(q, 5, 'B'));
    add_an_expired_entry(1, 'A');
    CHECK_TEXT(held(), "AB"); /* a call that only looks still sees it */
    CHECK_EQ(NUMBER(pop(q).payload), 'B');
    CHECK_DROPS("A", SBPQ_DROP_EXPIRED);
    add_an_expired_entry(1, 'C');
    CHECK_EQ(sbpq_pop_worst(q, out), SBPQ_EMPTY);
    CHECK_DROPS("C", SBPQ_DROP_EXPIRED);
}

static void expired_entries_go_first_whatever_the_status(void) {
    start(8);
    fill("AB");
    add_an_expired_entry(1, 'X');
    CHECK_EQ(sbpq_pop(q, NULL), SBPQ_INVALID_ARGUMENT);
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_set_capacity(q, 1));
    CHECK_MIXED_DROPS("XB", "XE");
    CHECK_OK(sbpq_set_capacity(q, 8));
    add_an_expired_entry(1, 'Y');
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push(q, 0, 'C'), SBPQ_CLOSED);
    CHECK_DROPS("Y", SBPQ_DROP_EXPIRED);
}

static void push_in_its_place(const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)entry, (void)reason;
    CHECK_OK(push(q, 1, 'B'));
}

static void wait_sleeps_on_its_drops(void) {
    start_with(1, SBPQ_THREAD_SAFE);
    add_an_expired_entry(1, 'A');
    fixture.in_on_drop = push_in_its_place;
    CHECK_OK(sbpq_pop_wait(q, out, 20000 * MILLISECOND));
    CHECK_EQ(NUMBER(out->payload), 'B');
}

static void only_what_is_due_is_popped(void) {
    start_with(8, SBPQ_MANUAL_CLOCK);
    fill("ABC");
    CHECK_TEXT(popped_with(POP_OPTIONS(.flags = SBPQ_DUE), SBPQ_EMPTY), "");
    CHECK_OK(sbpq_set_time(q, 20));
    CHECK_TEXT(popped_with(POP_OPTIONS(.flags = SBPQ_DUE), SBPQ_OK), "AB");
    const sbpq_pop_options *briefly = POP_OPTIONS(.flags = SBPQ_DUE, .timeout_ns = MILLISECOND);
    CHECK_EQ(sbpq_pop_with(q, briefly, out, 1, &count),
             fixture.mode ? SBPQ_TIMEOUT : SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_close(q));
    CHECK_TEXT(popped_with(POP_OPTIONS(.flags = SBPQ_DUE), SBPQ_CLOSED), "");
    CHECK_TEXT(popped_with(NULL, SBPQ_OK), "C");
}

static void due_wait_ends_when_the_time_comes(void) {
    start_with(8, SBPQ_THREAD_SAFE);
    uint64_t due = sbpq_now(q) + 5 * MILLISECOND;
    CHECK_OK(push(q, due, 'A'));
    CHECK_OK(push(q, UINT64_MAX, 'N'));
    CHECK_TEXT(popped_with(POP_OPTIONS(.flags = SBPQ_DUE, .timeout_ns = SBPQ_FOREVER), SBPQ_OK), "A");
    CHECK(sbpq_now(q) >= due);
}

static void pop_stops_before_the_weight_is_passed(void) {
    start_with(8, SBPQ_MANUAL_CLOCK);
    for (int i = 0; i < 4; i++) CHECK_OK(push_weighing(q, 10, "ABCD"[i], "\2\3\6\1"[i]));
    CHECK_TEXT(popped_with(POP_OPTIONS(.max_weight = 6), SBPQ_OK), "AB"); /* D does not go ahead */
    CHECK_TEXT(popped_with(POP_OPTIONS(.max_weight = 5, .flags = SBPQ_DUE), SBPQ_EMPTY), "");
    CHECK_OK(sbpq_close(q));
    CHECK_TEXT(popped_with(POP_OPTIONS(.max_weight = 5, .timeout_ns = fixture.mode ? SBPQ_FOREVER : 0),
                           SBPQ_TOO_HEAVY), "");
    CHECK_TEXT(popped_with(POP_OPTIONS(.max_weight = 7), SBPQ_OK), "CD");
    CHECK_EQ(sbpq_pop_with(q, NULL, out, 0, &count), SBPQ_INVALID_ARGUMENT);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(manual_clock_moves_only_forward);
    RUN_IN_BOTH_MODES(entries_expire_on_the_dot_earliest_first);
    RUN_IN_BOTH_MODES(push_that_is_too_late_is_refused);
    RUN_IN_BOTH_MODES(entry_that_has_left_expires);
    RUN_IN_BOTH_MODES(earliest_expiry_calls_on_ready);
    RUN_IN_BOTH_MODES(callback_pushes_while_entries_expire);
    RUN_IN_BOTH_MODES(own_clock_is_the_monotonic_one);
    RUN_IN_BOTH_MODES(expired_entry_keeps_a_push_out);
    RUN_IN_BOTH_MODES(pop_gives_an_expired_entry);
    RUN_IN_BOTH_MODES(expired_entries_go_first_whatever_the_status);
    RUN_IN_BOTH_MODES(only_what_is_due_is_popped);
    RUN_IN_BOTH_MODES(pop_stops_before_the_weight_is_passed);
    RUN(wait_sleeps_on_its_drops);
    RUN(due_wait_ends_when_the_time_comes);
    finish();
    return 0;
}
