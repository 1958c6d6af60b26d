/* sbpq_push_batch: every number type in both directions does what single pushes would. */
#include "fixture.h"

#include <float.h>
#include <math.h>

enum { LENGTH = 700, EXTREMES = 12 };

static union {
    uint64_t u64[LENGTH];
    int64_t i64[LENGTH];
    double f64[LENGTH];
    uint32_t u32[LENGTH];
    int32_t i32[LENGTH];
    float f32[LENGTH];
} numbers;
static uint8_t admitted[LENGTH];

static uint64_t priority_at(size_t i, uint64_t type, int highest_first) {
    if (type == SBPQ_F64 || type == SBPQ_F32) {
        double value = type == SBPQ_F64 ? numbers.f64[i] : numbers.f32[i];
        return sbpq_priority_from_f64(highest_first ? -value : value);
    }
    uint64_t priority = type == SBPQ_U64   ? numbers.u64[i]
                        : type == SBPQ_U32 ? numbers.u32[i]
                        : type == SBPQ_I64 ? sbpq_priority_from_i64(numbers.i64[i])
                                           : sbpq_priority_from_i64(numbers.i32[i]);
    return highest_first ? ~priority : priority;
}

/* Random bits, with one number in `odds` an extreme of the integers or of the floats. */
static void make_numbers(uint64_t type, uint64_t odds, uint64_t *seed) {
    const double doubles[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, DBL_MAX, DBL_MIN / 4};
    const float floats[] = {0.0f, -0.0f, NAN, -NAN, INFINITY, -INFINITY, FLT_MAX, FLT_MIN / 4};
    for (size_t i = 0; i < LENGTH; i++) {
        uint64_t high = random_below(seed, 1ull << 32), low = random_below(seed, 1ull << 32);
        uint64_t which = random_below(seed, odds * EXTREMES);
        if (type < SBPQ_U32) {
            const uint64_t integers[] = {1, INT64_MAX, 1ull << 63 | 1, UINT64_MAX};
            numbers.u64[i] = which < 4 ? integers[which] : high << 32 | low;
            if (which >= 4 && which < EXTREMES) numbers.f64[i] = doubles[which - 4];
        } else {
            const uint32_t integers[] = {1, INT32_MAX, 1u << 31 | 1, UINT32_MAX};
            numbers.u32[i] = which < 4 ? integers[which] : (uint32_t)low;
            if (which >= 4 && which < EXTREMES) numbers.f32[i] = floats[which - 4];
        }
    }
}

/* The queue starts full of entries at `threshold`, which no number of the type need stand for. */
static void compare_with_single_pushes(uint64_t type, int highest_first, size_t capacity,
                                       uint64_t threshold) {
    sbpq_queue *twin = sbpq_new(capacity, NULL);
    start(capacity);
    for (size_t i = 0; i < capacity; i++) CHECK(!push(q, threshold, 0) && !push(twin, threshold, 0));
    CHECK_OK(sbpq_push_batch(q, BATCH_OF(.flags = highest_first ? SBPQ_HIGHEST_FIRST : 0, .type = type,
                                         .length = LENGTH, .numbers = &numbers, .first_payload = 1,
                                         .admitted = admitted)));
    for (size_t i = 0; i < LENGTH; i++)
        CHECK_EQ(admitted[i], push(twin, priority_at(i, type, highest_first), 1 + i) == SBPQ_OK);
    CHECK_EQ(stats_of(q).rejected_full, stats_of(twin).rejected_full);
    for (size_t i = 0; i < capacity; i++) {
        sbpq_entry got = pop(q), want = pop(twin);
        CHECK(got.priority == want.priority && got.payload == want.payload);
    }
    sbpq_free(twin);
}

