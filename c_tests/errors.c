/* Bad arguments, outputs on failure, and calls from a predicate. */
#include "fixture.h"

#define CHECK_INVALID(call) CHECK_EQ(call, SBPQ_INVALID_ARGUMENT)

/* As numbers, since the library's flags are not all in every header. */
enum { KNOWN_PUSH_FLAGS = 0x1F0000, FIRST_UNKNOWN_QUEUE_FLAG = 32 };

/* Outputs for calls that must fail. `mark` fills them, and `check_untouched` finds the marks. */
static struct outputs {
    sbpq_entry entry;
    sbpq_id id;
    sbpq_stats stats;
    sbpq_tenant_stats tenant_stats;
    uint64_t tenant, time;
    size_t total;
    sbpq_queue *queue;
} out, marked;
static size_t count;
static uint8_t admitted;
static const uint64_t priority = 0;
static void *const payload = NULL;

static void mark(void) {
    memset(&out, 0xEE, sizeof out);
    out.stats.struct_size = sizeof out.stats;
    out.tenant_stats.struct_size = sizeof out.tenant_stats;
    memcpy(&marked, &out, sizeof out);
    count = admitted = 9;
}

static void check_untouched(void) { CHECK(memcmp(&out, &marked, sizeof out) == 0); }

/* Makes every call that has a status, with good arguments besides `queue`. */
static void check_every_call_gives(sbpq_status status, sbpq_queue *queue, sbpq_id id) {
    size_t want = status == SBPQ_INVALID_ARGUMENT ? 9 : 0;
#define CHECK_COUNTING(call) (count = 9, CHECK_EQ(call, status), CHECK_EQ(count, want))
    mark();
    CHECK_EQ(sbpq_clear(queue), status);
    CHECK_EQ(sbpq_close(queue), status);
    CHECK_EQ(sbpq_push(queue, 0, NULL), status);
    CHECK_EQ(sbpq_push(queue, UINT64_MAX, NULL), status);
    CHECK_EQ(sbpq_push_with(queue, 0, NULL, NULL, &out.id), status);
    CHECK_COUNTING(sbpq_push_displace(queue, 0, NULL, &out.entry, &count));
    CHECK_EQ(sbpq_push_many(queue, &priority, &payload, 1, &admitted), status);
    CHECK_EQ(admitted, want);
    CHECK_EQ(sbpq_push_many(queue, NULL, NULL, 0, NULL), status);
    CHECK_EQ(sbpq_pop(queue, &out.entry), status);
    CHECK_EQ(sbpq_pop_worst(queue, &out.entry), status);
    CHECK_EQ(sbpq_peek(queue, &out.entry), status);
    CHECK_EQ(sbpq_peek_worst(queue, &out.entry), status);
    CHECK_COUNTING(sbpq_pop_up_to(queue, 99, &out.entry, 1, &count));
    CHECK_COUNTING(sbpq_pop_many(queue, &out.entry, 1, &count));
    CHECK_COUNTING(sbpq_list(queue, NULL, &out.entry, 1, &count));
    CHECK_EQ(sbpq_get(queue, id, &out.entry), status);
    CHECK_EQ(sbpq_cancel(queue, id, &out.entry), status);
    CHECK_EQ(sbpq_reprioritize(queue, id, 0), status);
    CHECK_COUNTING(sbpq_remove_if(queue, match_all, NULL, &count));
    CHECK_EQ(sbpq_pop_wait(queue, &out.entry, fixture.mode ? SBPQ_FOREVER : 0), status);
    CHECK_EQ(sbpq_push_wait(queue, 0, NULL, NULL, &out.id, fixture.mode ? SBPQ_FOREVER : 0), status);
    CHECK_EQ(sbpq_set_capacity(queue, 0), status);
    CHECK_EQ(sbpq_set_max_weight(queue, 0), status);
    CHECK_EQ(sbpq_set_default_quota(queue, 0), status);
    CHECK_EQ(sbpq_set_quota(queue, 1, 0), status);
    CHECK_EQ(sbpq_unset_quota(queue, 1), status);
    CHECK_EQ(sbpq_reserve(queue, 1), status);
    CHECK_EQ(sbpq_trim(queue), status);
    CHECK_EQ(sbpq_get_stats(queue, &out.stats), status);
    CHECK_EQ(sbpq_get_tenant_stats(queue, 0, &out.tenant_stats), status);
    CHECK_EQ(sbpq_list_tenants(queue, &out.tenant, 1, &out.total), status);
#if HEADER_HAS_0_2
    CHECK_COUNTING(sbpq_expire(queue, &count, &out.time));
    CHECK_COUNTING(sbpq_pop_with(queue, NULL, &out.entry, 1, &count));
    CHECK_COUNTING(sbpq_remove_tenant(queue, 0, &count));
    CHECK_EQ(sbpq_find(queue, 0, &out.entry), status);
    CHECK_EQ(sbpq_reprioritize_with(queue, id, 0, SBPQ_IF_BETTER), status);
    CHECK_EQ(sbpq_set_default_weight_quota(queue, 0), status);
    CHECK_EQ(sbpq_set_weight_quota(queue, 1, 0), status);
    CHECK_EQ(sbpq_unset_weight_quota(queue, 1), status);
    CHECK_EQ(sbpq_set_share(queue, 1, 2), status);
    CHECK_EQ(sbpq_count_timeout(queue, 0, NULL), status);
    CHECK_EQ(sbpq_probe(queue, 0, NULL, NULL, NULL), status);
    admitted = 9;
    CHECK_EQ(sbpq_push_batch(queue, BATCH_OF(.length = 1, .numbers = &priority, .admitted = &admitted)),
             status);
    CHECK_EQ(admitted, want);
#endif
    check_untouched();
}

