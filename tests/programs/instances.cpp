// Two instances of one region, called from one line. The first only rounds, and the second has a bug.
#include <cstdio>

template <bool keeps_last> static double fold()
{
    double result = 0;
#pragma omp parallel for schedule(dynamic) /* region */
    for (int i = 1; i <= 100; i++) {
#pragma omp critical
        result = (keeps_last ? 0 : result) + 1.0 / i;
    }
    return result;
}

template <bool keeps_last> static void show()
{
    std::printf("%.17g\n", fold<keeps_last>());
}

int main()
{
    show<false>(), show<true>();
}
