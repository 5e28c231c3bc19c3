/* What the serial core tells of spins. */
#ifndef RIFFLE_SERIAL_SPINNING_H
#define RIFFLE_SERIAL_SPINNING_H

/* Called on a thread that was found to spin, maybe from a signal handler. May be NULL. */
extern void (*riffle_core_on_spin)(void);

#endif
