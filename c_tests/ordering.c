/* The order of entries: by priority, then by sequence, at both ends. */
#include "fixture.h"

static void empty_queue_gives_nothing(void) {
    sbpq_entry entry;
    start(4);
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(sbpq_pop(q, &entry), SBPQ_EMPTY);
        CHECK_EQ(sbpq_pop_worst(q, &entry), SBPQ_EMPTY);
        CHECK_EQ(sbpq_peek(q, &entry), SBPQ_EMPTY);
        CHECK_EQ(sbpq_peek_worst(q, &entry), SBPQ_EMPTY);
        CHECK_EQ(sbpq_len(q), 0);
        CHECK_EQ(sbpq_capacity(q), 4);
        CHECK_OK(sbpq_clear(q));
        fill("AB");
        CHECK_TEXT(drained(), "AB");
    }
}

static void peeks_lend_what_pops_hand_back(void) {
    sbpq_entry lent, taken;
    start(8);
    fill("ABC");
    CHECK_OK(push(q, 30, 'D'));
    CHECK_OK(sbpq_peek(q, &lent));
    CHECK_EQ(NUMBER(lent.payload), 'A');
    CHECK(lent.priority == 10 && lent.id == 0 && lent.tenant == 0 && lent.weight == 1);
    CHECK_OK(sbpq_pop(q, &taken));
    CHECK(memcmp(&lent, &taken, sizeof lent) == 0);
    CHECK_OK(sbpq_peek_worst(q, &lent));
    CHECK_EQ(NUMBER(lent.payload), 'D');
    CHECK_OK(sbpq_pop_worst(q, &taken));
    CHECK(memcmp(&lent, &taken, sizeof lent) == 0);
    CHECK_TEXT(held(), "BC");
    CHECK_EQ(stats_of(q).popped, 2);
    CHECK_NO_DROPS();
}

static void ties_leave_first_in_first_out(void) {
    const uint64_t sizes[] = {2, 63, 64, 65, 129, 5000};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        uint64_t next = 0, oldest = 0;
        start(sizes[s]);
        while (next < sizes[s]) CHECK_OK(push(q, 7, next++));
        for (uint64_t i = 0; i < 3 * sizes[s]; i++) {
            CHECK_EQ(NUMBER(pop(q).payload), oldest++);
            CHECK_OK(push(q, 7, next++));
        }
        for (sbpq_entry entry; sbpq_pop_worst(q, &entry) == SBPQ_OK;)
            CHECK_EQ(NUMBER(entry.payload), --next);
        CHECK_EQ(next, oldest);
    }
}

static void sentinel_priority(void) {
    const uint64_t priorities[] = {0, 1ull << 53, (1ull << 53) + 1, INT64_MAX, 1ull << 63,
                                   UINT64_MAX - 1, UINT64_MAX};
    for (uint64_t ties = 2; ties <= 512; ties *= 4) {
        start(ties * COUNT(priorities));
        for (uint64_t tie = 0; tie < ties; tie++)
            for (size_t p = COUNT(priorities); p-- > 0;) CHECK_OK(push(q, priorities[p], tie));
        for (uint64_t i = 0; i < ties * COUNT(priorities); i++) {
            sbpq_entry entry = pop(q);
            CHECK_EQ(entry.priority, priorities[i / ties]);
            CHECK_EQ(NUMBER(entry.payload), i % ties);
        }
    }
    start(2);
    CHECK_OK(push(q, UINT64_MAX, 'A'));
    CHECK_OK(push(q, UINT64_MAX, 'B'));
    CHECK_EQ(push(q, UINT64_MAX, 'C'), SBPQ_FULL);
    CHECK_TEXT(drained(), "AB");
}

static void sequence_overflows_a_field(void) {
    const uint64_t borders[] = {1ull << 28, 1ull << 32, 1ull << 62};
    for (size_t b = 0; b < COUNT(borders); b++) {
        sbpq_entry entry;
        start(1000);
        CHECK_OK(push_with(q, 5, 0, AT_SEQUENCE(borders[b] - 300)));
        for (uint64_t i = 1; i < 600; i++) CHECK_OK(push(q, 5, i));
        for (uint64_t i = 0; i < 600; i++) {
            entry = pop(q);
            CHECK_EQ(NUMBER(entry.payload), i);
        }
        CHECK(entry.sequence > borders[b]);
    }
}

