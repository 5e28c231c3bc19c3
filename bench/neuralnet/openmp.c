/* The images of a batch run in parallel, and then the weights do. Every sum is private. */
#include "bench/neuralnet/problem.h"

#include <riffle.h>
#include <string.h>

static void propagate(trace *seen, const float *weights, const float *image, int32_t label)
{
    for (int64_t unit = 0; unit < HIDDEN; unit++)
        seen->hidden[unit] = activation(&weights[unit * (PIXELS + 1)], image, PIXELS);
    for (int32_t digit = 0; digit < DIGITS; digit++)
        seen->output_error[digit] = output_error(weights, seen, digit, label);
    for (int32_t unit = 0; unit < HIDDEN; unit++)
        seen->hidden_error[unit] = hidden_error(weights, seen, unit);
}

static void learn_batch(float *weights, const float *images, const int32_t *labels)
{
    trace traces[BATCH];
#pragma omp parallel
    {
#pragma omp for
        for (int64_t i = 0; i < BATCH; i++)
            propagate(&traces[i], weights, &images[i * PIXELS], labels[i]);
#pragma omp for
        for (int32_t index = 0; index < WEIGHTS; index++)
            update_weight(weights, index, traces, images);
    }
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    neuralnet_problem problem = neuralnet_load(&run);
    static float weights[WEIGHTS];
    RIFFLE_TRIALS {
        memcpy(weights, problem.first_weights, sizeof weights);
        for (int32_t epoch = 0; epoch < problem.epochs; epoch++)
            for (int64_t first = 0; first < problem.training.count; first += BATCH)
                learn_batch(weights, &problem.training.images[first * PIXELS], &problem.training.labels[first]);
        RIFFLE_RESULT("weights", weights, WEIGHTS);
    }
    neuralnet_finish(&run, &problem, weights);
    return 0;
}
