/* Faulty and correct kernels. A comment names each finding that its line must get; no other line may get one. */
#include <cooperative_groups.h>

#define THREAD threadIdx.x

__global__ void one_address(float *total, float *parts, const float *x)
{
    __shared__ float sum, halves[128];
    int i = blockIdx.x * blockDim.x + THREAD;
    *total += x[i];                /* block-race grid-race */
    sum = x[i];                    /* block-race */
    parts[blockIdx.x] = x[i];      /* block-race */
    halves[THREAD / 2] = x[i];     /* block-race */
    parts[THREAD] = x[i];          /* grid-race */
    if (THREAD == 0)
        total[1] += sum + *halves; /* grid-race */
}

template <typename Count> __global__ void count_into(Count *bins, const unsigned char *data)
{
    bins[data[blockIdx.x * blockDim.x + threadIdx.x]]++; /* block-race grid-race */
}

__global__ void neighbours(float *out)
{
    __shared__ float tile[257];
    uint3 thread = threadIdx;
    tile[thread.x] = 1;
    tile[thread.x + 1] = 2; /* block-race */
    __syncthreads();
    out[blockIdx.x * 256 + thread.x] = tile[thread.x];
}

__global__ void forgets_block(float *out)
{
    out[threadIdx.x] = 1; /* grid-race */
}

__global__ void one_block(float *out)
{
    out[threadIdx.x] += 1;
}

__global__ void reduces(float *parts, float *total, const float *x, const int *order, int n)
{
    extern __shared__ float tree[];
    __shared__ float of_warp[32], flag;
    float sum = flag = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        parts[order[i]] = sum += x[i];
    tree[threadIdx.x] = sum;
    if ((threadIdx.x & 31) == 0)
        of_warp[threadIdx.x >> 5] = sum;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tree[threadIdx.x] += tree[threadIdx.x + half];
    }
    if (!threadIdx.x)
        parts[blockIdx.x] = tree[0] + of_warp[0] + flag;
    if (threadIdx.x + blockIdx.x * blockDim.x == 0)
        total[1] = sum;
    atomicAdd(total, sum);
}

static __device__ void wait_for_block(void)
{
    __syncthreads(); /* barrier-divergence */
}

__global__ void barriers(const int *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x < n || x[blockIdx.x])
        __syncthreads();
    for (int k = i; k < i + 4; k++)
        __syncthreads();
    if (threadIdx.x < 16)
        __syncthreads(); /* barrier-divergence */
    for (int k = threadIdx.x; k < n; k += blockDim.x)
        wait_for_block();
    while (x[i] > n--)
        cooperative_groups::this_thread_block().sync(); /* barrier-divergence */
}

__global__ void leaves_early(int n)
{
    if (blockIdx.x * blockDim.x + threadIdx.x >= n)
        return;
    __syncthreads(); /* barrier-divergence */
}

__global__ void scopes(int *count, int *queues, int *own)
{
    __shared__ int local;
    atomicAdd_block(count, 1);                /* atomic-scope */
    atomicMax_block(&count[threadIdx.x], 1);  /* atomic-scope */
    atomicAdd_block(&queues[blockIdx.x], 1);  /* atomic-scope */
    atomicAdd(&queues[(blockIdx.x + 1) % gridDim.x], 1);
    atomicAdd_block(own + blockIdx.x, 1);
    atomicAdd_block(&local, 1);
    atomicAdd(&local, 1);
}

void launch(float *out, int *bins)
{
    dim3 grid(1, 1);
    count_into<<<8, 256>>>(bins, nullptr);
    forgets_block<<<4, 32>>>(out);
    one_block<<<grid, min(32, *bins)>>>(out);
}
