/* What the hardware allows: memcpy on one core, and a cache line sent to another core and back. */
#include "floors.h"
#include "window.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* glibc copies megabytes faster in pieces than in one call. */
enum { PIECE = 128 << 10 };

static unsigned char *source;
static unsigned char *destination;
static size_t bytes;

static int memcpy_open(case_t *spec)
{
    bytes = 0 == job_rank ? spec->size : 0;
    source = memset(job_allocate(bytes), 1, bytes);
    destination = job_allocate(bytes);
    return 1;
}

static void memcpy_run(long iterations)
{
    for (long i = 0; 0 < bytes && i < iterations; i++) {
        for (size_t at = 0; at < bytes; at += PIECE) {
            memcpy(destination + at, source + at, bytes - at < PIECE ? bytes - at : PIECE);
        }
        /* Keeps the compiler from copying only once. */
        atomic_signal_fence(memory_order_seq_cst);
    }
}

static bool memcpy_close(void)
{
    bool right = 0 == memcmp(destination, source, bytes);
    free(source);
    free(destination);
    return right;
}

static window_t window;
static atomic_long *ball;
static long strokes;

static int cache_line_open(case_t *spec)
{
    MPI_Aint size = 0;
    int unit = 0;
    (void) spec;
    if (!window_open_zeroed(&window, "shared", sizeof(*ball))) {
        return 0;
    }
    MPI_Win_shared_query(window.win, 0, &size, &unit, &ball);
    strokes = 0;
    return 1;
}

/* Rank 0 makes the word odd, and rank 1 makes it even again. */
static void cache_line_run(long iterations)
{
    for (long i = 0; job_rank < 2 && i < iterations; i++) {
        long turn = strokes + 2 * i + job_rank;
        while (turn != atomic_load_explicit(ball, memory_order_acquire)) {
        }
        atomic_store_explicit(ball, turn + 1, memory_order_release);
    }
    strokes += 2 * iterations;
}

static bool cache_line_close(void)
{
    bool right = strokes == atomic_load(ball);
    window_close(&window);
    return right;
}

const workload_t memcpy_workload = {memcpy_open, memcpy_run, memcpy_close};
const workload_t cache_line_workload = {cache_line_open, cache_line_run, cache_line_close};
