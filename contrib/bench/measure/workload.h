/* What the timer runs. A process runs one workload at a time, so each keeps its state itself. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "case.h"

/* All three functions are collective. */
typedef struct {
    /* Returns how many operations one iteration counts as, or 0 if the library refuses the case. */
    int (*open)(case_t *spec);
    void (*run)(long iterations);
    /* Frees everything, and returns whether this rank's data is right. */
    bool (*close)(void);
} workload_t;

typedef struct {
    const char *word;
    const workload_t *workload;
} named_workload_t;

/* The workload that a case names. Each program has its own list. */
const workload_t *workload_choose(case_t *spec);

extern const workload_t transfer_workload;
extern const workload_t creation_workload;
extern const workload_t attach_workload;
extern const workload_t random_access_workload;
extern const workload_t halo_workload;
extern const workload_t hash_table_workload;
extern const workload_t tasks_workload;

#endif
