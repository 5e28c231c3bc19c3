#include "common/base/text.h"
#include "plots/gnuplot.h"
#include "tests/unit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static char *draw(gnuplot_session *session, const char *script, double seconds)
{
    session->seconds = seconds;
    return gnuplot_draw(session, script, strlen(script));
}

TEST(one_hang_costs_one_figure_and_a_second_costs_the_rest)
{
    gnuplot_session session = {0};
    SCOPED char *first = draw(&session, "plot x\n", INFINITY);
    if (!first && strstr(session.problem, "not installed"))
        skip();
    assert_null(draw(&session, "plot x\npause 1000\n", 0.1));
    assert_non_null(strstr(session.problem, "time limit"));
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    SCOPED char *next = draw(&session, "plot x\n", 1000);
    assert_non_null(next);
    assert_null(draw(&session, "pause 1000\n", 0.1));
    assert_null(draw(&session, "plot x\n", 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_hang_costs_one_figure_and_a_second_costs_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
