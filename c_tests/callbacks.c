/* Ownership of payloads, and callbacks that call the queue. */
#include "fixture.h"

static void ownership_differs_by_error_path(void) {
    start(2);
    CHECK_OK(push_with(q, 1, 'A', AT_SEQUENCE(1)));
    CHECK_OK(push(q, 2, 'B'));
    CHECK_EQ(push(q, 3, 'X'), SBPQ_FULL);
    CHECK_EQ(sbpq_push_wait(q, 0, PAYLOAD('X'), NULL, NULL, 0), SBPQ_TIMEOUT);
    CHECK_EQ(push_with(q, 1, 'X', AT_SEQUENCE(1)), SBPQ_DUPLICATE);
    CHECK_EQ(push_with(q, 0, 'X', PUSH_OPTIONS(.flags = 1)), SBPQ_INVALID_ARGUMENT);
    ledger_fail_from_now(&fixture.memory);
    CHECK_EQ(push_for(q, 0, 'X', 77), SBPQ_NO_MEMORY); /* it would have evicted B */
    CHECK_OK(sbpq_set_default_quota(q, 2));
    CHECK_EQ(push(q, 0, 'X'), SBPQ_OVER_QUOTA);
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push(q, 0, 'X'), SBPQ_CLOSED);
    CHECK_NO_DROPS();
    finish();
    CHECK_DROPS("AB", SBPQ_DROP_CLEARED);
}

static void note_destructor(void *payload) { *(int *)payload = *(int *)payload * 10 + 2; }

static void note_on_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)context, (void)reason;
    *(int *)entry->payload = *(int *)entry->payload * 10 + 1;
}

static void drop_is_on_drop_and_then_the_destructor(void) {
    const int expected[] = {0, 1, 2, 12};
    for (int set = 0; set < 4; set++) {
        int evicted = 0, freed = 0;
        sbpq_queue *queue = create(1, (sbpq_options){.flags = fixture.mode,
                                                     .on_drop = set & 1 ? note_on_drop : NULL,
                                                     .destructor = set & 2 ? note_destructor : NULL});
        CHECK_OK(sbpq_push(queue, 2, &evicted));
        CHECK_OK(sbpq_push(queue, 1, &freed));
        CHECK(evicted == expected[set] && freed == 0);
        sbpq_free(queue);
        CHECK_EQ(freed, expected[set]);
    }
}

static void null_and_integer_payloads_are_dropped_like_any(void) {
    start(3);
    CHECK_OK(sbpq_push(q, 1, PAYLOAD(UINTPTR_MAX)));
    CHECK_OK(sbpq_push(q, 2, PAYLOAD(1)));
    CHECK_OK(sbpq_push(q, 3, NULL));
    CHECK_EQ(NUMBER(pop(q).payload), UINTPTR_MAX);
    CHECK_OK(sbpq_clear(q));
    CHECK_EQ(fixture.destroyed, 2);
}

static sbpq_id old_id, new_id;

static void check_the_push_is_complete(const sbpq_entry *victim, sbpq_drop_reason reason) {
    sbpq_entry entry;
    CHECK_EQ(reason, SBPQ_DROP_EVICTED);
    CHECK_OK(sbpq_get(q, new_id, &entry));
    CHECK_EQ(sbpq_get(q, old_id, &entry), SBPQ_NOT_FOUND);
    CHECK_TEXT(held(), "H");
    CHECK_EQ(stats_of(q).evicted, 3);
    if (NUMBER(victim->payload) == 'T')
        CHECK(victim->id == old_id && victim->priority == 5 && victim->tenant == 7 &&
              victim->weight == 2);
}

static void victims_leave_and_outputs_are_written_before_any_drop(void) {
    start(8);
    CHECK_OK(sbpq_set_max_weight(q, 4));
    fill("AB");
    CHECK_OK(sbpq_push_with(q, 5, PAYLOAD('T'), PUSH_OPTIONS(.tenant = 7, .weight = 2), &old_id));
    new_id = 0;
    fixture.in_on_drop = check_the_push_is_complete;
    CHECK_OK(sbpq_push_with(q, 0, PAYLOAD('H'), PUSH_OPTIONS(.weight = 4), &new_id));
    CHECK_DROPS("BAT", SBPQ_DROP_EVICTED);
}

static void push_in_lower_case(void *payload) {
    if (NUMBER(payload) >= 'a') return;
    uint64_t admitted = stats_of(q).admitted;
    CHECK_OK(push(q, 1, NUMBER(payload) - 'A' + 'a'));
    CHECK(stats_of(q).admitted > admitted);
}

static void drop_callback_deadlocks(void) {
    start(4);
    fill("ABCD");
    fixture.in_destructor = push_in_lower_case;
    CHECK_OK(push(q, 2, 'z')); /* each push from the destructor evicts again, and nests */
    CHECK_DROPS("DCBAz", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "dcba");
}

