/* Faulty and correct C++. A comment names each finding that its line must get; no other line may get one. */
#include <atomic>
#include <mutex>
#include <omp.h>
#include <vector>

struct field {
    double total;
    std::vector<std::vector<double>> cells;

    void relax(std::vector<int> &changed, double &largest)
    {
#pragma omp parallel for
        for (size_t i = 1; i < cells.size(); i++) {
            total += cells[i][0];          /* data-race */
            largest = cells[i][0];         /* data-race */
            changed.push_back(i);          /* data-race */
            cells[i][1] = cells[i - 1][1]; /* loop-dependence */
        }
    }

    void relax_with_care(std::mutex &guard, std::atomic<int> &count)
    {
        std::vector<double> parts(omp_get_max_threads()), scratch(2);
#pragma omp parallel for firstprivate(scratch)
        for (size_t i = 1; i < cells.size(); i++) {
            std::vector<double> own(1);
            own.push_back(cells[i - 1][1]);
            own[0] = scratch[0] = cells[i][0] += 1;
            parts[omp_get_thread_num()] += own[1];
            count++;
            std::lock_guard<std::mutex> held(guard);
            total += own[0];
        }
    }
};
