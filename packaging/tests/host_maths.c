/* Linking the archive must leave the program with the C library's maths, which sets errno. */
#include <errno.h>
#include <math.h>
#include <sbpq.h>

int main(void) {
    sbpq_free(sbpq_new(1, NULL));
    errno = 0;
    if (!isnan(sqrt(-1)) || errno != EDOM) return 1;
    errno = 0;
    return !isnan(fmod(1, 0)) || errno != EDOM;
}
