/* Tells the races of gcc's own making from those in the user's source. gcc adds two kinds of store that race:
 *
 * - After a loop with no iterations, every thread takes itself for the last, and copies out the lastprivate and
 *   linear variables. In C that store has the directive's line, and in Fortran that of the loop's last
 * statement.
 * - The array sections of an in_reduction clause go through temporaries that the threads share. */
#ifndef RIFFLE_SYMBOLS_ADDED_STORES_H
#define RIFFLE_SYMBOLS_ADDED_STORES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* `lines` are those of the two accesses in `source`. `is_one_store` says that both are writes by one
 * instruction, in threads of one team. */
bool added_stores_explain(FILE *source, const uint32_t lines[2], bool is_one_store);

#endif
