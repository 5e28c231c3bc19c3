/* Times the loops in which RIFFLE_FOR costs most. It makes its own schedule and runs outside riffle, so that
 * ncu can profile it. With an argument, each kernel is launched twice and not timed: profile the second launch.
 */
#include "bench/speed/timing.cuh"

#include <cstdio>
#include <riffle.h>

enum { THREADS = 1 << 18, BLOCK = 256, WINDOW = 1024, LONGEST = 4000000 };

/* A strided loop loads no index, so no order that differs between lanes can cost much less. */
enum Form { PLAIN, STRIDED, MARKED };

/* Each thread runs `starts` loops, each of `fewest` trips and fewer than `spread` more. */
struct Shape {
    int32_t fewest, spread, starts;
};

template <Form LoopForm> static __global__ void sum_rows(float *sums, const float *taps, Shape shape)
{
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int32_t start = 0; start < shape.starts; start++) {
        int32_t trips = shape.fewest + (int32_t)((thread + start * 977) * 2654435761U >> 8) % shape.spread;
        const float *row = taps + (thread + start) % WINDOW;
        if (LoopForm == MARKED) {
            RIFFLE_FOR(k, 0, trips)
                sum += taps[k] * row[k];
        } else {
            uint32_t stride = (uint32_t)(0.618f * (float)trips), k = 0;
            for (int32_t trip = 0; trip < trips; trip++) {
                sum += taps[k] * row[k];
                k = LoopForm == STRIDED ? riffle_reduce_once(k + stride, trips) : k + 1;
            }
        }
    }
    sums[thread] = sum;
}

static void require(const char *error)
{
    if (error)
        die("CUDA: %s", error);
}

static void publish_schedule()
{
    uint32_t *tables = device_zeros<uint32_t>(RIFFLE_TABLES_ROOM / sizeof(uint32_t));
    riffle_gpu_schedule schedule = {};
    schedule.state = device_zeros<riffle_gpu_state>(1);
    schedule.host_notes = device_zeros<riffle_gpu_notes>(1);
    schedule.tables = tables;
    schedule.seed = 1;
    schedule.loop_policy = RIFFLE_POLICY_FISHER_YATES;
    require(
        riffle_cuda_fill_tables(tables, tables + RIFFLE_TABLES_ENTRIES, schedule.loop_policy, schedule.seed));
    require(riffle_cuda_publish(&schedule));
}

template <Form LoopForm> static double time_form(float *sums, const float *taps, Shape shape, bool is_profiled)
{
    auto launch = [&] { sum_rows<LoopForm><<<THREADS / BLOCK, BLOCK>>>(sums, taps, shape); };
    if (!is_profiled)
        return median_microseconds(
            launch, [] {}, shape.fewest == LONGEST ? 1 : 21);
    launch();
    launch();
    check(cudaDeviceSynchronize());
    return 0;
}

int main(int argc, char **)
{
    const Shape shapes[] = {{3, 1, 100},  {16, 1, 50},   {100, 1, 10},    {10, 50, 20},
                            {60, 40, 20}, {100, 500, 1}, {2100, 3000, 1}, {LONGEST, 1, 1}};
    float *taps = device_zeros<float>(LONGEST + WINDOW), *sums = device_zeros<float>(THREADS);
    publish_schedule();
    for (Shape shape : shapes) {
        double plain = time_form<PLAIN>(sums, taps, shape, argc > 1);
        double strided = time_form<STRIDED>(sums, taps, shape, argc > 1);
        double marked = time_form<MARKED>(sums, taps, shape, argc > 1);
        if (argc == 1)
            printf("%d loops of %d to %d trips: %.0f microseconds plain; strided %.2f times, marked %.2f\n",
                   shape.starts, shape.fewest, shape.fewest + shape.spread - 1, plain, strided / plain,
                   marked / plain);
    }
    return 0;
}
