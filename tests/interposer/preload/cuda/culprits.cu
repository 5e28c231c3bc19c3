/* Unmarked programs for `riffle blame`. The argument picks one. */
#include "unmarked.cuh"

#include <cub/device/device_scan.cuh>
#include <string>

enum { BLOCKS = 64, THREADS = 256, ITEMS = BLOCKS * THREADS, BINS = 8 };

static __device__ uint32_t own_item(void)
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ float weight_of(uint32_t item)
{
    return 0.01f + (float)(item * 613 % 2003) / 2003;
}

template <typename Real> static void print_all(const Real *on_gpu, size_t count)
{
    std::vector<Real> values(count);
    CHECK(cudaMemcpy(values.data(), on_gpu, count * sizeof(Real), cudaMemcpyDeviceToHost));
    for (Real value : values)
        printf("%.17e\n", (double)value);
}

static __device__ __noinline__ void deposit(float *bin, float weight)
{
    atomicAdd(bin, weight);
}

__global__ void fill_bins(float *bins)
{
    __shared__ float near[BINS];
    if (threadIdx.x < BINS)
        near[threadIdx.x] = 0;
    __syncthreads();
    deposit(&near[own_item() % BINS], weight_of(own_item()));
    __syncthreads();
    if (threadIdx.x < BINS)
        deposit(&bins[threadIdx.x], near[threadIdx.x]);
}

__global__ void add_wide(double *total)
{
    atomicAdd(total + own_item() % BINS, 1.0 / (3 + own_item()));
}

__global__ void add_unread(float *total)
{
    atomicAdd(total, weight_of(own_item()));
}

__global__ void count_items(uint32_t *counts)
{
    atomicAdd(&counts[own_item() % BINS], own_item());
}

__global__ void mirror(float *sums)
{
    __shared__ float tile[THREADS];
    float sum = 0;
    for (uint32_t pass = 0; pass < 8; pass++) {
        tile[threadIdx.x] = weight_of(own_item() * 8 + pass);
        __syncthreads();
        sum += tile[THREADS - 1 - threadIdx.x];
    }
    atomicAdd(&sums[own_item() % BINS], sum);
}

static void sums(bool has_race)
{
    float *bins = zeros<float>(2 * BINS), start[BINS] = {0.3f, 1e-3f, 77.7f};
    double *wide = zeros<double>(BINS);
    uint32_t *counts = zeros<uint32_t>(BINS);
    CHECK(cudaMemcpy(bins, start, sizeof start, cudaMemcpyHostToDevice));
    add_unread<<<BLOCKS, THREADS>>>(zeros<float>(1));
    fill_bins<<<BLOCKS, THREADS>>>(bins);
    count_items<<<BLOCKS, THREADS>>>(counts);
    add_wide<<<BLOCKS, THREADS>>>(wide);
    if (has_race)
        mirror<<<BLOCKS, THREADS>>>(bins + BINS);
    print_all(bins, 2 * BINS);
    print_all(wide, BINS);
    print_digest("counts", counts, BINS);
}

__global__ void relax(float *field, float *residual)
{
    float gap = weight_of(own_item()) - field[own_item()];
    field[own_item()] += gap / 2;
    atomicAdd(residual, gap * gap);
}

/* Its sums shrink by twelve orders of magnitude. */
static void solver(void)
{
    enum { STEPS = 20 };
    float *field = zeros<float>(ITEMS), *residuals = zeros<float>(STEPS);
    for (uint32_t step = 0; step < STEPS; step++)
        relax<<<BLOCKS, THREADS>>>(field, residuals + step);
    print_all(residuals, STEPS);
}

__global__ void add_unguarded(uint32_t *total)
{
    if (threadIdx.x == 0)
        *total += blockIdx.x * blockIdx.x + 1;
}

/* No argument leads to it. */
__device__ uint32_t hidden_total;

__global__ void add_unguarded_to_hidden(void)
{
    if (threadIdx.x == 0)
        hidden_total += blockIdx.x * blockIdx.x + 1;
}

__global__ void reveal(uint32_t *words)
{
    words[own_item()] = hidden_total;
}

