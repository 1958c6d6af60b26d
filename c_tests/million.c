/* A million of everything: memory stays flat, and work that is linear per call would not finish. */
#include "fixture.h"

enum { MILLION = 1000000, WARM_UP = 10000 };

/* Memory after a million steps is no more than twice what the first few needed. */
static void check_flat(void (*take_step)(uint64_t step)) {
    uint64_t early = 0;
    for (uint64_t step = 0; step < MILLION; step++) {
        take_step(step);
        if (step < WARM_UP && fixture.memory.bytes > early) early = fixture.memory.bytes;
    }
    CHECK_BELOW(fixture.memory.bytes, 2 * early);
}

static void push_and_cancel(uint64_t step) {
    CHECK_OK(sbpq_cancel(q, push_for_id(q, step % 1000, step), NULL));
    CHECK_EQ(fixture.destroyed, step + 1);
}

static void cancelled_entries_keep_memory(void) {
    start(SIZE_MAX);
    for (uint64_t i = 0; i < 1000; i++) CHECK_OK(push(q, i, i));
    check_flat(push_and_cancel);
}

static void push_a_better_one(uint64_t step) { CHECK_OK(push(q, MILLION - step, step)); }

static void evicted_entries_keep_memory(void) {
    start(100);
    check_flat(push_a_better_one);
}

static void push_and_pop(uint64_t step) {
    CHECK_OK(push(q, step, step));
    if (step >= 500) CHECK_EQ(pop(q).priority, step - 500);
}

static void popped_entries_keep_memory(void) {
    start(SIZE_MAX);
    check_flat(push_and_pop);
}

static void one_off_tenants_leak(void) {
    enum { MOST_KEPT = 4096 };
    uint64_t early = 0;
    start_with(100, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_default_quota(q, 2));
    for (uint64_t step = 0; step < MILLION; step++) {
        int refused = step >= 100 && step % 2;
        CHECK_EQ(push_for(q, refused ? UINT64_MAX : MILLION - step, 0, step + 1),
                 refused ? SBPQ_FULL : SBPQ_OK);
        if (step < 5 * MOST_KEPT && fixture.memory.bytes > early) early = fixture.memory.bytes;
        if (step % 100000 == 99999) CHECK_BELOW(fixture.memory.bytes, early * 5 / 4);
    }
    CHECK_BELOW(known_tenants(q), 1 + 100 + MOST_KEPT + 1);
    CHECK_OK(sbpq_trim(q));
    CHECK_EQ(known_tenants(q), 1 + 100);

    ledger_fail_from_now(&fixture.memory);
    CHECK_OK(sbpq_set_capacity(q, SIZE_MAX));
    uint64_t tenant = 2 * MILLION;
    while (push_for(q, 0, 0, tenant) == SBPQ_OK) tenant++;
    CHECK_EQ(known_tenants(q), sbpq_len(q) + 1); /* a push without memory makes nobody known */
}

/* Keeps one entry in a hundred, so every node is thinned and none is emptied. */
static void thinned_nodes_keep_memory(void) {
    static sbpq_id ids[WARM_UP];
    start(SIZE_MAX);
    uint64_t first_round = 0;
    for (uint64_t base = 0; base < MILLION; base += WARM_UP) {
        for (uint64_t i = 0; i < WARM_UP; i++) ids[i] = push_for_id(q, base + i, 0);
        for (uint64_t i = 0; i < WARM_UP; i++)
            if (i % 100) CHECK_OK(sbpq_cancel(q, ids[i], NULL));
        if (base == 0) first_round = fixture.memory.bytes;
    }
    CHECK_BELOW(fixture.memory.bytes, 6 * first_round); /* it holds twice the entries at most */
}

static void cancel_scans_equal_priorities(void) {
    enum { STRIDE = 618033 }; /* coprime to a million, so it visits each entry once */
    sbpq_id *ids = zeroed(MILLION, sizeof *ids);
    start(SIZE_MAX);
    for (uint64_t i = 0; i < MILLION; i++) ids[i] = push_for_id(q, 7, i);
    for (uint64_t step = 0; step < MILLION; step++) {
        uint64_t i = step * STRIDE % MILLION;
        if (i % 4 == 1) CHECK_OK(sbpq_reprioritize(q, ids[i], 8));
        if (i % 4 >= 2) CHECK_OK(sbpq_cancel(q, ids[i], NULL));
    }
    for (uint64_t i = 0; i < MILLION; i += 4) CHECK_EQ(pop(q).id, ids[i]);
    for (uint64_t step = 0; step < MILLION; step++)
        if (step * STRIDE % 4 == 1) CHECK_EQ(pop(q).id, ids[step * STRIDE % MILLION]);
    CHECK_EQ(sbpq_len(q), 0);
    free(ids);
}

/* The tenant's entries lie behind many worse ones, where a scan from the worst end is slowest. */
static void own_worst_is_found_by_a_scan(void) {
    for (uint64_t tenant = 0; tenant <= 1; tenant++) {
        start_with(SIZE_MAX, SBPQ_QUOTA_EVICTS);
        CHECK_OK(sbpq_set_quota(q, tenant, MILLION / 10));
        for (uint64_t i = 0; i < MILLION / 4; i++) CHECK_OK(push_for(q, UINT64_MAX, 0, 2));
        for (uint64_t i = 0; i < MILLION / 2; i++) CHECK_OK(push_for(q, MILLION - i, 0, tenant));
        CHECK_EQ(tenant_stats_of(q, tenant).evicted, MILLION / 2 - MILLION / 10);
    }
}

