/* Prints the vector level that the library chose. */
#include <stdio.h>

#include <sbpq.h>

int main(void) { return fputs(sbpq_simd(), stdout) < 0; }
