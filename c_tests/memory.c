/* Memory as the allocator hooks see it: bounds, reserve, trim and allocations that fail. */
#include "fixture.h"

static void huge_limit_is_allocated(void) {
    const size_t limits[] = {(size_t)1 << (sizeof(size_t) == 8 ? 40 : 30), SIZE_MAX};
    for (size_t i = 0; i < COUNT(limits); i++) {
        start(limits[i]);
        CHECK_OK(sbpq_set_capacity(q, limits[i]));
        CHECK_OK(sbpq_set_quota(q, 1, limits[i]));
        fill("AB");
        CHECK_EQ(sbpq_capacity(q), limits[i]);
        CHECK_BELOW(fixture.memory.bytes, 16384);
    }
}

static void queue_of_sixteen_is_small(void) {
    start(16);
    for (uint64_t i = 1000; i > 0; i--) CHECK_OK(push(q, i, i));
    CHECK_BELOW(fixture.memory.bytes, 2560 + 1);
}

static void survivors_trim_to_under_a_tenth(void) {
    for (int scattered = 0; scattered <= 1; scattered++) {
        uint64_t seed = 1;
        start(SIZE_MAX);
        for (uint64_t i = 0; i < 200000; i++)
            CHECK_OK(push(q, random_below(&seed, 1u << 31), i % 2000 != 0));
        uint64_t peak = fixture.memory.bytes;
        if (scattered) CHECK_OK(sbpq_remove_if(q, match_odd_payloads, NULL, NULL));
        while (sbpq_len(q) > 100) pop(q);
        sbpq_entry before[100];
        size_t count;
        CHECK_OK(sbpq_list(q, NULL, before, 100, &count));
        CHECK_OK(sbpq_trim(q));
        CHECK_BELOW(fixture.memory.bytes, peak / 10);
        for (size_t i = 0; i < 100; i++) CHECK_EQ(pop(q).sequence, before[i].sequence);
    }
}

static void ids_survive_trim(void) {
    static sbpq_id ids[20000];
    sbpq_entry entry;
    start(SIZE_MAX);
    for (size_t i = 0; i < COUNT(ids); i++) ids[i] = push_for_id(q, i % 10, i);
    uint64_t peak = fixture.memory.bytes;
    for (uint64_t kept = 0; kept <= 1; kept++) {
        for (size_t i = 0; i < COUNT(ids); i++) {
            if ((i % 1000 == 0) != kept) continue;
            CHECK_OK(sbpq_cancel(q, ids[i], &entry));
            CHECK_EQ(NUMBER(entry.payload), i);
        }
        CHECK_OK(sbpq_trim(q));
    }
    CHECK_BELOW(fixture.memory.bytes, peak / 10);
}

static void tenant_with_one_entry_is_small(void) {
    for (uint32_t flags = 0; flags <= SBPQ_QUOTA_EVICTS; flags += SBPQ_QUOTA_EVICTS) {
        start_with(SIZE_MAX, flags);
        CHECK_OK(sbpq_set_default_quota(q, 10));
        for (uint64_t tenant = 1; tenant <= 40000; tenant++) {
            CHECK_OK(push_for(q, tenant * 7919 % 10007, 0, tenant));
            if (tenant >= 1000) CHECK_BELOW(fixture.memory.bytes, 256 * tenant); /* entry included */
        }
    }
}

static uint64_t patterned_priority(int pattern, uint64_t step, uint64_t *seed) {
    return pattern == 0   ? random_below(seed, 1u << 31)
           : pattern == 1 ? step
           : pattern == 2 ? UINT64_MAX - step
           : pattern == 3 ? 5
                          : (1ull << 40) + (step % 2 ? step : -step);
}

/* Fills up and thins out, again and again, which leaves nodes as empty as they can get. */
static void churn_within(size_t entries, int pattern) {
    sbpq_id *ids = zeroed(entries, sizeof *ids);
    uint64_t seed = entries, step = 0;
    sbpq_entry entry;
    for (uint64_t round = 0; round < 12; round++) {
        for (size_t i = 0; sbpq_len(q) < entries; i = (i + 1) % entries) {
            uint64_t priority = patterned_priority(pattern, step++, &seed);
            if (sbpq_get(q, ids[i], &entry) == SBPQ_OK) continue;
            if (step % 16) ids[i] = push_for_id(q, priority, 0);
            else CHECK_OK(push(q, priority, 0));
        }
        for (size_t i = 0; i < entries; i++) {
            uint64_t choice = random_below(&seed, 8);
            if (choice < round % 7 + 1) sbpq_cancel(q, ids[i], choice % 2 ? &entry : NULL);
            if (choice == 7) sbpq_reprioritize(q, ids[i], patterned_priority(pattern, step++, &seed));
        }
        sbpq_pop(q, &entry);
        sbpq_pop_worst(q, &entry);
        if (round == 9) CHECK_OK(sbpq_clear(q));
    }
    free(ids);
}

