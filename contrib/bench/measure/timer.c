#include "timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 3, MAX_GROWTH = 16, MAX_LATENCIES = 1 << 16 };

/* Cases whose target stays away from MPI get more time: they wait for the scheduler. */
static const double ABSENT_TARGET_FACTOR = 5;
static const double COMPUTE_SECONDS = 10e-3;
static const double PAUSE_SECONDS = 100e-6;
static const struct timespec NAP = {.tv_nsec = 2000000};

static int compare_doubles(const void *left, const void *right)
{
    double difference = *(const double *) left - *(const double *) right;
    return (difference > 0) - (difference < 0);
}

static double quantile(double *values, long count, double fraction)
{
    qsort(values, (size_t) count, sizeof(double), compare_doubles);
    return values[(long) (fraction * (double) count)];
}

static double tcp_segments_sent(void)
{
    enum { OUT_SEGS_COLUMN = 11 };
    double segments = 0;
    char line[1024];
    FILE *counters = fopen("/proc/self/net/snmp", "r");
    if (NULL == counters) {
        return 0;
    }
    while (NULL != fgets(line, sizeof(line), counters)) {
        char *field = line + strlen("Tcp:");
        for (int i = 0; i < OUT_SEGS_COLUMN && 0 == strncmp(line, "Tcp:", 4); i++) {
            segments = strtod(field, &field);
        }
    }
    fclose(counters);
    return segments;
}

static double other_threads_seconds(void)
{
    struct timespec own;
    struct timespec all;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    return (double) (all.tv_sec - own.tv_sec) + 1e-9 * (double) (all.tv_nsec - own.tv_nsec);
}

static void compute(double seconds)
{
    double end = job_now() + seconds;
    while (job_now() < end) {
    }
}

/* Keeps every other rank out of MPI, but for a glance now and then, until rank 0 arrives. */
static void await_origin(idle_t idle)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int arrived = 0;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (0 != job_rank && !arrived) {
        if (IDLE_ASLEEP == idle) {
            nanosleep(&NAP, NULL);
        } else {
            compute(COMPUTE_SECONDS);
        }
        MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static double slowest(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

static double time_batch(const workload_t *workload, idle_t idle, long iterations)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = job_now();
    workload->run(iterations);
    double elapsed = job_now() - start;
    if (IDLE_POLLING != idle) {
        await_origin(idle);
    }
    return slowest(elapsed);
}

/* Grows the batch until it is long enough to tell how many iterations fill the given time. */
static long calibrate(const workload_t *workload, idle_t idle, double seconds, double *elapsed)
{
    for (long iterations = 1;;) {
        *elapsed = time_batch(workload, idle, iterations);
        double growth = seconds / *elapsed;
        if (growth < 4) {
            return 1 + (long) ((double) iterations * growth);
        }
        iterations *= growth > MAX_GROWTH ? MAX_GROWTH / 2 : 2;
    }
}

static timing_t time_batches(const workload_t *workload, idle_t idle, budget_t budget)
{
    double samples[SAMPLES];
    long count = 1;
    long iterations = budget.iterations;
    if (0 == iterations) {
        /* The first iteration pays for connections and page faults. */
        time_batch(workload, idle, 1);
        iterations = calibrate(workload, idle, budget.seconds / (SAMPLES + 1), &samples[0]);
        if (1 == iterations && samples[0] > budget.seconds) {
            return (timing_t){.seconds = samples[0], .iterations = 1};
        }
        count = SAMPLES;
    }
    double segments = tcp_segments_sent();
    for (long i = 0; i < count; i++) {
        samples[i] = time_batch(workload, idle, iterations) / (double) iterations;
    }
    return (timing_t){
        .seconds = quantile(samples, count, 0.5),
        .iterations = count * iterations,
        .segments = (tcp_segments_sent() - segments) / (double) (count * iterations),
    };
}

/* Only rank 0 runs the workload. The pauses let a progress thread go back to sleep. */
static timing_t time_each(const workload_t *workload, budget_t budget)
{
    static double latencies[MAX_LATENCIES];
    timing_t timing = {0};
    time_batch(workload, IDLE_POLLING, 1);
    double end = job_now() + budget.seconds;
    for (bool more = 0 == job_rank; more && timing.iterations < MAX_LATENCIES;) {
        compute(PAUSE_SECONDS);
        double start = job_now();
        workload->run(1);
        latencies[timing.iterations++] = job_now() - start;
        more = 0 == budget.iterations ? job_now() < end : timing.iterations < budget.iterations;
    }
    await_origin(IDLE_COMPUTING);
    timing.seconds = quantile(latencies, timing.iterations, 0.5);
    timing.tail_seconds = quantile(latencies, timing.iterations, 0.99);
    return timing;
}

timing_t timer_measure(const workload_t *workload, idle_t idle, budget_t budget)
{
    if (IDLE_POLLING != idle) {
        budget.seconds *= ABSENT_TARGET_FACTOR;
    }
    double start = job_now();
    double background = other_threads_seconds();
    timing_t timing =
        IDLE_COMPUTING == idle ? time_each(workload, budget) : time_batches(workload, idle, budget);
    background = other_threads_seconds() - background;
    timing.background = slowest(background > 0 ? background / (job_now() - start) : 0);
    return timing;
}
