/* Fair evictions and fair pops: the rules in small cases, and what tenants get under overload. */
#include "fixture.h"

enum { BOTH = SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS };

static sbpq_status offer(uint64_t tenant, uint64_t priority, char letter, uint64_t weight) {
    return push_with(q, priority, (uint64_t)letter, PUSH_OPTIONS(.tenant = tenant, .weight = weight));
}

/* Pops all, and checks that a peek shows each beforehand. */
static const char *served(void) {
    static char letters[32];
    size_t count = 0;
    for (sbpq_entry next; sbpq_peek(q, &next) == SBPQ_OK; count++) {
        CHECK_EQ(pop(q).sequence, next.sequence);
        letters[count] = (char)NUMBER(next.payload);
    }
    letters[count] = 0;
    return letters;
}

static void lent_room_is_lost_first(void) {
    start_with(2, SBPQ_FAIR_EVICTS);
    CHECK_OK(offer(1, 1, 'A', 1));
    CHECK_OK(offer(1, 1, 'a', 1));
    CHECK_OK(offer(2, 5, 'B', 1));
    CHECK_DROPS("a", SBPQ_DROP_EVICTED);
    CHECK_EQ(offer(1, 1, 'X', 1), SBPQ_FULL);
    CHECK_EQ(offer(3, 5, 'X', 1), SBPQ_FULL); /* among equal loads, the worst entry goes */
    CHECK_OK(offer(3, 4, 'C', 1));
    CHECK_DROPS("B", SBPQ_DROP_EVICTED);
}

static void load_is_a_number_first_and_then_a_weight(void) {
    start_with(4, SBPQ_FAIR_EVICTS);
    CHECK_OK(sbpq_set_max_weight(q, 14));
    CHECK_OK(offer(1, 1, 'H', 11));
    for (int i = 0; i < 3; i++) CHECK_OK(offer(2, 2, "abc"[i], 1));
    CHECK_OK(offer(3, 9, 'N', 2));
    CHECK_DROPS("cH", SBPQ_DROP_EVICTED);
}

static void push_that_would_lose_in_the_end_evicts_nothing(void) {
    start_with(SIZE_MAX, SBPQ_FAIR_EVICTS);
    CHECK_OK(sbpq_set_max_weight(q, 10));
    for (int i = 0; i < 10; i++) CHECK_OK(offer(1, 1, (char)('a' + i), 1));
    CHECK_EQ(offer(2, 0, 'X', 6), SBPQ_FULL);
    CHECK_NO_DROPS();
    CHECK_OK(offer(2, 9, 'N', 5));
    CHECK_DROPS("jihgf", SBPQ_DROP_EVICTED);
}

static void lowered_limit_evicts_by_share(void) {
    start_with(SIZE_MAX, SBPQ_FAIR_EVICTS);
    for (int i = 0; i < 4; i++) CHECK(!offer(1, 1, "abcd"[i], 1) && !offer(2, 2, "ABCD"[i], 1));
    CHECK_EQ(sbpq_set_share(q, 2, 0), SBPQ_INVALID_ARGUMENT);
    CHECK_OK(sbpq_set_share(q, 2, 2));
    CHECK_OK(sbpq_set_capacity(q, 3));
    CHECK_DROPS("dcDbC", SBPQ_DROP_EVICTED);
}

static void loads_are_rounded(void) {
    const uint64_t weight = 1ull << 62; /* a double cannot tell it from the next */
    start_with(SIZE_MAX, SBPQ_FAIR_EVICTS);
    CHECK(!sbpq_set_share(q, 1, UINT32_MAX) && !sbpq_set_share(q, 2, UINT32_MAX));
    CHECK(!offer(1, 1, 'A', weight + 1) && !offer(2, 9, 'B', weight));
    CHECK_OK(sbpq_set_max_weight(q, 2 * weight));
    CHECK_DROPS("A", SBPQ_DROP_EVICTED);
}

static void tenants_take_turns(void) {
    start_with(8, SBPQ_FAIR_POPS);
    for (int i = 0; i < 4; i++) CHECK_OK(push(q, 0, "ABCD"[i]));
    for (int i = 0; i < 3; i++) CHECK_OK(offer(2, 9 - (uint64_t)i, "cba"[i], 1));
    CHECK_TEXT(held(), "ABCDabc");
    CHECK_TEXT(served(), "AaBbCcD");
}

static void pops_by_priority_take_no_turn(void) {
    sbpq_entry out[2];
    size_t count;
    start_with(8, SBPQ_FAIR_POPS | SBPQ_MANUAL_CLOCK);
    for (int i = 0; i < 5; i++) CHECK_OK(offer(1, 0, "ABCDE"[i], 1));
    for (int i = 0; i < 3; i++) CHECK_OK(offer(2, 9, "abc"[i], 1));
    CHECK(!sbpq_pop_up_to(q, UINT64_MAX, out, 2, &count) && NUMBER(out[1].payload) == 'B');
    CHECK(!sbpq_pop_with(q, POP_OPTIONS(.flags = SBPQ_DUE), out, 1, &count) && out->tenant == 1);
    CHECK(!sbpq_pop_worst(q, out) && NUMBER(out->payload) == 'c');
    CHECK_TEXT(served(), "DaEb");
}

