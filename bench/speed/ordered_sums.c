/* Stands for builds that add the same terms in different orders. Usage: ordered-sums DATA ORDER [BIAS...]
 *
 * It prints a double's and a float's sum of each of four kinds of term. Each BIAS is added to one, in turn. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { KINDS = 4, STRIDE = 7919 };

/* From 0 to 1, by SplitMix64. */
static double uniform(uint64_t key)
{
    key *= 0x9E3779B97F4A7C15;
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9;
    key = (key ^ key >> 27) * 0x94D049BB133111EB;
    return (double)((key ^ key >> 31) >> 11) * 0x1p-53;
}

static double term_of(uint32_t kind, uint64_t data, uint64_t place)
{
    double drawn = uniform(data << 32 | place);
    double terms[KINDS] = {1.0 / (double)(place + data + 1), drawn, drawn - 0.5, 1 / (drawn * drawn + 1e-6)};
    return terms[kind];
}

/* Forward, backward, scattered, and from both ends inward. */
static uint64_t place_of(uint64_t order, uint64_t turn, uint64_t count)
{
    uint64_t places[] = {turn, count - 1 - turn, turn * STRIDE % count,
                         turn % 2 ? count - 1 - turn / 2 : turn / 2};
    return places[order % 4];
}

int main(int count, char **arguments)
{
    static const char *const names[KINDS] = {"falling", "even", "cancelling", "wide"};
    if (count < 3)
        return fputs("usage: ordered-sums DATA ORDER [BIAS...]\n", stderr), EXIT_FAILURE;
    uint64_t data = strtoull(arguments[1], NULL, 10), order = strtoull(arguments[2], NULL, 10);
    uint64_t terms = (uint64_t)pow(10, 3 + (double)(data % 3));
    double doubles[KINDS] = {0}, biases[2 * KINDS] = {0};
    float floats[KINDS] = {0};
    for (int32_t i = 3; i < count && i - 3 < 2 * KINDS; i++)
        biases[i - 3] = strtod(arguments[i], NULL);
#pragma omp parallel for reduction(+ : doubles, floats)
    for (uint64_t turn = 0; turn < terms; turn++) {
        for (uint32_t kind = 0; kind < KINDS; kind++) {
            double term = term_of(kind, data, place_of(order, turn, terms));
            doubles[kind] += term;
            floats[kind] += (float)term;
        }
    }
    for (uint32_t kind = 0; kind < KINDS; kind++)
        printf("double %s = %.17g\n", names[kind], doubles[kind] + biases[kind]);
    for (uint32_t kind = 0; kind < KINDS; kind++)
        printf("float %s = %.9g\n", names[kind], floats[kind] + biases[KINDS + kind]);
    return EXIT_SUCCESS;
}
