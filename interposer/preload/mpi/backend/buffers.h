/* Copies of the program's buffers. MPI makes them all, since it knows derived types and device memory. */
#ifndef RIFFLE_BACKEND_BUFFERS_H
#define RIFFLE_BACKEND_BUFFERS_H

#include "interposer/preload/mpi/backend/backend.h"

/* In bytes, without its gaps. 0 for one that the library would refuse. */
int64_t region_size(region whole);

/* Its items from `first` on. */
region region_part(region whole, int64_t first, int64_t count);

/* The second may be shorter. */
void region_copy(region to, region from);

/* Whether the spans from their lowest to their highest bytes meet. */
bool regions_may_overlap(region a, region b);

/* Memory of riffle's own. All zeros is none. */
typedef struct {
    region items;
    void *memory;
} scratch;

/* With the layout of that type, whatever its bounds. */
scratch scratch_make(item_count count, MPI_Datatype type);

/* Without the gaps, as MPI_PACKED. None where that count would overflow. */
scratch scratch_make_packed(int64_t size);
scratch scratch_pack(region from);

void scratch_free(scratch *made);

/* While an operation owns a buffer, the program must not read it. Poison makes a read show. */
typedef struct {
    region part; /* the buffer's start */
    scratch saved;
    int64_t size; /* of the poison */
} poison;

poison poison_apply(region buffer);

/* Puts back what was there, wherever nothing else has been written since, and then copies `message` over it.
 * With `came_early`, what the program has written stays, as if the message had come before. */
void poison_lift(poison *applied, region buffer, region message, bool came_early);

#endif
