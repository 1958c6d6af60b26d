/* Keys, and pushes that replace an entry in one step. */
#include "fixture.h"

#define KEYED(number, more_flags) PUSH_OPTIONS(.flags = SBPQ_KEYED | (more_flags), .key = (number))

static sbpq_entry find(uint64_t key) {
    sbpq_entry entry;
    CHECK_OK(sbpq_find(q, key, &entry));
    return entry;
}

static int has(uint64_t key) { return sbpq_find(q, key, &(sbpq_entry){0}) == SBPQ_OK; }

static void any_key_names_one_entry_until_it_leaves(void) {
    const uint64_t keys[] = {0, 1, 1ull << 32, 1ull << 63, UINT64_MAX};
    start(8);
    fill("Z");
    for (size_t i = 0; i < COUNT(keys); i++) {
        CHECK(!has(keys[i]));
        CHECK_OK(push_with(q, i, 'A' + i, KEYED(keys[i], 0)));
        CHECK_EQ(push_with(q, 0, 'X', KEYED(keys[i], 0)), SBPQ_DUPLICATE);
    }
    CHECK_OK(sbpq_reprioritize(q, find(1).id, 99)); /* it has an id without asking */
    CHECK(find(1).priority == 99 && NUMBER(find(1).payload) == 'B');
    pop(q);
    CHECK_OK(sbpq_cancel(q, find(UINT64_MAX).id, NULL));
    CHECK_OK(sbpq_set_capacity(q, 3));
    CHECK(!has(0) && !has(UINT64_MAX) && !has(1) && has(1ull << 32));
    CHECK_OK(sbpq_clear(q));
    CHECK_OK(push_with(q, 0, 'A', KEYED(1ull << 32, 0)));
}

static void replacement_takes_nothing_over(void) {
    start_with(1, SBPQ_MANUAL_CLOCK);
    CHECK_OK(push_with(q, 1, 'A', PUSH_OPTIONS(.flags = SBPQ_KEYED | SBPQ_REPLACE, .key = 4,
                                               .tenant = 7, .weight = 3, .expires = 10)));
    sbpq_entry first = find(4);
    CHECK_OK(push_with(q, 5, 'B', KEYED(4, SBPQ_REPLACE)));
    sbpq_entry second = find(4);
    CHECK(second.priority == 5 && second.tenant == 0 && second.weight == 1);
    CHECK(second.id != first.id && second.sequence > first.sequence);
    CHECK_EQ(push_with(q, 0, 'X', PUSH_OPTIONS(.replaces = first.id)), SBPQ_NOT_FOUND);
    CHECK_OK(push_with(q, 9, 'C', PUSH_OPTIONS(.replaces = second.id)));
    CHECK_OK(sbpq_set_time(q, 10));
    CHECK_DROPS("AB", SBPQ_DROP_REPLACED);
    CHECK(!has(4) && pop(q).id == 0);
    CHECK(stats_of(q).replaced == 2 && stats_of(q).evicted == 0 && stats_of(q).peak_len == 1);
}

static void refused_replacement_loses_both(void) {
    start(8);
    CHECK_OK(sbpq_set_max_weight(q, 5));
    CHECK_OK(sbpq_set_quota(q, 7, 0));
    fill("A");
    CHECK_OK(push_with(q, 20, 'K', KEYED(4, 0)));
    sbpq_entry old = find(4);
    CHECK_EQ(push_with(q, 20, 'X', PUSH_OPTIONS(.replaces = old.id, .weight = 5)), SBPQ_FULL);
    CHECK_EQ(push_with(q, 20, 'X', PUSH_OPTIONS(.replaces = old.id, .tenant = 7)), SBPQ_OVER_QUOTA);
    ledger_fail_from_now(&fixture.memory);
    CHECK_EQ(push_with(q, 20, 'X', PUSH_OPTIONS(.replaces = old.id, .expires = UINT64_MAX)),
             SBPQ_NO_MEMORY);
    CHECK_NO_DROPS();
    CHECK(find(4).id == old.id && find(4).sequence == old.sequence);
}

static void predecessor_makes_room_and_goes_first(void) {
    start(8);
    CHECK_OK(sbpq_set_max_weight(q, 5));
    CHECK_OK(sbpq_set_quota(q, 7, 1));
    fill("ABC");
    CHECK_OK(push_with(q, 1, 'K', PUSH_OPTIONS(.flags = SBPQ_KEYED, .tenant = 7, .weight = 2)));
    const sbpq_push_options *same = PUSH_OPTIONS(.replaces = find(0).id, .tenant = 7, .weight = 2);
    sbpq_id id;
    CHECK_OK(sbpq_push_wait(q, 99, PAYLOAD('L'), same, &id, 0));
    CHECK_OK(push_with(q, 15, 'M', PUSH_OPTIONS(.replaces = id, .tenant = 7, .weight = 4)));
    CHECK_MIXED_DROPS("KLCB", "RREE");
    CHECK_TEXT(held(), "AM");
}

