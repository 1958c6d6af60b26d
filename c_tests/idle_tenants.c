/* Tenants with no entries and no settings: they keep their counters, but not without bound. */
#include "fixture.h"

enum { ALWAYS_KEPT = 1024, MOST_KEPT = 4096 };

static void starved_tenant_is_invisible(void) {
    start(1);
    fill("A");
    CHECK_OK(sbpq_set_default_quota(q, 1));
    for (int i = 0; i < 100; i++) CHECK_EQ(push_for(q, 99, 'X', 7), SBPQ_FULL);
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.tenant = 8), NULL, 0), SBPQ_TIMEOUT);
    CHECK_OK(sbpq_set_default_quota(q, 0));
    CHECK_EQ(push_for(q, 0, 'X', 9), SBPQ_OVER_QUOTA);
    CHECK_EQ(tenant_stats_of(q, 7).rejected_full, 100);
    CHECK_EQ(tenant_stats_of(q, 8).rejected_full, 1);
    CHECK_EQ(tenant_stats_of(q, 9).rejected_quota, 1);
    CHECK_EQ(known_tenants(q), 4);
}

static void other_refusals_make_no_tenant_known(void) {
    start(4);
    CHECK_OK(push_with(q, 1, 'A', AT_SEQUENCE(5)));
    CHECK_EQ(push_with(q, 1, 'X', PUSH_OPTIONS(.flags = SBPQ_AT_SEQUENCE, .sequence = 5, .tenant = 7)),
             SBPQ_DUPLICATE);
    CHECK_OK(sbpq_unset_quota(q, 8));
    CHECK_OK(sbpq_close(q));
    CHECK_EQ(push_for(q, 0, 'X', 9), SBPQ_CLOSED);
    CHECK_EQ(known_tenants(q), 1);
}

static void idle_tenant_is_known_until_a_trim(void) {
    start(4);
    CHECK_OK(sbpq_set_default_quota(q, 3));
    CHECK_OK(sbpq_set_quota(q, 1, 3));
    for (uint64_t tenant = 0; tenant < 3; tenant++) CHECK_OK(push_for(q, 1, 'A', tenant));
    CHECK_TEXT(drained(), "AAA");
    CHECK(known_tenants(q) == 3 && tenant_stats_of(q, 2).admitted == 1);
    CHECK_OK(sbpq_trim(q));
    CHECK(known_tenants(q) == 2 && tenant_stats_of(q, 1).admitted == 1);
    CHECK_OK(sbpq_unset_quota(q, 1));
    CHECK_EQ(tenant_stats_of(q, 1).admitted, 1);
    CHECK_OK(sbpq_trim(q));
    CHECK_EQ(known_tenants(q), 1);
    for (uint64_t tenant = 1; tenant < 4; tenant++) {
        sbpq_tenant_stats stats = tenant_stats_of(q, tenant);
        CHECK(stats.admitted == 0 && stats.quota == 3 && !stats.has_own_quota);
    }
    CHECK_EQ(tenant_stats_of(q, 0).admitted, 1); /* it inherits nothing from the forgotten */
}

static void a_thousand_idle_tenants_are_all_kept(void) {
    start(SIZE_MAX);
    for (uint64_t round = 1; round <= 3; round++)
        for (uint64_t tenant = 1; tenant < ALWAYS_KEPT; tenant++) {
            CHECK_OK(push_for(q, 1, 0, tenant));
            pop(q);
            CHECK_EQ(tenant_stats_of(q, tenant).admitted, round);
        }
    CHECK_EQ(known_tenants(q), ALWAYS_KEPT);
}

static int32_t match_tenants(void *context, const sbpq_entry *entry) {
    (void)context;
    return entry->tenant != 0;
}

static void one_call_leaves_too_many_idle(void) {
    static sbpq_entry out[3 * MOST_KEPT];
    size_t count;
    for (int way = 0; way < 5; way++) {
        start(SIZE_MAX);
        CHECK_OK(sbpq_set_quota(q, UINT64_MAX, 1));
        for (uint64_t tenant = 1; tenant <= COUNT(out); tenant++) CHECK_OK(push_for(q, 1, 0, tenant));
        CHECK_OK(sbpq_set_max_weight(q, COUNT(out)));
        CHECK_OK(way == 0   ? sbpq_clear(q)
                 : way == 1 ? sbpq_set_capacity(q, 0)
                 : way == 2 ? sbpq_pop_many(q, out, COUNT(out), &count)
                 : way == 3 ? sbpq_remove_if(q, match_tenants, NULL, NULL)
                            : push_weighing(q, 0, 0, COUNT(out)));
        CHECK_BELOW(known_tenants(q), MOST_KEPT + 2 + 1); /* with 0 and the one that has a quota */
        CHECK(tenant_stats_of(q, UINT64_MAX).has_own_quota);
    }
}

static void refusal_without_memory_is_still_a_refusal(void) {
    uint64_t tenant = 0;
    start(1);
    fill("A");
    ledger_fail_from_now(&fixture.memory);
    do CHECK_EQ(push_for(q, 99, 'X', ++tenant), SBPQ_FULL);
    while (tenant_stats_of(q, tenant).rejected_full == 1 && tenant < ALWAYS_KEPT);
    CHECK_EQ(stats_of(q).rejected_full, tenant);
    CHECK_EQ(known_tenants(q), tenant); /* 0, and all but the last */
    CHECK_EQ(tenant_stats_of(q, 0).rejected_full, 0);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(starved_tenant_is_invisible);
    RUN_IN_BOTH_MODES(other_refusals_make_no_tenant_known);
    RUN_IN_BOTH_MODES(idle_tenant_is_known_until_a_trim);
    RUN_IN_BOTH_MODES(a_thousand_idle_tenants_are_all_kept);
    RUN_IN_BOTH_MODES(one_call_leaves_too_many_idle);
    RUN_IN_BOTH_MODES(refusal_without_memory_is_still_a_refusal);
    return 0;
}