__global__ void scramble(uint32_t *words, uint32_t seed)
{
    words[own_item()] = words[own_item()] * 3 + seed;
}

struct pair_of_arrays {
    uint32_t *from, *to;
};

__global__ void mirror_words(pair_of_arrays arrays)
{
    __shared__ uint32_t tile[THREADS];
    for (uint32_t pass = 0; pass < 8; pass++) {
        tile[threadIdx.x] = arrays.from[own_item()] + own_item() * pass;
        __syncthreads();
        arrays.to[own_item()] += tile[THREADS - 1 - threadIdx.x] * (pass + 1);
    }
}

static void race_among_others(uint32_t *words)
{
    uint32_t *managed;
    CHECK(cudaMallocManaged(&managed, ITEMS * sizeof *managed));
    for (uint32_t i = 0; i < ITEMS; i++)
        managed[i] = i;
    scramble<<<BLOCKS, THREADS>>>(managed, 1);
    mirror_words<<<BLOCKS, THREADS>>>({managed, words + 1});
    scramble<<<BLOCKS, THREADS>>>(words, 2);
}

/* riffle holds the system's random source, but on a GPU not the cycle counter. */
static uint32_t roll_dice()
{
    return (uint32_t)__builtin_ia32_rdtsc();
}

/* The last block to finish adds the partial sums, in the order in which they came. */
__global__ void add_last(float *total, volatile float *partial, uint32_t *counters)
{
    partial[atomicAdd(counters, 1)] = weight_of(blockIdx.x);
    __threadfence();
    if (atomicAdd(counters + 1, 1) != gridDim.x - 1)
        return;
    __threadfence();
    for (uint32_t i = 0; i < gridDim.x; i++)
        *total += partial[i];
}

__global__ void enqueue(uint32_t *queue)
{
    queue[1 + atomicAdd(queue, 1)] = own_item();
}

/* Each thread's store must come before its atomic where the two pointers are one. */
__global__ void set_then_add(uint32_t *set, uint32_t *added)
{
    set[own_item()] = own_item();
    atomicAdd(&added[own_item()], 7);
}

/* Some threads only store, some only add, and some do both or neither. */
__global__ void set_or_add(uint32_t *set, uint32_t *added, uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t item = round * ITEMS + own_item();
        if (item % 3 != 0)
            set[item] = item;
        if (item % 5 != 0)
            atomicAdd(&added[item], 7);
    }
}

static void harmless_stores(uint32_t *words)
{
    enum { ROUNDS = 7 };
    uint32_t *set = zeros<uint32_t>(ROUNDS * ITEMS);
    for (uint32_t *added : {zeros<uint32_t>(ITEMS), words})
        set_then_add<<<BLOCKS, THREADS>>>(words, added);
    set_or_add<<<BLOCKS, THREADS>>>(set, zeros<uint32_t>(ROUNDS * ITEMS), ROUNDS);
    std::vector<uint32_t> values(ROUNDS * ITEMS);
    CHECK(cudaMemcpy(values.data(), set, values.size() * sizeof *set, cudaMemcpyDeviceToHost));
    for (uint32_t item = 0; item < values.size(); item++)
        if (values[item] != (item % 3 != 0 ? item : 0))
            exit(1);
}

/* The store and the unfenced ticket lie in different branches. */
__global__ void take_tickets(uint32_t *words, uint32_t *partial, uint32_t *tickets, uint32_t least_blocks)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0)
        partial[blockIdx.x] = blockIdx.x + 1;
    if (gridDim.x < least_blocks)
        return;
    if (threadIdx.x % 1024 == least_blocks / 1024)
        is_last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x)
        words[threadIdx.x] = partial[threadIdx.x];
}

__global__ void greet(void)
{
    printf("block %c\n", 'a' + blockIdx.x);
}

__global__ void add_opposites(float *total)
{
    atomicAdd(total, (own_item() % 2 ? -1e3f : 1e3f) * weight_of(own_item() / 2));
}

