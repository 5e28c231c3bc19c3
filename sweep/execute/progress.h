/* One line on standard error that rewrites itself, where that is a terminal. Safe from several threads. */
#ifndef RIFFLE_EXECUTE_PROGRESS_H
#define RIFFLE_EXECUTE_PROGRESS_H

#include <stdint.h>

/* A total of 0 stands for the first runs, before the plan is known. */
void progress_begin(uint32_t total);
void progress_add_run(void);
void progress_tick(void);
void progress_end(void);

#endif
