/* Accumulators. Each has a comment that starts with "yes", "checked" (as it runs) or "no", and a word of the reason. */
#include <cmath>
#include <vector>

double unknown(double);

static double square(double x)
{
    return x * x;
}

template <typename Real> Real total_of(const std::vector<Real> &x)
{
    Real total = 0;
    for (size_t i = 0; i < x.size(); i++)
        total += x[i]; // yes
    return total;
}

double scalars(const double *x, const int *pick, int n)
{
    double sum = 0, other = 0, scratch, last = 0;
    int i, count = 0;
    for (i = n - 1; i >= 0; i -= 2) {
        scratch = square(x[pick[i]]);
        if (scratch < 1)
            continue;
        sum = std::sqrt(scratch) + sum; // yes
        other -= x[i];                  // yes
        count++;
    }
    for (i = 0; i < n; i++) {
        if (x[i] < 0)
            break;
        sum += x[i]; // no: early exit
    }
    for (const double *p = x; p < x + n; p++)
        sum += *p; // yes
    for (const double *p = x; p < x + n;)
        sum += *p++; // no: pointer that steps
    for (i = 0; i < n; i++)
        sum += unknown(x[i]); // no: unknown call
    // riffle: reorderable
    for (i = 0; i < n; i++)
        sum += unknown(x[i]); // yes
    for (i = 0; i < n; i++) {
        last = x[i];
        sum += last; // no: last
    }
    for (i = 0; i < n; i++)
        sum += x[count++]; // no: count
    return sum + other + last + total_of(std::vector<float>(2));
}

void arrays(double *y, const double *x, double *__restrict own, const int *pick, double **rows, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += x[i]; // no: running sum
        own[i] = sum;
    }
    for (int i = 0; i < n; i++)
        own[pick[i]] += x[i]; // yes
    for (int i = 0; i < n; i++)
        *y += x[pick[i]]; // checked: aliasing
    for (int i = 0; i < n; i++)
        if (rows[i])
            *y += rows[i][0]; // no: aliasing
    for (int i = 0; i < n; i++)
        for (int k = 0; k < i; k++)
            own[i] -= x[i * n + k] * own[k]; // yes
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            own[i] -= own[k]; // no: running sum
    for (int i = 1; i < n; i++) {
        own[i] = own[i - 1];
        sum += own[i]; // no: own
    }
#pragma omp parallel
    {
#pragma omp atomic
        *y += sum; // yes
    }
}
