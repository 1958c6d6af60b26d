/* The queue `q` that a single-threaded case works on. It logs its drops and keeps its memory in a
 * ledger. Small cases use letters as payloads, so that an order reads as a string. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "calls.h"
#include "ledger.h"

static sbpq_queue *q;

static struct {
    uint32_t mode; /* 0 or SBPQ_THREAD_SAFE */
    ledger memory;
    uint64_t dropped, destroyed, ready_calls;
    char log[64]; /* the first drops since CHECK_DROPS */
    sbpq_drop_reason reasons[64];
    size_t logged;
    /* For cases that act inside a callback. */
    void (*in_on_drop)(const sbpq_entry *entry, sbpq_drop_reason reason);
    void (*in_destructor)(void *payload);
    void (*in_on_ready)(void);
} fixture;

static inline void fixture_on_drop(void *context, const sbpq_entry *entry,
                                   sbpq_drop_reason reason) {
    CHECK(context == &fixture);
    fixture.dropped++;
    if (fixture.logged + 1 < sizeof fixture.log) {
        fixture.reasons[fixture.logged] = reason;
        fixture.log[fixture.logged++] = (char)NUMBER(entry->payload);
    }
    if (fixture.in_on_drop) fixture.in_on_drop(entry, reason);
}

static inline void fixture_destructor(void *payload) {
    CHECK(++fixture.destroyed <= fixture.dropped);
    if (fixture.in_destructor) fixture.in_destructor(payload);
}

static inline void fixture_on_ready(void *context) {
    CHECK(context == &fixture);
    fixture.ready_calls++;
    if (fixture.in_on_ready) fixture.in_on_ready();
}

/* Frees `q`, and checks that each payload was dropped once and that all memory came back. */
static inline void finish(void) {
    if (!q) return;
    fixture.in_on_drop = NULL, fixture.in_destructor = NULL, fixture.in_on_ready = NULL;
    sbpq_stats stats = stats_of(q);
    uint64_t dropped_before = fixture.dropped;
    CHECK_EQ(stats.memory_bytes, fixture.memory.bytes);
    sbpq_free(q);
    q = NULL;
    CHECK_EQ(fixture.dropped - dropped_before, stats.len);
    CHECK_EQ(fixture.destroyed, fixture.dropped);
    CHECK_EQ(fixture.memory.bytes, 0);
}

static inline void start_with(size_t capacity, uint32_t flags) {
    uint32_t mode = fixture.mode;
    finish();
    memset(&fixture, 0, sizeof fixture);
    fixture.mode = mode;
    sbpq_options options = ledger_options(&fixture.memory, mode | flags);
    options.destructor = fixture_destructor;
    options.on_drop = fixture_on_drop;
    options.on_ready = fixture_on_ready;
    options.context = &fixture;
    q = create(capacity, options);
}

static inline void start(size_t capacity) { start_with(capacity, 0); }

/* Pushes the letters at priorities 10, 20, 30 and so on. */
static inline void fill(const char *letters) {
    for (size_t i = 0; letters[i]; i++) CHECK_OK(push(q, 10 * (i + 1), (uint64_t)letters[i]));
}

/* The queued letters, best first. */
static inline const char *held(void) {
    static char letters[32];
    sbpq_entry entries[sizeof letters - 1];
    size_t count;
    CHECK_OK(sbpq_list(q, NULL, entries, COUNT(entries), &count));
    CHECK_EQ(count, sbpq_len(q));
    for (size_t i = 0; i < count; i++) letters[i] = (char)NUMBER(entries[i].payload);
    letters[count] = 0;
    return letters;
}

/* The same, by popping them. */
static inline const char *drained(void) {
    const char *letters = held();
    for (size_t i = 0; letters[i]; i++) CHECK_EQ(NUMBER(pop(q).payload), letters[i]);
    CHECK_EQ(sbpq_len(q), 0);
    return letters;
}

#define CHECK_DROPS(letters, reason) check_drops(letters, reason, __FILE__, __LINE__)
#define CHECK_NO_DROPS() CHECK_DROPS("", 0)
static inline void check_drops(const char *letters, sbpq_drop_reason reason, const char *file,
                               int line) {
    fixture.log[fixture.logged] = 0;
    check_text(fixture.log, letters, "the drop log", file, line);
    for (size_t i = 0; i < fixture.logged; i++)
        check_eq(fixture.reasons[i], reason, "the drop reason", file, line);
    fixture.logged = 0;
}

/* For drops of several kinds: `reasons` has a letter for each, which is E for evicted, X for expired
 * and R for replaced. */
#define CHECK_MIXED_DROPS(letters, reasons) check_mixed_drops(letters, reasons, __FILE__, __LINE__)
static inline void check_mixed_drops(const char *letters, const char *reasons, const char *file,
                                     int line) {
    char initials[sizeof fixture.log] = {0};
    for (size_t i = 0; i < fixture.logged; i++) initials[i] = "?E???XR"[fixture.reasons[i]];
    fixture.log[fixture.logged] = 0;
    check_text(fixture.log, letters, "the drop log", file, line);
    check_text(initials, reasons, "the list of reasons", file, line);
    fixture.logged = 0;
}

/* The rules are the same with and without SBPQ_THREAD_SAFE, so a case runs both ways. */
#define RUN_IN_BOTH_MODES(test) run_in_both_modes(test, #test, argc, argv)
static inline void run_in_both_modes(void (*test)(void), const char *name, int argc, char **argv) {
    for (int safe = 0; safe <= 1; safe++) {
        fixture.mode = safe ? SBPQ_THREAD_SAFE : 0;
        run_case(test, name, safe ? " (thread-safe)" : "", argc, argv);
        finish();
    }
}

#endif
