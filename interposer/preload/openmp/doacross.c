#include "interposer/preload/openmp/doacross.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/openmp/worksharing.h"

#include <string.h>

typedef struct {
    riffle_doacross_dimension dimensions[RIFFLE_DOACROSS_MOST_DIMENSIONS];
    uint32_t rank;
    bool is_posted[];
} iteration_space;

void riffle_doacross_begin(riffle_member *self, const riffle_doacross_dimension *dimensions, uint32_t rank)
{
    if (rank > RIFFLE_DOACROSS_MOST_DIMENSIONS)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle does not support doacross loops this deep");
    size_t iterations = 1;
    for (uint32_t i = 0; i < rank; i++)
        iterations *= dimensions[i].count;
    self->doacross = riffle_worksharing_join(
        self, &(riffle_loop_plan){.scratch_size = sizeof(iteration_space) + iterations});
    iteration_space *space = (void *)self->doacross->scratch;
    memcpy(space->dimensions, dimensions, rank * sizeof *dimensions);
    space->rank = rank;
}

uint32_t riffle_doacross_rank(const riffle_member *self)
{
    const iteration_space *space = (void *)self->doacross->scratch;
    return space->rank;
}

static bool *flag_of(const riffle_member *self, const int64_t *iteration)
{
    iteration_space *space = (void *)self->doacross->scratch;
    uint64_t flat = 0;
    for (uint32_t i = 0; i < space->rank; i++) {
        const riffle_doacross_dimension *dimension = &space->dimensions[i];
        int64_t offset = iteration[i] - dimension->first;
        uint64_t place = (uint64_t)(offset / dimension->step);
        if (offset % dimension->step != 0 || place >= dimension->count)
            return NULL;
        flat = flat * dimension->count + place;
    }
    return &space->is_posted[flat];
}

static bool is_set(const void *flag)
{
    return *(const bool *)flag;
}

void riffle_doacross_post(riffle_member *self, const int64_t *iteration)
{
    bool *flag = flag_of(self, iteration);
    if (flag) {
        riffle_detector_release(flag);
        *flag = true;
    }
    riffle_core_offer();
}

void riffle_doacross_wait(riffle_member *self, const int64_t *iteration)
{
    const bool *flag = flag_of(self, iteration);
    if (flag) {
        riffle_core_wait_until(is_set, flag, "for an earlier iteration");
        riffle_detector_acquire(flag);
    }
}

void riffle_doacross_end(riffle_member *self)
{
    if (self->doacross)
        riffle_worksharing_leave(self, self->doacross);
    self->doacross = NULL;
}
