/* Seeded random traces against a sorted array, so that every platform's build meets the model. */
#include "calls.h"

enum { STEPS = 30000, BATCH = 150 };

/* The model keeps its entries worst first. A payload is the entry's number. */
static struct {
    sbpq_entry entries[STEPS];
    size_t len, capacity;
    uint64_t pushes, sequence;
    uint8_t owed[STEPS + BATCH]; /* 1 while the queue has yet to give the payload up */
} model;
static sbpq_queue *queue;
static uint64_t seed;

static void count_out(void *payload) { CHECK_EQ(model.owed[NUMBER(payload)]--, 1); }

static sbpq_entry model_remove(size_t index) {
    sbpq_entry entry = model.entries[index];
    memmove(&model.entries[index], &model.entries[index + 1], (--model.len - index) * sizeof entry);
    return entry;
}

static sbpq_entry *model_insert(sbpq_entry entry) {
    size_t low = 0, high = model.len;
    entry.sequence = model.sequence++;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sorts_before(&entry, &model.entries[middle])) low = middle + 1;
        else high = middle;
    }
    memmove(&model.entries[low + 1], &model.entries[low], (model.len++ - low) * sizeof entry);
    model.entries[low] = entry;
    return &model.entries[low];
}

/* Gives the admitted entry, or NULL. */
static sbpq_entry *model_push(uint64_t priority, void **payload) {
    *payload = PAYLOAD(model.pushes++);
    if (model.len == model.capacity) {
        if (priority >= model.entries[0].priority) return NULL;
        model_remove(0);
    }
    model.owed[NUMBER(*payload)] = 1;
    return model_insert((sbpq_entry){.priority = priority, .payload = *payload});
}

static void check_handed_back(const sbpq_entry *got, size_t index) {
    sbpq_entry want = model_remove(index);
    CHECK_EQ(NUMBER(got->payload), NUMBER(want.payload));
    CHECK(got->priority == want.priority && got->id == want.id);
    count_out(got->payload);
}

static uint64_t next_priority(int shape) {
    uint64_t high = random_below(&seed, 1ull << 32), low = random_below(&seed, 1ull << 32);
    switch (shape) {
    case 0: return high << 32 | low;
    case 1: return low % 4 - 2;                  /* the two highest and the two lowest */
    case 2: return model.pushes / 300 * 7 % 10;  /* long runs of ties */
    case 3: return model.pushes + low % 50;      /* nearly rising */
    case 4: return ~model.pushes - low % 50;     /* nearly falling */
    default: return (high % 3) << 62 | low % 99; /* tight clusters far apart */
    }
}

static void push_one(int shape) {
    void *payload;
    uint64_t priority = next_priority(shape);
    sbpq_entry *entry = model_push(priority, &payload);
    CHECK_EQ(entry && shape % 2 ? sbpq_push_with(queue, priority, payload, NULL, &entry->id)
                                : sbpq_push(queue, priority, payload),
             entry ? SBPQ_OK : SBPQ_FULL);
}

static void push_a_batch(int shape) {
    uint64_t priorities[BATCH];
    void *payloads[BATCH];
    uint8_t got[BATCH], want[BATCH];
    size_t length = 1 + random_below(&seed, BATCH);
    for (size_t i = 0; i < length; i++)
        want[i] = model_push(priorities[i] = next_priority(shape), &payloads[i]) != NULL;
    CHECK_OK(sbpq_push_many(queue, priorities, payloads, length, got));
    CHECK(memcmp(got, want, length) == 0);
}

static void take_or_move(int shape) {
    sbpq_entry out[BATCH];
    uint64_t choice = random_below(&seed, 300);
    size_t index = random_below(&seed, model.len), count;
    sbpq_id id = model.entries[index].id;
    if (choice == 0) {
        CHECK_OK(sbpq_pop_up_to(queue, model.entries[index].priority, out, BATCH, &count));
        for (size_t i = 0; i < count; i++) check_handed_back(&out[i], model.len - 1);
    } else if (id && choice < 100) {
        CHECK_OK(sbpq_cancel(queue, id, out));
        check_handed_back(out, index);
    } else if (id && choice < 150) {
        uint64_t priority = next_priority(shape);
        CHECK_OK(sbpq_reprioritize(queue, id, priority));
        if (priority == model.entries[index].priority) return;
        sbpq_entry moved = model_remove(index);
        moved.priority = priority;
        model_insert(moved);
    } else {
        CHECK_OK(choice % 3 ? sbpq_pop(queue, out) : sbpq_pop_worst(queue, out));
        check_handed_back(out, choice % 3 ? model.len - 1 : 0);
    }
}

/* Grows and shrinks by turns, so that the tree splits, spills, refills and collapses. */
static void run_trace(size_t capacity, int shape) {
    int growing = 1;
    uint64_t turn_at = 0;
    memset(&model, 0, sizeof model);
    model.capacity = capacity;
    seed = capacity + (uint64_t)shape;
    queue = sbpq_new(capacity, count_out);
    while (model.pushes < STEPS - BATCH) {
        if (!growing && model.len == 0) growing = 1, turn_at = model.pushes;
        if (model.pushes - turn_at > 3 * capacity + 20) growing = 0;
        uint64_t choice = random_below(&seed, 1000);
        if (growing && choice < 3) push_a_batch(shape);
        else if (model.len == 0 || choice < (growing ? 800u : 250u)) push_one(shape);
        else take_or_move(shape);
        CHECK_EQ(sbpq_len(queue), model.len);
    }
    CHECK_EQ(stats_of(queue).len, model.len);
    sbpq_free(queue);
    for (uint64_t i = 0; i < model.pushes; i++) CHECK_EQ(model.owed[i], 0);
}

static void random_traces_match_the_sorted_model(void) {
    const size_t capacities[] = {5, 64, 200, 2500};
    for (size_t c = 0; c < COUNT(capacities); c++)
        for (int shape = 0; shape < 6; shape++) run_trace(capacities[c], shape);
}

int main(int argc, char **argv) {
    RUN(random_traces_match_the_sorted_model);
    return 0;
}
