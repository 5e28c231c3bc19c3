#include "bench/neuralnet/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static image_set read_set(const char *images, const char *labels, int32_t count)
{
    image_set set = {count, read_items(images, 0, (size_t)count * PIXELS),
                     read_items(labels, 0, (size_t)count)};
    for (int32_t i = 0; i < count; i++)
        if (set.labels[i] < 0 || set.labels[i] >= DIGITS)
            die("label %" PRId32 " of %s is %" PRId32 ", which is no digit", i, labels, set.labels[i]);
    return set;
}

/* Each digit has its own strokes, of which an image shows a part. */
static image_set generate_set(int32_t count, uint64_t seed)
{
    float *strokes = random_floats((size_t)DIGITS * PIXELS, 0, 1, 1);
    image_set set = {count, random_floats((size_t)count * PIXELS, 0, 1, seed),
                     allocate((size_t)count, sizeof(int32_t))};
    for (int32_t i = 0; i < count * PIXELS; i++) {
        int32_t label = set.labels[i / PIXELS] = i / PIXELS % DIGITS;
        set.images[i] *= (float)(strokes[label * PIXELS + i % PIXELS] < 0.15f);
    }
    free(strokes);
    return set;
}

neuralnet_problem neuralnet_load(const example *run)
{
    const char *const *paths = run->inputs;
    if (paths[0] && !paths[3])
        die("-i takes four files: training images and labels, and test images and labels");
    neuralnet_problem problem = {
        paths[0] ? read_set(paths[0], paths[1], 5000) : generate_set(run->is_small ? 50 : 5000, 2),
        paths[0] ? read_set(paths[2], paths[3], 1000) : generate_set(run->is_small ? 20 : 1000, 3),
        allocate(WEIGHTS, sizeof(float)), example_size(run, 0, 10, 1, 1000)};
    srandom(7777);
    for (int32_t i = 0; i < 12 * WEIGHTS; i++)
        problem.first_weights[i / 12] += (float)((double)random() / RAND_MAX - 0.5);
    return problem;
}

void neuralnet_finish(const example *run, const neuralnet_problem *problem, const float *weights)
{
    int32_t correct = 0;
    for (int64_t i = 0; i < problem->test.count; i++) {
        float hidden[HIDDEN], outputs[DIGITS];
        for (int64_t unit = 0; unit < HIDDEN; unit++)
            hidden[unit] = activation(&weights[unit * (PIXELS + 1)], &problem->test.images[i * PIXELS], PIXELS);
        int32_t best = 0;
        for (int32_t digit = 0; digit < DIGITS; digit++) {
            outputs[digit] = activation(weights_of_digit(weights, digit), hidden, HIDDEN);
            best = outputs[digit] > outputs[best] ? digit : best;
        }
        correct += best == problem->test.labels[i];
    }
    printf("%" PRId32 " of %" PRId32 " test images are right\n", correct, problem->test.count);
    example_finish_plainly(run, weights, WEIGHTS);
}
