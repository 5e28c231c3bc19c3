/* How a rank waits, and how the ranks learn that all of them do.
 *
 * A choice, such as the sender of a wildcard receive, must not depend on timing. So it waits for what the seed
 * favours. That may never come, which shows as a *standstill*: every rank waits, and none has got any further.
 * What has come by then is the same in every run, and the choice settles for the best of that. */
#ifndef RIFFLE_BACKEND_WAITING_H
#define RIFFLE_BACKEND_WAITING_H

#include "interposer/preload/mpi/backend/backend.h"

void waiting_start(void);

/* Returns once every rank has called it. */
void waiting_finish(void);

/* A thread may hold it several times over, since MPI calls the program back. */
void waiting_lock(void);
void waiting_unlock(void);

/* Without the lock. Meanwhile nothing may be put off, since this thread would not start it. */
int waiting_call_library(const mpi_call *call);
bool waiting_is_in_library(void);

/* This rank has got further. */
void waiting_note_change(void);

/* The library is about to move that much, which riffle cannot watch. */
void waiting_note_traffic(int64_t bytes);

void waiting_note_other_worlds(void);

/* Whether this rank has ever let a send or a collective go on that it had made wait. */
bool waiting_has_relented(void);

typedef struct {
    const char *synchronised; /* the name of the call, if it waits only because riffle has made it */
    bool is_outside;          /* for a file or a generalised request, which may end with no rank's help */
    bool is_under_way;        /* for a collective that every member has reached */
} wait_reason;

/* One turn of a loop that waits. */
void waiting_pause(wait_reason reason);

/* The loop for one of the library's requests. */
int waiting_await(MPI_Request *request, MPI_Status *status, wait_reason reason);

typedef struct {
    uint64_t wave;
    int64_t began;
} choice;

/* Also for a choice that has nothing to settle for yet. */
choice choice_begin(void);

/* False while a standstill is being confirmed. Ranks that learn of it first go on, and what they then send must
 * not count. */
bool choice_may_look(void);

/* After this, too, the choice must not look. */
bool choice_has_stood_still(const choice *made);

/* True after a standstill, or where one takes too long to come. */
bool choice_must_settle(const choice *made);

/* False once this rank has given up on standstills. */
bool waiting_holds_choices(void);

/* Returns at a standstill in which no rank has a higher bid, of 32 bits. False where none came in time. */
bool waiting_win_turn(uint32_t bid);

#endif
