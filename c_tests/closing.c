/* Closing, and the outcomes of the waiting calls that need no second thread. */
#include "fixture.h"

static sbpq_status push_now(uint64_t priority, const sbpq_push_options *options) {
    return sbpq_push_wait(q, priority, PAYLOAD('W'), options, NULL, 0);
}

static void closed_queue_drains_and_then_says_so(void) {
    sbpq_entry entry;
    size_t count = 9;
    start(4);
    fill("ABCD");
    CHECK_OK(sbpq_close(q));
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push(q, 0, 'X'), SBPQ_CLOSED);
    CHECK_EQ(push(q, 99, 'X'), SBPQ_CLOSED);
    CHECK_EQ(push_now(0, NULL), SBPQ_CLOSED);
    CHECK_EQ(sbpq_push_displace(q, 0, NULL, &entry, &count), SBPQ_CLOSED);
    CHECK(count == 0 && stats_of(q).closed == 1 && stats_of(q).rejected_full == 0);
    CHECK_OK(sbpq_peek(q, &entry));
    CHECK_OK(sbpq_pop_wait(q, &entry, 0));
    CHECK_OK(sbpq_pop_worst(q, &entry));
    CHECK_TEXT(drained(), "BC");
    CHECK_EQ(sbpq_pop(q, &entry), SBPQ_CLOSED);
    CHECK_EQ(sbpq_pop_worst(q, &entry), SBPQ_CLOSED);
    CHECK_EQ(sbpq_peek(q, &entry), SBPQ_CLOSED);
    CHECK_EQ(sbpq_peek_worst(q, &entry), SBPQ_CLOSED);
    CHECK_EQ(sbpq_pop_many(q, &entry, 1, &count), SBPQ_CLOSED);
    CHECK_EQ(sbpq_pop_wait(q, &entry, 0), SBPQ_CLOSED);
    CHECK_OK(sbpq_list(q, NULL, &entry, 1, &count));
}

static void all_else_works_on_a_closed_queue(void) {
    start(8);
    fill("ABDF");
    sbpq_id id = push_for_id(q, 99, 'Z');
    CHECK_OK(sbpq_close(q));
    CHECK_OK(sbpq_reprioritize(q, id, 0));
    CHECK_OK(sbpq_set_capacity(q, 4));
    CHECK_OK(sbpq_remove_if(q, match_odd_payloads, NULL, NULL));
    CHECK_TEXT(held(), "ZBD");
    CHECK_OK(sbpq_cancel(q, id, NULL));
    CHECK_OK(sbpq_set_quota(q, 1, 1));
    CHECK_OK(sbpq_reserve(q, 100));
    CHECK_OK(sbpq_clear(q));
    CHECK_OK(sbpq_trim(q));
    CHECK_EQ(push(q, 0, 'X'), SBPQ_CLOSED); /* and none of it reopens the queue */
}

static void only_a_thread_safe_queue_takes_a_timeout(void) {
    sbpq_entry entry;
    sbpq_status expected = fixture.mode ? SBPQ_OK : SBPQ_INVALID_ARGUMENT;
    start(4);
    fill("A");
    CHECK_EQ(sbpq_push_wait(q, 1, NULL, NULL, NULL, 1), expected);
    CHECK_EQ(sbpq_pop_wait(q, &entry, SBPQ_FOREVER), expected);
    CHECK_TEXT(held(), "A");
}

static void push_wait_never_evicts_and_counts_its_timeout(void) {
    sbpq_id id = 0;
    start_with(2, SBPQ_QUOTA_EVICTS);
    fill("A");
    CHECK_OK(sbpq_push_wait(q, 20, PAYLOAD('B'), PUSH_OPTIONS(.tenant = 7), &id, 0));
    CHECK(id != 0);
    CHECK_EQ(push_now(0, NULL), SBPQ_TIMEOUT);
    CHECK(stats_of(q).rejected_full == 1 && stats_of(q).rejected_quota == 0);
    CHECK_OK(sbpq_set_quota(q, 7, 1));
    CHECK_EQ(push_now(0, PUSH_OPTIONS(.tenant = 7)), SBPQ_TIMEOUT); /* both stand in its way */
    CHECK(stats_of(q).rejected_full == 1 && stats_of(q).rejected_quota == 1);
    CHECK_EQ(tenant_stats_of(q, 7).rejected_quota, 1);
    CHECK_NO_DROPS();
}

static void push_wait_does_not_wait_for_the_impossible(void) {
    uint64_t timeout = fixture.mode ? SBPQ_FOREVER : 0;
    start(1);
    CHECK_OK(push_with(q, 1, 'A', AT_SEQUENCE(5)));
    CHECK_OK(sbpq_set_max_weight(q, 10));
    CHECK_OK(sbpq_set_quota(q, 7, 0));
    CHECK_EQ(sbpq_push_wait(q, 1, NULL, AT_SEQUENCE(5), NULL, timeout), SBPQ_DUPLICATE);
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.weight = 11), NULL, timeout), SBPQ_FULL);
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.tenant = 7), NULL, timeout), SBPQ_OVER_QUOTA);
    CHECK_OK(sbpq_set_capacity(q, 0));
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, NULL, NULL, timeout), SBPQ_FULL);
    CHECK(stats_of(q).rejected_full == 2 && stats_of(q).rejected_quota == 1);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(closed_queue_drains_and_then_says_so);
    RUN_IN_BOTH_MODES(all_else_works_on_a_closed_queue);
    RUN_IN_BOTH_MODES(only_a_thread_safe_queue_takes_a_timeout);
    RUN_IN_BOTH_MODES(push_wait_never_evicts_and_counts_its_timeout);
    RUN_IN_BOTH_MODES(push_wait_does_not_wait_for_the_impossible);
    return 0;
}
