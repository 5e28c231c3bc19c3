/* The routines for devices and their memory, on a machine that has only the host. */
#include "interposer/preload/openmp/fortran.h"
#include "interposer/preload/openmp/league.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

RIFFLE_GETTER(omp_get_num_devices, 0)
RIFFLE_GETTER(omp_get_initial_device, 0)
RIFFLE_GETTER(omp_get_device_num, 0)
RIFFLE_GETTER(omp_is_initial_device, 1)

RIFFLE_EXPORT void *omp_target_alloc(size_t size, int32_t device)
{
    return riffle_is_host(device) ? malloc(size) : NULL;
}

RIFFLE_EXPORT void omp_target_free(void *memory, int32_t device)
{
    if (riffle_is_host(device))
        free(memory);
}

RIFFLE_EXPORT int32_t omp_target_is_present(const void *memory, int32_t device)
{
    return !memory || riffle_is_host(device);
}

RIFFLE_EXPORT int32_t omp_target_is_accessible(const void *memory, size_t size, int32_t device)
{
    (void)memory, (void)size;
    return riffle_is_host(device);
}

RIFFLE_EXPORT void *omp_get_mapped_ptr(void *memory, int32_t device)
{
    return riffle_is_host(device) ? memory : NULL;
}

/* The host's memory has no counterpart to be associated with. */
RIFFLE_EXPORT int32_t omp_target_associate_ptr(void)
{
    return EINVAL;
}
RIFFLE_ALIAS(omp_target_disassociate_ptr, omp_target_associate_ptr)

RIFFLE_EXPORT void *omp_target_memset(void *memory, int32_t value, size_t size, int32_t device)
{
    return riffle_is_host(device) ? memset(memory, value, size) : NULL;
}

RIFFLE_EXPORT int32_t omp_target_memcpy(char *to, const char *from, size_t size, size_t to_offset,
                                        size_t from_offset, int32_t to_device, int32_t from_device)
{
    if (!riffle_is_host(to_device) || !riffle_is_host(from_device))
        return EINVAL;
    memmove(to + to_offset, from + from_offset, size);
    return 0;
}

/* One side of a copy, from its outermost dimension. */
typedef struct {
    char *start;
    const size_t *offsets, *lengths;
} subarray;

static subarray slice_of(subarray whole, size_t index, size_t element_size, int32_t rank)
{
    size_t stride = element_size;
    for (int32_t i = 1; i < rank; i++)
        stride *= whole.lengths[i];
    return (subarray){whole.start + (whole.offsets[0] + index) * stride, whole.offsets + 1, whole.lengths + 1};
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each dimension */
static void copy_box(subarray to, subarray from, size_t element_size, int32_t rank, const size_t *volume)
{
    if (rank == 1) {
        memmove(slice_of(to, 0, element_size, 1).start, slice_of(from, 0, element_size, 1).start,
                volume[0] * element_size);
        return;
    }
    for (size_t i = 0; i < volume[0]; i++)
        copy_box(slice_of(to, i, element_size, rank), slice_of(from, i, element_size, rank), element_size,
                 rank - 1, volume + 1);
}

/* With neither array, it asks how many dimensions are supported. */
RIFFLE_EXPORT int32_t omp_target_memcpy_rect(char *to, char *from, size_t element_size, int32_t rank,
                                             const size_t *volume, const size_t *to_offsets,
                                             const size_t *from_offsets, const size_t *to_lengths,
                                             const size_t *from_lengths, int32_t to_device, int32_t from_device)
{
    if (!to && !from)
        return INT32_MAX;
    if (!to || !from || rank < 1 || !riffle_is_host(to_device) || !riffle_is_host(from_device))
        return EINVAL;
    copy_box((subarray){to, to_offsets, to_lengths}, (subarray){from, from_offsets, from_lengths}, element_size,
             rank, volume);
    return 0;
}
