/* What the job was launched with: its placement and the component's settings. */
#ifndef TEST_JOB_H
#define TEST_JOB_H

#include <mpi.h>
#include <stdbool.h>

/* Whether work that UCX could do in the network goes there. */
typedef enum { OFFLOAD_NEVER, OFFLOAD_ALWAYS, OFFLOAD_MAYBE } offload_t;

typedef struct {
    int rank;
    int size;
    MPI_Comm host; /* the ranks that can share memory with this one */
    int node;      /* names this rank's node, real or pretend */
    int node_count;
    bool threads; /* MPI_THREAD_MULTIPLE */
    bool newrma;  /* newrma must serve every window */
    bool progress_thread;
    offload_t transfers;
    offload_t atomics;
} job_t;

extern job_t job;

void job_start(int thread_level);
void job_finish(void);

/* A whole number from the environment. Other text ends the job. */
long job_setting(const char *variable, long fallback);

#endif