static void clear_spares_what_its_callbacks_push(void) {
    start(3);
    fill("ABC");
    fixture.in_destructor = push_in_lower_case;
    CHECK_OK(sbpq_clear(q));
    CHECK_DROPS("ABC", SBPQ_DROP_CLEARED);
    CHECK_TEXT(held(), "abc");
}

static uint64_t expected_payload, step;

/* Recycles whatever memory the queue will part with, while victims still wait to be dropped. */
static void churn_and_check_order(const sbpq_entry *victim, sbpq_drop_reason reason) {
    sbpq_entry entry;
    (void)reason;
    if (expected_payload % 500 == 0) {
        CHECK_OK(sbpq_trim(q));
        CHECK_OK(sbpq_set_capacity(q, SIZE_MAX));
        CHECK_OK(sbpq_set_max_weight(q, UINT64_MAX));
        for (uint64_t i = 0; i < 300; i++) push_for_id(q, i, 0);
        while (sbpq_pop(q, &entry) == SBPQ_OK) {}
        CHECK_OK(sbpq_trim(q));
    }
    CHECK_EQ(NUMBER(victim->payload), expected_payload);
    CHECK_EQ(victim->priority, expected_payload / 3);
    CHECK_EQ(victim->tenant, expected_payload % 2 ? expected_payload : 0);
    expected_payload += step;
}

static void trim_from_a_callback_spares_waiting_victims(void) {
    enum { ENTRIES = 4000 };
    for (int way_out = 0; way_out < 4; way_out++) {
        start(SIZE_MAX);
        CHECK_OK(sbpq_set_max_weight(q, ENTRIES));
        for (uint64_t i = 3; i < ENTRIES + 3; i++) CHECK_OK(push_for(q, i / 3, i, i % 2 ? i : 0));
        fixture.in_on_drop = churn_and_check_order;
        expected_payload = way_out == 0 ? 3 : ENTRIES + 2;
        step = way_out == 0 ? 1 : UINT64_MAX;
        if (way_out == 0) CHECK_OK(sbpq_clear(q));
        if (way_out == 1) CHECK_OK(sbpq_set_capacity(q, 0));
        if (way_out == 2) CHECK_OK(sbpq_set_max_weight(q, 0));
        if (way_out == 3) CHECK_OK(push_weighing(q, 0, 0, ENTRIES));
        CHECK_EQ(fixture.destroyed, ENTRIES);
    }
}

static void check_empty_and_closed(void *payload) {
    sbpq_entry entry;
    CHECK(sbpq_len(q) == 0 && stats_of(q).closed == 1);
    CHECK_EQ(sbpq_pop(q, &entry), SBPQ_CLOSED);
    CHECK_EQ(sbpq_push(q, 0, payload), SBPQ_CLOSED);
    CHECK_OK(sbpq_close(q));
    CHECK_OK(sbpq_clear(q));
    CHECK_OK(sbpq_trim(q));
    CHECK_OK(sbpq_set_quota(q, NUMBER(payload), 1)); /* memory taken this late is freed too */
    CHECK_OK(sbpq_reserve(q, 500));
}

static void free_shows_callbacks_an_empty_closed_queue(void) {
    start(3);
    fill("ABC");
    fixture.in_destructor = check_empty_and_closed;
    fixture.ready_calls = 0;
    sbpq_free(q);
    q = NULL;
    CHECK_DROPS("ABC", SBPQ_DROP_CLEARED);
    CHECK_EQ(fixture.ready_calls, 0);
    CHECK_EQ(fixture.memory.bytes, 0);
}

static int was_signalled(void) {
    uint64_t calls = fixture.ready_calls;
    fixture.ready_calls = 0;
    return calls > 0;
}

static void on_ready_follows_each_new_best_and_the_close(void) {
    sbpq_entry out[2];
    size_t count;
    uint8_t admitted[2];
    start(2);
    sbpq_id id = push_for_id(q, 50, 'A');
    CHECK(was_signalled());
    CHECK(push(q, 40, 'B') == SBPQ_OK && was_signalled());
    CHECK(sbpq_reprioritize(q, id, 30) == SBPQ_OK && was_signalled());
    CHECK(sbpq_reprioritize(q, id, 35) == SBPQ_OK && was_signalled()); /* later, but still best */
    CHECK(sbpq_push_displace(q, 20, NULL, out, &count) == SBPQ_OK && was_signalled());
    CHECK_OK(sbpq_push_many(q, (uint64_t[]){10, 99}, (void *[]){NULL, NULL}, 2, admitted));
    CHECK(was_signalled());
    pop(q);
    CHECK(!was_signalled()); /* never because entries remain */
    CHECK(sbpq_push_wait(q, 0, NULL, NULL, NULL, 0) == SBPQ_OK && was_signalled());
    CHECK(sbpq_close(q) == SBPQ_OK && was_signalled());
}