/* These collide in a table that uses a number's low bits, or its product with the golden ratio. */
static void chosen_tenant_numbers_collide(void) {
    const uint64_t factors[] = {1ull << 44, 0xF1DE83E19937733D};
    for (size_t f = 0; f < COUNT(factors); f++) {
        start(SIZE_MAX);
        for (uint64_t i = 1; i <= MILLION / 2; i++) CHECK_OK(push_for(q, i, 0, i * factors[f]));
        CHECK_EQ(known_tenants(q), MILLION / 2 + 1);
    }
}

static void plain_entry_takes_over_forty_bytes(void) {
    uint64_t seed = 1;
    start(SIZE_MAX);
    for (uint64_t i = 0; i < MILLION; i++) CHECK_OK(push(q, random_below(&seed, 1ull << 32), i));
    CHECK_BELOW(fixture.memory.bytes, 40 * MILLION + 1);
}

static void entry_with_an_id_takes_over_eighty_bytes(void) {
    uint64_t seed = 1;
    start(SIZE_MAX);
    for (uint64_t i = 0; i < MILLION; i++) push_for_id(q, random_below(&seed, 1ull << 32), i);
    CHECK_BELOW(fixture.memory.bytes, 80 * MILLION + 1);
}

#if HEADER_HAS_0_2
static void check_earliest_first(const sbpq_entry *entry, sbpq_drop_reason reason) {
    static uint64_t previous;
    CHECK_EQ(reason, SBPQ_DROP_EXPIRED);
    CHECK(fixture.dropped == 1 || previous <= NUMBER(entry->payload));
    CHECK_EQ(sbpq_len(q), 1);
    previous = NUMBER(entry->payload);
}

static void mass_expiry_needs_memory(void) {
    uint64_t seed = 1;
    start_with(SIZE_MAX, SBPQ_MANUAL_CLOCK);
    CHECK_OK(push(q, 500, 'A'));
    for (uint64_t i = 0; i < MILLION; i++) {
        uint64_t expires = 1 + random_below(&seed, MILLION / 4);
        CHECK_OK(push_with(q, random_below(&seed, 1000), expires, PUSH_OPTIONS(.expires = expires)));
    }
    CHECK_OK(sbpq_trim(q));
    ledger_fail_from_now(&fixture.memory);
    fixture.in_on_drop = check_earliest_first;
    CHECK_OK(sbpq_set_time(q, MILLION));
    CHECK(fixture.destroyed == MILLION && stats_of(q).expired == MILLION);
    CHECK_TEXT(held(), "A");
}

static void push_a_new_key_that_expires(uint64_t step) {
    CHECK_OK(sbpq_set_time(q, step));
    CHECK_OK(push_with(q, step % 977, 0,
                       PUSH_OPTIONS(.flags = SBPQ_KEYED, .key = step, .expires = step + 1000)));
}

static void old_keys_keep_memory(void) {
    start_with(SIZE_MAX, SBPQ_MANUAL_CLOCK);
    check_flat(push_a_new_key_that_expires);
}

static void chosen_keys_collide(void) {
    start(SIZE_MAX);
    for (uint64_t i = 0; i < MILLION / 2; i++)
        CHECK_OK(push_with(q, i, 0, PUSH_OPTIONS(.flags = SBPQ_KEYED, .key = i << 44)));
}

static void fair_choices_scan_the_tenants(void) {
    enum { TENANTS = MILLION / 10 };
    start_with(TENANTS, SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS);
    for (uint64_t i = 0; i < 3 * TENANTS; i++) CHECK_OK(push_for(q, MILLION - i, 0, i));
    for (uint64_t i = 0; i < TENANTS / 2; i++) CHECK_EQ(pop(q).tenant, 3 * TENANTS - 1 - i);
    for (uint64_t i = 0; i < TENANTS / 2; i++) CHECK_OK(sbpq_remove_tenant(q, 2 * TENANTS + i, NULL));
    CHECK_EQ(sbpq_len(q), 0);
}
#endif

int main(int argc, char **argv) {
    RUN(cancelled_entries_keep_memory);
    RUN(evicted_entries_keep_memory);
    RUN(popped_entries_keep_memory);
    RUN(one_off_tenants_leak);
    RUN(thinned_nodes_keep_memory);
    RUN(cancel_scans_equal_priorities);
    RUN(own_worst_is_found_by_a_scan);
    RUN(chosen_tenant_numbers_collide);
    RUN(plain_entry_takes_over_forty_bytes);
    RUN(entry_with_an_id_takes_over_eighty_bytes);
#if HEADER_HAS_0_2
    RUN(mass_expiry_needs_memory);
    RUN(old_keys_keep_memory);
    RUN(chosen_keys_collide);
    RUN(fair_choices_scan_the_tenants);
#endif
    finish();
    return 0;
}
