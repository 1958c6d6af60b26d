/* Who gets in and who is evicted: capacity, weights and limits that change. */
#include "fixture.h"

static void capacity_zero_refuses_all(void) {
    start(0);
    CHECK_EQ(push(q, 0, 'A'), SBPQ_FULL);
    CHECK_EQ(push(q, UINT64_MAX, 'B'), SBPQ_FULL);
    CHECK_EQ(push_for(q, 0, 'C', 7), SBPQ_FULL);
    CHECK_EQ(stats_of(q).rejected_full, 3);
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_set_capacity(q, 1));
    CHECK_OK(push(q, UINT64_MAX, 'D'));
}

static void capacity_one_keeps_the_best(void) {
    start(1);
    CHECK_OK(push(q, 5, 'A'));
    CHECK_EQ(push(q, 6, 'B'), SBPQ_FULL);
    CHECK_OK(push(q, 0, 'C'));
    CHECK_EQ(push(q, 0, 'D'), SBPQ_FULL);
    CHECK_DROPS("A", SBPQ_DROP_EVICTED);
    CHECK_TEXT(drained(), "C");
    CHECK_OK(push(q, 9, 'E'));
}

static void tie_displaces_an_incumbent(void) {
    start(3);
    fill("ABC");
    CHECK_EQ(push(q, 31, 'W'), SBPQ_FULL);
    CHECK_EQ(push(q, 30, 'T'), SBPQ_FULL);
    CHECK_NO_DROPS();
    CHECK_OK(push(q, 29, 'D'));
    CHECK_DROPS("C", SBPQ_DROP_EVICTED);
    CHECK_TEXT(drained(), "ABD");
}

static void newest_of_the_worst_is_evicted(void) {
    start(3);
    for (const char *letter = "ABC"; *letter; letter++) CHECK_OK(push(q, 5, *letter));
    CHECK_OK(push(q, 4, 'D'));
    CHECK_OK(push(q, 4, 'E'));
    CHECK_DROPS("CB", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "DEA");
}

static void repeated_refusal_changes_nothing(void) {
    start(3);
    fill("ABC");
    for (uint64_t i = 0; i < 10000; i++) CHECK_EQ(push(q, 30 + i % 3, 'X'), SBPQ_FULL);
    CHECK_EQ(stats_of(q).rejected_full, 10000);
    CHECK_NO_DROPS();
    CHECK_TEXT(held(), "ABC");
}

static void repeated_eviction_keeps_the_best(void) {
    for (size_t capacity = 1; capacity <= 4096; capacity *= 8) {
        start(capacity);
        for (uint64_t priority = 10000; priority-- > 0;) CHECK_OK(push(q, priority, priority));
        CHECK_EQ(fixture.destroyed, 10000 - capacity);
        CHECK_EQ(stats_of(q).evicted, 10000 - capacity);
        CHECK_EQ(stats_of(q).peak_len, capacity);
        for (uint64_t i = 0; i < capacity; i++) CHECK_EQ(NUMBER(pop(q).payload), i);
    }
}

static void displace_hands_the_victim_back(void) {
    sbpq_entry victim;
    size_t count = 9;
    start(2);
    CHECK_OK(push_with(q, 30, 'A', PUSH_OPTIONS(.tenant = 7, .weight = 4)));
    CHECK_OK(sbpq_push_displace(q, 20, PAYLOAD('B'), &victim, &count));
    CHECK_EQ(count, 0);
    CHECK_OK(sbpq_push_displace(q, 10, PAYLOAD('C'), &victim, &count));
    CHECK_EQ(count, 1);
    CHECK_EQ(NUMBER(victim.payload), 'A');
    CHECK(victim.priority == 30 && victim.tenant == 7 && victim.weight == 4);
    CHECK_EQ(sbpq_push_displace(q, 20, PAYLOAD('D'), &victim, &count), SBPQ_FULL);
    CHECK_EQ(count, 0);
    CHECK_EQ(stats_of(q).evicted, 1);
    CHECK_NO_DROPS();
}

