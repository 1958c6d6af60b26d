/* Unloading the library while a thread that used it lives on. This program calls nothing of the
 * library by name, so that with --as-needed only dlopen holds it. */
#define _GNU_SOURCE
#include "concurrency.h"

#include <dlfcn.h>

#define LIBRARY "libsbpq.so.0"
#define CALL(name) (__extension__(__typeof__(name) *) find(#name))

static void *library;
static pthread_barrier_t used, unloaded;

static void *find(const char *name) {
    void *function = dlsym(library, name);
    CHECK(function != NULL);
    return function;
}

static void *use_and_linger(void *unused) {
    sbpq_options options = {.struct_size = sizeof options, .flags = SBPQ_THREAD_SAFE};
    sbpq_queue *queue;
    sbpq_entry entry;
    sbpq_id id;
    CHECK_OK(CALL(sbpq_new_with)(1, &options, &queue));
    CHECK_EQ(CALL(sbpq_pop_wait)(queue, &entry, MILLISECOND), SBPQ_TIMEOUT);
    CHECK_OK(CALL(sbpq_push_with)(queue, 1, NULL, PUSH_OPTIONS(.tenant = 7), &id));
    CHECK_EQ(CALL(sbpq_push_wait)(queue, 1, NULL, NULL, NULL, MILLISECOND), SBPQ_TIMEOUT);
    CHECK_OK(CALL(sbpq_remove_if)(queue, match_all, NULL, NULL));
    CALL(sbpq_free)(queue);
    pthread_barrier_wait(&used);
    pthread_barrier_wait(&unloaded);
    return unused;
}

static void unloading_crashes(void) {
    CHECK_EQ(pthread_barrier_init(&used, NULL, 2), 0);
    CHECK_EQ(pthread_barrier_init(&unloaded, NULL, 2), 0);
    for (int round = 0; round < 3; round++) {
        library = dlopen(LIBRARY, RTLD_NOW);
        CHECK(library != NULL);
        pthread_t user = spawn(use_and_linger, NULL);
        pthread_barrier_wait(&used);
        CHECK_EQ(dlclose(library), 0);
        CHECK(dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD) == NULL); /* it is really gone */
        pthread_barrier_wait(&unloaded);
        join(user);
    }
}

int main(int argc, char **argv) {
    RUN(unloading_crashes);
    return 0;
}
