#include "bench/mri-gridding/problem.h"

#include "bench/common/lines.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1000, RECORD = 6 };

typedef struct {
    float samples, kmax[3], acquired[3], reconstructed[3], size[3], oversampling, width, uses_table;
} settings;

static void read_setting(float *values, line_reader *in, const char *key, int32_t count, float lowest,
                         float highest)
{
    if (!lines_next(in, '#') || strncmp(in->rest, key, strlen(key)) != 0 || !strchr(in->rest, '='))
        lines_refuse(in, "expected %s=", key);
    in->rest = strchr(in->rest, '=') + 1;
    for (int32_t i = 0; i < count; i++)
        if (!((values[i] = lines_float(in)) >= lowest && values[i] <= highest))
            lines_refuse(in, "%s must be from %g to %g", key, lowest, highest);
    lines_end(in);
}

static settings read_settings(const char *path)
{
    settings given;
    line_reader in = lines_open(path);
    read_setting(&given.samples, &in, "aquisition.numsamples", 1, 1, 1 << 24);
    read_setting(given.kmax, &in, "aquisition.kmax", 3, 1e-6f, 1e6f);
    read_setting(given.acquired, &in, "aquisition.matrixSize", 3, 1, LONGEST_SIDE);
    read_setting(given.reconstructed, &in, "reconstruction.matrixSize", 3, 1, LONGEST_SIDE);
    read_setting(given.size, &in, "gridding.matrixSize", 3, 1, LONGEST_SIDE);
    read_setting(&given.oversampling, &in, "gridding.oversampling", 1, 1, 100);
    read_setting(&given.width, &in, "kernel.width", 1, 1, 16);
    read_setting(&given.uses_table, &in, "kernel.useLUT", 1, 0, 1);
    lines_close(&in);
    return given;
}

/* The modified Bessel function I0, by its series. */
static double bessel(double x)
{
    double sum = 1, term = 1;
    for (int32_t k = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* Records of real, imaginary, kx, ky, kz and density. Generated ones crowd the centre, as a radial scan's do.
 */
static float *load_records(const char *settings_path, const settings *given)
{
    size_t count = RECORD * (size_t)given->samples;
    char path[4096];
    snprintf(path, sizeof path, "%s.data", settings_path ? settings_path : "");
    FILE *file = settings_path ? fopen(path, "rb") : NULL;
    if (file && fclose(file) == 0)
        return read_items(path, 0, count);
    if (settings_path)
        printf("%s is absent, so the samples are generated\n", path);
    float *records = random_floats(count, -1, 1, 1);
    for (float *record = records; record < records + count; record += RECORD) {
        record[5] = fabsf(record[5]);
        for (int32_t axis = 0; axis < 3; axis++)
            record[2 + axis] *= record[5] * given->kmax[axis];
    }
    return records;
}

gridding_problem gridding_load(const example *run)
{
    float side = run->is_small ? 24 : 256;
    settings given = {run->is_small ? 3000 : 2655910,
                      {150, 150, 150},
                      {60, 60, 60},
                      {60, 60, 60},
                      {side, side, side},
                      5,
                      5,
                      1};
    if (run->inputs[0])
        given = read_settings(run->inputs[0]);
    gridding_problem problem = {
        .size = {(int32_t)given.size[0], (int32_t)given.size[1], (int32_t)given.size[2]},
        .reach = (int32_t)(given.width / 2)};
    problem.point_count = problem.size[0] * problem.size[1] * problem.size[2];
    double squared_radius = given.width * given.width / 4,
           ratio = given.width / given.oversampling * (given.oversampling - 0.5);
    for (int32_t squared = 0; squared < squared_radius; squared++)
        problem.weights[squared] =
            (float)bessel(M_PI * sqrt((4 * ratio * ratio - 0.8) * (1 - squared / squared_radius)));

    float *records = load_records(run->inputs[0], &given);
    problem.samples = allocate((size_t)given.samples, sizeof(grid_sample));
    for (const float *record = records; record < records + RECORD * (size_t)given.samples; record += RECORD) {
        int32_t place[3];
        for (int32_t axis = 0; axis < 3; axis++) {
            float half = (given.size[axis] - 1) / 2,
                  scale = given.acquired[axis] / (given.reconstructed[axis] * given.kmax[axis]);
            float at = floorf(record[2 + axis] * scale * half + half);
            if (!(at >= 0 && at < given.size[axis]))
                die("sample %td of %s.data lies outside the grid", (record - records) / RECORD, run->inputs[0]);
            place[axis] = (int32_t)at;
        }
        if (record[5] != 0 && (record[0] != 0 || record[1] != 0))
            problem.samples[problem.sample_count++] =
                (grid_sample){record[0] * record[5], record[1] * record[5], place[0], place[1], place[2]};
    }
    free(records);
    return problem;
}