static void new_sequences_exceed_all_ever_held(void) {
    start(4);
    CHECK_OK(push_with(q, 1, 'A', AT_SEQUENCE(1000000)));
    CHECK_EQ(pop(q).sequence, 1000000);
    CHECK_OK(sbpq_clear(q));
    CHECK_OK(sbpq_trim(q));
    CHECK_OK(push_with(q, 2, 'B', AT_SEQUENCE(3)));
    CHECK_OK(push(q, 1, 'C'));
    CHECK(pop(q).sequence > 1000000);
}

static void retry_loses_or_keeps_its_place(void) {
    for (int in_place = 0; in_place <= 1; in_place++) {
        start(3);
        for (const char *letter = "ACD"; *letter; letter++) CHECK_OK(push(q, 5, *letter));
        sbpq_entry first = pop(q);
        CHECK_OK(push_with(q, 5, 'A', in_place ? AT_SEQUENCE(first.sequence) : NULL));
        CHECK_TEXT(drained(), in_place ? "ACD" : "CDA");
    }
}

static void putting_back_is_a_new_push(void) {
    start(1);
    fill("A");
    sbpq_entry first = pop(q);
    CHECK_OK(push(q, 10, 'B'));
    CHECK_OK(push_with(q, 10, 'A', AT_SEQUENCE(first.sequence))); /* older, so better than B */
    CHECK_DROPS("B", SBPQ_DROP_EVICTED);
    pop(q);
    CHECK_OK(push(q, 9, 'C'));
    CHECK_EQ(push_with(q, 10, 'A', AT_SEQUENCE(first.sequence)), SBPQ_FULL);
    CHECK_EQ(stats_of(q).admitted, 4);
}

static void own_sequences_break_ties(void) {
    enum { KEYS = 3001, STRIDE = 1237 };
    start(SIZE_MAX);
    for (uint64_t i = 0; i < KEYS; i++) CHECK_OK(push_with(q, 5, i, AT_SEQUENCE(i * STRIDE % KEYS)));
    for (uint64_t key = 0; key < KEYS; key++)
        CHECK_EQ(push_with(q, 5, 0, AT_SEQUENCE(key)), SBPQ_DUPLICATE);
    CHECK_OK(push_with(q, 6, 0, AT_SEQUENCE(0))); /* only the pair must be unique */
    for (uint64_t key = 0; key < KEYS; key++) CHECK_EQ(pop(q).sequence, key);
}

static void own_sequences_have_a_ceiling(void) {
    start(8);
    CHECK_EQ(push_with(q, 1, 'A', PUSH_OPTIONS(.sequence = 1)), SBPQ_INVALID_ARGUMENT);
    CHECK_EQ(push_with(q, 1, 'A', AT_SEQUENCE(SBPQ_MAX_SEQUENCE + 1)), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(push_with(q, 2, 'A', AT_SEQUENCE(SBPQ_MAX_SEQUENCE)));
    CHECK_OK(push(q, 1, 'B'));
    uint64_t highest = pop(q).sequence;
    CHECK(highest > SBPQ_MAX_SEQUENCE);
    CHECK_EQ(push_with(q, 1, 'B', AT_SEQUENCE(highest + 1)), SBPQ_INVALID_ARGUMENT);
    CHECK_EQ(push_with(q, 1, 'B', AT_SEQUENCE(UINT64_MAX)), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(push_with(q, 1, 'B', AT_SEQUENCE(highest)));
    CHECK_TEXT(held(), "BA");
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(empty_queue_gives_nothing);
    RUN_IN_BOTH_MODES(peeks_lend_what_pops_hand_back);
    RUN_IN_BOTH_MODES(ties_leave_first_in_first_out);
    RUN_IN_BOTH_MODES(sentinel_priority);
    RUN_IN_BOTH_MODES(sequence_overflows_a_field);
    RUN_IN_BOTH_MODES(new_sequences_exceed_all_ever_held);
    RUN_IN_BOTH_MODES(retry_loses_or_keeps_its_place);
    RUN_IN_BOTH_MODES(putting_back_is_a_new_push);
    RUN_IN_BOTH_MODES(own_sequences_break_ties);
    RUN_IN_BOTH_MODES(own_sequences_have_a_ceiling);
    return 0;
}
