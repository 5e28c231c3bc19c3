/* What a run puts in device memory that the program has yet to write. */
#ifndef RIFFLE_LEVERS_FRESH_MEMORY_H
#define RIFFLE_LEVERS_FRESH_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool riffle_fresh_is_varied(void);

/* For memory that is ready now. It waits for none of the program's work. */
void riffle_fresh_fill(uint64_t address, size_t size);

/* For memory that is ready in that stream's order. */
void riffle_fresh_fill_in_stream(uint64_t address, size_t size, void *stream);

/* For a block that a framework's pool gives out again, and last used in that stream. It waits for the stream.
 */
void riffle_fresh_refill(uint64_t address, size_t size, void *stream);

#endif
