/* An overloaded server sheds its least urgent requests. Two arrive for each one that it can serve,
 * and its backlog holds three. `make demo` runs this. */
#include <inttypes.h>
#include <stdio.h>

#include <sbpq.h>

typedef struct {
    uint64_t priority; /* 0 is the most urgent */
    const char *name;
} request;

static request arrivals[] = {
    {5, "GET /search?q=boots"}, {9, "GET /sitemap.xml"},   {5, "GET /search?q=hats"},
    {7, "GET /suggestions"},    {9, "POST /analytics"},    {1, "POST /checkout/1041"},
    {5, "GET /search?q=socks"}, {7, "GET /reviews"},       {0, "GET /health"},
    {1, "POST /checkout/1042"}, {3, "POST /login"},        {9, "GET /robots.txt"},
};

static void report(const char *outcome, const request *about) {
    printf("%-8s priority %" PRIu64 "  %s\n", outcome, about->priority, about->name);
}

/* A real server would answer 503 here. */
static void on_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)context;
    if (reason == SBPQ_DROP_EVICTED) report("evicted", entry->payload);
}

static sbpq_status serve_one(sbpq_queue *backlog) {
    sbpq_entry entry;
    sbpq_status status = sbpq_pop(backlog, &entry);
    if (status == SBPQ_OK) report("served", entry.payload);
    return status;
}

int main(void) {
    sbpq_options options = {.struct_size = sizeof options, .on_drop = on_drop};
    sbpq_queue *backlog;
    sbpq_status status = sbpq_new_with(3, &options, &backlog);
    if (status != SBPQ_OK) {
        fprintf(stderr, "shed_load: %s\n", sbpq_status_message(status));
        return 1;
    }

    for (size_t i = 0; i < sizeof arrivals / sizeof *arrivals; i++) {
        if (sbpq_push(backlog, arrivals[i].priority, &arrivals[i]) != SBPQ_OK)
            report("refused", &arrivals[i]);
        if (i % 2 == 1) serve_one(backlog);
    }
    while (serve_one(backlog) == SBPQ_OK) {}

    sbpq_stats stats = {.struct_size = sizeof stats};
    sbpq_get_stats(backlog, &stats);
    printf("\n%" PRIu64 " served, %" PRIu64 " evicted, %" PRIu64 " refused\n", stats.popped,
           stats.evicted, stats.rejected_full);
    sbpq_free(backlog);
    return 0;
}
