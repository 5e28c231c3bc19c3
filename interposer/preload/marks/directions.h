/* Whether the program may round in another direction than to nearest, which widens the bound of its sums. */
#ifndef RIFFLE_MARKS_DIRECTIONS_H
#define RIFFLE_MARKS_DIRECTIONS_H

#include <stdbool.h>

/* Looks at this thread's mode. fesetround is noticed without this, but not a write to MXCSR. */
void riffle_directions_sample(void);

/* For a kernel, where each instruction names its own direction. */
void riffle_directions_note(void);

/* Once true, it stays so. */
bool riffle_directions_were_seen(void);

#endif
