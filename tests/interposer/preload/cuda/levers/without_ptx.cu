/* without_ptx CASE: kernels that riffle can only launch as they are. It fails if a launch takes effect twice.
 */
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda.h>
#include <string>

#define CHECK(call)              \
    if (int error = (int)(call)) \
    exit((printf("line %d: error %d\n", __LINE__, error), 1))

enum { BLOCKS = 400, THREADS = 256, KINDS = 7 };

__device__ unsigned in_module;
__device__ float hidden_sums[16];
__managed__ unsigned in_managed_module;

static __device__ unsigned own_item()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void count(unsigned **counters, char *odd)
{
    for (int kind = 0; kind < KINDS - 1; kind++)
        ++*counters[kind];
    *counters[KINDS - 1] = ++in_module + ++in_managed_module;
    ++*odd;
}

__global__ void add_hidden() /* hidden */
{
    atomicAdd(&hidden_sums[own_item() % 16], 1.0f / (own_item() + 1));
}

__global__ void reveal(float *results)
{
    results[threadIdx.x] = hidden_sums[threadIdx.x];
}

__global__ void take_slots(float *slots, unsigned *taken)
{
    slots[atomicAdd(taken, 1)] = own_item() + 1;
}

/* Its few blocks end in much the same order each time, on an idle GPU. */
__global__ void add_few(const float *values, float *sum)
{
    float part = 0;
    for (unsigned i = 0; i < 8; i++)
        part += ((const volatile float *)values)[own_item() * 8 + i];
    if (threadIdx.x == 0)
        atomicAdd(sum, blockIdx.x % 2 ? part : -part);
}

__global__ void tally(unsigned *counts)
{
    counts[0]++;
    counts[1]++;
}

__global__ void fill(float *values, unsigned count)
{
    for (unsigned i = own_item(); i < count; i += gridDim.x * blockDim.x)
        values[i] = 1.0f / (i + 1);
}

__global__ void add_by_blocks(const float *values, unsigned count, float *parts, float *sum)
{
    float part = 0;
    for (unsigned i = blockIdx.x; i < count; i += gridDim.x)
        part += values[i];
    parts[blockIdx.x] = part;
    cooperative_groups::this_grid().sync();
    for (unsigned block = 0; blockIdx.x == 0 && block < gridDim.x; block++)
        *sum += parts[block];
}

static unsigned *mapped_by_hand()
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    size_t size;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&address, size, 0, 0, 0));
    CHECK(cuMemCreate(&handle, size, &properties, 0));
    CHECK(cuMemMap(address, size, 0, handle, 0));
    CHECK(cuMemSetAccess(address, size, &access, 1));
    return (unsigned *)address;
}

static void count_in_every_kind_of_memory()
{
    alignas(4096) static char registered[8192];
    unsigned *counters[KINDS], **table, value;
    char *odd;
    CHECK(cudaMalloc(&counters[0], sizeof value));
    CHECK(cudaMallocManaged(&counters[1], sizeof value));
    CHECK(cudaMallocHost(&counters[2], sizeof value));
    CHECK(cudaMallocAsync(&counters[3], sizeof value, 0));
    counters[4] = mapped_by_hand();
    CHECK(cudaHostRegister(registered + 1, 101, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&odd, registered + 1, 0));
    counters[5] = (unsigned *)(odd + 3);
    CHECK(cudaMalloc(&counters[6], sizeof value));
    for (int kind = 0; kind < KINDS; kind++)
        CHECK(cudaMemset(counters[kind], 0, sizeof value));
    CHECK(cudaMalloc(&table, sizeof counters));
    CHECK(cudaMemcpy(table, counters, sizeof counters, cudaMemcpyHostToDevice));
    for (int launch = 0; launch < 3; launch++)
        count<<<1, 1>>>(table, odd + 100);
    for (int kind = 0; kind < KINDS; kind++) {
        CHECK(cudaMemcpy(&value, counters[kind], sizeof value, cudaMemcpyDefault));
        CHECK(value != (kind == KINDS - 1 ? 6 : 3) || registered[101] != 3);
    }
}

static void by_size(float *values, float *results)
{
    int multiprocessors, each;
    unsigned count = BLOCKS * THREADS;
    float *parts = results + 16;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, add_by_blocks, 1, 0));
    printf("multiprocessors %d\n", multiprocessors);
    fill<<<multiprocessors, THREADS>>>(values, count);
    void *arguments[] = {&values, &count, &parts, &results};
    CHECK(cudaLaunchCooperativeKernel((void *)add_by_blocks, multiprocessors * each, 1, arguments));
}

