/* Reads from assembled device code how many registers a kernel uses. */
#ifndef RIFFLE_PTX_CUBIN_H
#define RIFFLE_PTX_CUBIN_H

#include "interposer/ptx/module.h"

typedef struct {
    const char *bytes;
    size_t size;
} cubin;

/* 0 where the file does not say. */
uint32_t cubin_registers(cubin file, const ptx_token *kernel);

#endif
