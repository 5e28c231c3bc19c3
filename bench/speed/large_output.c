/* Writes so many megabytes that drift with the schedule, as doubles or, given a second argument, as text. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEGABYTE = 1000000, LINE = 20 };

int main(int count, char **arguments)
{
    int64_t size = count > 1 ? strtol(arguments[1], NULL, 10) * MEGABYTE : 0;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 10)
    for (int32_t i = 1; i < 10000; i++)
        sum += 1.0 / i;
    FILE *file = fopen("field", "wb");
    for (int64_t i = 0; file && i < size / (count > 2 ? LINE : (int32_t)sizeof sum); i++) {
        double value = sum / (double)(10 + i % 80);
        if (count > 2)
            fprintf(file, "%.17f\n", value);
        else
            fwrite(&value, sizeof value, 1, file);
    }
    return !file || fclose(file) != 0;
}
