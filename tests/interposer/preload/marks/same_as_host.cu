/* Code that is written once must give the same bits on the GPU as on the host. Prints what it compared. */
#include "accumulators/exact.h"
#include "bench/common/device.cuh"
#include "scheduler/shuffle_gpu.cuh"
#include "tests/scheduler/philox_vectors.h"

#include <cstdio>
#include <cstring>
#include <vector>

static const riffle_policy policies[] = {RIFFLE_POLICY_FISHER_YATES, RIFFLE_POLICY_SATTOLO};

template <typename Item>
static void require_equal(const std::vector<Item> &expected, const Item *on_gpu, const char *what)
{
    std::vector<Item> found(expected.size());
    to_host(found.data(), on_gpu, found.size());
    if (found != expected)
        die("%s differs between host and GPU, for %zu items", what, expected.size());
}

static __global__ void draw(uint32_t *words, riffle_philox_block counter, uint64_t key)
{
    words[threadIdx.x] = riffle_philox(counter, key).word[threadIdx.x];
}

static void compare_philox(uint32_t *items)
{
    for (const auto &vector : philox_vectors) {
        draw<<<1, 4>>>(items, vector.counter, vector.key);
        require_equal(std::vector<uint32_t>(vector.result.word, vector.result.word + 4), items, "Philox");
    }
    puts("philox");
}

static void compare_shuffles(uint32_t *items, uint32_t *scratch)
{
    std::vector<uint32_t> sizes = {1000, 65535, 65536, 65537, 1000003, (1 << 24) - 1, 1 << 24};
    for (uint32_t n = 0; n <= 300; n++)
        sizes.push_back(n);
    for (riffle_policy policy : policies) {
        for (uint32_t n : sizes) {
            riffle_shuffle shuffle = {riffle_mix(7, n), riffle_mix(8, n), policy};
            std::vector<uint32_t> expected(n);
            riffle_shuffle_fill(expected.data(), shuffle, n);
            check(riffle_shuffle_fill_gpu(items, scratch, shuffle, n, 0));
            require_equal(expected, items, "a shuffle");
        }
    }
    puts("shuffles");
}

static __global__ void read_order(uint32_t *indices, const uint32_t *tables, riffle_policy policy, uint32_t n)
{
    riffle_order order = riffle_order_make(tables, policy, riffle_mix(9, n), n);
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        indices[i] = (uint32_t)riffle_order_at(&order, i);
}

static void compare_tables(uint32_t *items, uint32_t *scratch)
{
    for (riffle_policy policy : policies) {
        std::vector<uint32_t> tables(RIFFLE_TABLES_ENTRIES);
        for (uint32_t level = 0; level <= RIFFLE_TOP_LEVEL; level++)
            riffle_shuffle_fill(&tables[1U << level], riffle_tables_shuffle(policy, 42, level), 1U << level);
        check(cudaMemset(items, 0, sizeof *items));
        check(riffle_tables_fill_gpu(items, scratch, policy, 42, 0));
        require_equal(tables, items, "the tables");
        for (uint32_t n : {1U, 2U, 7U, 320U, RIFFLE_LARGEST_TABLE, RIFFLE_LARGEST_TABLE + 1, 5000001U}) {
            riffle_order order = riffle_order_make(tables.data(), policy, riffle_mix(9, n), n);
            std::vector<uint32_t> expected(n);
            for (uint32_t i = 0; i < n; i++)
                expected[i] = (uint32_t)riffle_order_at(&order, i);
            read_order<<<256, 256>>>(scratch, items, policy, n);
            require_equal(expected, scratch, "an order");
        }
    }
    puts("tables");
}

enum { SLOTS = 5, TERMS = 1 << 18 };

/* Random bits reach every exponent, subnormals, infinities and NaNs. */
static __host__ __device__ void add_term(riffle_exact *sums, uint32_t i)
{
    uint64_t bits = i % 97 == 0 ? (uint64_t)(i % 2) << 31 : riffle_mix(3, i);
    riffle_exact_add(sums, SLOTS, i % SLOTS, i % 3 ? bits : (uint32_t)bits, i % 3 == 0);
}

static __global__ void add_terms(riffle_exact *sums)
{
    add_term(sums, blockIdx.x * blockDim.x + threadIdx.x);
}

static void compare_exact_sums(void)
{
    std::vector<uint64_t> expected(riffle_exact_size(SLOTS) / sizeof(uint64_t));
    uint64_t *on_gpu = on_device(expected.data(), expected.size());
    for (uint32_t i = 0; i < TERMS; i++)
        add_term((riffle_exact *)expected.data(), i);
    add_terms<<<TERMS / 256, 256>>>((riffle_exact *)on_gpu);
    require_equal(expected, on_gpu, "an exact sum");
    puts("sums");
}

int main(void)
{
    uint32_t *items, *scratch;
    check(cudaMalloc(&items, sizeof(uint32_t) << 24));
    check(cudaMalloc(&scratch, RIFFLE_SCRATCH_PARTS * sizeof(uint32_t) << 24));
    compare_philox(items);
    compare_shuffles(items, scratch);
    compare_tables(items, scratch);
    compare_exact_sums();
    return 0;
}
