/* `riffle cc --loops`. */
#ifndef RIFFLE_SCAN_COMPILE_H
#define RIFFLE_SCAN_COMPILE_H

/* Rewrites the command's sources in memory, and becomes the compiler. */
_Noreturn void compile_with_loops(char **command);

#endif
