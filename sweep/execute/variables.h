/* An environment under construction: a list of NAME=VALUE. */
#ifndef RIFFLE_EXECUTE_VARIABLES_H
#define RIFFLE_EXECUTE_VARIABLES_H

#include "common/base/text.h"

/* This process's environment, with no NULL at its end. */
string_list variables_copy(void);

/* Takes `value`; NULL removes the variable. */
void variables_set(string_list *variables, const char *name, char *value);

/* Puts `value` and a colon before what the list has under that name. */
void variables_prepend(string_list *variables, const char *name, const char *value);

#endif
