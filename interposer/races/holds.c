/* The locks that libc holds while the program's own code runs, and that the serial core cannot wait for. */
#include "interposer/abi/race_hooks.h"

#include <pthread.h>
#include <stdio.h>

__typeof__(pthread_once) __real_pthread_once;
__typeof__(flockfile) __real_flockfile, __real_funlockfile;

int __wrap_pthread_once(pthread_once_t *once, void (*initialise)(void))
{
    riffle_races_hold(1);
    int status = __real_pthread_once(once, initialise);
    riffle_races_hold(-1);
    return status;
}

void __wrap_flockfile(FILE *file)
{
    riffle_races_hold(1);
    __real_flockfile(file);
}

void __wrap_funlockfile(FILE *file)
{
    __real_funlockfile(file);
    riffle_races_hold(-1);
}