static void null_queue_is_invalid(void) {
    check_every_call_gives(SBPQ_INVALID_ARGUMENT, NULL, 1);
    CHECK(sbpq_len(NULL) == 0 && sbpq_capacity(NULL) == 0);
    sbpq_free(NULL);
}

static void check_bad_arguments_are_invalid(sbpq_id id) {
    mark();
    CHECK_INVALID(sbpq_push_displace(q, 0, NULL, NULL, &count));
    CHECK_INVALID(sbpq_push_displace(q, 0, NULL, &out.entry, NULL));
    CHECK_INVALID(sbpq_push_many(q, NULL, &payload, 1, &admitted));
    CHECK_INVALID(sbpq_push_many(q, &priority, NULL, 1, &admitted));
    CHECK_INVALID(sbpq_push_many(q, &priority, &payload, 1, NULL));
    CHECK_INVALID(sbpq_pop(q, NULL));
    CHECK_INVALID(sbpq_pop_worst(q, NULL));
    CHECK_INVALID(sbpq_peek(q, NULL));
    CHECK_INVALID(sbpq_peek_worst(q, NULL));
    CHECK_INVALID(sbpq_pop_up_to(q, 99, NULL, 1, &count));
    CHECK_INVALID(sbpq_pop_up_to(q, 99, &out.entry, 1, NULL));
    CHECK_INVALID(sbpq_pop_many(q, NULL, 1, &count));
    CHECK_INVALID(sbpq_pop_many(q, &out.entry, 1, NULL));
    CHECK_INVALID(sbpq_list(q, NULL, NULL, 1, &count));
    CHECK_INVALID(sbpq_list(q, NULL, &out.entry, 1, NULL));
    CHECK_INVALID(sbpq_get(q, id, NULL));
    CHECK_INVALID(sbpq_remove_if(q, NULL, NULL, &count));
    CHECK_INVALID(sbpq_pop_wait(q, NULL, 0));
    CHECK_INVALID(sbpq_get_stats(q, NULL));
    CHECK_INVALID(sbpq_get_tenant_stats(q, 0, NULL));
    CHECK_INVALID(sbpq_list_tenants(q, NULL, 1, &out.total));
    CHECK_INVALID(sbpq_list_tenants(q, &out.tenant, 1, NULL));
    for (uint32_t flag = 1; flag; flag <<= 1) {
        if (flag & KNOWN_PUSH_FLAGS) continue;
        CHECK_INVALID(sbpq_push_with(q, 0, NULL, PUSH_OPTIONS(.flags = flag), &out.id));
        CHECK_INVALID(sbpq_push_wait(q, 0, NULL, PUSH_OPTIONS(.flags = flag), &out.id, 0));
    }
    check_untouched();
    CHECK(count == 9 && admitted == 9);
}

static void null_pointers_and_unknown_flags_are_invalid(void) {
    start(1);
    check_bad_arguments_are_invalid(1);
    sbpq_id id = push_for_id(q, 5, 'A');
    check_bad_arguments_are_invalid(id);
    CHECK_OK(sbpq_close(q));
    check_bad_arguments_are_invalid(id);
    CHECK_TEXT(held(), "A");
    CHECK_OK(sbpq_list(q, NULL, NULL, 0, &count));
    CHECK_OK(sbpq_pop_many(q, NULL, 0, &count));
}

