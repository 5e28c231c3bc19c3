#include "sweep/execute/last_words.h"
#include "tests/unit.h"

#include <string.h>

#define RULE "--------------------------------------------------------------------------\n"
#define ABORTED RULE "Primary job  terminated normally, but 1 process returned\na non-zero exit code.\n" RULE
#define STATUS \
    RULE "mpiexec detected that one or more processes exited with non-zero status\n\n  Exit code: 1\n" RULE

static void assert_quote(const char *errors, const char *expected)
{
    char *quote = last_words_quote(errors, strlen(errors));
    assert_string_equal(quote, expected);
    free(quote);
}

TEST(a_rank_is_quoted_wherever_its_launcher_puts_its_notices)
{
    assert_quote("no mesh\n" ABORTED STATUS, "no mesh");
    assert_quote(ABORTED "no mesh\n" STATUS, "no mesh");
    assert_quote("no mesh\n" STATUS ABORTED, "no mesh");
    assert_quote("no mesh\n[a:1] [[7,0],0] ORTE_ERROR_LOG: in show_help.c\n", "no mesh");
}

TEST(the_launcher_is_quoted_where_it_says_more)
{
    assert_quote("a warning\n" ABORTED RULE "rank 0 exited on signal 11\n" RULE, "rank 0 exited on signal 11");
    assert_quote(STATUS, "mpiexec detected that one or more processes exited with non-zero status");
}

#define FRAMES \
    "#0  0x7f014a2218c2 in ???\n#1  0x562443cee23a in solve\n\tat a.f90:5\n#2  0xffffffffffffffff in ???\n"

TEST(a_fortran_error_is_quoted_and_not_its_backtrace)
{
    assert_quote("ERROR STOP 3\n\nError termination. Backtrace:\n" FRAMES ABORTED, "ERROR STOP 3");
    assert_quote("Program received signal SIGFPE\n\nBacktrace for this error:\n" FRAMES,
                 "Program received signal SIGFPE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fortran_error_is_quoted_and_not_its_backtrace),
        cmocka_unit_test(a_rank_is_quoted_wherever_its_launcher_puts_its_notices),
        cmocka_unit_test(the_launcher_is_quoted_where_it_says_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
