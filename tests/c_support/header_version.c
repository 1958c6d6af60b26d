/* Prints the version of the header that it was compiled against. */
#include <stdio.h>

#include <sbpq.h>

int main(void) { return printf("%d.%d", SBPQ_VERSION_MAJOR, SBPQ_VERSION_MINOR) < 0; }