static void if_better_needs_a_lower_priority(void) {
    start(8);
    CHECK_OK(push_with(q, 5, 'A', KEYED(4, SBPQ_IF_BETTER)));
    CHECK_EQ(push_with(q, 5, 'X', KEYED(4, SBPQ_IF_BETTER)), SBPQ_DUPLICATE);
    CHECK_EQ(push_with(q, 6, 'X', KEYED(4, SBPQ_IF_BETTER | SBPQ_REPLACE)), SBPQ_DUPLICATE);
    CHECK_OK(push_with(q, 4, 'B', KEYED(4, SBPQ_IF_BETTER)));
    CHECK_OK(sbpq_reprioritize_with(q, find(4).id, 9, SBPQ_IF_BETTER));
    CHECK(find(4).priority == 4 && stats_of(q).reprioritized == 0);
    CHECK_OK(sbpq_reprioritize_with(q, find(4).id, 3, SBPQ_IF_BETTER));
    CHECK(find(4).priority == 3 && stats_of(q).reprioritized == 1);
}

static void moved_entry_loses_its_place(void) {
    for (int by_push = 0; by_push <= 1; by_push++) {
        sbpq_id id;
        start(8);
        CHECK_OK(sbpq_push_with(q, 5, PAYLOAD('A'), AT_SEQUENCE(100), &id));
        CHECK_OK(push_with(q, 1, 'B', AT_SEQUENCE(200)));
        CHECK_OK(push_with(q, 2, 'C', AT_SEQUENCE(100)));
        const sbpq_push_options *keep = PUSH_OPTIONS(.flags = SBPQ_KEEP_SEQUENCE, .replaces = id);
        for (uint64_t priority = 2; priority >= 1; priority--)
            CHECK_EQ(by_push ? push_with(q, priority, 'A', keep)
                             : sbpq_reprioritize_with(q, id, priority, SBPQ_KEEP_SEQUENCE),
                     priority == 2 ? SBPQ_DUPLICATE : SBPQ_OK);
        CHECK_TEXT(held(), "ABC");
        CHECK_EQ(pop(q).sequence, 100);
    }
}

static void payload_can_change_in_its_very_place(void) {
    start(3);
    CHECK_OK(push(q, 5, 'A'));
    CHECK_OK(push_with(q, 5, 'B', KEYED(4, SBPQ_REPLACE | SBPQ_KEEP_SEQUENCE)));
    CHECK_OK(push(q, 5, 'C'));
    CHECK_OK(push_with(q, 5, 'b', KEYED(4, SBPQ_REPLACE | SBPQ_KEEP_SEQUENCE)));
    CHECK_TEXT(held(), "AbC");
}

static void options_that_contradict_are_invalid(void) {
    start(8);
    sbpq_id id = push_for_id(q, 1, 'A');
    const sbpq_push_options *invalid[] = {
        PUSH_OPTIONS(.key = 1),
        PUSH_OPTIONS(.flags = SBPQ_KEYED, .replaces = id),
        PUSH_OPTIONS(.flags = SBPQ_REPLACE),
        PUSH_OPTIONS(.flags = SBPQ_IF_BETTER),
        PUSH_OPTIONS(.flags = SBPQ_KEEP_SEQUENCE),
        PUSH_OPTIONS(.flags = SBPQ_KEEP_SEQUENCE | SBPQ_AT_SEQUENCE, .replaces = id),
    };
    for (size_t i = 0; i < COUNT(invalid); i++)
        CHECK_EQ(push_with(q, 0, 'X', invalid[i]), SBPQ_INVALID_ARGUMENT);
    for (uint32_t flag = 1; flag; flag <<= 1)
        CHECK_EQ(sbpq_reprioritize_with(q, id, 1, flag),
                 flag & (SBPQ_IF_BETTER | SBPQ_KEEP_SEQUENCE) ? SBPQ_OK : SBPQ_INVALID_ARGUMENT);
}

static void probe_names_the_obstacle_and_the_predecessor(void) {
    sbpq_obstacle obstacle;
    sbpq_id id;
    start(1);
    CHECK_OK(push_with(q, 5, 'A', KEYED(4, 0)));
    CHECK_OK(sbpq_probe(q, 9, KEYED(4, SBPQ_REPLACE), &obstacle, &id));
    CHECK(obstacle == SBPQ_OBSTACLE_NONE && id == find(4).id);
    CHECK_EQ(sbpq_probe(q, 0, KEYED(5, SBPQ_REPLACE), &obstacle, &id), SBPQ_TIMEOUT);
    CHECK(obstacle == SBPQ_OBSTACLE_ROOM && id == 0 && stats_of(q).rejected_full == 0);
    CHECK_OK(sbpq_count_timeout(q, 0, NULL));
    CHECK_OK(sbpq_set_default_quota(q, 1));
    CHECK(sbpq_probe(q, 0, NULL, &obstacle, NULL) == SBPQ_TIMEOUT && obstacle == SBPQ_OBSTACLE_QUOTA);
    CHECK_OK(sbpq_count_timeout(q, 0, NULL));
    CHECK(stats_of(q).rejected_full == 1 && stats_of(q).rejected_quota == 1);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(any_key_names_one_entry_until_it_leaves);
    RUN_IN_BOTH_MODES(replacement_takes_nothing_over);
    RUN_IN_BOTH_MODES(refused_replacement_loses_both);
    RUN_IN_BOTH_MODES(predecessor_makes_room_and_goes_first);
    RUN_IN_BOTH_MODES(if_better_needs_a_lower_priority);
    RUN_IN_BOTH_MODES(moved_entry_loses_its_place);
    RUN_IN_BOTH_MODES(payload_can_change_in_its_very_place);
    RUN_IN_BOTH_MODES(options_that_contradict_are_invalid);
    RUN_IN_BOTH_MODES(probe_names_the_obstacle_and_the_predecessor);
    return 0;
}
