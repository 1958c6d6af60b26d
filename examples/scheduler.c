/* A job scheduler shared by three tenants: quotas, a byte budget, cancels, and counters that show
 * who is noisy. */
#include <inttypes.h>
#include <stdio.h>

#include <sbpq.h>

enum { BILLING = 1, CRAWLER, STUDIO };
static const char *const tenant_names[] = {"", "billing", "crawler", "studio"};

typedef struct {
    const char *name;
    uint64_t tenant, priority, bytes;
    sbpq_id id;
} job;

static job jobs[] = {
    {"invoices", BILLING, 2, 200, 0},  {"crawl-1", CRAWLER, 8, 100, 0},
    {"crawl-2", CRAWLER, 8, 100, 0},   {"crawl-3", CRAWLER, 8, 100, 0},
    {"crawl-4", CRAWLER, 1, 100, 0},   {"thumbnails", STUDIO, 6, 300, 0},
    {"reminders", BILLING, 5, 100, 0}, {"render", STUDIO, 3, 400, 0},
    {"archive", STUDIO, 9, 500, 0},    {"payroll", BILLING, 2, 100, 0},
};

static void on_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    const job *dropped = entry->payload;
    (void)context;
    printf("%-10s %s\n", reason == SBPQ_DROP_CANCELLED ? "cancelled" : "evicted", dropped->name);
}

static void submit(sbpq_queue *queue, job *next) {
    sbpq_push_options options = {
        .struct_size = sizeof options, .tenant = next->tenant, .weight = next->bytes};
    sbpq_status status = sbpq_push_with(queue, next->priority, next, &options, &next->id);
    if (status != SBPQ_OK)
        printf("%-10s %s\n", status == SBPQ_OVER_QUOTA ? "over quota" : "no room", next->name);
}

static void cancel(sbpq_queue *queue, const job *unwanted) {
    if (sbpq_cancel(queue, unwanted->id, NULL) == SBPQ_NOT_FOUND)
        printf("%-10s %s\n", "gone", unwanted->name);
}

static void print_counters(const sbpq_queue *queue) {
    puts("\ntenant   queued bytes admitted evicted no-room over-quota");
    for (uint64_t tenant = BILLING; tenant <= STUDIO; tenant++) {
        sbpq_tenant_stats stats = {.struct_size = sizeof stats};
        sbpq_get_tenant_stats(queue, tenant, &stats);
        printf("%-8s %6" PRIu64 " %5" PRIu64 " %8" PRIu64 " %7" PRIu64 " %7" PRIu64 " %10" PRIu64 "\n",
               tenant_names[tenant], stats.len, stats.weight, stats.admitted, stats.evicted,
               stats.rejected_full, stats.rejected_quota);
    }
    puts("");
}

int main(void) {
    sbpq_options options = {.struct_size = sizeof options, .on_drop = on_drop};
    sbpq_queue *queue = NULL;
    sbpq_status status = sbpq_new_with(100, &options, &queue);
    if (status == SBPQ_OK) status = sbpq_set_max_weight(queue, 1100);
    if (status == SBPQ_OK) status = sbpq_set_default_quota(queue, 4);
    if (status == SBPQ_OK) status = sbpq_set_quota(queue, CRAWLER, 2);
    if (status != SBPQ_OK) {
        fprintf(stderr, "scheduler: %s\n", sbpq_status_message(status));
        sbpq_free(queue);
        return 1;
    }

    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) submit(queue, &jobs[i]);
    cancel(queue, &jobs[6]);
    cancel(queue, &jobs[1]); /* evicted by now; a stale id is harmless */
    print_counters(queue);
    for (sbpq_entry entry; sbpq_pop(queue, &entry) == SBPQ_OK;)
        printf("%-10s %s\n", "ran", ((job *)entry.payload)->name);
    sbpq_free(queue);
    return 0;
}
