/* Sums and marked loops in kernels. */
#include "tests/interposer/preload/marks/cases.cuh"

#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string>
#include <vector>

enum { TERMS = 1 << 16, BLOCK = 256 };

/* Nearly normal, as a sum of uniform draws. */
static __host__ __device__ float term_at(uint32_t i)
{
    int32_t sum = 0;
    for (uint32_t draw = 0; draw < 12; draw++)
        sum += (int32_t)(riffle_mix(i, draw) >> 40) - (1 << 23);
    return (float)sum * 0x1p-24f;
}

static __device__ uint32_t own_item(void)
{
    return RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
}

static __global__ void add_atomically(float *sum, riffle_acc acc)
{
    atomicAdd(sum, RIFFLE_TERM(acc, 0, term_at(own_item())));
}

static __global__ void add_by_warps(float *sum, riffle_acc acc)
{
    float part = warp_sum(RIFFLE_TERM(acc, 0, term_at(own_item())));
    if (RIFFLE_THREAD_IDX.x % 32 == 0)
        atomicAdd(sum, part);
}

static void atomics(void)
{
    float *sums = device_zeros<float>(2);
    riffle_acc atomic = RIFFLE_ACC("atomic", 1), warps = RIFFLE_ACC("warps", 1);
    RIFFLE_LAUNCH(add_atomically, TERMS / BLOCK, BLOCK, 0, 0, sums, atomic);
    RIFFLE_LAUNCH(add_by_warps, TERMS / BLOCK, BLOCK, 0, 0, sums + 1, warps);
    RIFFLE_CHECK(atomic, sums);
    RIFFLE_CHECK(warps, sums + 1);
}

static __global__ void add_in_loops(float *sums, riffle_acc acc)
{
    RIFFLE_FOR(i, 0, 1000) /* exact */
        sums[0] += RIFFLE_TERM(acc, 0, (float)(i % 7));
    RIFFLE_FOR(i, 0, 1000) /* rounds */
        sums[1] += RIFFLE_TERM(acc, 1, term_at(i));
}

static void loops(void)
{
    float *sums = device_zeros<float>(2);
    riffle_acc acc = RIFFLE_ACC("loops", 2);
    RIFFLE_LAUNCH(add_in_loops, 1, 1, 0, 0, sums, acc);
    RIFFLE_CHECK(acc, sums);
}

