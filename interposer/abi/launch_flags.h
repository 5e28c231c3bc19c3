#ifndef RIFFLE_HEADER_LAUNCH_FLAGS_H
#define RIFFLE_HEADER_LAUNCH_FLAGS_H

/* What a kernel accepts, for RIFFLE_LAUNCH_WITH. Combine them with |. */
enum {
    RIFFLE_ANY_GRID = 1,         /* any number of blocks: the kernel strides over the grid */
    RIFFLE_ANY_BLOCK = 2,        /* any whole number of warps; the grid is resized to cover the same threads */
    RIFFLE_POW2_BLOCK = 4,       /* the same, but powers of two only */
    RIFFLE_NO_LARGER_GRID = 8,   /* never more blocks than the launch gives */
    RIFFLE_NO_LARGER_BLOCK = 16, /* never a larger block than the launch gives */
    RIFFLE_SHARED_PER_THREAD = 32, /* dynamic shared memory scales with the block */
    RIFFLE_ANY_LANE = 64           /* no warp-level instruction, so single threads may move between warps */
};

#endif
