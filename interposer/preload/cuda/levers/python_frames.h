/* The Python code that led to a call of the driver, in a process that has an interpreter. */
#ifndef RIFFLE_LEVERS_PYTHON_FRAMES_H
#define RIFFLE_LEVERS_PYTHON_FRAMES_H

#include <stdbool.h>
#include <stdio.h>

/* Prints them as interposer/abi/stack_format.h says. It takes Python's global lock, so hold none of riffle's.
 */
void riffle_python_print_frames(FILE *text);

bool riffle_python_is_present(void);
bool riffle_python_holds_code(const void *address);

/* With names of its own, and with its frames left out of stacks. The program sees no error of it. */
void riffle_python_run(const char *source);

#endif
