/* Loops under `omp simd`, as C or C++. Those that race have a comment on each line of the race. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ITEMS = 100, ROW = 10 };

static double values[2 * ITEMS], others[2 * ITEMS], square[ROW][ROW];
static int32_t bins[ITEMS], distinct[ITEMS], repeating[ITEMS];

static void scale_into(double *to, const double *from)
{
#pragma omp simd
    for (size_t i = 0; i < ITEMS; i++)
        to[i] = 2 * from[i]; /* overlap */
}

static void count_into(const int32_t *places)
{
#pragma omp simd
    for (int32_t i = 0; i < ITEMS; i++)
        bins[places[i]] += 1; /* scatter */
}

static void copy_from_behind(int32_t distance)
{
#pragma omp simd safelen(4)
    for (int32_t i = distance; i < ITEMS; i++)
        values[i] = values[i - distance] + 1; /* past safelen */
}

static void racy(void)
{
#pragma omp simd
    for (int32_t i = 1; i < ITEMS; i++) {
        others[i] = values[i - 1]; /* early read */
        values[i] = i;             /* late write */
    }
    scale_into(values + 1, values);
    count_into(repeating);
    copy_from_behind(3);
#pragma omp simd collapse(2)
    for (int32_t row = 0; row < ROW; row++)
        for (int32_t column = 1; column < ROW; column++)
            square[row][column] += square[row][column - 1]; /* collapsed */
}

static void forward(void)
{
#pragma omp simd
    for (int32_t i = 1; i < ITEMS; i++) {
        values[i] = values[i + 1];
        others[i] = values[i - 1];
    }
}

static void set_place(int32_t *place, int32_t i)
{
    *place = i;
}

static void clear_place(int32_t *place)
{
    *place = 0;
}

static void (*volatile choose)(int32_t *, int32_t) = set_place, (*volatile forget)(int32_t *) = clear_place;

static void correct(void)
{
    forward();
    scale_into(values, values);
    scale_into(values, values + 1);
    count_into(distinct);
    copy_from_behind(4);
    /* Each loop begins where the one before it ended. */
    for (int32_t first = 0; first < ITEMS; first += ROW) {
#pragma omp simd
        for (int32_t i = first; i < first + ROW; i++)
            values[i + ROW] = values[i];
    }
    double scratch[2], temporary, totals[2] = {0, 0};
    const double *missing = NULL;
#pragma omp simd private(scratch) reduction(+ : totals[:2])
    for (int32_t i = 0; i < ITEMS; i++) {
        double own[2] = {1, 2};
        temporary = values[i];
        scratch[0] = temporary + own[i % 2];
        totals[0] += scratch[0];
        others[repeating[i]] = 1;
        if (missing)
            values[(int32_t)missing[i]] = 0;
#pragma omp ordered simd
        bins[repeating[i]]++;
    }
    int32_t place = 0;
#pragma omp simd private(place)
    for (int32_t i = 0; i < ITEMS; i++) {
        choose(&place, i);
        bins[place] += 1;
        forget(&place);
    }
#pragma omp parallel for default(none) shared(square)
    for (int32_t row = 0; row < ROW; row++) {
#pragma omp simd
        for (int32_t column = 0; column < ROW; column++)
            square[row][column] += 1;
    }
}

/* The compiler chooses its order. */
static void sum(void)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int32_t i = 0; i < ITEMS; i++) {
        others[i] = 1.0 / (i + 1);
        total += others[i];
    }
    values[0] = total;
}

int main(int count, char **arguments)
{
    for (int32_t i = 0; i < ITEMS; i++) {
        distinct[i] = i * 7 % ITEMS;
        repeating[i] = i % 5;
    }
    const char *name = arguments[count - 1];
    (!strcmp(name, "racy")      ? racy
     : !strcmp(name, "forward") ? forward
     : !strcmp(name, "sum")     ? sum
                                : correct)();
    printf("%g %g %d\n", values[0], others[1], bins[0]);
    return 0;
}
