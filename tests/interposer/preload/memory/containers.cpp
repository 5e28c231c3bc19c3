/* C++'s ways to allocate, none of which is printed. */
#include <complex>
#include <iostream>
#include <memory>
#include <vector>

float *volatile kept;

int main()
{
    std::vector<double> sums(100);               /* vector */
    float *plain = new float[100];               /* new */
    std::vector<std::complex<float>> waves(100); /* complex */
    std::vector<std::vector<int>> rows(10);
    for (auto &row : rows)
        row.resize(10); /* rows */
    kept = plain;
#pragma omp parallel for
    for (int i = 0; i < 100; i++) {
        std::vector<double> scratch(i + 1, 0.5);
        sums[i] = plain[i] = i * scratch[i];
        waves[i] = {1.0F * i, 2};
        rows[i / 10][i % 10] = i;
    }
    std::cout << "done\n";
    delete[] plain;
}
