/* Makes and removes the folders of a run's private view: see interposer/abi/view_format.h. */
#ifndef RIFFLE_EXECUTE_VIEW_H
#define RIFFLE_EXECUTE_VIEW_H

#include "interposer/abi/view_format.h"
#include "sweep/store/store.h"

/* Call before the first run. Files carry the kernel's coarse time, and one that the user has just written must
 * not seem to be from that run. */
void view_await_next_file_time(void);

/* Returns the folder. A failure is kept in the store. */
char *view_create(sweep_store *store);
/* The twin of the folder that holds what lies in /dev/shm. The caller frees it. */
char *view_memory_folder(const char *view);
/* errno, where the program could not start, and otherwise 0. */
int32_t view_start_error(const char *view);
/* With the run's shared memory, semaphores and queues. Frees `view`. */
void view_remove(char *view);

/* The same for a view of another process, which has died. */
void view_release(const char *view);

#endif
