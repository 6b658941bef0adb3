/* Times a workload, choosing the number of iterations so that slow peers take no longer. */
#ifndef BENCH_TIMER_H
#define BENCH_TIMER_H

#include "workload.h"

typedef struct {
    double seconds;  /* to spend on a case */
    long iterations; /* if not 0, run exactly this many instead */
} budget_t;

typedef struct {
    double seconds;      /* an iteration, at the median */
    double tail_seconds; /* at the 99th percentile, with a busy target; else 0 */
    long iterations;     /* that the figures rest on */
    double segments;     /* TCP segments that rank 0's host sent, an iteration */
    double background;   /* share of a core that other threads took, on the rank where most */
} timing_t;

/* What ranks with nothing to issue do meanwhile. */
typedef enum { IDLE_POLLING, IDLE_ASLEEP, IDLE_COMPUTING } idle_t;

/* Collective; the result is rank 0's. */
timing_t timer_measure(const workload_t *workload, idle_t idle, budget_t budget);

#endif
