/* Each test program holds several small cases, and its first argument picks one. */
#ifndef TESTS_PROGRAMS_CASES_H
#define TESTS_PROGRAMS_CASES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUN_IF_NAMED(body)                             \
    if (count > 1 && strcmp(arguments[1], #body) == 0) \
    return (body)(), 0

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(9)))

#endif
