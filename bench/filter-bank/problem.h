/* A bank of FIR filters on one signal. Operand: the outputs of each filter. */
#ifndef BENCH_FILTER_BANK_PROBLEM_H
#define BENCH_FILTER_BANK_PROBLEM_H

#include "bench/common/example.h"

enum { FILTERS = 16, TAPS = 256 };

#endif
