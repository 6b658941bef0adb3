/* What a stretch of a case costs the process, held against a memory cap. */
#ifndef STRESS_METER_H
#define STRESS_METER_H

#include "support.h"

typedef struct {
    long resident_bytes;
    double cpu_seconds;
} meter_t;

/* The nominal number of items, times NEWRMA_TEST_SCALE percent. */
int scaled(int nominal);

/* The case's own memory should be touched by now, so that what follows is MPI's. */
meter_t meter_start(void);

/* Collective. Fails the case if resident memory ever rose by more than the cap. Rank 0 prints the
 * most that any rank took. */
void meter_stop(meter_t meter, const variant_t *variant, const char *what, int items, long cap);

#endif
