/* Shortest paths. A shorter route moves a town's entry with sbpq_reprioritize, so the queue holds
 * each town once and no stale entry is ever popped. */
#include <inttypes.h>
#include <stdio.h>

#include <sbpq.h>

enum { TOWNS = 7 };
#define UNREACHED UINT64_MAX

typedef struct town {
    uint64_t distance;
    const struct town *previous;
    sbpq_id id; /* 0 until it is first queued */
} town;

static town towns[TOWNS];

static const struct {
    char from, to;
    uint64_t length;
} roads[] = {{'A', 'B', 4},  {'A', 'C', 1}, {'A', 'F', 30}, {'C', 'B', 2}, {'C', 'D', 9},
             {'B', 'D', 3},  {'B', 'E', 12}, {'D', 'E', 2}, {'E', 'F', 5}, {'D', 'A', 1},
             {'G', 'A', 1}};

static char name_of(const town *place) { return (char)('A' + (place - towns)); }

static sbpq_status relax(sbpq_queue *frontier, town *to, const town *from, uint64_t distance) {
    if (distance >= to->distance) return SBPQ_OK;
    to->distance = distance;
    to->previous = from;
    return to->id ? sbpq_reprioritize(frontier, to->id, distance)
                  : sbpq_push_with(frontier, distance, to, NULL, &to->id);
}

static sbpq_status explore(sbpq_queue *frontier, town *start) {
    sbpq_status status = relax(frontier, start, NULL, 0);
    for (sbpq_entry entry; status == SBPQ_OK && sbpq_pop(frontier, &entry) == SBPQ_OK;) {
        const town *nearest = entry.payload;
        for (size_t i = 0; i < sizeof roads / sizeof *roads && status == SBPQ_OK; i++)
            if (roads[i].from == name_of(nearest))
                status = relax(frontier, &towns[roads[i].to - 'A'], nearest,
                               nearest->distance + roads[i].length);
    }
    return status;
}

static void print_route(const town *place) {
    if (place->previous) print_route(place->previous);
    printf(" %c", name_of(place));
}

int main(void) {
    for (int i = 0; i < TOWNS; i++) towns[i].distance = UNREACHED;
    sbpq_queue *frontier = sbpq_new(SIZE_MAX, NULL);
    sbpq_status status = frontier ? explore(frontier, &towns[0]) : SBPQ_NO_MEMORY;
    sbpq_stats stats = {.struct_size = sizeof stats};
    sbpq_get_stats(frontier, &stats);
    sbpq_free(frontier);
    if (status != SBPQ_OK) {
        fprintf(stderr, "dijkstra: %s\n", sbpq_status_message(status));
        return 1;
    }

    for (const town *place = towns; place < towns + TOWNS; place++) {
        if (place->distance == UNREACHED) {
            printf("%c unreachable\n", name_of(place));
            continue;
        }
        printf("%c %2" PRIu64 " by", name_of(place), place->distance);
        print_route(place);
        puts("");
    }
    printf("%" PRIu64 " pushed, %" PRIu64 " moved\n", stats.admitted, stats.reprioritized);
    return 0;
}
