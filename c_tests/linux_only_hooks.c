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
