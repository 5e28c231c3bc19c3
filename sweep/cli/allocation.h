#ifndef RIFFLE_CLI_ALLOCATION_H
#define RIFFLE_CLI_ALLOCATION_H

/* From now on, running out of memory in a library is riffle's usual error. GMP and MPFR would abort, and
 * Jansson would leave values out. */
void allocation_check_libraries(void);

#endif