static void reserve_ends_allocator_calls(void) {
    const size_t sizes[] = {1, 16, 65, 129, 1000, 6000};
    for (size_t s = 0; s < COUNT(sizes); s++)
        for (int pattern = 0; pattern < 5; pattern++) {
            start_with(SIZE_MAX, pattern % 2 ? SBPQ_QUOTA_EVICTS : 0);
            if (pattern % 2) CHECK_OK(sbpq_set_default_quota(q, sizes[s]));
            CHECK_OK(sbpq_reserve(q, sizes[s]));
            CHECK_OK(sbpq_reserve(q, 0)); /* only trim takes a reservation back */
            uint64_t calls = fixture.memory.calls;
            churn_within(sizes[s], pattern);
            CHECK_EQ(fixture.memory.calls, calls);
        }
}

static void reserve_outlasts_a_change_of_limits(void) {
    start_with(SIZE_MAX, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_reserve(q, 1000));
    CHECK_OK(sbpq_set_quota(q, 0, 1000));
    CHECK_OK(sbpq_set_max_weight(q, 5000));
    CHECK_OK(push_for(q, 0, 'T', 7));
    CHECK_OK(sbpq_set_capacity(q, 0));
    CHECK_OK(sbpq_set_capacity(q, 1000));
    uint64_t calls = fixture.memory.calls;
    churn_within(1000, 0);
    CHECK_EQ(fixture.memory.calls, calls);
}

static void impossible_reserve_is_no_memory(void) {
    const size_t sizes[] = {SIZE_MAX, SIZE_MAX / 2, SIZE_MAX / 24, 10000000};
    start(SIZE_MAX);
    fixture.memory.limit = 1 << 20;
    fill("ABC");
    for (size_t i = 0; i < COUNT(sizes); i++) CHECK_EQ(sbpq_reserve(q, sizes[i]), SBPQ_NO_MEMORY);
    CHECK_OK(push(q, 0, 'D'));
    CHECK_TEXT(held(), "DABC");
}

/* What it kept would be lost to the process just when memory is scarce. */
static void failed_reserve_keeps_memory(void) {
    start(SIZE_MAX);
    CHECK_OK(sbpq_reserve(q, 20000));
    uint64_t needed = fixture.memory.bytes;
    for (uint64_t tenths = 1; tenths < 10; tenths++) {
        start(SIZE_MAX);
        CHECK_OK(sbpq_reserve(q, 500));
        uint64_t before = fixture.memory.bytes;
        fixture.memory.limit = needed * tenths / 10;
        CHECK_EQ(sbpq_reserve(q, 20000), SBPQ_NO_MEMORY);
        CHECK_EQ(fixture.memory.bytes, before);
    }
}

enum { MIXED_STEPS = 1500 };

/* One call of a fixed mixed trace. Only the calls named in the header may run out of memory. */
static sbpq_status mixed_call(uint64_t step, sbpq_id *ids) {
    uint64_t seed = step * step, priority = random_below(&seed, 500);
    sbpq_id id = ids[random_below(&seed, step + 1)];
    sbpq_entry entry;
    if (step == 900) return sbpq_remove_if(q, match_odd_payloads, NULL, NULL);
    if (step == 1100) CHECK_OK(sbpq_set_capacity(q, 200));
    if (step == 1200) CHECK_OK(sbpq_trim(q));
    if (step == 1300) return sbpq_reserve(q, 2000);
    if (step == 1400) CHECK_OK(sbpq_clear(q));
    switch (step % 10) {
    case 0: return sbpq_set_quota(q, priority % 40, 5);
    case 1: return sbpq_reprioritize(q, id, priority);
    case 2: CHECK(sbpq_cancel(q, id, NULL) >= 0 && sbpq_pop(q, &entry) >= 0); return SBPQ_OK;
    case 3:
    case 4: return push(q, priority, step);
    default:
        return sbpq_push_with(q, priority, PAYLOAD(step),
                              PUSH_OPTIONS(.tenant = priority % 70, .weight = step % 9), &ids[step]);
    }
}

