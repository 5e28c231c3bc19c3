/* The Python code that led to a call, in a process that has an interpreter. It takes no lock of Python's and
 * allocates nothing, so it serves in a signal handler too. */
#ifndef RIFFLE_BASE_PYTHON_STACK_H
#define RIFFLE_BASE_PYTHON_STACK_H

#include "interposer/abi/stack_format.h"

#include <stddef.h>

/* As stack_format.h says, or empty. */
typedef struct {
    char text[RIFFLE_LONGEST_FRAME];
} riffle_python_frame;

/* Whether that code is the interpreter's own. */
bool riffle_python_stack_is_interpreter(const void *code);

/* Prints the frames that fit, and returns their length. */
size_t riffle_python_stack_print(char *text, size_t room);

/* Each is 0 for no frames. The first is of the frame that frames_users_python chooses. The second adds the
 * innermost one in an installed package, for calls whose native frames are all the interpreter's. */
uint64_t riffle_python_stack_hash_user(void);
uint64_t riffle_python_stack_hash_user_and_package(bool *is_importing);

/* A pool's thread may run no line of the user's. Its stack then ends with the line that started it, which its
 * creator finds and it inherits. */
void riffle_python_stack_find_user(riffle_python_frame *found);
void riffle_python_stack_inherit(const riffle_python_frame *starter);

/* For the stand-in for write(), to which Python hands its frames. False for any other write. */
bool riffle_python_stack_takes(int32_t file, const char *bytes, size_t size);

#endif