static void absence_earns_credit(void) {
    start_with(8, SBPQ_FAIR_POPS);
    for (int i = 0; i < 100; i++) CHECK(!offer(1, 5, 'X', 1) && pop(q).tenant == 1);
    for (int i = 0; i < 3; i++) CHECK(!offer(1, 5, "ABC"[i], 1) && !offer(2, 0, "abc"[i], 1));
    CHECK_TEXT(served(), "aAbBcC");
}

static void remove_tenant_leaves_the_others(void) {
    const uint32_t flags[] = {0, SBPQ_QUOTA_EVICTS, BOTH};
    size_t count;
    for (size_t f = 0; f < COUNT(flags); f++) {
        start_with(SIZE_MAX, flags[f]);
        for (uint64_t i = 0; i < 900; i++) CHECK_OK(push_for(q, i % 7, 0, i % 3));
        CHECK(!sbpq_remove_tenant(q, 9, &count) && count == 0);
        CHECK(!sbpq_remove_tenant(q, 1, &count) && count == 300);
        CHECK(!sbpq_remove_tenant(q, 0, &count) && count == 300);
        CHECK(stats_of(q).removed == 600 && fixture.reasons[0] == SBPQ_DROP_REMOVED);
        while (sbpq_len(q)) CHECK_EQ(pop(q).tenant, 2);
    }
}

/* Each tick, a flood of the best priority offers ten entries and the server takes one. Every fourth,
 * a quiet tenant offers one of the worst. Gives how many of its thousand were served. */
static uint64_t served_beside_a_flood(void) {
    uint64_t quiet = 0;
    for (int tick = 0; tick < 4000; tick++) {
        if (tick % 4 == 0) offer(2, UINT64_MAX, 'Q', 1);
        for (int i = 0; i < 10; i++) offer(1, 0, 'F', 1);
        quiet += pop(q).tenant == 2;
    }
    return quiet;
}

static void flood_starves_a_quiet_tenant(void) {
    start_with(64, BOTH);
    CHECK_EQ(served_beside_a_flood(), 1000);
    start_with(64, SBPQ_FAIR_POPS);
    CHECK_OK(sbpq_set_default_quota(q, 32));
    CHECK_EQ(served_beside_a_flood(), 1000);
    start(64); /* the flood is real */
    CHECK_EQ(served_beside_a_flood(), 0);
}

static void check_within_a_percent(uint64_t part, uint64_t whole, uint64_t share, uint64_t shares) {
    CHECK_BELOW(100 * part * shares, 101 * whole * share);
    CHECK_BELOW(99 * whole * share, 100 * part * shares);
}

static void shares_divide_the_weight_served(void) {
    uint64_t seed = 1, got[3] = {0}, all = 0;
    start_with(SIZE_MAX, BOTH);
    CHECK_OK(sbpq_set_max_weight(q, 7000));
    for (uint64_t tenant = 0; tenant < 3; tenant++) CHECK_OK(sbpq_set_share(q, tenant, 1u << tenant));
    for (int tick = 0; tick < 10000; tick++) {
        /* The smallest share has the best priority and the heaviest entries. */
        for (uint64_t tenant = 0; tenant < 3; tenant++)
            offer(tenant, tenant, 'X', 1 + random_below(&seed, 40 - 10 * tenant));
        sbpq_entry entry = pop(q);
        got[entry.tenant] += entry.weight, all += entry.weight;
    }
    for (uint64_t tenant = 0; tenant < 3; tenant++) {
        check_within_a_percent(got[tenant], all, 1u << tenant, 7);
        uint64_t held = tenant_stats_of(q, tenant).weight, due = 1000u << tenant;
        CHECK(held > due * 9 / 10 && held < due * 11 / 10); /* and the room as well */
    }
}

/* It offers its next entry only once the last is served, so it is often away. */
static void client_with_one_entry_gets_its_share(void) {
    for (uint32_t floods = 1; floods <= 5; floods += 2)
        for (uint32_t share = 1; share <= floods; share += 2) {
            uint64_t got = 0;
            start_with(64, BOTH);
            CHECK_OK(sbpq_set_share(q, 99, share));
            for (int tick = 0; tick < 3000; tick++) {
                for (uint64_t tenant = 0; tenant < floods; tenant++) offer(tenant, 0, 'F', 1);
                if (tenant_stats_of(q, 99).len == 0) CHECK_OK(offer(99, 9, 'C', 1));
                got += pop(q).tenant == 99;
            }
            check_within_a_percent(got, 3000, share, floods + share);
        }
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(lent_room_is_lost_first);
    RUN_IN_BOTH_MODES(load_is_a_number_first_and_then_a_weight);
    RUN_IN_BOTH_MODES(push_that_would_lose_in_the_end_evicts_nothing);
    RUN_IN_BOTH_MODES(lowered_limit_evicts_by_share);
    RUN_IN_BOTH_MODES(loads_are_rounded);
    RUN_IN_BOTH_MODES(tenants_take_turns);
    RUN_IN_BOTH_MODES(pops_by_priority_take_no_turn);
    RUN_IN_BOTH_MODES(absence_earns_credit);
    RUN_IN_BOTH_MODES(remove_tenant_leaves_the_others);
    RUN_IN_BOTH_MODES(flood_starves_a_quiet_tenant);
    RUN_IN_BOTH_MODES(shares_divide_the_weight_served);
    RUN_IN_BOTH_MODES(client_with_one_entry_gets_its_share);
    return 0;
}
