/* A block an image and a warp a hidden unit; then a thread a weight. Every sum is private or a fixed tree. */
#include "bench/common/device.cuh"
#include "bench/neuralnet/problem.h"

#include <riffle.h>

static __global__ void propagate(trace *traces, const float *weights, const float *images,
                                 const int32_t *labels)
{
    int32_t image = RIFFLE_BLOCK_IDX.x, thread = RIFFLE_THREAD_IDX.x, unit = thread / 32;
    trace *seen = &traces[image];
    const float *own = &weights[unit * (PIXELS + 1)];
    float sum = 0;
    RIFFLE_FOR_STEP(i, thread % 32, PIXELS, 32)
        sum += own[i] * images[image * PIXELS + i];
    sum = warp_sum(sum);
    if (thread % 32 == 0)
        seen->hidden[unit] = sigmoid(sum + own[PIXELS]);
    __syncthreads();
    if (thread < DIGITS)
        seen->output_error[thread] = output_error(weights, seen, thread, labels[image]);
    __syncthreads();
    if (thread < HIDDEN)
        seen->hidden_error[thread] = hidden_error(weights, seen, thread);
}

static __global__ void update(float *weights, const trace *traces, const float *images)
{
    int32_t index = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (index < WEIGHTS)
        update_weight(weights, index, traces, images);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    neuralnet_problem problem = neuralnet_load(&run);
    float *images = on_device(problem.training.images, problem.training.count * PIXELS),
          *weights = device_zeros<float>(WEIGHTS);
    int32_t *labels = on_device(problem.training.labels, problem.training.count);
    trace *traces = device_zeros<trace>(BATCH);
    RIFFLE_TRIALS {
        check(cudaMemcpy(weights, problem.first_weights, WEIGHTS * sizeof *weights, cudaMemcpyHostToDevice));
        for (int32_t epoch = 0; epoch < problem.epochs; epoch++) {
            for (int32_t first = 0; first < problem.training.count; first += BATCH) {
                RIFFLE_LAUNCH(propagate, BATCH, 32 * HIDDEN, 0, 0, traces, weights, &images[first * PIXELS],
                              &labels[first]);
                RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, update, blocks_for(WEIGHTS, 256), 256, 0, 0, weights,
                                   traces, &images[first * PIXELS]);
            }
        }
        RIFFLE_RESULT("weights", weights, WEIGHTS);
    }
    neuralnet_finish(&run, &problem, on_host(weights, WEIGHTS));
    return 0;
}
