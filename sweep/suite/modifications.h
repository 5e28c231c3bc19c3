/* Turns CTest's ENVIRONMENT and ENVIRONMENT_MODIFICATION into arguments for env. */
#ifndef RIFFLE_SUITE_MODIFICATIONS_H
#define RIFFLE_SUITE_MODIFICATIONS_H

#include "common/base/text.h"

/* Each setting is NAME=VALUE, and each modification NAME=OPERATION:VALUE. */
void modifications_add(string_list *arguments, string_list settings, string_list modifications);

#endif
