/* A poll's answer must not depend on timing either. So a poll that *looks* waits until what it asks for has
 * come, or until a standstill. The others say "not yet", as MPI allows: a seeded few at first, which varies the
 * order in which things that are polled in turn come; and ever more after each look in vain, so that a program
 * which polls all the time meets few standstills. */
#ifndef RIFFLE_BACKEND_POLLS_H
#define RIFFLE_BACKEND_POLLS_H

#include "interposer/preload/mpi/backend/backend.h"

/* `key` tells what is polled. */
bool polls_must_look(uint64_t key, riffle_policy policy);

/* The program knows that it has come, so each later poll looks. */
void polls_reveal(uint64_t key);
void polls_forget(uint64_t key);

#endif
