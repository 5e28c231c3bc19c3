#ifndef RIFFLE_OPENMP_UNSUPPORTED_H
#define RIFFLE_OPENMP_UNSUPPORTED_H

/* What the program gets in place of a real runtime's function: riffle's own, or one that ends the run as
 * untested. NULL for one that it may keep. Only the library that stands in for the runtime defines this. */
__attribute__((weak)) void *riffle_unsupported_replace(const char *name);

#endif
