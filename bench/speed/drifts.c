/* Small programs that drift, each of which prints its results as its kind usually does. Usage: drifts KIND.
 *
 * With PLANTED set, a team of 3 errs by 1e-7 in the last value printed, which otherwise keeps 14 digits or
 * more. */
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 400, ITERATIONS = 12, ATOMS = 24, STEPS = 12, SAMPLES = 20000 };

static void print_last(const char *name, double value)
{
    printf("%s = %.17g\n", name, value + (getenv("PLANTED") && omp_get_max_threads() == 3 ? 1e-7 : 0));
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int32_t i = 0; i < CELLS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Conjugate gradients: a falling residual with 13 digits, and a solution in raw doubles. */
static void solve(void)
{
    double x[CELLS] = {0}, residual[CELLS], direction[CELLS], product[CELLS];
    for (int32_t i = 0; i < CELLS; i++)
        residual[i] = direction[i] = sin(0.01 * i * i);
    double square = dot(residual, residual);
    for (int32_t iteration = 1; iteration <= ITERATIONS; iteration++) {
        for (int32_t i = 0; i < CELLS; i++)
            product[i] = 4 * direction[i] - direction[(i + 1) % CELLS] - direction[(i + CELLS - 1) % CELLS];
        double length = square / dot(direction, product), before = square;
        for (int32_t i = 0; i < CELLS; i++) {
            x[i] += length * direction[i];
            residual[i] -= length * product[i];
        }
        square = dot(residual, residual);
        for (int32_t i = 0; i < CELLS; i++)
            direction[i] = residual[i] + square / before * direction[i];
        printf("iteration %d: residual %.12e, step %.14f\n", iteration, sqrt(square), length);
    }
    FILE *file = fopen("x.bin", "wb");
    if (!file || fwrite(x, sizeof x, 1, file) != 1 || fclose(file) != 0)
        exit(EXIT_FAILURE);
    print_last("norm", sqrt(dot(x, x)));
}

/* Atoms on a line: a table with so many decimals, of which the momentum is all rounding. */
static void move_atoms(int32_t decimals)
{
    double place[ATOMS], speed[ATOMS] = {0}, potential = 0;
    for (int32_t i = 0; i < ATOMS; i++)
        place[i] = i + 0.3 * sin(i * i);
    puts("Step Potential Kinetic Momentum First Last");
    for (int32_t step = 0; step < STEPS; step++) {
        double force[ATOMS] = {0}, kinetic = 0, momentum = 0;
        potential = 0;
#pragma omp parallel for reduction(+ : potential, force) schedule(dynamic)
        for (int32_t i = 0; i < ATOMS; i++) {
            for (int32_t j = 0; j < i; j++) {
                double apart = place[i] - place[j], pair = 1 / sqrt(apart * apart + 0.1);
                potential -= pair;
                force[i] -= apart * pair * pair * pair;
                force[j] += apart * pair * pair * pair;
            }
        }
        for (int32_t i = 0; i < ATOMS; i++) {
            speed[i] += 0.02 * force[i];
            place[i] += 0.02 * speed[i];
            kinetic += speed[i] * speed[i] / 2;
            momentum += speed[i];
        }
        printf("%d %.*f %.*f %.*f %.*f %.*f\n", step, decimals, potential, decimals, kinetic, decimals,
               momentum, decimals, place[0], decimals, place[ATOMS - 1]);
    }
    print_last("potential at the end", potential);
}

/* Sums of floats, each printed once with %g, so that most of the drift hides in the rounding. */
static void take_moments(void)
{
    static const char *const names[] = {"mean", "variance", "skew", "kurtosis", "fifth", "sixth"};
    float moments[6] = {0};
    double total = 0;
#pragma omp parallel for reduction(+ : moments, total) schedule(guided)
    for (int32_t i = 1; i <= SAMPLES; i++) {
        float sample = sinf((float)i * 1.7f) + 0.1f, power = 1;
        for (int32_t order = 0; order < 6; order++)
            moments[order] += power *= sample;
        total += 1.0 / i;
    }
    for (int32_t order = 0; order < 6; order++)
        printf("%s = %g\n", names[order], moments[order] / SAMPLES);
    print_last("weight", total);
}

int main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "solver") == 0)
        solve();
    else if (count == 3 && strcmp(arguments[1], "atoms") == 0)
        move_atoms((int32_t)strtol(arguments[2], NULL, 10));
    else if (count == 2 && strcmp(arguments[1], "moments") == 0)
        take_moments();
    else
        return fputs("usage: drifts solver | atoms DECIMALS | moments\n", stderr), EXIT_FAILURE;
    return EXIT_SUCCESS;
}