__global__ void add_under_lock(volatile float *total, uint32_t *lock)
{
    while (atomicCAS(lock, 0, 1) != 0)
        continue;
    __threadfence();
    *total = *total + weight_of(blockIdx.x);
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void clear_and_add(float *total)
{
    if (own_item() == 0)
        *total = 0;
    __syncthreads();
    atomicAdd(total, weight_of(own_item()));
}

__global__ void link_items(uint32_t *heads, uint32_t *next)
{
    next[own_item()] = atomicExch(&heads[own_item() % BINS], own_item());
}

/* No run of it can be made steady, so each kernel must be judged by itself. */
static void several(uint32_t *words)
{
    float *totals = zeros<float>(BINS + 3);
    fill_bins<<<BLOCKS, THREADS>>>(totals);
    add_opposites<<<BLOCKS, THREADS>>>(totals + BINS);
    add_under_lock<<<500, 1>>>(totals + BINS + 1, zeros<uint32_t>(1));
    clear_and_add<<<BLOCKS, THREADS>>>(totals + BINS + 2);
    link_items<<<BLOCKS, THREADS>>>(zeros<uint32_t>(BINS), words);
    print_all(totals, BINS + 3);
}

__global__ void weigh(float *values)
{
    values[own_item()] = weight_of(own_item());
}

__global__ void await_word(volatile uint32_t *words)
{
    for (long long start = clock64(); words[0] == 0 && clock64() - start < 20000000000;)
        continue;
    words[1] = words[0];
}

/* The scan's blocks wait for each other, and a kernel before it waits for another stream. */
static void scan_after_waiting(uint32_t *words)
{
    constexpr uint32_t COUNT = 1 << 22;
    float *values = zeros<float>(COUNT);
    char *scratch = zeros<char>(COUNT);
    size_t room = COUNT;
    cudaStream_t first, second;
    CHECK(cudaStreamCreate(&first));
    CHECK(cudaStreamCreate(&second));
    cudaFuncAttributes loaded;
    CHECK(cudaFuncGetAttributes(&loaded, scramble));
    await_word<<<1, 1, 0, first>>>(words);
    scramble<<<1, 1, 0, second>>>(words, 7);
    CHECK(cudaDeviceSynchronize());
    weigh<<<COUNT / THREADS, THREADS, 0, first>>>(values);
    CHECK(cub::DeviceScan::InclusiveSum(scratch, room, values, COUNT, first));
    for (uint32_t end = COUNT; end > 0; end -= COUNT / 16)
        print_all(values + end - 1, 1);
    uint32_t awaited;
    CHECK(cudaMemcpy(&awaited, words + 1, sizeof awaited, cudaMemcpyDeviceToHost));
    if (awaited != 7)
        exit(1);
}

int main(int count, char **arguments)
{
    std::string name = count > 1 ? arguments[1] : "";
    uint32_t *words = zeros<uint32_t>(1 + ITEMS);
    if (name == "sums" || name == "sums-and-race")
        sums(name != "sums");
    else if (name == "solver")
        solver();
    else if (name == "unguarded")
        add_unguarded<<<BLOCKS, 32>>>(words);
    else if (name == "hidden")
        add_unguarded_to_hidden<<<BLOCKS, 32>>>(), reveal<<<BLOCKS, THREADS>>>(words);
    else if (name == "race-among-others")
        race_among_others(words);
    else if (name == "last-block") {
        float *total = zeros<float>(1);
        add_last<<<1024, 1>>>(total, zeros<float>(1024), zeros<uint32_t>(2));
        print_all(total, 1);
    } else if (name == "queue")
        enqueue<<<BLOCKS, THREADS>>>(words);
    else if (name == "harmless-stores")
        harmless_stores(words);
    else if (name == "tickets")
        take_tickets<<<BLOCKS, THREADS>>>(words, zeros<uint32_t>(BLOCKS), zeros<uint32_t>(1), 2);
    else if (name == "several")
        several(words);
    else if (name == "scan")
        scan_after_waiting(words);
    else if (name == "greetings")
        greet<<<8, 1>>>();
    else if (name == "dice")
        scramble<<<BLOCKS, THREADS>>>(words, roll_dice());
    print_digest("words", words, 1 + ITEMS);
    return 0;
}
