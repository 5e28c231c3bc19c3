/* Trains a 784-30-10 sigmoid network by stochastic gradient descent. Inputs: SHOC's training images and labels,
 * and its test images and labels. Operand: the epochs. */
#ifndef BENCH_NEURALNET_PROBLEM_H
#define BENCH_NEURALNET_PROBLEM_H

#include "bench/common/example.h"

#include <math.h>

#include <riffle.h>

/* Each unit's weights end with its bias. */
enum {
    PIXELS = 784,
    HIDDEN = 30,
    DIGITS = 10,
    BATCH = 10,
    HIDDEN_WEIGHTS = HIDDEN * (PIXELS + 1),
    WEIGHTS = HIDDEN_WEIGHTS + DIGITS * (HIDDEN + 1)
};

typedef struct {
    int32_t count;
    float *images;
    int32_t *labels;
} image_set;

typedef struct {
    image_set training, test;
    float *first_weights;
    int32_t epochs;
} neuralnet_problem;

/* What one image of a batch leaves for the update. */
typedef struct {
    float hidden[HIDDEN], hidden_error[HIDDEN], output_error[DIGITS];
} trace;

SHARED_MATH float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

SHARED_MATH float activation(const float *weights, const float *inputs, int32_t count)
{
    float sum = weights[count];
    RIFFLE_FOR(i, 0, count)
        sum += weights[i] * inputs[i];
    return sigmoid(sum);
}

SHARED_MATH const float *weights_of_digit(const float *weights, int64_t digit)
{
    return &weights[HIDDEN_WEIGHTS + digit * (HIDDEN + 1)];
}

SHARED_MATH float output_error(const float *weights, const trace *seen, int32_t digit, int32_t label)
{
    float output = activation(weights_of_digit(weights, digit), seen->hidden, HIDDEN);
    return (output - (float)(digit == label)) * output * (1 - output);
}

SHARED_MATH float hidden_error(const float *weights, const trace *seen, int32_t unit)
{
    float sum = 0;
    RIFFLE_FOR(digit, 0, DIGITS)
        sum += weights_of_digit(weights, digit)[unit] * seen->output_error[digit];
    return sum * seen->hidden[unit] * (1 - seen->hidden[unit]);
}

/* At a rate of 3. `images` are those of the batch. */
SHARED_MATH void update_weight(float *weights, int32_t index, const trace *traces, const float *images)
{
    bool is_hidden = index < HIDDEN_WEIGHTS;
    int32_t inputs = is_hidden ? (int32_t)PIXELS : (int32_t)HIDDEN,
            within = is_hidden ? index : index - HIDDEN_WEIGHTS;
    int32_t unit = within / (inputs + 1), input = within % (inputs + 1);
    float gradient = 0;
    for (int32_t i = 0; i < BATCH; i++) {
        float value = input == inputs ? 1 : is_hidden ? images[i * PIXELS + input] : traces[i].hidden[input];
        gradient += value * (is_hidden ? traces[i].hidden_error[unit] : traces[i].output_error[unit]);
    }
    weights[index] -= 3.0f / BATCH * gradient;
}

#ifdef __cplusplus
extern "C" {
#endif

neuralnet_problem neuralnet_load(const example *run);

/* Prints how many test images the weights get right. */
void neuralnet_finish(const example *run, const neuralnet_problem *problem, const float *weights);

#ifdef __cplusplus
}
#endif

#endif
