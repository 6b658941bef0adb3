/* What every part of the measuring program needs: its place in the job, memory and test data. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <mpi.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

extern int job_rank;
extern int job_size;

/* Prints the message and ends the whole job. */
_Noreturn void job_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed and page-aligned, so that no peer is favoured by where its buffers fall. */
void *job_allocate(size_t bytes);

/* Collective: whether the condition holds on every rank. */
bool job_all(bool condition);

/* Seconds, by the same clock under every MPI library. */
double job_now(void);

/* Test data that any rank can recompute: well-mixed bits for each index of each stream. */
static inline uint64_t scramble(uint64_t stream, uint64_t index)
{
    uint64_t bits = (index + 1 + (stream << 40)) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ (bits >> 32);
}

#endif
