/* A library that was not built with Lazuli's headers, as one for CRuby is not. */
#include <stdlib.h>

__attribute__((constructor)) static void start(void) { abort(); }

void Init_foreign(void) {}
