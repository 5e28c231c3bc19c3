/* Finds the variables that a pointer may reach, and those that no longer hold their first value. */
#ifndef RIFFLE_SCAN_ESCAPES_H
#define RIFFLE_SCAN_ESCAPES_H

#include "interposer/compile/scan/tree.h"

/* For each node, once it has its kids. */
void escapes_note(const node *made);

#endif
