/* The second line of defence: where the kernel has Landlock, it denies every write outside the sweep's scratch
 * folder and /dev/shm, even one that riffle makes by mistake. */
#ifndef RIFFLE_GUARD_LANDLOCK_H
#define RIFFLE_GUARD_LANDLOCK_H

/* After the filter, which sets no_new_privs. */
void riffle_landlock_confine(void);

#endif
