/* For test programs that know nothing of riffle. */
#ifndef TESTS_CUDA_UNMARKED_CUH
#define TESTS_CUDA_UNMARKED_CUH

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)        \
    ((call) == cudaSuccess \
         ? (void)0         \
         : (fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(cudaGetLastError())), exit(9)))

template <typename Item> static Item *zeros(size_t count)
{
    Item *items;
    CHECK(cudaMalloc(&items, count * sizeof(Item)));
    CHECK(cudaMemset(items, 0, count * sizeof(Item)));
    CHECK(cudaDeviceSynchronize());
    return items;
}

/* Prints a digest of the items' bits, and frees them. */
template <typename Item> static void print_digest(const char *name, Item *items, size_t count)
{
    std::vector<uint8_t> bytes(count * sizeof(Item));
    CHECK(cudaPeekAtLastError());
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(bytes.data(), items, bytes.size(), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(items));
    uint64_t digest = 0;
    for (uint8_t byte : bytes)
        digest = digest * 1000003 + byte;
    printf("%s %llu\n", name, (unsigned long long)digest);
}

#endif
