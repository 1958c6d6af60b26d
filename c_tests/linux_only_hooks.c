/* With allocator hooks, the library never calls malloc: this program replaces malloc and counts. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <errno.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static __thread volatile uint64_t heap_calls;

void *malloc(size_t size) { return heap_calls++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return heap_calls++, __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return heap_calls++, __libc_realloc(memory, size); }
int posix_memalign(void **memory, size_t alignment, size_t size) {
    heap_calls++;
    return (*memory = __libc_memalign(alignment, size)) ? 0 : ENOMEM;
}

static void *allocate(void *allocator, size_t size) {
    (void)allocator;
    return __libc_malloc(size);
}

static void deallocate(void *allocator, void *memory, size_t size) {
    (void)allocator, (void)size;
    free(memory);
}

static void forget(void *payload) { (void)payload; }

#if HEADER_HAS_0_2
static void use_time_keys_and_fairness(void) {
    static const float numbers[300] = {3, 2, 1};
    uint8_t admitted[COUNT(numbers)];
    sbpq_entry out[100];
    size_t count;
    uint32_t flags = SBPQ_THREAD_SAFE | SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS | SBPQ_MANUAL_CLOCK;
    sbpq_queue *queue = create(5000, (sbpq_options){.flags = flags,
                                                    .destructor = forget,
                                                    .allocate = allocate,
                                                    .deallocate = deallocate});
    CHECK_OK(sbpq_set_share(queue, 1, 3));
    CHECK_OK(sbpq_set_weight_quota(queue, 2, 100000));
    for (uint64_t i = 1; i <= 5000; i++)
        CHECK_OK(push_with(queue, i, i, PUSH_OPTIONS(.flags = SBPQ_KEYED | SBPQ_REPLACE, .key = i % 4900,
                                                     .tenant = i % 100, .expires = i)));
    CHECK_OK(sbpq_push_batch(queue, BATCH_OF(.type = SBPQ_F32, .length = COUNT(numbers),
                                             .numbers = numbers, .admitted = admitted)));
    CHECK_OK(sbpq_set_max_weight(queue, 4000));
    CHECK_OK(push_with(queue, 0, 0, PUSH_OPTIONS(.tenant = 1, .weight = 60)));
    CHECK_EQ(push_weighing(queue, 0, 0, 3000), SBPQ_FULL);
    CHECK_OK(sbpq_set_time(queue, 1000));
    CHECK_OK(sbpq_pop_with(queue, POP_OPTIONS(.max_weight = 90), out, COUNT(out), &count));
    CHECK_OK(sbpq_remove_tenant(queue, 1, NULL));
    CHECK_OK(sbpq_remove_tenant(queue, 0, NULL));
    sbpq_free(queue);
}
#endif

/* On a new thread, so that state made on a thread's first use counts too. */
static void *use_every_feature(void *unused) {
    sbpq_entry entry;
    sbpq_queue *queue = create(5000, (sbpq_options){.flags = SBPQ_THREAD_SAFE | SBPQ_QUOTA_EVICTS,
                                                    .destructor = forget,
                                                    .allocate = allocate,
                                                    .deallocate = deallocate});
    CHECK_EQ(sbpq_pop_wait(queue, &entry, MILLISECOND), SBPQ_TIMEOUT);
    CHECK_OK(sbpq_set_quota(queue, 1, 3));
    CHECK_OK(sbpq_set_max_weight(queue, 5000));
    for (uint64_t i = 9000; i > 0; i--) CHECK_OK(push_for(queue, i, i, i % 100));
    CHECK_OK(sbpq_reprioritize(queue, push_for_id(queue, 0, 0), 77));
    CHECK_EQ(sbpq_push_wait(queue, 0, NULL, NULL, NULL, MILLISECOND), SBPQ_TIMEOUT);
    CHECK_OK(push_weighing(queue, 0, 0, 1000));
    CHECK_OK(sbpq_remove_if(queue, match_odd_payloads, NULL, NULL));
    CHECK_OK(sbpq_set_capacity(queue, 500));
    CHECK_OK(sbpq_trim(queue));
    CHECK_OK(sbpq_reserve(queue, 9000));
    CHECK_OK(sbpq_close(queue));
    sbpq_free(queue);
#if HEADER_HAS_0_2
    use_time_keys_and_fairness();
#endif
    CHECK_EQ(heap_calls, 0);

    sbpq_free(sbpq_new(1, NULL)); /* the count does see the library's calls */
    CHECK(heap_calls > 0);
    return unused;
}

static void all_memory_comes_from_the_hooks(void) { join(spawn(use_every_feature, NULL)); }

int main(int argc, char **argv) {
    RUN(all_memory_comes_from_the_hooks);
    return 0;
}
