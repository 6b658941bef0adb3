/* Floors: the least that a case could cost, timed by the same code as the cases themselves. */
#ifndef BENCH_FLOORS_H
#define BENCH_FLOORS_H

#include "workload.h"

extern const workload_t memcpy_workload;
extern const workload_t cache_line_workload;
extern const workload_t ucx_workload;

#endif
