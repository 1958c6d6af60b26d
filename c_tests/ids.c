/* Entries named by an id: get, cancel and reprioritize. */
#include "fixture.h"

static void check_not_found(sbpq_id id) {
    sbpq_entry entry;
    CHECK_EQ(sbpq_get(q, id, &entry), SBPQ_NOT_FOUND);
    CHECK_EQ(sbpq_cancel(q, id, NULL), SBPQ_NOT_FOUND);
    CHECK_EQ(sbpq_reprioritize(q, id, 0), SBPQ_NOT_FOUND);
}

static void cancel_hands_back_or_drops(void) {
    sbpq_entry lent, taken;
    start(4);
    sbpq_id a = push_for_id(q, 1, 'A'), b = push_for_id(q, 2, 'B');
    CHECK_OK(sbpq_get(q, b, &lent));
    CHECK(lent.id == b && lent.priority == 2 && NUMBER(lent.payload) == 'B');
    CHECK_OK(sbpq_cancel(q, b, &taken));
    CHECK(memcmp(&lent, &taken, sizeof lent) == 0);
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_cancel(q, a, NULL));
    CHECK_DROPS("A", SBPQ_DROP_CANCELLED);
}

static void only_a_push_that_asks_gets_an_id(void) {
    start(4);
    CHECK_OK(push_with(q, 1, 'A', PUSH_OPTIONS(.tenant = 3, .weight = 2)));
    check_not_found(0);
    CHECK_EQ(pop(q).id, 0);
}

static void removal_breaks_order(void) {
    for (uint64_t n = 1; n <= 8; n++)
        for (uint64_t shuffle = 0; shuffle < 20; shuffle++)
            for (uint64_t cancelled = 0; cancelled < n; cancelled++) {
                sbpq_id ids[8];
                uint64_t priorities[8], seed = shuffle;
                start(n);
                for (uint64_t i = 0; i < n; i++)
                    ids[i] = push_for_id(q, priorities[i] = random_below(&seed, n), i);
                CHECK_OK(sbpq_cancel(q, ids[cancelled], NULL));
                for (uint64_t priority = 0; priority < n; priority++)
                    for (uint64_t i = 0; i < n; i++)
                        if (i != cancelled && priorities[i] == priority)
                            CHECK_EQ(pop(q).id, ids[i]);
                CHECK_EQ(sbpq_len(q), 0);
            }
}

static void ties_follow_a_reused_slot(void) {
    start(4);
    sbpq_id a = push_for_id(q, 5, 'A');
    push_for_id(q, 5, 'B');
    CHECK_OK(sbpq_cancel(q, a, NULL));
    push_for_id(q, 5, 'C');
    CHECK_TEXT(drained(), "BC");
}

static void stale_id_hits_a_new_entry(void) {
    start(1);
    for (int way_out = 0; way_out < 5; way_out++) {
        sbpq_id old = push_for_id(q, 5, 'A');
        if (way_out == 0) CHECK_OK(sbpq_cancel(q, old, NULL));
        if (way_out == 1) pop(q);
        if (way_out == 2) CHECK_OK(sbpq_clear(q));
        if (way_out == 3) CHECK_OK(sbpq_remove_if(q, match_all, NULL, NULL));
        CHECK_OK(sbpq_trim(q));
        for (int reuse = 0; reuse < 1000; reuse++) {
            push_for_id(q, 4, 'B'); /* the fifth way out is eviction by this push */
            check_not_found(old);
            CHECK_TEXT(drained(), "B");
        }
    }
}

static void id_of_another_queue_hits_an_entry(void) {
    start(100);
    for (int i = 0; i < 100; i++) push_for_id(q, 5, 'A');
    for (int other_queues = 0; other_queues < 3; other_queues++) {
        sbpq_queue *other = sbpq_new(100, NULL);
        for (int i = 0; i < 100; i++) check_not_found(push_for_id(other, 5, 'B'));
        sbpq_free(other);
    }
}

static void queues_made_in_a_row_share_an_id(void) {
    sbpq_id first_ids[64];
    for (size_t i = 0; i < COUNT(first_ids); i++) {
        start(1);
        first_ids[i] = push_for_id(q, 5, 'A');
        for (size_t earlier = 0; earlier < i; earlier++) check_not_found(first_ids[earlier]);
    }
}

static void id_of_a_freed_queue_hits_its_successor(void) {
    start(1);
    sbpq_id old = push_for_id(q, 5, 'A');
    start(1); /* very likely at the same address */
    push_for_id(q, 5, 'B');
    check_not_found(old);
}

static void made_up_ids_are_not_found(void) {
    start(8);
    check_not_found(1);
    sbpq_id real = push_for_id(q, 1, 'A');
    CHECK_OK(push_for(q, 2, 'B', 9));
    for (int bit = 0; bit < 64; bit++) check_not_found(real ^ (1ull << bit));
    for (sbpq_id small = 0; small < 64; small++) check_not_found(small);
    check_not_found(UINT64_MAX);
    CHECK_TEXT(held(), "AB");
}

static void reprioritize_goes_behind_its_new_equals(void) {
    sbpq_entry before, after;
    sbpq_id id;
    start(4);
    CHECK_OK(sbpq_push_with(q, 5, PAYLOAD('X'), PUSH_OPTIONS(.tenant = 7, .weight = 3), &id));
    fill("ABC");
    CHECK_OK(sbpq_get(q, id, &before));
    CHECK_OK(sbpq_reprioritize(q, id, 20));
    CHECK_TEXT(held(), "ABXC");
    CHECK_OK(sbpq_get(q, id, &after));
    CHECK(after.priority == 20 && after.sequence > before.sequence);
    CHECK(after.id == id && after.tenant == 7 && after.weight == 3);
    CHECK_OK(sbpq_reprioritize(q, id, UINT64_MAX)); /* the queue is full, yet nobody leaves */
    CHECK_TEXT(held(), "ABCX");
    CHECK_EQ(stats_of(q).reprioritized, 2);
    CHECK_NO_DROPS();
    CHECK_OK(push(q, 99, 'D'));
    CHECK_DROPS("X", SBPQ_DROP_EVICTED);
}

static void unchanged_priority_changes_nothing(void) {
    start(4);
    sbpq_id id = push_for_id(q, 5, 'A');
    CHECK_OK(push(q, 5, 'B'));
    CHECK_OK(sbpq_reprioritize(q, id, 5));
    CHECK_TEXT(held(), "AB");
    CHECK_EQ(stats_of(q).reprioritized, 0);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(cancel_hands_back_or_drops);
    RUN_IN_BOTH_MODES(only_a_push_that_asks_gets_an_id);
    RUN_IN_BOTH_MODES(removal_breaks_order);
    RUN_IN_BOTH_MODES(ties_follow_a_reused_slot);
    RUN_IN_BOTH_MODES(stale_id_hits_a_new_entry);
    RUN_IN_BOTH_MODES(id_of_another_queue_hits_an_entry);
    RUN_IN_BOTH_MODES(queues_made_in_a_row_share_an_id);
    RUN_IN_BOTH_MODES(id_of_a_freed_queue_hits_its_successor);
    RUN_IN_BOTH_MODES(made_up_ids_are_not_found);
    RUN_IN_BOTH_MODES(reprioritize_goes_behind_its_new_equals);
    RUN_IN_BOTH_MODES(unchanged_priority_changes_nothing);
    return 0;
}
