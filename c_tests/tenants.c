/* Quotas under both policies, and the counters of each tenant. */
#include "fixture.h"

static void quota_refuses_even_a_better_entry(void) {
    start(8);
    CHECK_OK(sbpq_set_default_quota(q, 1));
    CHECK_OK(push_for(q, 20, 'A', UINT64_MAX));
    CHECK_EQ(push_for(q, 0, 'B', UINT64_MAX), SBPQ_OVER_QUOTA);
    CHECK_OK(push(q, 30, 'C'));
    CHECK_EQ(push(q, 0, 'D'), SBPQ_OVER_QUOTA); /* a plain push is tenant 0's */
    CHECK_EQ(pop(q).tenant, UINT64_MAX);
    CHECK_OK(push_for(q, 0, 'E', UINT64_MAX));
    CHECK_NO_DROPS();
}

static void own_quota_overrides_the_default_until_unset(void) {
    start(8);
    CHECK_EQ(tenant_stats_of(q, 7).quota, SIZE_MAX);
    CHECK_OK(sbpq_unset_quota(q, 7));
    CHECK_OK(sbpq_set_default_quota(q, 0));
    for (uint64_t tenant = 0; tenant <= 7; tenant += 7) {
        CHECK_OK(sbpq_set_quota(q, tenant, 2));
        CHECK_OK(push_with(q, 1, 'A', PUSH_OPTIONS(.tenant = tenant, .weight = 100)));
        sbpq_tenant_stats stats = tenant_stats_of(q, tenant);
        CHECK(stats.has_own_quota == 1 && stats.quota == 2 && stats.len == 1 && stats.weight == 100);
        CHECK_OK(sbpq_unset_quota(q, tenant));
        stats = tenant_stats_of(q, tenant);
        CHECK(stats.has_own_quota == 0 && stats.quota == 0 && stats.len == 1);
        CHECK_EQ(push_for(q, 0, 'B', tenant), SBPQ_OVER_QUOTA);
    }
}

static void tenant_replaces_its_own_worst(void) {
    for (uint64_t tenant = 0; tenant <= 7; tenant += 7) {
        start_with(3, SBPQ_QUOTA_EVICTS);
        CHECK_OK(push_for(q, 10, 'A', tenant));
        CHECK_OK(push_for(q, 20, 'B', tenant));
        CHECK_OK(push_for(q, 90, 'Z', 1));
        CHECK_OK(sbpq_set_quota(q, tenant, 2));
        CHECK_EQ(push_for(q, 21, 'C', tenant), SBPQ_OVER_QUOTA);
        CHECK_EQ(push_for(q, 20, 'C', tenant), SBPQ_OVER_QUOTA);
        CHECK_OK(push_for(q, 19, 'C', tenant));
        CHECK_DROPS("B", SBPQ_DROP_EVICTED);
        CHECK_TEXT(held(), "ACZ");
        CHECK_EQ(tenant_stats_of(q, tenant).evicted, 1);
        CHECK_OK(sbpq_set_quota(q, tenant, 0));
        CHECK_EQ(push_for(q, 0, 'D', tenant), SBPQ_OVER_QUOTA);
    }
}

static void lowered_quota_evicts_nothing(void) {
    start_with(8, SBPQ_QUOTA_EVICTS);
    fill("ABC");
    CHECK_OK(sbpq_set_default_quota(q, 2));
    CHECK_OK(sbpq_set_quota(q, 0, 1));
    CHECK_NO_DROPS();
    CHECK_OK(push(q, 0, 'D')); /* over its quota, it still swaps one for one */
    CHECK_DROPS("C", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "DAB");
}

static void quota_victim_goes_first_or_not_at_all(void) {
    start_with(8, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_max_weight(q, 5));
    CHECK_OK(sbpq_set_quota(q, 7, 1));
    fill("ABCD");
    CHECK_OK(push_for(q, 25, 'T', 7));
    CHECK_EQ(push_with(q, 15, 'H', PUSH_OPTIONS(.tenant = 7, .weight = 5)), SBPQ_FULL);
    CHECK_NO_DROPS();
    CHECK_OK(push_with(q, 15, 'H', PUSH_OPTIONS(.tenant = 7, .weight = 4)));
    CHECK_DROPS("TDCB", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "AH");
}

static void displace_hands_back_a_quota_victim(void) {
    sbpq_entry victim;
    size_t count;
    start_with(2, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_default_quota(q, 1));
    fill("A");
    CHECK_OK(push_for(q, 90, 'Z', 1));
    CHECK_OK(sbpq_push_displace(q, 5, PAYLOAD('B'), &victim, &count));
    CHECK(count == 1 && NUMBER(victim.payload) == 'A');
    CHECK_NO_DROPS();
}

