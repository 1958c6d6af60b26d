/* The calls that take no queue: priority maps, messages and the version. */
#include "fixture.h"

#include <float.h>
#include <math.h>

static double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void integers_keep_their_order(void) {
    const int64_t rising[] = {INT64_MIN, INT64_MIN + 1, -1, 0, 1, INT64_MAX - 1, INT64_MAX};
    for (size_t i = 0; i < COUNT(rising); i++) {
        uint64_t priority = sbpq_priority_from_i64(rising[i]);
        CHECK_EQ(sbpq_priority_to_i64(priority), rising[i]);
        if (i > 0) CHECK(sbpq_priority_from_i64(rising[i - 1]) < priority);
    }
}

static void doubles_keep_their_order(void) {
    const double tiny = from_bits(1);
    const double rising[] = {-INFINITY, -DBL_MAX, -1, -DBL_MIN,        -tiny,   0,
                             tiny,      DBL_MIN,  1,  1 + DBL_EPSILON, DBL_MAX, INFINITY};
    for (size_t i = 0; i < COUNT(rising); i++) {
        uint64_t priority = sbpq_priority_from_f64(rising[i]);
        CHECK(sbpq_priority_to_f64(priority) == rising[i]);
        if (i > 0) CHECK(sbpq_priority_from_f64(rising[i - 1]) < priority);
    }
    CHECK_EQ(sbpq_priority_from_f64(-0.0), sbpq_priority_from_f64(0.0));
}

static void nan_ranks_first(void) {
    const uint64_t nans[] = {0x7FF8000000000000, 0xFFF8000000000000, 0x7FF0000000000001, UINT64_MAX};
    for (size_t i = 0; i < COUNT(nans); i++)
        for (int highest_first = 0; highest_first <= 1; highest_first++) {
            const double values[] = {from_bits(nans[i]), -INFINITY, INFINITY};
            CHECK_EQ(sbpq_priority_from_f64(values[0]), UINT64_MAX);
            start(3);
            for (size_t v = 0; v < COUNT(values); v++)
                CHECK_OK(push(q, sbpq_priority_from_f64(highest_first ? -values[v] : values[v]),
                              "NLH"[v]));
            CHECK_TEXT(drained(), highest_first ? "HLN" : "LHN");
        }
    CHECK(sbpq_priority_from_f64(sbpq_priority_to_f64(UINT64_MAX)) == UINT64_MAX);
    finish();
}

static void every_status_has_its_own_message(void) {
    enum { LAST_STATUS = 9 }; /* of the library, whichever the header */
    CHECK(sbpq_status_message(INT32_MIN) && sbpq_status_message(INT32_MAX));
    for (sbpq_status a = SBPQ_BUSY; a <= LAST_STATUS; a++)
        for (sbpq_status b = a + 1; b <= LAST_STATUS + 1; b++)
            CHECK(strcmp(sbpq_status_message(a), sbpq_status_message(b)) != 0);
}

static void library_has_the_version_of_its_own_header(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", SBPQ_VERSION_MAJOR, SBPQ_VERSION_MINOR,
             SBPQ_VERSION_PATCH);
    CHECK((strcmp(sbpq_version(), version) == 0) == HEADER_HAS_0_2);
    CHECK(*sbpq_simd() != 0);
}

int main(int argc, char **argv) {
    RUN(integers_keep_their_order);
    RUN(doubles_keep_their_order);
    RUN(nan_ranks_first);
    RUN(every_status_has_its_own_message);
    RUN(library_has_the_version_of_its_own_header);
    return 0;
}
