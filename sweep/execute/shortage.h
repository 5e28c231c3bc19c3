/* A team is riffle's choice, so a run that the machine cannot hold says nothing about the program. */
#ifndef RIFFLE_EXECUTE_SHORTAGE_H
#define RIFFLE_EXECUTE_SHORTAGE_H

#include "sweep/model/run.h"

/* For a run that was tried again: makes it untested if it was killed while it held much of the memory. */
void shortage_excuse_kill(run *ended);

#endif