static void bad_options_create_nothing(void) {
    ledger memory = {0};
    sbpq_options good = ledger_options(&memory, fixture.mode), bad;
    mark();
    CHECK_INVALID(sbpq_new_with(1, &good, NULL));
    bad = good, bad.allocate = NULL;
    CHECK_INVALID(sbpq_new_with(1, &bad, &out.queue));
    bad = good, bad.deallocate = NULL;
    CHECK_INVALID(sbpq_new_with(1, &bad, &out.queue));
    for (bad = good, bad.flags = FIRST_UNKNOWN_QUEUE_FLAG; bad.flags; bad.flags <<= 1)
        CHECK_INVALID(sbpq_new_with(1, &bad, &out.queue));
    memory.fail_from = 1;
    CHECK_EQ(sbpq_new_with(1, &good, &out.queue), SBPQ_NO_MEMORY);
    check_untouched();
    CHECK_EQ(memory.bytes, 0);
    CHECK_OK(sbpq_new_with(1, NULL, &out.queue));
    sbpq_free(out.queue);
}

static void ordinary_failures_leave_outputs_alone(void) {
    start(0);
    mark();
    CHECK_EQ(sbpq_push_with(q, 0, NULL, NULL, &out.id), SBPQ_FULL);
    CHECK_EQ(sbpq_push_wait(q, 0, NULL, NULL, &out.id, 0), SBPQ_FULL);
    CHECK_EQ(sbpq_push_displace(q, 0, NULL, &out.entry, &count), SBPQ_FULL);
    CHECK_EQ(sbpq_pop(q, &out.entry), SBPQ_EMPTY);
    CHECK_EQ(sbpq_pop_worst(q, &out.entry), SBPQ_EMPTY);
    CHECK_EQ(sbpq_peek(q, &out.entry), SBPQ_EMPTY);
    CHECK_EQ(sbpq_peek_worst(q, &out.entry), SBPQ_EMPTY);
    CHECK_EQ(sbpq_pop_many(q, &out.entry, 1, &count), SBPQ_EMPTY);
    CHECK_EQ(sbpq_pop_wait(q, &out.entry, 0), SBPQ_TIMEOUT);
    CHECK_EQ(sbpq_get(q, 1, &out.entry), SBPQ_NOT_FOUND);
    CHECK_EQ(sbpq_cancel(q, 1, &out.entry), SBPQ_NOT_FOUND);
    CHECK_OK(sbpq_set_capacity(q, 1));
    ledger_fail_from_now(&fixture.memory);
    CHECK_EQ(sbpq_push_with(q, 0, NULL, PUSH_OPTIONS(.tenant = 1), &out.id), SBPQ_NO_MEMORY);
    check_untouched();
}

static int32_t call_the_queue(void *id, const sbpq_entry *entry) {
    sbpq_queue *other = create(1, (sbpq_options){.flags = fixture.mode});
    CHECK_OK(push(other, 1, 0)); /* only this queue is busy */
    CHECK_OK(sbpq_remove_if(other, match_all, NULL, NULL));
    sbpq_free(other);
    check_every_call_gives(SBPQ_BUSY, q, *(sbpq_id *)id);
    check_bad_arguments_are_invalid(*(sbpq_id *)id);
    CHECK(sbpq_len(q) == 4 && sbpq_capacity(q) == 4);
    return NUMBER(entry->payload) != 'B';
}

static void predicate_that_calls_the_queue_gets_busy(void) {
    start(4);
    fill("ABC");
    sbpq_id id = push_for_id(q, 40, 'D');
    CHECK_OK(sbpq_remove_if(q, call_the_queue, &id, NULL));
    CHECK_TEXT(held(), "B");
    CHECK(stats_of(q).rejected_full == 0 && fixture.destroyed == 3);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(null_queue_is_invalid);
    RUN_IN_BOTH_MODES(null_pointers_and_unknown_flags_are_invalid);
    RUN_IN_BOTH_MODES(bad_options_create_nothing);
    RUN_IN_BOTH_MODES(ordinary_failures_leave_outputs_alone);
    RUN_IN_BOTH_MODES(predicate_that_calls_the_queue_gets_busy);
    return 0;
}
