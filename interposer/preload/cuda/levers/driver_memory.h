/* The CUDA driver's descriptions of memory and of copies. The tests' driver_layout.cu checks them against
 * cuda.h. */
#ifndef RIFFLE_LEVERS_DRIVER_MEMORY_H
#define RIFFLE_LEVERS_DRIVER_MEMORY_H

#include <stddef.h>
#include <stdint.h>

enum { DRIVER_ON_HOST = 1, DRIVER_ON_DEVICE, DRIVER_IN_ARRAY, DRIVER_ANYWHERE };
enum {
    DRIVER_OPERAND_POINTER = 1,
    DRIVER_POINTER_MEMORY = 2,
    DRIVER_POINTER_ON_DEVICE = 3,
    DRIVER_POINTER_BUFFER = 7,
    DRIVER_POINTER_MANAGED = 8,
    DRIVER_POINTER_DEVICE = 9,
    DRIVER_REGISTER_DEVICE_MEMORY = 4,
    DRIVER_LOCATION_DEVICE = 1,
    DRIVER_ACCESS_WRITE = 3,
    DRIVER_REACHES_PAGEABLE_MEMORY = 88
};

typedef struct {
    uint32_t location_type;
    int32_t location;
    uint32_t flags;
} driver_access;

typedef struct {
    uint32_t memory;
    uint64_t host, device, array;
} driver_location;

typedef struct {
    size_t x, y;
    driver_location location;
    size_t pitch;
} driver_plane;

typedef struct {
    driver_plane source, target;
    size_t width, height;
} driver_copy_2d;

typedef struct {
    size_t x, y, z, level;
    driver_location location;
    void *context;
    size_t pitch, height;
} driver_box;

/* For a copy between peers too. */
typedef struct {
    driver_box source, target;
    size_t width, height, depth;
} driver_copy_3d;

typedef struct {
    uint64_t address;
    size_t pitch;
    uint32_t value, element_size;
    size_t width, height;
} driver_memset;

typedef struct {
    uint32_t type;
    uint64_t address; /* or an array */
    size_t row_length, layer_height;
    uint32_t hint[2];
} driver_operand;

typedef struct {
    driver_operand source, target;
    size_t width, height, depth;
    uint32_t order, flags;
} driver_batched_copy;

#endif
