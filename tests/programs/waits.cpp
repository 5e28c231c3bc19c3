/* Correct C++ programs that wait for each other outside OpenMP, one that drifts, and one that deadlocks. */
#include "cases.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <future>
#include <iostream>
#include <mutex>
#include <omp.h>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <vector>

static void spins()
{
    std::atomic<int> turn{2};
    std::string order;
#pragma omp parallel num_threads(3)
    {
        while (turn.load() != omp_get_thread_num())
            continue;
        order += std::to_string(turn.load());
        turn--;
    }
    std::cout << order << "\n";
}

static void counts_its_spins()
{
    std::atomic<bool> is_ready{false};
#pragma omp parallel num_threads(2)
    {
        for (long tries = 0; omp_get_thread_num() == 0 && !is_ready; tries++)
            asm volatile("" : "+r"(tries));
        is_ready = true;
    }
    std::cout << "met\n";
}

/* Not a spin: whoever starts first must also finish first. */
static void computes_for_long()
{
    std::string order;
#pragma omp parallel num_threads(2)
    {
        for (long steps = 200000000; steps > 0; steps--)
            asm volatile("" : "+r"(steps));
        order += std::to_string(omp_get_thread_num());
    }
    std::cout << order << "\n";
}

static void mutexes_and_conditions()
{
    std::mutex mutex;
    std::shared_mutex shared;
    std::condition_variable all_came;
    int came = 0, total = 0;
#pragma omp parallel
    {
        std::unique_lock<std::mutex> held(mutex);
        came++;
        all_came.notify_all();
        all_came.wait(held, [&] { return came == omp_get_num_threads(); });
        held.unlock();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 50; i++) {
            std::lock_guard<std::shared_mutex> writing(shared);
            std::lock_guard<std::mutex> guard(mutex);
#pragma omp critical
            total += i;
        }
    }
    std::cout << total << "\n";
}

static void exceptions_and_timed_waits()
{
    int caught = 0;
    std::future<int> slow = std::async(std::launch::async, [] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return 4;
    });
#pragma omp parallel for reduction(+ : caught)
    for (int i = 0; i < 40; i++) {
        try {
            std::vector<int>(3).at(i);
        } catch (const std::out_of_range &) {
            caught++;
        }
    }
    while (slow.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        continue;
    std::cout << caught << " " << slow.get() << "\n";
}

static void writes_a_timed_table()
{
    auto start = std::chrono::steady_clock::now();
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < 5000; i++)
        sum += 1.0 / i;
    std::ofstream table("table.csv");
    table.precision(17);
    table << "sum;seconds\r\n"
          << sum << ";" << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
          << "\r\n";
}

static void holds_a_mutex_at_a_barrier()
{
    std::mutex mutex;
    std::cout << "started" << std::endl;
#pragma omp parallel if (omp_get_max_threads() == 3)
    {
        std::lock_guard<std::mutex> guard(mutex);
#pragma omp barrier
    }
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(spins);
    RUN_IF_NAMED(counts_its_spins);
    RUN_IF_NAMED(computes_for_long);
    RUN_IF_NAMED(mutexes_and_conditions);
    RUN_IF_NAMED(exceptions_and_timed_waits);
    RUN_IF_NAMED(writes_a_timed_table);
    RUN_IF_NAMED(holds_a_mutex_at_a_barrier);
    return 8;
}
