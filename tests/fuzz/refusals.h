/* Refusing bad input is what a parser should do, so under the fuzzer `fail` returns here instead of exiting. */
#ifndef TESTS_FUZZ_REFUSALS_H
#define TESTS_FUZZ_REFUSALS_H

#include "sweep/store/runs.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

extern jmp_buf refusal;

/* Opens an empty sweep in a temporary folder, in place of the last one. */
sweep_store *fuzz_open_store(void);

#endif
