/* Kernels that depend on their schedule, that show it, or that misuse a macro. */
#include "tests/interposer/preload/marks/cases.cuh"

#include <cfloat>

static __global__ void zero_then_add(int32_t *y)
{
    uint32_t block = RIFFLE_BLOCK_IDX.x, row = RIFFLE_THREAD_IDX.x;
    if (block == 0)
        y[row] = 0;
    int32_t sum = 0;
    for (uint32_t i = 0; i < 1000; i++)
        sum = (sum * 31 + (int32_t)(i ^ row) + (int32_t)block) % 1009;
    atomicAdd(&y[row], sum + 1);
}

static void needs_first_block(void)
{
    int32_t *y = device_zeros<int32_t>(64);
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH(zero_then_add, 16, 64, 0, 0, y);
        RIFFLE_RESULT("y", y, 64);
    }
}

static __global__ void add_reciprocals(float *sum, riffle_acc acc, bool is_atomic)
{
    float term = RIFFLE_TERM(acc, 0, 1.0f / (float)(3 + RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x));
    if (is_atomic)
        atomicAdd(sum, term);
    else
        *sum += term;
}

static void sum_reciprocals(uint32_t accepts, uint32_t blocks, bool is_atomic)
{
    float *sum = device_zeros<float>(1);
    RIFFLE_TRIALS {
        check(cudaMemset(sum, 0, sizeof *sum));
        riffle_acc acc = RIFFLE_ACC("sum", 1);
        RIFFLE_LAUNCH_WITH(accepts, add_reciprocals, blocks, 32, 0, 0, sum, acc, is_atomic);
        RIFFLE_CHECK(acc, sum);
    }
}

static __global__ void add_mixed(float *tiny, double *wide, riffle_acc tiny_acc, riffle_acc wide_acc)
{
    uint32_t i = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    atomicAdd(tiny, RIFFLE_TERM(tiny_acc, 0, __int_as_float(1 << 20)));
    atomicAdd(wide, RIFFLE_TERM(wide_acc, 0, i % 2 ? 0x1p60 : -0x1p60 + 128));
}

/* 256 subnormals of 2^-129, which atomicAdd flushes; and terms from both the host and the GPU. */
static void mixed_sums(void)
{
    float *tiny = device_zeros<float>(1);
    double *wide;
    check(cudaMallocManaged(&wide, sizeof *wide));
    riffle_acc tiny_acc = RIFFLE_ACC("tiny", 1), wide_acc = RIFFLE_ACC("wide", 1);
    *wide = RIFFLE_TERM(wide_acc, 0, 0.5);
    RIFFLE_LAUNCH(add_mixed, 4, 64, 0, 0, tiny, wide, tiny_acc, wide_acc);
    RIFFLE_CHECK(tiny_acc, tiny);
    RIFFLE_CHECK(wide_acc, wide);
}

static __host__ __device__ void list_loop(int32_t *visited)
{
    RIFFLE_FOR_STEP(i, 40, -3, -3)
        *visited++ = i;
}

static __global__ void show_mapping(int32_t *blocks, int32_t *threads, int32_t *loop)
{
    blocks[blockIdx.x] = (int32_t)RIFFLE_BLOCK_IDX.x;
    if (blockIdx.x == 0)
        threads[threadIdx.x] = (int32_t)RIFFLE_THREAD_IDX.x;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        list_loop(loop);
}

static void print_line(const int32_t *items, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        printf("%d%c", items[i], i + 1 < count ? ' ' : '\n');
}

/* Prints, for two launches, the blocks and threads; then the loop's order on the GPU and on the host. */
static void mapping(void)
{
    enum { BLOCKS = 20, THREADS = 8 * 32 + 5, TRIPS = 15 };
    int32_t *shown, on_host[TRIPS];
    check(cudaMallocManaged(&shown, (BLOCKS + THREADS + TRIPS) * sizeof *shown));
    for (int32_t launch = 0; launch < 2; launch++) {
        RIFFLE_LAUNCH(show_mapping, BLOCKS, THREADS, 0, 0, shown, shown + BLOCKS, shown + BLOCKS + THREADS);
        check(cudaDeviceSynchronize());
        print_line(shown, BLOCKS);
        print_line(shown + BLOCKS, THREADS);
    }
    list_loop(on_host);
    print_line(shown + BLOCKS + THREADS, TRIPS);
    print_line(on_host, TRIPS);
}

static __global__ void add_to_slot(riffle_acc acc, int32_t slot, float *sum)
{
    *sum = RIFFLE_TERM(acc, slot, 1.0f);
}

