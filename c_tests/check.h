/* Assertions and the case runner of every C test. Include it before any system header. */
#ifndef CHECK_H
#define CHECK_H

#if !defined(_POSIX_C_SOURCE) && !defined(_WIN32)
#define _POSIX_C_SOURCE 200809L
#endif

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sbpq.h"

/* The suite is also compiled against the header of 0.1, which lacks what this guards. */
#define HEADER_HAS_0_2 (SBPQ_VERSION_MAJOR > 0 || SBPQ_VERSION_MINOR >= 2)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PAYLOAD(number) ((void *)(uintptr_t)(number))
#define NUMBER(payload) ((uint64_t)(uintptr_t)(payload))

/* _Exit, because other threads may still be running. */
#define FAIL_AT(file, line, format, ...) \
    (fprintf(stderr, "%s:%d: " format "\n", file, line, __VA_ARGS__), fflush(stderr), _Exit(1))

#define CHECK(condition) \
    ((condition) ? (void)0 : FAIL_AT(__FILE__, __LINE__, "%s is false", #condition))

#define CHECK_EQ(got, want) check_eq((uint64_t)(got), (uint64_t)(want), #got, __FILE__, __LINE__)
static inline void check_eq(uint64_t got, uint64_t want, const char *what, const char *file,
                            int line) {
    if (got != want)
        FAIL_AT(file, line, "%s is %" PRId64 ", not %" PRId64, what, (int64_t)got, (int64_t)want);
}

#define CHECK_OK(call) check_eq((uint64_t)(call), SBPQ_OK, #call, __FILE__, __LINE__)

#define CHECK_BELOW(got, limit) check_below(got, limit, #got, __FILE__, __LINE__)
static inline void check_below(uint64_t got, uint64_t limit, const char *what, const char *file,
                               int line) {
    if (got >= limit)
        FAIL_AT(file, line, "%s is %" PRIu64 ", not below %" PRIu64, what, got, limit);
}

#define CHECK_TEXT(got, want) check_text(got, want, #got, __FILE__, __LINE__)
static inline void check_text(const char *got, const char *want, const char *what, const char *file,
                              int line) {
    if (strcmp(got, want) != 0) FAIL_AT(file, line, "%s is \"%s\", not \"%s\"", what, got, want);
}

/* Runs a case from main(argc, argv), unless the command line names another. */
#define RUN(test) run_case(test, #test, "", argc, argv)
static inline void run_case(void (*test)(void), const char *name, const char *note, int argc,
                            char **argv) {
    if (argc > 1 && strcmp(argv[1], name) != 0) return;
    printf("%s%s\n", name, note);
    fflush(stdout);
    test();
}

/* A seeded linear congruential generator, of which only the good high half is used. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state >> 32) % bound;
}

static inline void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    CHECK(memory != NULL);
    return memory;
}

#endif
