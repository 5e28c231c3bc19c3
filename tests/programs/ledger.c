/* Results of every standing, for the tolerances and the views.
 *
 * With no argument it prints an energy that keeps about 15 digits, a residual that is all rounding, and a mass
 * that never moves. With PLANTED set to one of those names, that value errs by 1e-7 of the energy in a team
 * of 3. */
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 60, CELLS = 4096 };

static double sum_from(int32_t first)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int32_t i = first; i < first + 500; i++)
        sum += 1 / sqrt(i);
    return sum;
}

/* What the order of a sum has changed. */
static double rounding_from(int32_t first)
{
    double in_order = 0;
    for (int32_t i = first; i < first + 500; i++)
        in_order += 1 / sqrt(i);
    return sum_from(first) - in_order;
}

static void print_value(const char *name, double value, double energy)
{
    const char *planted = getenv("PLANTED");
    bool errs = planted && strcmp(planted, name) == 0 && omp_get_max_threads() == 3;
    printf("%s = %.17g\n", name, value + (errs ? 1e-7 * energy : 0));
}

/* Raw doubles, of which only the third quarter moves. */
static void write_field(const char *path, double energy)
{
    FILE *file = fopen(path, "wb");
    for (int32_t i = 0; i < CELLS; i++)
        fwrite(&(double){(2 + sin(i)) * (4 * i / CELLS == 2 ? energy : 40)}, sizeof(double), 1, file);
    fclose(file);
}

/* The logistic map doubles an error in each step. */
static void write_orbit(const char *path, const char *heading, double energy)
{
    FILE *file = fopen(path, "w");
    fprintf(file, "step,%s,calm\n", heading);
    double x = 0.3;
    for (int32_t step = 0; step < STEPS; step++) {
        x = step == 20 ? energy / 100 : 4 * x * (1 - x);
        fprintf(file, "%d,%.17g,%.17g\n", step, x, energy * (step + 1));
    }
    fclose(file);
}

/* They keep from 2 to 15 digits, and each fifth never moves. */
static void print_many(int32_t count)
{
    double rounding = rounding_from(1) + 1.1 * rounding_from(2) + 1.3 * rounding_from(3);
    for (int32_t i = 0; i < count; i++)
        printf("probe_%c%c%c = %.17g\n", 'a' + i / 676 % 26, 'a' + i / 26 % 26, 'a' + i % 26,
               1.5 + i % 7 + (i % 5 ? rounding * pow(10, 12.0 * i / count) : 0));
}

int main(int count, char **arguments)
{
    double energy = sum_from(1);
    print_value("energy", energy, energy);
    print_value("residual", rounding_from(1), energy);
    print_value("mass", 1 / 3.0, energy);
    for (int32_t i = 1; i + 1 < count; i += 2) {
        if (strcmp(arguments[i], "field") == 0)
            write_field(arguments[i + 1], energy);
        else if (strcmp(arguments[i], "orbit") == 0)
            write_orbit("orbit.csv", arguments[i + 1], energy);
        else
            print_many((int32_t)strtol(arguments[i + 1], NULL, 10));
    }
    return 0;
}
