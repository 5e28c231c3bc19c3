#include "bench/common/example.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

example example_start(int count, char **arguments)
{
    example run = {.began = seconds_now()};
    opterr = 0;
    for (int32_t option; (option = getopt(count, arguments, "i:o:r:s")) != -1;) {
        char *rest = optarg;
        for (size_t i = 0; option == 'i' && i < MOST_INPUTS; i++)
            run.inputs[i] = strsep(&rest, ",");
        if (option == 'o')
            run.output = optarg;
        if (option == 'r')
            run.reference = optarg;
        run.is_small |= option == 's';
        if (option == '?' || (option == 'i' && rest))
            die("usage: [-i INPUT,...] [-o OUTPUT] [-r REFERENCE] [-s] [-- NUMBER...]");
    }
    run.operands = arguments + optind;
    run.operand_count = count - optind;
    return run;
}

int32_t example_size(const example *run, int32_t place, int32_t usual, int32_t small, int32_t highest)
{
    if (place >= run->operand_count)
        return run->is_small ? small : usual;
    char *end;
    int64_t value = strtoll(run->operands[place], &end, 10);
    if (*end || value < 1 || value > highest)
        die("'%s' should be a whole number from 1 to %" PRId32, run->operands[place], highest);
    return (int32_t)value;
}

float *random_floats(size_t count, float low, float high, uint64_t seed)
{
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(low + (high - low) * random_unit(&seed));
    return values;
}

static FILE *open_binary(const char *path, uint64_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        die("cannot read %s: %s", path, strerror(errno));
    *size = (uint64_t)status.st_size;
    return file;
}

void read_header(void *header, size_t size, const char *path)
{
    uint64_t found;
    FILE *file = open_binary(path, &found);
    if (fread(header, 1, size, file) != size)
        die("%s has %" PRIu64 " bytes, too few for its header of %zu", path, found, size);
    fclose(file);
}

void *read_items(const char *path, size_t skipped, size_t count)
{
    uint64_t found;
    FILE *file = open_binary(path, &found);
    if (found != skipped + 4 * count)
        die("%s has %" PRIu64 " bytes, but should hold %zu values in %zu", path, found, count,
            skipped + 4 * count);
    void *items = allocate(count, 4);
    if (fseek(file, (int64_t)skipped, SEEK_SET) != 0 || fread(items, 4, count, file) != count)
        die("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return items;
}

void require_close(const char *reference_path, const float *values, const float *reference, size_t count,
                   tolerance allowed)
{
    double largest = 0, worst = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(reference[i]));
    for (size_t i = 0; i < count; i++) {
        double gap = fabs((double)values[i] - reference[i]);
        if (!(gap <= fmax(fmax(allowed.absolute, allowed.of_largest * largest),
                          allowed.of_itself * fabsf(reference[i]))))
            die("value %zu is %.9g, but %s has %.9g", i, values[i], reference_path, reference[i]);
        worst = fmax(worst, gap);
    }
    printf("agrees with the reference: the largest gap is %.2g of its largest value\n",
           worst ? worst / largest : 0);
}

void example_finish(const example *run, const void *header, size_t header_size, const float *values,
                    size_t count, tolerance allowed)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    printf("%zu values of norm %.17g, in %.3f s\n", count, sqrt(squares), seconds_now() - run->began);
    FILE *file = run->output ? fopen(run->output, "wb") : NULL;
    if (run->output && (!file || (header && fwrite(header, header_size, 1, file) != 1) ||
                        fwrite(values, sizeof *values, count, file) != count || fclose(file) != 0))
        die("cannot write %s: %s", run->output, strerror(errno));
    if (run->reference) {
        float *reference = read_items(run->reference, header_size, count);
        require_close(run->reference, values, reference, count, allowed);
        free(reference);
    }
}

void example_finish_plainly(const example *run, const float *values, size_t count)
{
    example_finish(run, NULL, 0, values, count, (tolerance){0, 1e-4, 0.002});
}
