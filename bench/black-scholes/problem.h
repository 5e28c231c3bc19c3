/* The Black-Scholes prices of European calls and puts. Operand: the number of options. */
#ifndef BENCH_BLACK_SCHOLES_PROBLEM_H
#define BENCH_BLACK_SCHOLES_PROBLEM_H

#include "bench/common/example.h"

#include <math.h>

/* `terms` holds three numbers from 0 to 1, which set the price, the strike and the years. */
SHARED_MATH void price_option(float prices[2], const float terms[3])
{
    const float rate = 0.02f, volatility = 0.3f, root_half = 0.70710678f;
    float price = 5 + 25 * terms[0], strike = 1 + 99 * terms[1], years = 0.25f + 9.75f * terms[2];
    float spread = volatility * sqrtf(years), discounted = strike * expf(-rate * years);
    float d1 = logf(price / discounted) / spread + spread / 2, d2 = d1 - spread;
    prices[0] = (price * erfcf(-d1 * root_half) - discounted * erfcf(-d2 * root_half)) / 2;
    prices[1] = (discounted * erfcf(d2 * root_half) - price * erfcf(d1 * root_half)) / 2;
}

#endif