/* Runs the trace with memory running out at one allocation, until a call says so and is retried.
 * Gives a checksum of all that a caller can see. */
static uint64_t mixed_trace(uint64_t failing, uint64_t *refusals) {
    sbpq_id ids[MIXED_STEPS] = {0};
    uint64_t checksum = 0;
    start_with(SIZE_MAX, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_max_weight(q, 2000));
    fixture.memory.fail_from = failing;
    for (uint64_t step = 0; step < MIXED_STEPS; step++) {
        sbpq_stats before = stats_of(q);
        size_t tenants = known_tenants(q);
        sbpq_status status = mixed_call(step, ids);
        if (status == SBPQ_NO_MEMORY) {
            sbpq_stats after = stats_of(q);
            after.memory_bytes = before.memory_bytes;
            CHECK(memcmp(&before, &after, sizeof before) == 0);
            CHECK_EQ(known_tenants(q), tenants);
            fixture.memory.fail_from = 0;
            ++*refusals;
            status = mixed_call(step, ids);
        }
        sbpq_entry best = {0};
        sbpq_peek(q, &best);
        checksum = checksum * 31 + (uint64_t)status + NUMBER(best.payload) + fixture.dropped;
    }
    while (sbpq_len(q)) checksum = checksum * 31 + NUMBER(pop(q).payload);
    return checksum;
}

static void failed_allocation_changes_nothing(void) {
    uint64_t refusals = 0, expected = mixed_trace(0, &refusals);
    uint64_t allocations = fixture.memory.allocations;
    for (uint64_t failing = 1; failing <= allocations; failing++)
        CHECK_EQ(mixed_trace(failing, &refusals), expected);
    CHECK(refusals > allocations / 2);
}

static void taking_entries_out_needs_no_memory(void) {
    static sbpq_id ids[9000];
    sbpq_entry out[100];
    size_t count;
    uint64_t seed = 1;
    start_with(SIZE_MAX, SBPQ_QUOTA_EVICTS);
    for (size_t i = 0; i < COUNT(ids); i++)
        CHECK_OK(sbpq_push_with(q, random_below(&seed, 1000), NULL, PUSH_OPTIONS(.tenant = i % 5),
                                &ids[i]));
    CHECK_OK(sbpq_trim(q));
    ledger_fail_from_now(&fixture.memory);
    CHECK_OK(sbpq_set_default_quota(q, 3));
    CHECK_OK(sbpq_unset_quota(q, 1));
    for (size_t i = 0; i < COUNT(ids); i += 3) CHECK_OK(sbpq_cancel(q, ids[i], NULL));
    CHECK_OK(sbpq_pop_many(q, out, 100, &count));
    CHECK_OK(sbpq_list(q, &out[0], out, 100, &count));
    for (int i = 0; i < 200; i++) CHECK_OK(sbpq_pop_worst(q, out));
    CHECK_OK(sbpq_set_capacity(q, 4000));
    CHECK_OK(sbpq_trim(q));
    CHECK_OK(sbpq_set_max_weight(q, 2000));
    CHECK_OK(sbpq_clear(q));
    CHECK_EQ(fixture.destroyed, COUNT(ids) - 300);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(huge_limit_is_allocated);
    RUN_IN_BOTH_MODES(queue_of_sixteen_is_small);
    RUN_IN_BOTH_MODES(survivors_trim_to_under_a_tenth);
    RUN_IN_BOTH_MODES(ids_survive_trim);
    RUN_IN_BOTH_MODES(tenant_with_one_entry_is_small);
    RUN_IN_BOTH_MODES(reserve_ends_allocator_calls);
    RUN_IN_BOTH_MODES(reserve_outlasts_a_change_of_limits);
    RUN_IN_BOTH_MODES(impossible_reserve_is_no_memory);
    RUN_IN_BOTH_MODES(failed_reserve_keeps_memory);
    RUN_IN_BOTH_MODES(failed_allocation_changes_nothing);
    RUN_IN_BOTH_MODES(taking_entries_out_needs_no_memory);
    return 0;
}
