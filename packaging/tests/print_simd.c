/* Prints the code path that the library chose. */
#include <sbpq.h>
#include <stdio.h>

int main(void) { return fputs(sbpq_simd(), stdout) < 0; }