/* It has branches, a memset and a copy, and fails unless each node takes effect once in each launch. */
static void in_graph(float *results)
{
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    unsigned *taken = (unsigned *)results + 16, *pinned;
    CHECK(cudaMallocHost(&pinned, 2 * sizeof *pinned));
    CHECK(cudaStreamCreate(&stream) || cudaStreamCreate(&side) || cudaEventCreate(&event));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(taken, 0, sizeof *taken, stream));
    CHECK(cudaEventRecord(event, stream) || cudaStreamWaitEvent(side, event));
    add_hidden<<<BLOCKS, THREADS, 0, stream>>>(); /* captured */
    reveal<<<1, 16, 0, stream>>>(results);
    tally<<<1, 1, 0, side>>>(taken);
    CHECK(cudaEventRecord(event, side) || cudaStreamWaitEvent(stream, event));
    CHECK(cudaMemcpyAsync(pinned, taken, 2 * sizeof *pinned, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&runnable, graph) ||
          cudaGraphDestroy(graph));
    for (unsigned launch = 1; launch <= 4; launch++) {
        CHECK(cudaGraphLaunch(runnable, stream) || cudaStreamSynchronize(stream));
        CHECK(pinned[0] != 1 || pinned[1] != launch);
    }
}

__global__ void linger(float *value)
{
    for (long long start = clock64(); clock64() - start < 400000;)
        continue;
    *value += 1;
}

__global__ void add_first(float *sum, const float *term)
{
    *sum += *term;
}

/* The side branch ends long before its value is read. Launches in two streams still follow each other. */
static void in_branches(float *results, bool has_edge)
{
    cudaStream_t streams[2];
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&streams[0]) || cudaStreamCreate(&streams[1]) || cudaEventCreate(&event));
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(event, streams[0]) || cudaStreamWaitEvent(streams[1], event));
    add_first<<<1, 1, 0, streams[1]>>>(results + 1, results + 3);
    CHECK(cudaEventRecord(event, streams[1]));
    linger<<<1, 1, 0, streams[0]>>>(results + 2);
    CHECK(has_edge && cudaStreamWaitEvent(streams[0], event));
    add_first<<<1, 1, 0, streams[0]>>>(results, results + 1);
    CHECK(cudaStreamWaitEvent(streams[0], event));
    linger<<<1, 1, 0, streams[0]>>>(results + 3);
    CHECK(cudaStreamEndCapture(streams[0], &graph) || cudaGraphInstantiate(&runnable, graph));
    fill<<<1, 1>>>(results + 3, 1);
    for (unsigned launch = 0; launch < 4; launch++)
        CHECK(cudaGraphLaunch(runnable, streams[launch % 2])); /* branches */
    CHECK(cudaGraphExecDestroy(runnable));
}

static void read_early(float *values)
{
    float *pinned;
    CHECK(cudaMallocHost(&pinned, sizeof *pinned));
    *pinned = 0;
    fill<<<1, 1>>>(values, 1);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpyAsync(pinned, values, sizeof *pinned, cudaMemcpyDeviceToHost));
    for (volatile int pause = 0; pause < 400000; pause = pause + 1)
        continue;
    printf("first %.9e\n", *(volatile float *)pinned);
}

int main(int word_count, char **words)
{
    std::string name = word_count > 1 ? words[1] : "";
    float *values, *results, fetched[16];
    CHECK(cudaMalloc(&values, sizeof(float[BLOCKS][THREADS])));
    CHECK(cudaMalloc(&results, sizeof(float[BLOCKS][THREADS])));
    if (name != "unwritten")
        CHECK(cudaMemset(results, 0, sizeof(float[BLOCKS][THREADS])));
    if (name == "full") {
        size_t free_bytes, total;
        void *ballast;
        CHECK(cudaMemGetInfo(&free_bytes, &total));
        CHECK(cudaMalloc(&ballast, free_bytes / 8 * 5));
    }
    if (name == "by-chance" || name == "full") {
        count_in_every_kind_of_memory();
        add_hidden<<<BLOCKS, THREADS>>>(); /* rounds */
        reveal<<<1, 16>>>(results);
        take_slots<<<BLOCKS, THREADS>>>(values, (unsigned *)results + 16); /* slots */
    }
    if (name == "few") {
        add_hidden<<<BLOCKS, THREADS>>>();
        reveal<<<1, 8>>>(results + 8);
        fill<<<BLOCKS, THREADS>>>(values, BLOCKS * THREADS);
        add_few<<<6, THREADS>>>(values, results);
    }
    if (name == "graph")
        in_graph(results);
    if (name == "edge" || name == "no-edge")
        in_branches(results, name == "edge");
    if (name == "size")
        by_size(values, results);
    if (name == "early")
        read_early(values);
    if (name == "unwritten")
        fill<<<1, 1>>>(results, 1);
    CHECK(cudaMemcpy(fetched, results, sizeof fetched, cudaMemcpyDeviceToHost));
    for (float value : fetched)
        printf("result %.9e\n", value);
}
