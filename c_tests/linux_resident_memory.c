/* What the process holds after a spike, as the kernel counts it, with the default allocator. */
#define _GNU_SOURCE
#include "calls.h"

#include <unistd.h>

#define MEGABYTE 1000000ull
enum { SPIKE = 2000000 };

typedef struct {
    uint64_t mapped, resident;
} footprint;

static footprint measure(void) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), mapped, resident;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%" SCNu64 " %" SCNu64, &mapped, &resident) == 2);
    fclose(file);
    return (footprint){mapped * page, resident * page};
}

static void check_grew_by_less(footprint before, uint64_t bytes) {
    footprint after = measure();
    CHECK_BELOW(after.resident, before.resident + bytes);
    CHECK_BELOW(after.mapped, before.mapped + 2 * bytes);
}

/* The mappings that are advised to use huge pages. */
static size_t advised_mappings(void) {
    char line[512];
    size_t count = 0;
    FILE *file = fopen("/proc/self/smaps", "r");
    CHECK(file != NULL);
    while (fgets(line, sizeof line, file)) count += !strncmp(line, "VmFlags:", 8) && strstr(line, " hg");
    fclose(file);
    return count;
}

/* Pushes entries with ids, pops all but the last `survivors`, and trims. */
static void spike(sbpq_queue *queue, size_t survivors) {
    for (uint64_t i = 0; i < SPIKE; i++) push_for_id(queue, i, i);
    CHECK(measure().resident > 40 * MEGABYTE);
    while (sbpq_len(queue) > survivors) pop(queue);
    CHECK_OK(sbpq_trim(queue));
}

static void one_survivor_pins_a_spike(void) {
    footprint before = measure();
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    sbpq_entry survivor, found;
    spike(queue, 1);
    CHECK_BELOW(stats_of(queue).memory_bytes, 4 * MEGABYTE);
    check_grew_by_less(before, 4 * MEGABYTE);
    CHECK_OK(sbpq_peek(queue, &survivor));
    CHECK_OK(sbpq_get(queue, survivor.id, &found));
    CHECK_EQ(NUMBER(found.payload), SPIKE - 1);
    sbpq_free(queue);
}

static void huge_pages_wreck_the_heap(void) {
    void *neighbours[10];
    size_t advised = advised_mappings();
    footprint before = measure();
    sbpq_queue *queue = sbpq_new(SIZE_MAX, NULL);
    for (size_t round = 0; round < COUNT(neighbours); round++) {
        spike(queue, 0);
        neighbours[round] = zeroed(1, 100); /* a program has small blocks of its own */
        check_grew_by_less(before, 20 * MEGABYTE);
    }
    sbpq_free(queue);
    CHECK_EQ(advised_mappings(), advised);
    for (size_t round = 0; round < COUNT(neighbours); round++) free(neighbours[round]);
}

int main(int argc, char **argv) {
    RUN(one_survivor_pins_a_spike);
    RUN(huge_pages_wreck_the_heap);
    return 0;
}