static void misuse(int32_t slot, bool checks, bool adds_late)
{
    float *sums = device_zeros<float>(4);
    riffle_acc acc = RIFFLE_ACC("cells", 4);
    RIFFLE_LAUNCH(add_to_slot, 1, 1, 0, 0, acc, slot, sums);
    if (checks)
        RIFFLE_CHECK(acc, sums);
    if (adds_late)
        RIFFLE_LAUNCH(add_to_slot, 1, 1, 0, 0, acc, slot, sums);
    check(cudaDeviceSynchronize());
}

static __global__ void trap_unless_announced(int32_t *flag)
{
    if (RIFFLE_BLOCK_IDX.x == 0)
        atomicExch(flag, 1);
    for (uint32_t naps = 0; naps < 10 && atomicAdd(flag, 0) == 0; naps++)
        __nanosleep(2000);
    if (atomicAdd(flag, 0) == 0)
        __trap();
}

static void crashes_when_permuted(void)
{
    int32_t *flag = device_zeros<int32_t>(1);
    RIFFLE_LAUNCH(trap_unless_announced, 16, 1, 0, 0, flag);
    RIFFLE_RESULT("flag", flag, 1);
}

/* Right in every order, but it reads its block's index in both ways. */
static __global__ void copy_rows(float *to, bool traps)
{
    if (traps && RIFFLE_BLOCK_IDX.x != blockIdx.x)
        __trap();
    to[blockIdx.x * blockDim.x + threadIdx.x] = 0.5f + (float)RIFFLE_BLOCK_IDX.x;
}

static void read_raw_index(bool traps)
{
    float *rows = device_zeros<float>(12 * 64);
    RIFFLE_LAUNCH(copy_rows, 12, 64, 0, 0, rows, traps);
    RIFFLE_RESULT("rows", rows, 12 * 64);
}

static __global__ void count_threads(int32_t *total, int32_t step)
{
    atomicAdd(total, step * (int32_t)(1 + RIFFLE_BLOCK_IDX.x + RIFFLE_THREAD_IDX.x));
}

/* The total starts to grow after that many trials of one process. */
static void keep_state(int32_t clean_trials)
{
    int32_t *total = device_zeros<int32_t>(1), earlier = 0;
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH(count_threads, 8, 64, 0, 0, total, earlier == 0 || earlier >= clean_trials);
        RIFFLE_RESULT("total", total, 1);
        earlier++;
    }
}

static __global__ void add_upward(float *total, riffle_acc acc)
{
    float sum = 0;
    for (int32_t i = 0; i < 200; i++)
        sum = __fadd_ru(sum, RIFFLE_TERM(acc, 0, i == 0 ? 1.0f : 1e-12f));
    *total = sum;
}

static void rounds_upward(void)
{
    float *total = device_zeros<float>(1);
    riffle_acc acc = RIFFLE_ACC("total", 1);
    RIFFLE_LAUNCH(add_upward, 1, 1, 0, 0, total, acc);
    RIFFLE_CHECK(acc, total);
}

static __global__ void ignore_macros(int32_t *out)
{
    out[blockIdx.x] = 1;
}

/* It checks no error, so only riffle can say that there is no GPU. */
static void unmarked_kernel(void)
{
    int32_t *out = NULL;
    cudaMalloc(&out, 8 * sizeof *out);
    RIFFLE_LAUNCH(ignore_macros, 8, 1, 0, 0, out);
    RIFFLE_RESULT("out", out, 8);
}

int main(int count, char **arguments)
{
    return run_case(count, arguments,
                    {{"needs-first-block", needs_first_block},
                     {"one-warp", [] { sum_reciprocals(0, 1, true); }},
                     {"one-warp-lanes", [] { sum_reciprocals(RIFFLE_ANY_LANE, 1, true); }},
                     {"lost-updates", [] { sum_reciprocals(0, 8, false); }},
                     {"mixed-sums", mixed_sums},
                     {"mapping", mapping},
                     {"bad-slot", [] { misuse(4, true, false); }},
                     {"unchecked", [] { misuse(0, false, false); }},
                     {"late-term", [] { misuse(0, true, true); }},
                     {"crashes-when-permuted", crashes_when_permuted},
                     {"raw-index", [] { read_raw_index(false); }},
                     {"raw-index-traps", [] { read_raw_index(true); }},
                     {"keeps-state", [] { keep_state(1); }},
                     {"keeps-state-late", [] { keep_state(2); }},
                     {"rounds-upward", rounds_upward},
                     {"unmarked-kernel", unmarked_kernel}});
}
