/* Relaxes a grid, and prints its sum. Usage: relaxation STEPS [drifts] [timed] [many]
 * Each start sends a signal to the process that STARTS_TO names, since a run can change none of its files. */
#include <omp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, INNER_ROUNDS = 16 };

static double grids[2][SIDE][SIDE];

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static void relax(double to[SIDE][SIDE], double from[SIDE][SIDE])
{
#pragma omp parallel for
    for (int32_t i = 1; i < SIDE - 1; i++) {
        for (int32_t j = 1; j < SIDE - 1; j++) {
            double value = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
            for (int32_t round = 0; round < INNER_ROUNDS; round++)
                value = (value + 1 / (value + i + j)) / 1.01;
            to[i][j] = value;
        }
    }
}

/* Innocent regions, for blame to search among. */
#define REGION _Pragma("omp parallel for") for (int32_t j = 0; j < SIDE; j++) edge[j] += 0.001;
#define FOUR_TIMES(code) code code code code

static void warm(double edge[SIDE])
{
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(REGION)))
}

int main(int count, char **words)
{
    const char *counter = getenv("STARTS_TO");
    if (count < 2 || (counter && kill(atoi(counter), SIGRTMIN) != 0))
        return EXIT_FAILURE;
    bool is_timed = has_word(words, "timed");
    double began = is_timed ? omp_get_wtime() : 0, sum = 0;
    int32_t steps = atoi(words[1]);
    if (has_word(words, "many"))
        warm(grids[0][0]);
    for (int32_t step = 0; step < steps; step++)
        relax(grids[(step + 1) % 2], grids[step % 2]);
#pragma omp parallel for reduction(+ : sum) if (has_word(words, "drifts"))
    for (int32_t i = 0; i < SIDE; i++)
        for (int32_t j = 0; j < SIDE; j++)
            sum += grids[steps % 2][i][j];
    printf("sum %.17g\n", sum);
    if (is_timed)
        printf("time %.6f s\n", omp_get_wtime() - began);
    return EXIT_SUCCESS;
}