/* The header allows it, but an event loop would pay a system call for each push. */
static void on_ready_stays_quiet_while_the_best_is_the_same(void) {
    sbpq_entry out;
    size_t count;
    uint8_t admitted;
    start(8);
    CHECK(push(q, 10, 'A') == SBPQ_OK && was_signalled());
    CHECK_OK(push(q, 10, 'B'));
    CHECK_OK(sbpq_reprioritize(q, push_for_id(q, 30, 'C'), 20));
    CHECK_OK(sbpq_push_displace(q, 20, NULL, &out, &count));
    CHECK_OK(sbpq_push_many(q, (uint64_t[]){20}, (void *[]){NULL}, 1, &admitted));
    CHECK(!was_signalled());
}

static void pop_the_new_entry(void) { CHECK_EQ(pop(q).id, new_id); }

static void on_ready_may_call_the_queue(void) {
    start(2);
    fixture.in_on_ready = pop_the_new_entry;
    CHECK_OK(sbpq_push_with(q, 1, NULL, NULL, &new_id));
    CHECK_EQ(stats_of(q).popped, 1);
}

static size_t removed;

static int32_t count_and_match_odd(void *context, const sbpq_entry *entry) {
    ((uint8_t *)context)[NUMBER(entry->payload)]++;
    CHECK_EQ(fixture.dropped, 0);
    return NUMBER(entry->payload) % 2 ? -256 : 0; /* any non-zero answer counts */
}

static void check_the_sweep_is_complete(const sbpq_entry *victim, sbpq_drop_reason reason) {
    CHECK(reason == SBPQ_DROP_REMOVED && NUMBER(victim->payload) % 2);
    CHECK(removed == 1500 && stats_of(q).len == 1500);
}

static void remove_if_asks_once_and_drops_afterwards(void) {
    uint8_t asked[3000] = {0};
    start(SIZE_MAX);
    for (uint64_t i = 0; i < COUNT(asked); i++) CHECK_OK(push_for(q, i / 7, i, i % 3));
    fixture.in_on_drop = check_the_sweep_is_complete;
    removed = 0;
    CHECK_OK(sbpq_remove_if(q, count_and_match_odd, asked, &removed));
    CHECK_EQ(fixture.destroyed, 1500);
    for (uint64_t i = 0; i < COUNT(asked); i++) CHECK_EQ(asked[i], 1);
    for (uint64_t i = 0; i < COUNT(asked); i += 2) CHECK_EQ(NUMBER(pop(q).payload), i);
}

static int32_t push_and_pop_in_vain(void *queue, const sbpq_entry *entry) {
    sbpq_entry out;
    CHECK_EQ(sbpq_push(queue, 0, NULL), SBPQ_BUSY);
    CHECK_EQ(sbpq_pop(queue, &out), SBPQ_BUSY);
    return entry->priority == 1;
}

/* Without on_ready, which the fixture sets, plain calls take a shortcut. */
static void a_predicate_cannot_take_the_plain_shortcut(void) {
    sbpq_queue *queue = create(8, (sbpq_options){.flags = fixture.mode});
    CHECK_OK(sbpq_push(queue, 1, NULL));
    CHECK_OK(sbpq_push(queue, 2, NULL));
    CHECK_OK(sbpq_remove_if(queue, push_and_pop_in_vain, queue, NULL));
    CHECK(sbpq_len(queue) == 1 && pop(queue).priority == 2);
    sbpq_free(queue);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(ownership_differs_by_error_path);
    RUN_IN_BOTH_MODES(drop_is_on_drop_and_then_the_destructor);
    RUN_IN_BOTH_MODES(null_and_integer_payloads_are_dropped_like_any);
    RUN_IN_BOTH_MODES(victims_leave_and_outputs_are_written_before_any_drop);
    RUN_IN_BOTH_MODES(drop_callback_deadlocks);
    RUN_IN_BOTH_MODES(clear_spares_what_its_callbacks_push);
    RUN_IN_BOTH_MODES(trim_from_a_callback_spares_waiting_victims);
    RUN_IN_BOTH_MODES(free_shows_callbacks_an_empty_closed_queue);
    RUN_IN_BOTH_MODES(on_ready_follows_each_new_best_and_the_close);
    RUN_IN_BOTH_MODES(on_ready_stays_quiet_while_the_best_is_the_same);
    RUN_IN_BOTH_MODES(on_ready_may_call_the_queue);
    RUN_IN_BOTH_MODES(remove_if_asks_once_and_drops_afterwards);
    RUN_IN_BOTH_MODES(a_predicate_cannot_take_the_plain_shortcut);
    return 0;
}
