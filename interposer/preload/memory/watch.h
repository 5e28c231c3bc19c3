/* --watch heap: follows each of the program's blocks to its end, and writes out those that are results. */
#ifndef RIFFLE_MEMORY_WATCH_H
#define RIFFLE_MEMORY_WATCH_H

#include <stdbool.h>
#include <stddef.h>

/* Call once, and the others only if it is true. */
bool heap_watch_start(void);

void heap_watch_add(void *memory, size_t size, const void *caller);
bool heap_watch_has(const void *memory);

/* In place of heap_resize and heap_release. */
void *heap_watch_resize(void *memory, size_t size, const void *caller);
void heap_watch_release(void *memory);

/* For an inspection of the program's own threads, whose blocks have no twins in another run. */
void heap_watch_ignore_other_threads(void);

#endif
