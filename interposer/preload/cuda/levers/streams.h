/* Holds one stream back, so that work which should have waited for it runs first. */
#ifndef RIFFLE_LEVERS_STREAMS_H
#define RIFFLE_LEVERS_STREAMS_H

typedef enum { RIFFLE_NEVER_HELD, RIFFLE_HELD_IN_ITS_TURN, RIFFLE_HELD_NOW } riffle_holding;

/* Before the program gives a stream work: a kernel, or "a copy". */
riffle_holding riffle_streams_note_work(void *stream, const char *name);

/* Before the host blocks until some work has ended. */
void riffle_streams_note_wait(void);

#endif
