/* Sums of every type, totals, and sums that go wrong in known ways. It is both C and C++. */
#include "cases.h"

#include <riffle.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> complex_float;
typedef std::complex<long double> complex_extended;
#define COMPLEX(type, real, imaginary) type(real, imaginary)
#else
#include <complex.h>
typedef float complex complex_float;
typedef long double complex complex_extended;
#define COMPLEX(type, real, imaginary) ((type)((real) + (imaginary)*I))
#endif

enum { ROWS = 4, TERMS = 100 };

/* The same terms go to a sum that is checked, and to one that is given its total. */
#define SUM_BOTH_WAYS(name, type, term)                                                    \
    do {                                                                                   \
        riffle_acc checked = RIFFLE_ACC(name, 1), totalled = RIFFLE_ACC(name " total", 1); \
        type sum = 0;                                                                      \
        RIFFLE_FOR(k, 1, TERMS + 1)                                                        \
            sum += RIFFLE_TERM(checked, 0, RIFFLE_TERM(totalled, 0, (type)(term)));        \
        RIFFLE_CHECK(checked, &sum);                                                       \
        sum = RIFFLE_TOTAL(totalled, 0, sum);                                              \
        RIFFLE_END(totalled);                                                              \
        RIFFLE_RESULT(name " result", &sum, 1);                                            \
    } while (0)

static void every_type(void)
{
    SUM_BOTH_WAYS("extended", long double, 1.0L / k);
    SUM_BOTH_WAYS("complex", complex_float, COMPLEX(complex_float, 1.0f / k, -0.5f * k));
    SUM_BOTH_WAYS("wide", complex_extended, COMPLEX(complex_extended, 0.25L * k, 1.0L / k));
#ifdef __FLT16_MANT_DIG__
    __extension__ typedef _Float16 half;
    SUM_BOTH_WAYS("half", half, 1.0f / (k * k * k));
#endif
}

static void scaled_totals(void)
{
    float scaled[ROWS];
    riffle_acc acc = RIFFLE_ACC("rows", ROWS + 1);
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        RIFFLE_FOR(k, 1, TERMS + 1)
            sum += RIFFLE_TERM(acc, row, 1.0f / (row + k));
        RIFFLE_TOTAL(acc, row, sum);
        scaled[row] = 2.5f * RIFFLE_TOTAL(acc, row, sum) + 1;
    }
    RIFFLE_END(acc);
    RIFFLE_RESULT("scaled", scaled, ROWS);
}

static void wrong_sums(void)
{
    const char *names[] = {"negated", "scaled", "mean", "narrow", "unstarted", "lossy"};
    for (int kind = 0; kind < 6; kind++) {
        riffle_acc acc = RIFFLE_ACC(names[kind], ROWS);
        for (int row = 0; row < ROWS; row++) {
            double sum = 0, last = 0;
            float narrow = 0;
            RIFFLE_FOR(k, 1, TERMS + 1) {
                last = RIFFLE_TERM(acc, row, 1.0 / (row + k));
                sum += last;
                narrow += (float)last;
            }
            double totals[] = {-sum, 0.37 * sum, sum / TERMS, narrow, sum + 0.3, sum - last};
            RIFFLE_TOTAL(acc, row, totals[kind]);
        }
        RIFFLE_END(acc);
    }
}

/* The first slot has the larger error, and the second the more ulps. The third's terms cancel. */
static void errors_of_three_sizes(void)
{
    const float large = 1 << 24,
                terms[3][3] = {{64 * large, 64, 0}, {1, 1 / large, 1 / large}, {large, 1, -large}};
    riffle_acc acc = RIFFLE_ACC("mixed", 3), cancelled = RIFFLE_ACC("cancelled", 1);
    volatile float sum = 0;
    for (int slot = 0; slot < 3; slot++) {
        sum = 0;
        for (int k = 0; k < 3; k++)
            sum = sum + RIFFLE_TERM(acc, slot, terms[slot][k]);
        if (slot == 2)
            sum = sum + RIFFLE_TERM(acc, slot, -1.0f);
        RIFFLE_TOTAL(acc, slot, (float)sum);
    }
    RIFFLE_FOR(k, 0, 3)
        RIFFLE_TERM(cancelled, 0, terms[2][k]);
    RIFFLE_TERM(cancelled, 0, -1.0f);
    RIFFLE_TOTAL(cancelled, 0, (float)sum);
    RIFFLE_END(acc);
    RIFFLE_END(cancelled);
}

static riffle_acc begun(void)
{
    riffle_acc acc = RIFFLE_ACC("cells", 2);
    RIFFLE_TOTAL(acc, 0, RIFFLE_TERM(acc, 0, 1.0f));
    return acc;
}

#define MISUSE(name, statement)   \
    static void name(void)        \
    {                             \
        riffle_acc acc = begun(); \
        statement;                \
        RIFFLE_END(acc);          \
    }

MISUSE(total_missing, RIFFLE_TERM(acc, 1, 1.0f))
MISUSE(totals_differ, RIFFLE_TOTAL(acc, 0, 2.0f))
MISUSE(totals_of_two_types, RIFFLE_TOTAL(acc, 1, 2.0))
MISUSE(total_out_of_range, RIFFLE_TOTAL(acc, 2, 1.0f))
MISUSE(ended_twice, RIFFLE_END(acc))
MISUSE(checked_after_totals, float sums[2] = {0}; RIFFLE_CHECK(acc, sums))
MISUSE(term_past_doubles, RIFFLE_TERM(acc, 0, 1e400L))

int main(int count, char **arguments)
{
    RUN_IF_NAMED(every_type);
    RUN_IF_NAMED(scaled_totals);
    RUN_IF_NAMED(wrong_sums);
    RUN_IF_NAMED(errors_of_three_sizes);
    RUN_IF_NAMED(total_missing);
    RUN_IF_NAMED(totals_differ);
    RUN_IF_NAMED(totals_of_two_types);
    RUN_IF_NAMED(total_out_of_range);
    RUN_IF_NAMED(ended_twice);
    RUN_IF_NAMED(checked_after_totals);
    RUN_IF_NAMED(term_past_doubles);
    return 8;
}