static void own_worst_follows_reprioritize_and_cancel(void) {
    sbpq_id ids[3];
    start_with(8, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_quota(q, 7, 2));
    for (int i = 0; i < 2; i++)
        CHECK_OK(sbpq_push_with(q, 10, PAYLOAD('A' + i), PUSH_OPTIONS(.tenant = 7), &ids[i]));
    CHECK_OK(sbpq_reprioritize(q, ids[0], 50));
    CHECK_OK(sbpq_push_with(q, 40, PAYLOAD('C'), PUSH_OPTIONS(.tenant = 7), &ids[2]));
    CHECK_DROPS("A", SBPQ_DROP_EVICTED);
    CHECK_OK(sbpq_cancel(q, ids[2], NULL));
    CHECK_OK(push_for(q, 20, 'D', 7));
    CHECK_EQ(push_for(q, 30, 'E', 7), SBPQ_OVER_QUOTA);
}

static void refusals_are_counted_apart_per_tenant(void) {
    start(3);
    CHECK_OK(sbpq_set_quota(q, 1, 1));
    CHECK_OK(push_for(q, 10, 'A', 1));
    CHECK_OK(push_for(q, 20, 'B', 2));
    CHECK_OK(push(q, 30, 'C'));
    for (int i = 0; i < 5; i++) CHECK_EQ(push_for(q, 0, 'X', 1), SBPQ_OVER_QUOTA);
    for (int i = 0; i < 3; i++) CHECK_EQ(push_for(q, 99, 'X', 2), SBPQ_FULL);
    for (int i = 0; i < 2; i++) CHECK_EQ(push_for(q, 99, 'X', 3), SBPQ_FULL);
    CHECK_EQ(push(q, 99, 'X'), SBPQ_FULL);
    CHECK_OK(push_for(q, 0, 'D', 2));
    sbpq_tenant_stats zero = tenant_stats_of(q, 0), one = tenant_stats_of(q, 1),
                      two = tenant_stats_of(q, 2);
    CHECK(stats_of(q).rejected_quota == 5 && stats_of(q).rejected_full == 6);
    CHECK(one.rejected_quota == 5 && one.rejected_full == 0 && one.admitted == 1);
    CHECK(two.rejected_quota == 0 && two.rejected_full == 3 && two.admitted == 2);
    CHECK_EQ(tenant_stats_of(q, 3).rejected_full, 2);
    CHECK(zero.rejected_full == 1 && zero.admitted == 1 && zero.evicted == 1 && zero.len == 0);
}

static void tenant_that_evicts_its_only_entry_stays_known(void) {
    start(1);
    CHECK_OK(push_for(q, 20, 'A', 7));
    CHECK_OK(push_for(q, 10, 'B', 7));
    CHECK(tenant_stats_of(q, 7).admitted == 2 && tenant_stats_of(q, 7).evicted == 1);
}

static void list_tenants_gives_the_total_and_what_fits(void) {
    start(8);
    for (uint64_t tenant = 1; tenant <= 4; tenant++) CHECK_OK(push_for(q, 1, 'A', tenant));
    for (size_t max = 0; max <= 6; max++) {
        uint64_t tenants[7] = {99, 99, 99, 99, 99, 99, 99}, seen = 0;
        size_t total, written = max < 5 ? max : 5;
        CHECK_OK(sbpq_list_tenants(q, tenants, max, &total));
        CHECK_EQ(total, 5);
        CHECK_EQ(tenants[written], 99);
        for (size_t i = 0; i < written; i++) {
            CHECK(tenants[i] <= 4 && !(seen >> tenants[i] & 1));
            seen |= 1u << tenants[i];
        }
    }
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(quota_refuses_even_a_better_entry);
    RUN_IN_BOTH_MODES(own_quota_overrides_the_default_until_unset);
    RUN_IN_BOTH_MODES(tenant_replaces_its_own_worst);
    RUN_IN_BOTH_MODES(lowered_quota_evicts_nothing);
    RUN_IN_BOTH_MODES(quota_victim_goes_first_or_not_at_all);
    RUN_IN_BOTH_MODES(displace_hands_back_a_quota_victim);
    RUN_IN_BOTH_MODES(own_worst_follows_reprioritize_and_cancel);
    RUN_IN_BOTH_MODES(refusals_are_counted_apart_per_tenant);
    RUN_IN_BOTH_MODES(tenant_that_evicts_its_only_entry_stays_known);
    RUN_IN_BOTH_MODES(list_tenants_gives_the_total_and_what_fits);
    return 0;
}
