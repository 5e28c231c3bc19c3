/* Writes 100 MB that drift with the schedule, as doubles or, given any argument, as text. */
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 100000000, LINE = 20 };

int main(int count, char **arguments)
{
    (void)arguments;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 10)
    for (int32_t i = 1; i < 10000; i++)
        sum += 1.0 / i;
    FILE *file = fopen("field", "wb");
    for (int32_t i = 0; file && i < SIZE / (count > 1 ? LINE : (int32_t)sizeof sum); i++) {
        double value = sum / (10 + i % 80);
        if (count > 1)
            fprintf(file, "%.17f\n", value);
        else
            fwrite(&value, sizeof value, 1, file);
    }
    return !file || fclose(file) != 0;
}
