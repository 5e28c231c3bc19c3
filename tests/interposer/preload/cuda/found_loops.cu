/* Built with `riffle cc --loops`. One loop's sum depends on its order, and the other's does not. */
#include <stdio.h>

template <typename Real> __global__ void sums(Real *y, int n)
{
    Real sum = 0, count = 0;
    for (int i = 0; i < n; i++) /* rounds */
        sum += Real(1) / (i + 1 + threadIdx.x);
    for (int i = 0; i < n; i++) /* exact */
        count += i % 7;
    y[threadIdx.x] = sum;
    y[32 + threadIdx.x] = count;
}

int main()
{
    float *y;
    cudaMallocManaged(&y, 64 * sizeof *y);
    sums<<<1, 32>>>(y, 1000);
    cudaDeviceSynchronize();
    for (int i = 0; i < 64; i++)
        printf("%.9g\n", y[i]);
}
