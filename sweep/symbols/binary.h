/* Reads one ELF file's DWARF and symbols, through libdw. Addresses are as the file gives them. */
#ifndef RIFFLE_SYMBOLS_BINARY_H
#define RIFFLE_SYMBOLS_BINARY_H

#include "sweep/model/site.h"

typedef struct {
    struct Dwfl *session;
    struct Dwfl_Module *module; /* NULL where the file cannot be read, so that nothing is found in it */
} binary;

binary binary_open(const char *path);
void binary_close(binary *opened);

/* The line, and the innermost function there, inlined or not. C++ names are demangled. */
source_place binary_find_address(const binary *opened, uint64_t address);

/* The address of a C++ function of that name, whatever its parameters; or 0. */
uint64_t binary_find_function(const binary *opened, const char *name);

#endif
