/* CuPy keeps the memory that it frees, and gives it out again with no call of the driver. */
#ifndef RIFFLE_LEVERS_CUPY_POOL_H
#define RIFFLE_LEVERS_CUPY_POOL_H

/* After an allocation. If CuPy made it, each block that its pool gives this thread from now on is filled. */
void riffle_cupy_pool_follow(void);

#endif
