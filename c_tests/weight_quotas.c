/* Limits on what one tenant's entries weigh together. */
#include "fixture.h"

static sbpq_status push_of_7(uint64_t priority, char letter, uint64_t weight) {
    return push_with(q, priority, (uint64_t)letter, PUSH_OPTIONS(.tenant = 7, .weight = weight));
}

static void one_tenant_fills_the_budget(void) {
    start(8);
    CHECK_OK(sbpq_set_default_weight_quota(q, 10));
    CHECK_OK(push_of_7(10, 'A', 6));
    CHECK_EQ(push_of_7(0, 'X', 5), SBPQ_OVER_QUOTA);
    CHECK_EQ(push_of_7(0, 'X', UINT64_MAX), SBPQ_OVER_QUOTA); /* the sum would wrap */
    CHECK_OK(push_of_7(20, 'B', 4));
    CHECK_OK(push_weighing(q, 30, 'C', 10));
    CHECK_EQ(push(q, 0, 'X'), SBPQ_OVER_QUOTA); /* a plain push is tenant 0's */
    CHECK(tenant_stats_of(q, 7).rejected_quota == 2 && tenant_stats_of(q, 7).weight == 10);
    CHECK_NO_DROPS();
}

static void own_weight_quota_overrides_the_default_until_unset(void) {
    start(8);
    CHECK_EQ(tenant_stats_of(q, 7).weight_quota, UINT64_MAX);
    CHECK_OK(sbpq_set_default_weight_quota(q, 0));
    CHECK_OK(sbpq_set_weight_quota(q, 7, 3));
    CHECK_OK(sbpq_trim(q)); /* a tenant with a setting of its own is not idle */
    sbpq_tenant_stats stats = tenant_stats_of(q, 7);
    CHECK(stats.weight_quota == 3 && stats.has_own_weight_quota && !stats.has_own_quota);
    CHECK_OK(push_of_7(1, 'A', 2));
    CHECK_OK(sbpq_unset_weight_quota(q, 7));
    stats = tenant_stats_of(q, 7);
    CHECK(stats.weight_quota == 0 && !stats.has_own_weight_quota && stats.len == 1);
    CHECK_EQ(push_of_7(0, 'X', 1), SBPQ_OVER_QUOTA);
}

static void own_worse_entries_go_all_or_none(void) {
    start_with(8, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_weight_quota(q, 7, 8));
    for (int i = 0; i < 4; i++) CHECK_OK(push_of_7(10 * (uint64_t)i, "ABCD"[i], 2));
    CHECK_OK(push(q, 99, 'Z'));
    CHECK_EQ(push_of_7(10, 'X', 5), SBPQ_OVER_QUOTA);
    CHECK_NO_DROPS();
    CHECK_OK(push_of_7(9, 'H', 5));
    CHECK_DROPS("DCB", SBPQ_DROP_EVICTED);
    CHECK_TEXT(held(), "AHZ");
}

static void one_victim_serves_both_quotas(void) {
    start_with(8, SBPQ_QUOTA_EVICTS);
    for (int i = 1; i <= 3; i++) CHECK_OK(push_of_7(10 * (uint64_t)i, "-ABC"[i], 2));
    CHECK_OK(sbpq_set_quota(q, 7, 1));
    CHECK_OK(sbpq_set_weight_quota(q, 7, 6));
    CHECK_OK(push_of_7(0, 'D', 2));
    CHECK_DROPS("C", SBPQ_DROP_EVICTED);
}

static void displace_hands_back_the_first_of_several(void) {
    sbpq_entry victim;
    size_t count;
    start_with(8, SBPQ_QUOTA_EVICTS);
    fill("ABCD");
    CHECK_OK(sbpq_set_weight_quota(q, 0, 2));
    CHECK_NO_DROPS();
    CHECK_OK(sbpq_push_displace(q, 0, PAYLOAD('E'), &victim, &count));
    CHECK(count == 1 && NUMBER(victim.payload) == 'D');
    CHECK_DROPS("CB", SBPQ_DROP_EVICTED);
}

static void wait_is_refused_at_once_if_it_can_never_fit(void) {
    start_with(8, SBPQ_QUOTA_EVICTS);
    CHECK_OK(sbpq_set_default_weight_quota(q, 3));
    fill("A");
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.weight = 3), NULL, 0), SBPQ_TIMEOUT);
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.weight = 4), NULL, fixture.mode ? SBPQ_FOREVER : 0),
             SBPQ_OVER_QUOTA);
    CHECK_EQ(stats_of(q).rejected_quota, 2);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(one_tenant_fills_the_budget);
    RUN_IN_BOTH_MODES(own_weight_quota_overrides_the_default_until_unset);
    RUN_IN_BOTH_MODES(own_worse_entries_go_all_or_none);
    RUN_IN_BOTH_MODES(one_victim_serves_both_quotas);
    RUN_IN_BOTH_MODES(displace_hands_back_the_first_of_several);
    RUN_IN_BOTH_MODES(wait_is_refused_at_once_if_it_can_never_fit);
    return 0;
}
