/* Shortest paths. Each town is a key, and SBPQ_IF_BETTER keeps only its shortest route so far, so the
 * queue holds each town once and no stale entry is ever popped. A payload is a route's last road. */
#include <inttypes.h>
#include <stdio.h>

#include <sbpq.h>

enum { TOWNS = 7 };
#define UNREACHED UINT64_MAX

typedef struct town {
    uint64_t distance; /* UNREACHED until its entry is popped */
    const struct town *previous;
} town;

static town towns[TOWNS];

typedef struct {
    char from, to;
    uint64_t length;
} road;

static road roads[] = {{'A', 'B', 4}, {'A', 'C', 1}, {'A', 'F', 30}, {'C', 'B', 2},
                       {'C', 'D', 9}, {'B', 'D', 3}, {'B', 'E', 12}, {'D', 'E', 2},
                       {'E', 'F', 5}, {'D', 'A', 1}, {'G', 'A', 1}};

static char name_of(const town *place) { return (char)('A' + (place - towns)); }

/* Offers a route along each road from a town whose distance is final. */
static sbpq_status leave(sbpq_queue *frontier, const town *from) {
    for (road *next = roads; next < roads + sizeof roads / sizeof *roads; next++) {
        if (next->from != name_of(from) || towns[next->to - 'A'].distance != UNREACHED) continue;
        sbpq_push_options options = {
            .struct_size = sizeof options, .flags = SBPQ_KEYED | SBPQ_IF_BETTER, .key = next->to};
        sbpq_status status = sbpq_push_with(frontier, from->distance + next->length, next, &options, NULL);
        if (status < 0) return status; /* SBPQ_DUPLICATE only says that the route is no shorter */
    }
    return SBPQ_OK;
}

static sbpq_status explore(sbpq_queue *frontier, town *start) {
    start->distance = 0;
    sbpq_status status = leave(frontier, start);
    for (sbpq_entry nearest; status == SBPQ_OK && sbpq_pop(frontier, &nearest) == SBPQ_OK;) {
        const road *last = nearest.payload;
        town *reached = &towns[last->to - 'A'];
        *reached = (town){nearest.priority, &towns[last->from - 'A']};
        status = leave(frontier, reached);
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
    printf("%" PRIu64 " routes queued, %" PRIu64 " replaced\n", stats.admitted, stats.replaced);
    return 0;
}