static void every_type_does_what_single_pushes_do(void) {
    uint64_t seed = 1;
    for (uint64_t type = SBPQ_U64; type <= SBPQ_F32; type++)
        for (int highest_first = 0; highest_first <= 1; highest_first++)
            for (uint64_t odds = 1; odds <= 64; odds *= 64) {
                make_numbers(type, odds, &seed);
                uint64_t some = priority_at(LENGTH / 2, type, highest_first);
                const uint64_t zero = sbpq_priority_from_f64(0);
                const uint64_t thresholds[] = {0, some - 1, some, some + 1, zero, zero + 1, UINT64_MAX};
                for (size_t t = 0; t < COUNT(thresholds); t++)
                    for (size_t capacity = 1; capacity <= 400; capacity *= 20)
                        compare_with_single_pushes(type, highest_first, capacity, thresholds[t]);
            }
}

static void negating_unsigned_numbers_wraps(void) {
    const uint32_t values[] = {3, 0, 200, 7};
    start(2);
    CHECK_OK(sbpq_push_batch(q, BATCH_OF(.flags = SBPQ_HIGHEST_FIRST, .type = SBPQ_U32, .length = 4,
                                         .numbers = values, .first_payload = '0', .admitted = admitted)));
    CHECK_TEXT(held(), "23");
}

static void nan_is_last_and_zeros_tie_both_ways(void) {
    const float values[] = {NAN, 0.0f, -INFINITY, -0.0f, INFINITY, -NAN};
    void *const payloads[] = {PAYLOAD('N'), PAYLOAD('Z'), PAYLOAD('L'),
                              PAYLOAD('z'), PAYLOAD('H'), PAYLOAD('n')};
    for (int highest_first = 0; highest_first <= 1; highest_first++) {
        start(8);
        CHECK_OK(sbpq_push_batch(q, BATCH_OF(.flags = highest_first ? SBPQ_HIGHEST_FIRST : 0,
                                             .type = SBPQ_F32, .length = COUNT(values), .numbers = values,
                                             .payloads = payloads, .admitted = admitted)));
        CHECK_TEXT(held(), highest_first ? "HZzLNn" : "LZzHNn");
    }
}

static void counted_payloads_wrap(void) {
    const int64_t values[] = {-1, 0, 1};
    start(8);
    CHECK_OK(sbpq_push_batch(q, BATCH_OF(.type = SBPQ_I64, .length = 3, .numbers = values,
                                         .first_payload = UINTPTR_MAX, .admitted = admitted)));
    for (uintptr_t i = 0; i < 3; i++) CHECK(pop(q).payload == PAYLOAD(i - 1));
}

static void bad_batches_are_invalid(void) {
    void *payload = NULL;
    const sbpq_batch good = *BATCH_OF(.length = 1, .numbers = &numbers, .admitted = admitted);
    sbpq_batch bad[] = {good, good, good, good, good};
    bad[0].type = SBPQ_F32 + 1;
    bad[1].flags = SBPQ_DUE;
    bad[2].numbers = NULL;
    bad[3].admitted = NULL; /* the queue has a destructor */
    bad[4].payloads = &payload, bad[4].first_payload = 1;
    start(8);
    admitted[0] = 9;
    for (size_t i = 0; i < COUNT(bad); i++) CHECK_EQ(sbpq_push_batch(q, &bad[i]), SBPQ_INVALID_ARGUMENT);
    CHECK_EQ(admitted[0], 9);
    CHECK_OK(sbpq_close(q));
    CHECK_OK(sbpq_push_batch(q, BATCH_OF(.length = 0)));
    CHECK(sbpq_push_batch(q, &good) == SBPQ_CLOSED && admitted[0] == 0);
}

int main(int argc, char **argv) {
    RUN_IN_BOTH_MODES(every_type_does_what_single_pushes_do);
    RUN_IN_BOTH_MODES(negating_unsigned_numbers_wraps);
    RUN_IN_BOTH_MODES(nan_is_last_and_zeros_tie_both_ways);
    RUN_IN_BOTH_MODES(counted_payloads_wrap);
    RUN_IN_BOTH_MODES(bad_batches_are_invalid);
    return 0;
}
