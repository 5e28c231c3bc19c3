#include "common/base/text.h"
#include "sweep/symbols/races.h"
#include "tests/unit.h"

#include <string.h>

static bool explains(const char *source, uint32_t first, uint32_t second, bool is_one_store)
{
    FILE *file = fmemopen((void *)source, strlen(source), "r");
    bool is_explained = added_stores_explain(file, (uint32_t[]){first, second}, is_one_store);
    fclose(file);
    return is_explained;
}

TEST(in_c_only_the_directive_of_a_shared_loop_is_gccs)
{
    static const char source[] = "  # pragma omp parallel for \\\r\n"
                                 "        lastprivate(x)\n"
                                 "for (i = 0; i < n; i++) y = 1;\n"
                                 "#pragma omp simd lastprivate(loop)\n"
                                 "#pragma omp taskloop lastprivate(x)\n"
                                 "#pragma omp for lastprivate(x) schedule(dynamic) nowait\n"
                                 "#pragma omp parallel";
    for (uint32_t line = 0; line <= 9; line++) {
        assert_int_equal(explains(source, line, line, true), line == 1 || line == 2);
        assert_false(explains(source, line, line, false));
    }
}

TEST(both_accesses_must_lie_in_the_directives_of_a_task_reduction)
{
    static const char source[] = "#pragma omp for reduction(task, +: a[n:2])\nfor (k = 0; k < 2; k++)\n"
                                 "#pragma omp task in_reduction(+: a[n:2]) \\\n firstprivate(k)\nk++;\n";
    for (uint32_t line = 1; line <= 5; line++)
        assert_int_equal(explains(source, 3, line, false), line != 2 && line != 5);
    assert_false(explains(source, 1, 1, false));
}

TEST(in_fortran_a_statement_that_cannot_race_with_itself_is_gccs)
{
    static const char source[] = "!$OMP PARALLEL DO &\n"
                                 "!$OMP LASTPRIVATE(k, last) SHARED(flag)\n"
                                 "do i = 1, n\n"
                                 "  last = i\n"
                                 "  a(j, i) = 0\n"
                                 "  end if\n"
                                 "  flag = 1\n"
                                 "  a(place(i)) = 0\n"
                                 "  a(i / 2) = 0\n"
                                 "  if (a(i) > 0) flag = 1\n"
                                 "!$omp end parallel do\n"
                                 "  last = 0\n"
                                 "!$omp do\n"
                                 "do i = 1, n\n"
                                 "  a(i) = 0\n";
    for (uint32_t line = 4; line <= 15; line++)
        assert_int_equal(explains(source, line, line, true), line <= 6 || line == 13);
    assert_true(
        explains("c$omp do\nc$omp+ lastprivate(k)\n      do 10 i = 1, n\n   10 continue\n", 4, 4, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_c_only_the_directive_of_a_shared_loop_is_gccs),
        cmocka_unit_test(both_accesses_must_lie_in_the_directives_of_a_task_reduction),
        cmocka_unit_test(in_fortran_a_statement_that_cannot_race_with_itself_is_gccs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