/* Every exponent, and many with the same large significand, so that both fields of a joint cell carry. */
static __host__ __device__ float awkward_float(uint32_t i)
{
    uint32_t bits = (uint32_t)riffle_mix(5, i) & (i % 2 ? 0xFFFFFFFF : 0x80000000);
    bits = i % 2 ? bits & ~(i % 4 == 1 ? 1U << 23 : 1U << 24) : bits | (99 + i / 2 % 2 * 32) << 23 | 0x7FFFFF;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static __global__ void track_awkward(riffle_acc acc)
{
    (void)RIFFLE_TERM(acc, own_item() % 3, awkward_float(own_item()));
}

static void on_both_sides(void)
{
    riffle_acc on_gpu = RIFFLE_ACC("gpu", 3), on_host = RIFFLE_ACC("host", 3);
    RIFFLE_LAUNCH(track_awkward, 16 * TERMS / BLOCK, BLOCK, 0, 0, on_gpu);
    for (uint32_t i = 0; i < 16 * TERMS; i++)
        (void)RIFFLE_TERM(on_host, i % 3, awkward_float(i));
    float unused[3] = {0, 0, 0};
    RIFFLE_CHECK(on_gpu, unused);
    RIFFLE_CHECK(on_host, unused);
}

static __global__ void add_exactly(riffle_sum *sums)
{
    __shared__ riffle_sum near;
    if (RIFFLE_THREAD_IDX.x == 0)
        riffle_sum_init(&near);
    __syncthreads();
    riffle_sum_add_atomic(&sums[0], term_at(own_item()) / 3.0);
    riffle_sum_add_atomic(&near, term_at(own_item()) / 3.0);
    __syncthreads();
    if (RIFFLE_THREAD_IDX.x == 0)
        riffle_sum_merge_atomic(&sums[1], &near);
}

static __global__ void round_sums(double *rounded, const riffle_sum *sums)
{
    rounded[RIFFLE_THREAD_IDX.x] = riffle_sum_round(&sums[RIFFLE_THREAD_IDX.x]);
}

static void exact_sums(void)
{
    riffle_sum *sums = device_zeros<riffle_sum>(2), expected = {};
    double *rounded = device_zeros<double>(2);
    for (uint32_t i = 0; i < TERMS; i++)
        riffle_sum_add(&expected, term_at(i) / 3.0);
    RIFFLE_TRIALS {
        check(cudaMemset(sums, 0, 2 * sizeof *sums));
        RIFFLE_LAUNCH(add_exactly, TERMS / BLOCK, BLOCK, 0, 0, sums);
        RIFFLE_LAUNCH(round_sums, 1, 2, 0, 0, rounded, sums);
        double found[2];
        to_host(found, rounded, 2);
        if (found[0] != riffle_sum_round(&expected) || found[1] != found[0])
            die("the GPU's exact sums are not the host's");
        RIFFLE_RESULT("sums", found, 2);
    }
}

/* Leaves early where `stop` is below the trips. */
static __host__ __device__ void list_order(int32_t *visited, int32_t trips, int32_t stop)
{
    int32_t count = 0;
    RIFFLE_FOR_STEP(i, 5, 5 + 2 * trips, 2) {
        if (count == stop)
            break;
        visited[count++] = i;
        if (i % 3 == 0)
            continue;
        visited[count - 1] = -i;
    }
}

static __global__ void list_order_on_gpu(int32_t *visited, int32_t trips, int32_t stop)
{
    list_order(visited + threadIdx.x * (trips + 1), trips, stop);
}

/* ptxas specialises the macro's functions for a kernel whose one loop has a constant length. */
template <int32_t TRIPS> static __global__ void count_visits(int32_t *visits)
{
    RIFFLE_FOR(i, 0, TRIPS)
        atomicAdd(visits + i, 1);
}

template <int32_t TRIPS> static void visit_constant_loop(void)
{
    std::vector<int32_t> found(TRIPS);
    int32_t *visits = device_zeros<int32_t>(2 * TRIPS);
    RIFFLE_LAUNCH(count_visits<TRIPS>, 1, 35, 0, 0, visits);
    to_host(found.data(), visits, found.size());
    if (found != std::vector<int32_t>(TRIPS, 35))
        die("a loop of a constant %d trips does not visit each index once", TRIPS);
}

static __host__ __device__ uint32_t digest_order(uint32_t trips)
{
    uint32_t digest = 0;
    RIFFLE_FOR(i, 0U, trips)
        digest = digest * 1000003 + i;
    return digest;
}

static __global__ void digest_orders(uint32_t *digests, uint32_t fewest_trips, uint32_t threads_alike)
{
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    digests[thread] = digest_order(fewest_trips + thread / threads_alike);
}

static void compare_orders(uint32_t blocks, uint32_t fewest_trips, uint32_t threads_alike)
{
    std::vector<uint32_t> found(blocks * 64);
    uint32_t *digests = device_zeros<uint32_t>(found.size()), expected = 0;
    RIFFLE_LAUNCH(digest_orders, blocks, 64, 0, 0, digests, fewest_trips, threads_alike);
    to_host(found.data(), digests, found.size());
    for (uint32_t thread = 0; thread < found.size(); thread++) {
        uint32_t trips = fewest_trips + thread / threads_alike;
        expected = thread % threads_alike ? expected : digest_order(trips);
        if (found[thread] != expected)
            die("a loop of %u trips differs between host and GPU, in thread %u", trips, thread);
    }
}

/* Many warps write out one order at once, lanes differ, and then more orders are needed than can be kept. */
static void long_loop_orders(void)
{
    compare_orders(4000, 70001, UINT32_MAX);
    compare_orders(4000, 333, UINT32_MAX);
    compare_orders(4, 0, 1);
    compare_orders(4000, 2, 997);
    compare_orders(4, 3000, 1);
    compare_orders(1000, 2049, 32);
    compare_orders(2, (1 << 20) + 9, UINT32_MAX);
    compare_orders(4, 500, 1);
    compare_orders(32, 0, 1);
    compare_orders(32, 0, 1);
}

/* A full warp, and a partial one. */
static void loop_orders(void)
{
    const int32_t THREADS = 35;
    for (int32_t trips : {0, 1, 2, 3, 7, 64, 65, 700, 1024, 2047, 2048, 2049, 4096, 5000, (1 << 20) + 3}) {
        for (int32_t stop : {trips, trips / 2, trips - 1}) {
            std::vector<int32_t> expected(trips + 1), found(trips + 1);
            int32_t *visited = device_zeros<int32_t>(THREADS * (trips + 1));
            list_order(expected.data(), trips, stop);
            RIFFLE_LAUNCH(list_order_on_gpu, 1, THREADS, 0, 0, visited, trips, stop);
            for (int32_t thread : {0, 17, THREADS - 1}) {
                to_host(found.data(), visited + thread * (trips + 1), found.size());
                if (found != expected)
                    die("a loop of %d trips, left after %d, differs between host and GPU", trips, stop);
            }
        }
    }
    visit_constant_loop<10>();
    visit_constant_loop<64>();
    visit_constant_loop<200>();
    visit_constant_loop<256>();
    visit_constant_loop<5000>();
    long_loop_orders();
    puts("passed");
}

enum { TYPED_TERMS = 200 };

static inline __host__ __device__ float2 operator+(float2 a, float2 b)
{
    return {a.x + b.x, a.y + b.y};
}

/* Every thread gives the block's total, and the values that are checked stay on the GPU. */
template <typename Value>
static __global__ void add_typed(Value *sums, const Value *terms, riffle_acc checked, riffle_acc totalled)
{
    uint32_t row = block_in_grid();
    Value sum = terms[0];
    RIFFLE_FOR(k, 1, TYPED_TERMS + 1)
        sum = sum +
              (thread_in_block() ? terms[k] : RIFFLE_TERM(checked, row, RIFFLE_TERM(totalled, row, terms[k])));
    sums[row] = RIFFLE_TOTAL(totalled, row, sum);
}

template <typename Value, typename Make> static void sum_typed(std::string name, Make make, int32_t slots = 3)
{
    std::vector<Value> terms;
    for (int32_t k = 0; k <= TYPED_TERMS; k++)
        terms.push_back(make((float)k));
    Value *sums = device_zeros<Value>(slots), *on_gpu = device_zeros<Value>(terms.size());
    check(cudaMemcpy(on_gpu, terms.data(), terms.size() * sizeof(Value), cudaMemcpyHostToDevice));
    riffle_acc checked = RIFFLE_ACC(name.c_str(), slots),
               totalled = RIFFLE_ACC((name + " total").c_str(), slots);
    RIFFLE_LAUNCH(add_typed<Value>, 3, 64, 0, 0, sums, on_gpu, checked, totalled);
    RIFFLE_CHECK(checked, sums);
    RIFFLE_END(totalled);
}

/* Each term is exact in its type, and the smallest half is subnormal. */
static void typed(void)
{
    sum_typed<float>("float", [](float k) { return k; });
    sum_typed<__half>("half", [](float k) { return __float2half(k / 65536); });
    sum_typed<__nv_bfloat16>("bfloat", [](float k) { return __float2bfloat16(k); });
    sum_typed<float2>("pair", [](float k) { return float2{k, -2 * k}; });
    sum_typed<cuda::std::complex<double>>("complex",
                                          [](float k) { return cuda::std::complex<double>(-k, k / 2); });
}

static void too_many_complex(void)
{
    sum_typed<float2>(
        "pair",
        [](float k) {
            return float2{k, k};
        },
        (1 << 18) + 1);
}

int main(int count, char **arguments)
{
    return run_case(count, arguments,
                    {{"atomics", atomics},
                     {"loops", loops},
                     {"both-sides", on_both_sides},
                     {"exact", exact_sums},
                     {"typed", typed},
                     {"too-many-complex", too_many_complex},
                     {"loop-orders", loop_orders}});
}
