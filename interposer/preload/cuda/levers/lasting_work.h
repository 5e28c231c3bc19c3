/* Work that does not end may be waiting for what the program has yet to do. Meanwhile riffle must not wait for
 * the whole context, as it does to save memory or to free some. Use these between riffle_own_work_begin and
 * _end. */
#ifndef RIFFLE_LEVERS_LASTING_WORK_H
#define RIFFLE_LEVERS_LASTING_WORK_H

#include <stdbool.h>

/* Waits for up to a second. What takes longer is lasting work, until it ends. */
bool riffle_stream_drains_soon(void *stream);

bool riffle_has_lasting_work(void);

#endif
