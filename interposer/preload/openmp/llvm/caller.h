/* Nearly every entry point of clang's runtime starts with a source location and a thread number, which riffle
 * does not need. */
#ifndef RIFFLE_LLVM_CALLER_H
#define RIFFLE_LLVM_CALLER_H

#include <stdint.h>

#define RIFFLE_KMPC_CALLER __attribute__((unused)) const void *location, __attribute__((unused)) int32_t thread

#endif
