/* Uses sbpq and other_library.rs in one program. */
#include <sbpq.h>
#include <stdbool.h>

bool other_library_catches_panics(void);

int main(void) {
    sbpq_queue *queue = sbpq_new(1, NULL);
    bool works = sbpq_push(queue, 1, NULL) == SBPQ_OK && sbpq_push(queue, 2, NULL) == SBPQ_FULL;
    sbpq_free(queue);
    return works && other_library_catches_panics() ? 0 : 1;
}