static void start_with_budget(uint64_t max_weight) {
    start(SIZE_MAX);
    CHECK_EQ(stats_of(q).max_weight, UINT64_MAX);
    CHECK_OK(sbpq_set_max_weight(q, max_weight));
}

static void weight_zero_means_one(void) {
    start_with_budget(2);
    CHECK_OK(push_weighing(q, 1, 'A', 0));
    CHECK_OK(push(q, 2, 'B'));
    CHECK_EQ(stats_of(q).weight, 2);
    CHECK_EQ(push(q, 3, 'C'), SBPQ_FULL);
    CHECK_EQ(pop(q).weight, 1);
}

static void heavy_push_evicts_only_until_it_fits(void) {
    start_with_budget(5);
    fill("ABCDE");
    CHECK_OK(push_weighing(q, 15, 'H', 3));
    CHECK_DROPS("EDC", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "AHB");
    CHECK_EQ(stats_of(q).weight, 5);
}

static void refused_push_destroys_entries(void) {
    start_with_budget(5);
    fill("ABCDE");
    CHECK_EQ(push_weighing(q, 25, 'H', 4), SBPQ_FULL); /* would need the room of the better B */
    CHECK_EQ(push_weighing(q, 30, 'H', 3), SBPQ_FULL); /* of its equal C */
    CHECK_EQ(push_weighing(q, 0, 'H', 6), SBPQ_FULL);  /* more than there is */
    CHECK_OK(sbpq_set_quota(q, 0, 5));
    CHECK_EQ(push(q, 0, 'Q'), SBPQ_OVER_QUOTA);
    CHECK_NO_DROPS();
    CHECK_TEXT(held(), "ABCDE");
}

static void weight_sums_do_not_wrap(void) {
    start(SIZE_MAX);
    CHECK_OK(push_weighing(q, 10, 'A', 1ull << 63));
    CHECK_EQ(push_weighing(q, 20, 'B', 1ull << 63), SBPQ_FULL);
    CHECK_OK(push_weighing(q, 20, 'B', (1ull << 63) - 2));
    CHECK_OK(push(q, 30, 'C'));
    CHECK_EQ(stats_of(q).weight, UINT64_MAX);
    CHECK_EQ(push(q, 40, 'D'), SBPQ_FULL); /* the default budget binds a plain push too */
    CHECK_EQ(push_weighing(q, 15, 'E', UINT64_MAX), SBPQ_FULL);
    CHECK_OK(push_weighing(q, 5, 'F', UINT64_MAX));
    CHECK_DROPS("CBA", SBPQ_DROP_EVICTED);
    CHECK_OK(push(q, 0, 'G'));
    CHECK_DROPS("F", SBPQ_DROP_EVICTED);
    CHECK_EQ(stats_of(q).weight, 1);
}

static void lowered_capacity_evicts_worst_first(void) {
    start(5);
    fill("ABCDE");
    CHECK_OK(sbpq_set_capacity(q, 2));
    CHECK_DROPS("EDC", SBPQ_DROP_EVICTED);
    CHECK_EQ(sbpq_capacity(q), 2);
    CHECK_EQ(push(q, 25, 'F'), SBPQ_FULL);
    CHECK_OK(sbpq_set_capacity(q, 3));
    CHECK_OK(push(q, 99, 'G'));
    CHECK_OK(sbpq_set_capacity(q, 0));
    CHECK_DROPS("GBA", SBPQ_DROP_EVICTED);
    CHECK_EQ(push(q, 0, 'H'), SBPQ_FULL);
}

static void lowered_budget_evicts_worst_first(void) {
    start(8);
    fill("ABC");
    CHECK_OK(push_weighing(q, 15, 'H', 10));
    CHECK_OK(sbpq_set_max_weight(q, 13));
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_set_max_weight(q, 10)); /* B and C go although H alone would have done */
    CHECK_DROPS("CBH", SBPQ_DROP_EVICTED);
    CHECK_OK(sbpq_set_max_weight(q, 0));
    CHECK_DROPS("A", SBPQ_DROP_EVICTED);
    CHECK_EQ(push(q, 0, 'D'), SBPQ_FULL);
}

