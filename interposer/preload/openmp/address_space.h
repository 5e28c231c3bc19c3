/* Under `ulimit -v`, a team that riffle has chosen may take the address space that the program needs. */
#ifndef RIFFLE_OPENMP_ADDRESS_SPACE_H
#define RIFFLE_OPENMP_ADDRESS_SPACE_H

#include <stdint.h>

/* Before such a team starts. Where it takes much of what is left, a failure of this run is not the program's.
 */
void riffle_address_space_check(uint32_t team);

#endif
