/* Writes a text of so many megabytes, of which one line in the middle drifts with the schedule.
 * Usage: long-log MEGABYTES KIND. A `table` has columns, and `labels` a name before each value. The others
 * are tables: `timed` ends with a timer, `warning` has one more line in some runs, and in `drifting` each line
 * moves. */
#include <inttypes.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MEGABYTE = 1000000 };

static int32_t write_step(FILE *file, bool has_labels, int64_t step, double factor)
{
    double energy = -1e3 * factor / (double)(7 + step % 1000), temperature = 300 + 1 / (double)(3 + step % 77);
    return fprintf(file,
                   has_labels ? "step %" PRId64 ": energy = %#.15g, temperature = %.9g K, residual = %.3e\n"
                              : "%8" PRId64 " %#.15g %.9g %.3e\n",
                   step, energy, temperature, 1 / (double)(1 + step));
}

int main(int count, char **arguments)
{
    FILE *file = count == 3 ? fopen("log", "w") : NULL;
    if (!file)
        return EXIT_FAILURE;
    int64_t half = strtol(arguments[1], NULL, 10) * MEGABYTE / 2, step = 0;
    bool has_labels = strcmp(arguments[2], "labels") == 0, is_timed = strcmp(arguments[2], "timed") == 0;
    double start = is_timed ? omp_get_wtime() : 0, sum = 0;
    int32_t first = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 10)
    for (int32_t i = 1; i < 10000; i++) {
        sum += (i % 2 ? 1e3 : -1e3) / (3 + i % 97);
#pragma omp critical
        first = first ? first : i;
    }
    double factor = strcmp(arguments[2], "drifting") == 0 ? sum : 1;
    fputs("step energy temperature residual\n", file);
    for (int64_t size = 0; size < half;)
        size += write_step(file, has_labels, step++, factor);
    if (strcmp(arguments[2], "warning") != 0)
        fprintf(file, "sum = %.17g\n", sum);
    else if (first != 1)
        fputs("WARNING: the first term came late\n", file);
    for (int64_t size = 0; size < half;)
        size += write_step(file, has_labels, step++, factor);
    if (is_timed)
        fprintf(file, "took %.3f s\n", omp_get_wtime() - start);
    return fclose(file) != 0;
}
