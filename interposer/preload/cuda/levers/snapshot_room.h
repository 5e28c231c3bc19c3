/* The GPU memory that holds a snapshot. Blame takes thousands, so one room can be kept for the next. */
#ifndef RIFFLE_LEVERS_SNAPSHOT_ROOM_H
#define RIFFLE_LEVERS_SNAPSHOT_ROOM_H

#include <stdbool.h>
#include <stdint.h>

/* 0 where the GPU has none to spare. Hold riffle_gpu_lock until it is given back. */
uint64_t riffle_room_take(uint64_t context_id, uint64_t size);

void riffle_room_give_back(bool expects_more);

/* Frees the one that is kept, before the program asks for memory or begins a capture. Needs no lock. */
void riffle_room_make_way(void);

#endif
