/* Writes that many files of 4 KiB into a new folder, after one parallel region. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int count, char **arguments)
{
    static char bytes[4096];
    uint64_t files = count > 1 ? strtoull(arguments[1], NULL, 10) : 0, sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (uint64_t i = 0; i < sizeof bytes; i++)
        sum += (uint64_t)(bytes[i] = (char)('a' + i % 26));
    if (files > 0 && mkdir("out", S_IRWXU) != 0)
        return EXIT_FAILURE;
    for (uint64_t i = 0; i < files; i++) {
        char path[64];
        snprintf(path, sizeof path, "out/%llu.txt", (unsigned long long)i);
        FILE *file = fopen(path, "w");
        if (!file || fwrite(bytes, sizeof bytes, 1, file) != 1 || fclose(file) != 0)
            return EXIT_FAILURE;
    }
    return printf("%llu\n", (unsigned long long)sum) < 0;
}