static void refusals_come_in_the_documented_order(void) {
    start(1);
    CHECK_OK(push_with(q, 1, 'A', AT_SEQUENCE(5)));
    ledger_fail_from_now(&fixture.memory);
    CHECK_EQ(push_for(q, 2, 'B', 77), SBPQ_FULL); /* a new tenant would need memory */
    CHECK_OK(sbpq_set_default_quota(q, 1));
    CHECK_EQ(push(q, 2, 'B'), SBPQ_OVER_QUOTA);
    CHECK_EQ(push_with(q, 1, 'B', AT_SEQUENCE(5)), SBPQ_DUPLICATE);
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push_with(q, 1, 'B', AT_SEQUENCE(5)), SBPQ_CLOSED);
    CHECK_EQ(push_with(q, 1, 'B', AT_SEQUENCE(UINT64_MAX)), SBPQ_INVALID_ARGUMENT);
    CHECK(stats_of(q).rejected_full == 1 && stats_of(q).rejected_quota == 1);
}

static void each_way_out_has_its_counter(void) {
    sbpq_entry entry;
    size_t count;
    start(100);
    sbpq_id first = push_for_id(q, 0, 0), second = push_for_id(q, 0, 0);
    for (uint64_t i = 1; i <= 21; i++) CHECK_OK(push(q, i, i));
    CHECK_OK(sbpq_reprioritize(q, first, 1));
    CHECK_OK(sbpq_cancel(q, first, &entry));
    CHECK_OK(sbpq_cancel(q, second, NULL));
    CHECK_OK(sbpq_pop_many(q, &entry, 1, &count));
    CHECK_OK(sbpq_pop_wait(q, &entry, 0));
    CHECK_OK(sbpq_pop_worst(q, &entry));
    CHECK_OK(sbpq_set_capacity(q, 13));
    CHECK_OK(sbpq_remove_if(q, match_odd_payloads, NULL, NULL));
    CHECK_OK(sbpq_clear(q));
    CHECK_OK(sbpq_trim(q));
    sbpq_stats stats = stats_of(q);
    CHECK(stats.admitted == 23 && stats.peak_len == 23 && stats.reprioritized == 1);
    CHECK(stats.cancelled == 2 && stats.popped == 3 && stats.evicted == 5);
    CHECK(stats.removed == 7 && stats.cleared == 6);
    CHECK(stats.len == 0 && stats.weight == 0 && stats.capacity == 13 && stats.closed == 0);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(capacity_zero_refuses_all);
    RUN_IN_BOTH_MODES(capacity_one_keeps_the_best);
    RUN_IN_BOTH_MODES(tie_displaces_an_incumbent);
    RUN_IN_BOTH_MODES(newest_of_the_worst_is_evicted);
    RUN_IN_BOTH_MODES(repeated_refusal_changes_nothing);
    RUN_IN_BOTH_MODES(repeated_eviction_keeps_the_best);
    RUN_IN_BOTH_MODES(displace_hands_the_victim_back);
    RUN_IN_BOTH_MODES(weight_zero_means_one);
    RUN_IN_BOTH_MODES(heavy_push_evicts_only_until_it_fits);
    RUN_IN_BOTH_MODES(refused_push_destroys_entries);
    RUN_IN_BOTH_MODES(weight_sums_do_not_wrap);
    RUN_IN_BOTH_MODES(lowered_capacity_evicts_worst_first);
    RUN_IN_BOTH_MODES(lowered_budget_evicts_worst_first);
    RUN_IN_BOTH_MODES(refusals_come_in_the_documented_order);
    RUN_IN_BOTH_MODES(each_way_out_has_its_counter);
    return 0;
}
