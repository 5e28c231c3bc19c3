/* Tells ThreadSanitizer, where the program has it, what orders its threads. Every call is cheap without it. */
#ifndef RIFFLE_BASE_DETECTOR_H
#define RIFFLE_BASE_DETECTOR_H

#include <stdbool.h>

bool riffle_detector_is_present(void);

/* What a thread did before it released a point happens before what another does after acquiring it. */
void riffle_detector_release(const volatile void *point);
void riffle_detector_acquire(const volatile void *point);

/* Whether the caller is in riffle's own code, whose use of malloc and memcpy is none of the detector's
 * business. Returns what it was before. */
bool riffle_detector_look_away(bool looks_away);

#endif
