#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096 };

int job_rank;
int job_size;

void job_fail(const char *format, ...)
{
    /* One write, so that the ranks' messages do not mix. */
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    fprintf(stderr, "measure: %s\n", message);
    exit(EXIT_FAILURE);
}

void *job_allocate(size_t bytes)
{
    void *memory = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
    if (NULL == memory) {
        job_fail("no memory for %zu bytes", bytes);
    }
    return memset(memory, 0, bytes);
}

bool job_all(bool condition)
{
    int holds = condition;
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return 0 != holds;
}

double job_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double) now.tv_sec + 1e-9 * (double) now.tv_nsec;
}
