/* Turns an address in this process into what addr2line takes. */
#ifndef RIFFLE_BASE_PLACES_H
#define RIFFLE_BASE_PLACES_H

#include "interposer/abi/record_format.h"

/* Allocates nothing. The path is empty for an address in no binary, and the program's own for NULL. */
riffle_place riffle_place_of(const void *code);

#endif
