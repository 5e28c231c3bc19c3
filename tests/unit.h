/* cmocka, behind the headers that it expects. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* pytest runs each case in a process of its own, so that a crash fails only that one. Run by hand, a program
 * runs all. */
__attribute__((constructor)) static void choose_case(void)
{
    cmocka_set_test_filter(getenv("RIFFLE_TEST_CASE"));
}

#endif
