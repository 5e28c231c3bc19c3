/* Refusing bad input is what a parser should do, so under the fuzzer `fail` returns here instead of exiting. */
#ifndef TESTS_FUZZ_REFUSALS_H
#define TESTS_FUZZ_REFUSALS_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

extern jmp_buf refusal;

/* Opens an empty sweep in a temporary folder, once. */
void fuzz_open_store(void);
void fuzz_drop_objects(void);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
